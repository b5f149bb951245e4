#include "report/input/gcov_object.h"

#include <unistd.h>

#include "base/oom.h"
#include "report/function_name.h"

/* clang does not say where it ran. That was the folder of the object, or one above it. */
static void guess_folder(const char *notes, const char *path, struct buffer *whole)
{
    struct buffer folder = {0};

    path_normalise(span_of_string(notes), &folder);
    do {
        buffer_truncate(&folder, strrchr(buffer_string(&folder), '/') - buffer_string(&folder));
        buffer_truncate(whole, 0);
        buffer_printf(whole, "%s/%s", buffer_string(&folder), path);
        if (access(buffer_string(whole), F_OK) < 0)
            buffer_truncate(whole, 0);
    } while (folder.size && !whole->size);
    buffer_free(&folder);
}

bool gcov_object_start_file(struct gcov_object *object, const char *path)
{
    struct sources *sources = object->model->sources;
    struct buffer whole = {0};

    if (*path != '/' && object->folder)
        buffer_printf(&whole, "%s/%s", object->folder, path);
    else if (*path != '/')
        guess_folder(object->notes, path, &whole);
    object->source = sources_add(sources, whole.size ? buffer_string(&whole) : path);
    buffer_free(&whole);
    if (object->written_ns)
        sources_note_run(sources, object->source, object->written_ns);
    model_file_at(object->model, object->source)->has_hidden_code = true;
    return !sources->hidden.items[object->source];
}

static struct model_file *file_with_text(struct gcov_object *object)
{
    struct model_file *file = model_file_at(object->model, object->source);

    if (!file->text.bytes.size && !file->text.error)
        source_text_read(&file->text, file->path);
    return file;
}

bool gcov_object_is_made_up(struct gcov_object *object, uint32_t line, const char *symbol)
{
    const struct source_text *text;
    struct scanned_line **scan;

    if (!object->has_device_code)
        return false;
    if (symbol && (strstr(symbol, "__nv_save_fatbinhandle") || strstr(symbol, GCOV_KERNEL_STUB)))
        return true;
    text = &file_with_text(object)->text;
    while (object->scans.count <= object->source)
        oom_unless(array_push(&object->scans, NULL));
    scan = &object->scans.items[object->source];
    *scan = *scan ? *scan : source_scan(text);
    return line <= text->lines.count && (*scan)[line].sides == SIDE_DEVICE;
}

void gcov_object_add_function(struct gcov_object *object, const char *symbol, uint32_t line,
                              uint32_t last_line, uint64_t calls)
{
    struct model_function function = {model_symbol(object->model, span_of_string(symbol)),
                                      line,
                                      last_line,
                                      SIDE_HOST,
                                      .has_calls = true,
                                      .top_is_unknown = true,
                                      .calls = calls,
                                      .top_count = calls};

    oom_unless(name_is_outlined(symbol) ||
               array_push(&model_file_at(object->model, object->source)->functions, function));
}

/* Threads that race for gcov's counters can make a derived count negative. */
void gcov_object_add_line(struct gcov_object *object, uint32_t line, uint64_t count)
{
    struct model_line counted = {line, .sides = SIDE_HOST, .count = {count, count, 0}};

    if (count >> 63)
        counted = (struct model_line){line, .state = LINE_UNMEASURED};
    oom_unless(array_push(&model_file_at(object->model, object->source)->lines, counted));
}

static bool is_directive(const struct source_text *text, uint32_t line)
{
    while (span_ends_with(source_text_line(text, line - 1), "\\"))
        line--;
    return span_contains(source_text_line(text, line), "pragma omp");
}

/* Launches and OpenMP's directives, with the loops that they share out, have branches of their own.
 */
static bool has_made_up_branches(struct gcov_object *object, uint32_t line)
{
    const struct source_text *text = &file_with_text(object)->text;
    struct span code = source_text_line(text, line);

    return (object->has_device_code && span_contains(code, "<<<")) || is_directive(text, line) ||
           (is_directive(text, line - 1) && span_contains(code, "for"));
}

void gcov_object_add_outcome(struct gcov_object *object, uint32_t line, uint32_t position,
                             uint64_t count)
{
    struct listed_outcome outcome = {line, position, true, count >> 63 ? 0 : count};

    if (!has_made_up_branches(object, line))
        oom_unless(array_push(&model_file_at(object->model, object->source)->listed, outcome));
}

void gcov_object_free(struct gcov_object *object)
{
    for (size_t i = 0; i < object->scans.count; i++)
        free(object->scans.items[i]);
    free(object->scans.items);
}
