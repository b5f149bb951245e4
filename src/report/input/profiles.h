/* Reading many profiles. Those that describe the same code are summed into one group. */
#pragma once

#include "base/buffer.h"
#include "profile/names.h"
#include "report/caveats.h"

struct profile_group {
    char *path;   /* Of the first file. */
    char *triple; /* NULL for the host. */
    size_t file_count;
    bool ours;            /* Written by libgpuprof.so. */
    uint64_t written_ns;  /* Of the first file, if ours. */
    uint64_t modified_ns; /* Of the first file, by the clock that dates the sources. */
    struct profile counts;
    struct buffer mapping; /* Device: the mapping object that lay beside the files, if asked for. */
    struct buffer build_id; /* Host: that of the program or library, if it has one. */
    uint64_t fingerprint;   /* Host: of its functions. */
    struct buffer raw;      /* Host: the files as they are, with value data, if asked for. */
};

/* Zero it, then set the first fields. */
struct profiles {
    bool keep_mappings, keep_raw;
    bool keep_earlier; /* Use the profiles that a record has down as an earlier run's. */
    bool host_only;    /* Records are of device code, so they are passed over. */

    ARRAY(struct profile_group) list;
    struct name_index names; /* Has the name of every record. */
    struct caveats caveats;
    struct set paths, keys, name_blobs;
};

/*
 * Notes a profile, or those in a folder, with the records of their runs. An empty folder gets a
 * warning unless `may_be_empty`, a bad path false.
 */
bool profiles_add_path(struct profiles *profiles, const char *path, bool may_be_empty);

/*
 * Reads each noted file once, and tells of the caveats. Files that are damaged, left from an
 * earlier run, or repeat counts of ours are named and skipped. False, after a message, if none is
 * left.
 */
bool profiles_read(struct profiles *profiles);

/* Reads an indexed profile into the zeroed `group`, and learns its names. False after a message. */
bool profiles_read_indexed(struct profiles *profiles, const char *path,
                           struct profile_group *group);

void profile_group_free(struct profile_group *group);
void profiles_free(struct profiles *profiles);

/* Builds a group's fingerprint, from 0 and record by record. */
uint64_t fingerprint_add(uint64_t fingerprint, const struct profile_record *record);
