#include "report/json.h"

#include "base/oom.h"
#include "report/utf8.h"

json_object *json_get(json_object *object, const char *key)
{
    json_object *value = NULL;

    json_object_object_get_ex(object, key, &value);
    return value;
}

const char *json_get_text(json_object *object, const char *key)
{
    json_object *value = json_get(object, key);

    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
}

uint64_t json_get_number(json_object *object, const char *key)
{
    return json_object_get_int64(json_get(object, key));
}

size_t json_length(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

json_object *json_item(json_object *array, size_t index)
{
    return index < json_length(array) ? json_object_array_get_idx(array, index) : NULL;
}

json_object *json_text(const char *text)
{
    char *valid = utf8_copy(span_of_string(text));
    json_object *value = json_object_new_string(valid);

    free(valid);
    return value;
}

/* json-c 0.13, which glibc 2.28's distributions have, knows no unsigned numbers. */
json_object *json_number(uint64_t number)
{
    return json_object_new_int64(number > INT64_MAX ? INT64_MAX : (int64_t)number);
}

json_object *json_put(json_object *object, const char *key, json_object *value)
{
    oom_unless(object && value && !json_object_object_add(object, key, value));
    return value;
}

json_object *json_append(json_object *array, json_object *value)
{
    oom_unless(array && value && !json_object_array_add(array, value));
    return value;
}

void json_print(FILE *out, json_object *value)
{
    const char *text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);

    oom_unless(text);
    fprintf(out, "%s\n", text);
}
