#include "report/format_json.h"

#include <inttypes.h>
#include <stdlib.h>

#include "report/demangle.h"
#include "report/output.h"

void format_json_functions(FILE *out, const struct functions *functions)
{
    fputs("{\"type\":\"gpuprof.functions\",\"version\":1,\"functions\":[", out);
    for (size_t i = 0; i < functions->list.count; i++) {
        const struct function *function = &functions->list.items[i];
        char *name = demangle(function->name);

        fputs(i ? ",\n{\"symbol\":" : "\n{\"symbol\":", out);
        output_json_string(out, function->name);
        fputs(",\"name\":", out);
        output_json_string(out, name);
        fprintf(out, ",\"side\":\"%s\",\"counters\":[", function_sides(function));
        for (size_t j = 0; j < function->counters.count; j++)
            fprintf(out, "%s%" PRIu64, j ? "," : "", function->counters.items[j].count);
        fputs("]}", out);
        free(name);
    }
    fputs("\n]}\n", out);
}
