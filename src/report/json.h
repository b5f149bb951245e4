/* Short forms of json-c's calls. What is absent or of another type reads as NULL, "" or 0. */
#pragma once

#include <json-c/json.h>
#include <stdint.h>
#include <stdio.h>

json_object *json_get(json_object *object, const char *key);
const char *json_get_text(json_object *object, const char *key);
/* True is 1. */
uint64_t json_get_number(json_object *object, const char *key);
size_t json_length(json_object *array);
json_object *json_item(json_object *array, size_t index);

/* Any bytes will do. */
json_object *json_text(const char *text);
json_object *json_number(uint64_t number);
/* These take over `value`, and return it. */
json_object *json_put(json_object *object, const char *key, json_object *value);
json_object *json_append(json_object *array, json_object *value);

/* On one line. */
void json_print(FILE *out, json_object *value);
