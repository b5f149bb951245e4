/* A scratch folder for each unit test that writes profiles. */
#pragma once

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "profile/raw.h"
#include "tests/unit/sample.h"

static char scratch[] = "scratch-XXXXXX";

static inline void enter_scratch(void)
{
    ck_assert_ptr_nonnull(mkdtemp(scratch));
    ck_assert_int_eq(chdir(scratch), 0);
}

static inline int remove_entry(const char *path, const struct stat *status, int kind,
                               struct FTW *position)
{
    (void)status, (void)kind, (void)position;
    return remove(path);
}

static inline void leave_scratch(void)
{
    ck_assert_int_eq(chdir(".."), 0);
    ck_assert_int_eq(nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

/* As sample_count(), in a file that holds one profile. */
static inline int64_t stored_count(const char *path, const char *name)
{
    struct profile profile = {0};
    struct buffer file = {0};
    struct fault fault = {0};
    struct raw_stamp stamp;
    struct span rest;
    int64_t count;

    ck_assert_int_eq(file_read(path, &file), 0);
    rest = buffer_span(&file);
    ck_assert_msg(raw_read(&rest, &profile, &stamp, &fault) == 0, "%s", fault.text);
    ck_assert_uint_eq(rest.size, 0);
    count = sample_count(&profile, name);
    profile_free(&profile);
    buffer_free(&file);
    return count;
}
