/*
 * sassdump CUBIN PROFILE: writes the profile and mapping that --sass would, had one thread run each
 * function, made ten trips of each loop, and taken every conditional branch that leads forwards.
 * It prints how many kernels may share functions, and what rules counting out: a kernel that
 * another launches, or a function that controls a graph.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "profile/mapping.h"
#include "profile/raw.h"
#include "profile/unit.h"
#include "sass/calls.h"
#include "sass/map.h"

#define TRIPS 10

static void set_count(const struct sass_map *map, const char *symbol, uint64_t offset,
                      uint64_t count, uint64_t *words)
{
    size_t word;

    for (enum sass_metric metric = 0; metric < SASS_METRIC_COUNT; metric++)
        if (sass_map_find(map, symbol, offset, metric, &word))
            words[word] = count;
}

static uint64_t count_at(const struct sass_code *code, const struct sass_function *function,
                         uint64_t address)
{
    uint64_t count = 1, target;
    struct span bytes;

    for (uint64_t at = function->start;
         at < function->end && sass_instruction_at(code, function->section, at, &bytes);
         at += SASS_INSTRUCTION_SIZE) {
        if (!sass_branch_target(code, bytes, at, &target))
            continue;
        if (target <= address && address <= at)
            count = TRIPS;
        if (sass_kind_of(bytes) == SASS_TEST && at < address && address < target)
            return 0;
    }
    return count;
}

static void run(const struct sass_code *code, const struct sass_function *function,
                const struct sass_map *map, uint64_t *words)
{
    for (uint64_t at = function->start; at < function->end; at += SASS_INSTRUCTION_SIZE)
        set_count(map, function->symbol, at - function->start, count_at(code, function, at), words);
}

int main(int count, char **arguments)
{
    static struct buffer raw, mapping, path;
    static struct profile profile;
    static struct sass_code code;
    static struct sass_calls calls;
    static struct sass_map map;
    static uint64_t *words;
    struct fault fault = {0};
    struct span cubin, name;

    if (count != 3 || file_map(arguments[1], &cubin) || sass_code_open(&code, cubin, &fault) ||
        sass_calls_find(&calls, &code) ||
        sass_map_lines(&map, cubin, &(struct sass_request){0}, &fault) ||
        !(words = calloc(map.word_count, sizeof(*words)))) {
        fprintf(stderr, "sassdump: cannot map the cubin: %s\n", fault.text);
        return 1;
    }
    for (size_t i = 0; i < code.functions.count; i++)
        run(&code, &code.functions.items[i], &map, words);
    printf("%zu %s\n", calls.sharing_kernels.members.count, calls.child ?: calls.graph_function ?: "none");
    mapping_path(arguments[2], &path);
    return unit_decode(buffer_span(&map.unit), &profile, &name, &fault) ||
           unit_evaluate(&profile, buffer_span(&map.plan),
                         span_of(words, map.word_count * sizeof(*words)), &fault) ||
           raw_write(&profile, PROFILE_FORMAT(profile.version), NULL, &raw) ||
           mapping_write_object(&profile, &mapping) ||
           file_overwrite(arguments[2], buffer_span(&raw)) ||
           file_overwrite(buffer_string(&path), buffer_span(&mapping));
}
