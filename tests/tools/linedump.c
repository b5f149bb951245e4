/* linedump PROFILE: prints "line PATH FIRST LAST COUNT" and "branch PATH LINE TAKEN NOT-TAKEN". */
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "profile/mapping.h"
#include "profile/raw.h"
#include "tests/tools/mapped.h"

static void print(const struct mapped_region *region, void *context)
{
    (void)context;
    printf("%s %.*s %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", region->is_branch ? "branch" : "line",
           SPAN_FORMAT(region->path), region->line,
           region->is_branch ? region->count : region->last_line,
           region->is_branch ? region->not_taken : region->count);
}

int main(int count, char **words)
{
    struct profile profile = {0};
    struct span counts, mapping;
    struct buffer path = {0};
    struct raw_stamp stamp;
    struct fault fault;
    bool failed;

    if (count != 2)
        return 2;
    mapping_path(words[1], &path);
    failed = file_map(words[1], &counts) || file_map(buffer_string(&path), &mapping) ||
             raw_read(&counts, &profile, &stamp, &fault) ||
             mapping_read_object(mapping, &profile, &fault);
    if (failed)
        fprintf(stderr, "linedump: cannot read %s and its mapping\n", words[1]);
    else
        mapped_each(&profile, print, NULL);
    profile_free(&profile);
    buffer_free(&path);
    return failed;
}
