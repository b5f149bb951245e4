/*
 * Adding one object's gcov data to the line model, without what CUDA and HIP compilers make up for
 * the host: a stub for each kernel and device function, and a branch for each launch.
 */
#pragma once

#include "report/model/model.h"
#include "report/source_scan.h"

#define GCOV_KERNEL_STUB "__device_stub__"

/* Zero it, then set the first fields. One serves for object after object. */
struct gcov_object {
    struct model *model;
    const char *notes;   /* The path of the .gcno. */
    const char *folder;  /* Where the compiler ran, or NULL if unknown. */
    uint64_t written_ns; /* Of the .gcda; 0 if there is none. */
    bool has_device_code;

    uint32_t source;                    /* Of the current file. */
    ARRAY(struct scanned_line *) scans; /* For each source; NULL until it is needed. */
};

/* False if the file is not shown. */
bool gcov_object_start_file(struct gcov_object *object, const char *path);

/* Whether the host's code for this line is the compiler's own. `symbol` may be NULL. */
bool gcov_object_is_made_up(struct gcov_object *object, uint32_t line, const char *symbol);

void gcov_object_add_function(struct gcov_object *object, const char *symbol, uint32_t line,
                              uint32_t last_line, uint64_t calls);
void gcov_object_add_line(struct gcov_object *object, uint32_t line, uint64_t count);
void gcov_object_add_outcome(struct gcov_object *object, uint32_t line, uint32_t position,
                             uint64_t count);

void gcov_object_free(struct gcov_object *object);
