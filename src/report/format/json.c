#include "report/format/json.h"

#include <stdlib.h>

#include "base/log.h"
#include "report/format/caveats.h"
#include "report/function_name.h"
#include "report/input/terms.h"

bool format_json_export(FILE *out, const struct llvm_cov *cov, const struct caveats *caveats)
{
    struct buffer text = {0};
    bool done = llvm_cov_export(cov, false, &text);

    if (done && caveats_any(caveats)) {
        json_object *root = json_tokener_parse(buffer_string(&text));

        done = json_object_is_type(root, json_type_object);
        if (done)
            format_caveats_json(out, caveats, root);
        else
            log_warning("no JSON was written: what llvm-cov printed is none");
    } else if (done) {
        fputs(buffer_string(&text), out);
    }
    buffer_free(&text);
    return done;
}

void format_json_functions(FILE *out, const struct functions *functions,
                           const struct caveats *caveats)
{
    json_object *root = json_object_new_object(), *list;

    json_put(root, "type", json_text("gpuprof.functions"));
    json_put(root, "version", json_number(1));
    list = json_put(root, "functions", json_object_new_array());
    for (size_t i = 0; i < functions->list.count; i++) {
        const struct function *function = &functions->list.items[i];
        json_object *entry, *counters;
        char *name;

        if (function->map.files.count)
            continue;
        entry = json_append(list, json_object_new_object());
        name = demangle(function->name);
        json_put(entry, "symbol", json_text(function->name));
        json_put(entry, "name", json_text(name));
        json_put(entry, "side", json_text(sides_name(function_sides(function))));
        counters = json_put(entry, "counters", json_object_new_array());
        for (size_t j = 0; j < function->counters.count; j++)
            json_append(counters, json_number(counter_count(function->counters.items[j]).all));
        free(name);
    }
    format_caveats_json(out, caveats, root);
}
