#include "report/format/llvm_html.h"

#include "base/file.h"
#include "base/log.h"
#include "base/oom.h"
#include "report/format/caveats.h"
#include "report/output.h"

/* llvm-cov escapes a link for HTML but not as a URL, so a '#' or '%' in a path breaks it. */
static void repair_links(FILE *out, const char *html)
{
    static const char start[] = "'coverage/";
    bool in_link = false;

    for (const char *at = html; *at; at++) {
        if (*at == '\'')
            in_link = !in_link && !strncmp(at, start, strlen(start));
        if (in_link && ((unsigned char)*at < ' ' || strchr("#%?\\", *at)))
            fprintf(out, "%%%02X", *at);
        else
            putc(*at, out);
    }
}

static bool finish_index(const char *index, const struct caveats *caveats)
{
    struct buffer page = {0};
    int error = file_read(index, &page);
    const char *html = buffer_string(&page), *body = strstr(html, "<body>");
    size_t head_size = body ? body + strlen("<body>") - html : 0, size = 0;
    char *text = NULL;
    FILE *out = open_memstream(&text, &size);
    bool done;

    oom_unless(out);
    fwrite(html, 1, head_size, out);
    if (caveats_any(caveats)) {
        fputs("<ul id='caveats' style='border:2px solid #c60;padding:1em 2em'>", out);
        format_caveats_markup(out, caveats, "<li>", "</li>");
        fputs("</ul>", out);
    }
    repair_links(out, html + head_size);
    oom_unless(!fclose(out));
    if (error)
        log_warning("cannot read %s: %s", index, strerror(-error));
    done = !error && (size == page.size || output_write(index, span_of(text, size)));
    buffer_free(&page);
    free(text);
    return done;
}

/* The title is on every page, which a reader may reach without the index. */
static void add_title(struct command *command, const struct caveats *caveats)
{
    struct buffer labels = {0};

    format_caveats_labels(caveats, &labels);
    if (labels.size)
        command_addf(command, "--project-title=Caveats (see the index): %s",
                     buffer_string(&labels));
    command->failed |= labels.failed;
    buffer_free(&labels);
}

bool format_llvm_html(const struct llvm_cov *cov, const char *folder, const struct caveats *caveats)
{
    char *self = realpath("/proc/self/exe", NULL);
    struct command command = {0};
    struct buffer index = {0};
    bool done;
    int error;

    buffer_printf(&index, "%s/index.html", folder);
    error = file_make_parents(buffer_string(&index));
    if (error)
        log_warning("cannot create %s: %s", folder, strerror(-error));

    llvm_cov_command(cov, "show", &command);
    command_add_all(&command, "--format=html", "--show-branches=count", "--show-expansions", NULL);
    command_addf(&command, "--output-dir=%s", folder);
    if (cov->has_mcdc)
        command_add_all(&command, "--show-mcdc", "--show-mcdc-summary", NULL);
    add_title(&command, caveats);
    if (self)
        command_add_all(&command, "--Xdemangler", self, "--Xdemangler", "demangle", NULL);
    done = !error && llvm_run(&command, NULL) && finish_index(buffer_string(&index), caveats);

    free(self);
    command_free(&command);
    buffer_free(&index);
    return done;
}
