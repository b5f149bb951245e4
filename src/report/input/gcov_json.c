#include "report/input/gcov_json.h"

#include "base/oom.h"
#include "report/json.h"

/* nvcc gives each device function a host body of one block, whose last line is "::exit(___);}". */
#define NVCC_BODY_END_COLUMN 13

static bool is_body_from_nvcc(const struct gcov_object *object, json_object *function)
{
    return object->has_device_code && json_get_number(function, "blocks") == 1 &&
           !json_get_number(function, "execution_count") &&
           json_get_number(function, "end_column") == NVCC_BODY_END_COLUMN;
}

/* A call that can throw has two arcs, the second marked. They are no branch of the source. */
static void add_outcomes(struct gcov_object *object, uint32_t number, json_object *branches)
{
    uint32_t position = 0;

    for (size_t i = 0; i < json_length(branches); i++)
        if (!json_get_number(json_item(branches, i), "throw") &&
            !json_get_number(json_item(branches, i + 1), "throw"))
            gcov_object_add_outcome(object, number, position++,
                                    json_get_number(json_item(branches, i), "count"));
}

static void add_file(struct gcov_object *object, json_object *file)
{
    json_object *functions = json_get(file, "functions"), *lines = json_get(file, "lines");
    struct set made_up = {0};

    for (size_t i = 0; i < json_length(functions); i++) {
        json_object *function = json_item(functions, i);
        const char *symbol = json_get_text(function, "name");
        uint32_t line = json_get_number(function, "start_line");

        if (gcov_object_is_made_up(object, line, symbol) || is_body_from_nvcc(object, function))
            oom_unless(set_add(&made_up, span_of_string(symbol)) >= 0);
        else
            gcov_object_add_function(object, symbol, line, json_get_number(function, "end_line"),
                                     json_get_number(function, "execution_count"));
    }
    for (size_t i = 0; i < json_length(lines); i++) {
        json_object *line = json_item(lines, i);
        uint32_t number = json_get_number(line, "line_number");

        if (!number || gcov_object_is_made_up(object, number, NULL) ||
            set_find(&made_up, span_of_string(json_get_text(line, "function_name"))) >= 0)
            continue;
        gcov_object_add_line(object, number, json_get_number(line, "count"));
        add_outcomes(object, number, json_get(line, "branches"));
    }
    set_free(&made_up);
}

bool gcov_json_add(struct gcov_object *object, const char *text)
{
    json_object *root = json_tokener_parse(text), *files = json_get(root, "files");
    const char *folder = json_get_text(root, "current_working_directory");
    bool sound = json_object_is_type(files, json_type_array);

    object->folder = *folder ? folder : NULL;
    for (size_t i = 0; i < json_length(files); i++)
        object->has_device_code |=
            strstr(json_get_text(json_item(files, i), "file"), ".cudafe1.") != NULL;
    for (size_t i = 0; i < json_length(files); i++)
        if (gcov_object_start_file(object, json_get_text(json_item(files, i), "file")))
            add_file(object, json_item(files, i));
    object->folder = NULL;
    json_object_put(root);
    return sound;
}
