#include "report/input/gcov_listing.h"

#include <unistd.h>

#include "base/oom.h"
#include "report/walk.h"

struct listing {
    struct gcov_object *object;
    bool shown;
    uint32_t line, highest; /* A template's lines come again for each instantiation. */
    struct set functions;   /* "SYMBOL called COUNT ...", for those that start on the next line. */
    ARRAY(uint64_t) outcomes;
};

struct listings {
    ARRAY(struct source_text) texts;
};

static void end_line(struct listing *listing)
{
    for (size_t i = 0; i < listing->outcomes.count; i++)
        if (!gcov_object_is_made_up(listing->object, listing->line, NULL))
            gcov_object_add_outcome(listing->object, listing->line, i, listing->outcomes.items[i]);
    listing->outcomes.count = 0;
}

/* "branch  0 taken 5 (fallthrough)" or "branch  0 never executed" */
static void read_branch(struct listing *listing, const char *text)
{
    const char *taken = strstr(text, " taken ");

    if (!strstr(text, "(throw)"))
        oom_unless(array_push(&listing->outcomes,
                              taken ? strtoull(taken + strlen(" taken "), NULL, 10) : 0));
    else if (listing->outcomes.count) /* The arc before it is the call's return. */
        listing->outcomes.count--;
}

/* Returns whether any of them is the compiler's own. */
static bool start_functions(struct listing *listing)
{
    bool made_up = false;

    for (size_t i = 0; i < listing->functions.members.count; i++) {
        const char *text = set_string(&listing->functions, i), *called = strstr(text, " called ");
        char *symbol = strndup(text, called - text);

        oom_unless(symbol);
        if (gcov_object_is_made_up(listing->object, listing->line, symbol))
            made_up = true;
        else
            gcov_object_add_function(listing->object, symbol, listing->line, 0,
                                     strtoull(called + strlen(" called "), NULL, 10));
        free(symbol);
    }
    set_free(&listing->functions);
    listing->functions = (struct set){0};
    return made_up;
}

/* "COUNT:LINE:TEXT". The count is "-" for no code, and "#####" or "=====" for 0. */
static void read_source_line(struct listing *listing, const char *text)
{
    const char *count = text + strspn(text, " "), *colon = strchr(text, ':');
    char *rest = NULL;
    uint32_t number = colon ? strtoul(colon + 1, &rest, 10) : 0;
    bool made_up;

    if (!rest || rest == colon + 1 || *rest != ':')
        return;
    if (!number && !strncmp(rest, ":Source:", strlen(":Source:")))
        listing->shown = gcov_object_start_file(listing->object, rest + strlen(":Source:"));
    if (!number || !listing->shown)
        return;
    end_line(listing);
    listing->line = number;
    made_up = start_functions(listing) || gcov_object_is_made_up(listing->object, number, NULL);
    if (number > listing->highest && strncmp(count, "-:", 2) != 0 && !made_up)
        gcov_object_add_line(listing->object, number, strtoull(count, NULL, 10));
    listing->highest = number > listing->highest ? number : listing->highest;
}

static void add_listing(struct gcov_object *object, const struct source_text *text)
{
    struct listing listing = {.object = object};
    struct buffer line = {0};

    for (size_t i = 0; i < text->lines.count; i++) {
        struct span bytes = text->lines.items[i];

        buffer_truncate(&line, 0);
        buffer_append_span(&line, bytes);
        if (span_starts_with(bytes, "function ") &&
            strstr(buffer_string(&line) + strlen("function "), " called "))
            oom_unless(set_add(&listing.functions, span_skip(bytes, strlen("function "))) >= 0);
        else if (span_starts_with(bytes, "branch ") && listing.line)
            read_branch(&listing, buffer_string(&line));
        else
            read_source_line(&listing, buffer_string(&line));
    }
    end_line(&listing);
    set_free(&listing.functions);
    free(listing.outcomes.items);
    buffer_free(&line);
}

static bool take_listing(const char *path, void *context)
{
    struct listings *listings = context;
    struct source_text text = {0};

    source_text_read(&text, path);
    oom_unless(array_push(&listings->texts, text));
    unlink(path);
    return true;
}

void gcov_listing_add_folder(struct gcov_object *object, const char *folder)
{
    struct listings listings = {0};

    walk_folder(folder, 0, take_listing, &listings);
    for (size_t i = 0; i < listings.texts.count; i++)
        object->has_device_code |=
            span_contains(buffer_span(&listings.texts.items[i].bytes), GCOV_KERNEL_STUB) ||
            span_contains(buffer_span(&listings.texts.items[i].bytes), ".cudafe1.");
    for (size_t i = 0; i < listings.texts.count; i++) {
        add_listing(object, &listings.texts.items[i]);
        source_text_free(&listings.texts.items[i]);
    }
    free(listings.texts.items);
}
