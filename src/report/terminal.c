#include "report/terminal.h"

#include <inttypes.h>
#include <stdarg.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/oom.h"

#define PROGRESS_PERIOD_NS (NS_PER_SECOND / 5)
#define PROGRESS_LONG_JOB 1000

static bool progress_visible;

void print_safely(FILE *out, const char *text)
{
    for (; *text; text++)
        putc((unsigned char)*text < ' ' || *text == 127 ? '?' : *text, out);
}

static bool is_capable_terminal(FILE *out)
{
    const char *terminal = getenv("TERM");

    return !(terminal && !strcmp(terminal, "dumb")) && isatty(fileno(out));
}

void print_in_colour(FILE *out, enum colour colour, const char *text)
{
    const char *refusal = getenv("NO_COLOR");
    bool coloured = colour && !(refusal && *refusal) && is_capable_terminal(out);

    if (coloured)
        fprintf(out, "\033[%dm", colour);
    print_safely(out, text);
    if (coloured)
        fputs("\033[0m", out);
}

void grid_add(struct grid *grid, enum colour colour, const char *format, ...)
{
    struct cell cell = {.colour = colour};
    va_list arguments;

    va_start(arguments, format);
    oom_unless(vasprintf(&cell.text, format, arguments) >= 0 && array_push(&grid->cells, cell));
    va_end(arguments);
}

struct count_text count_text(uint64_t count)
{
    struct count_text result = {0};
    char digits[24], *to = result.text;
    int size = snprintf(digits, sizeof(digits), "%" PRIu64, count);

    for (int i = 0; i < size; i++) {
        if (i && (size - i) % 3 == 0)
            *to++ = ',';
        *to++ = digits[i];
    }
    return result;
}

void grid_add_count(struct grid *grid, uint64_t count)
{
    grid_add(grid, COLOUR_NONE, "%s", count_text(count).text);
}

void grid_link(struct grid *grid, const char *path, uint32_t line)
{
    grid->cells.items[grid->cells.count - 1].path = path;
    grid->cells.items[grid->cells.count - 1].line = line;
}

void grid_start(struct grid *grid, const char *columns, ...)
{
    va_list arguments;

    *grid = (struct grid){.columns = columns};
    va_start(arguments, columns);
    for (const char *column = columns; *column; column++)
        grid_add(grid, COLOUR_BOLD, "%s", va_arg(arguments, const char *));
    va_end(arguments);
}

/* In UTF-8 characters. */
static int width_of(const char *text)
{
    int width = 0;

    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

void grid_print(struct grid *grid, FILE *out)
{
    size_t count = strlen(grid->columns);
    int *widths = calloc(count, sizeof(*widths)), pending = 0;

    oom_unless(widths);
    for (size_t i = 0; i < grid->cells.count; i++)
        if (width_of(grid->cells.items[i].text) > widths[i % count])
            widths[i % count] = width_of(grid->cells.items[i].text);
    for (size_t i = 0; i < grid->cells.count; i++) {
        struct cell cell = grid->cells.items[i];
        int padding = widths[i % count] - width_of(cell.text);
        bool right = grid->columns[i % count] == 'r';

        pending += right ? padding : 0;
        if (*cell.text) {
            fprintf(out, "%*s", pending, "");
            print_in_colour(out, cell.colour, cell.text);
            pending = 0;
        }
        pending += 2 + (right ? 0 : padding);
        if (i % count == count - 1) {
            putc('\n', out);
            pending = 0;
        }
    }
    free(widths);
    grid_free(grid);
}

void grid_free(struct grid *grid)
{
    for (size_t i = 0; i < grid->cells.count; i++)
        free(grid->cells.items[i].text);
    free(grid->cells.items);
    *grid = (struct grid){0};
}

void progress_show(const char *job, size_t done, size_t total)
{
    static uint64_t next_ns;
    uint64_t now = clock_steady_ns();

    if (!done)
        next_ns = total >= PROGRESS_LONG_JOB ? now : now + PROGRESS_PERIOD_NS;
    if (now < next_ns)
        return;
    next_ns = now + PROGRESS_PERIOD_NS;
    if (is_capable_terminal(stderr)) {
        fprintf(stderr, "\rgpuprof: %s: %zu of %zu", job, done, total);
        progress_visible = true;
    }
}

void progress_clear(void)
{
    if (progress_visible)
        fputs("\r\033[K", stderr);
    progress_visible = false;
}
