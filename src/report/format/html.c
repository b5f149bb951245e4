#include "report/format/html.h"

#include "base/oom.h"
#include "report/format/html_index.h"
#include "report/format/html_page.h"
#include "report/format/html_source.h"
#include "report/output.h"
#include "report/terminal.h"

#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" HTML_ASSETS "/" file "\"\n"              \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    extern const char name[] __attribute__((visibility("hidden")))

EMBED(html_style, "style.css");
EMBED(html_script, "control.js");

static bool close_page(struct output *page, const char *folder, const char *source)
{
    char *path;
    bool done;

    oom_unless(asprintf(&path, "%s/%s%s.html", folder, source ? HTML_SOURCES_FOLDER : "index",
                        source ? source : "") >= 0);
    done = output_close(page, path);
    free(path);
    return done;
}

static bool write_asset(const char *folder, const char *name, const char *text)
{
    char *path;
    bool done;

    oom_unless(asprintf(&path, "%s/%s", folder, name) >= 0);
    done = output_write(path, span_of_string(text));
    free(path);
    return done;
}

bool format_html(const char *folder, const struct model *model, const struct caveats *caveats,
                 size_t top)
{
    struct heat_scale scale = heat_scale_of(model);
    struct output page;
    bool done = write_asset(folder, "style.css", html_style) &&
                write_asset(folder, "control.js", html_script);

    for (size_t i = 0; i < model->files.count && done; i++) {
        progress_show("writing HTML", i, model->files.count);
        output_open(&page);
        html_source_print(page.stream, &model->files.items[i], scale, caveats);
        done = close_page(&page, folder, model->files.items[i].path);
    }
    progress_clear();
    if (!done)
        return false;
    output_open(&page);
    html_index_print(page.stream, model, caveats, top);
    return close_page(&page, folder, NULL);
}
