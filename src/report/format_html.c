#include "report/format_html.h"

#include "base/file.h"
#include "base/log.h"
#include "base/oom.h"
#include "report/output.h"

/* llvm-cov escapes a link for HTML but not as a URL, so a '#' or '%' in a path breaks it. */
static bool repair_links(const char *index)
{
    static const char start[] = "'coverage/";
    struct buffer page = {0}, repaired = {0};
    int error = file_read(index, &page);
    bool in_link = false, done;

    for (const char *at = buffer_string(&page); *at; at++) {
        if (*at == '\'')
            in_link = !in_link && !strncmp(at, start, strlen(start));
        if (in_link && ((unsigned char)*at < ' ' || strchr("#%?\\", *at)))
            buffer_printf(&repaired, "%%%02X", *at);
        else
            buffer_append(&repaired, at, 1);
    }
    oom_unless(!repaired.failed);
    if (error)
        log_warning("cannot read %s: %s", index, strerror(-error));
    done = !error && (repaired.size == page.size || output_write(index, buffer_span(&repaired)));
    buffer_free(&page);
    buffer_free(&repaired);
    return done;
}

bool format_html(const struct llvm_cov *cov, const char *folder, const char *title)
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
    if (title)
        command_addf(&command, "--project-title=%s", title);
    if (self)
        command_add_all(&command, "--Xdemangler", self, "--Xdemangler", "demangle", NULL);
    done = !error && llvm_run(&command, NULL) && repair_links(buffer_string(&index));

    free(self);
    command_free(&command);
    buffer_free(&index);
    return done;
}
