/*
 * The record of a run: what is missing from the profiles of one name, or wrong with them.
 * docs/formats.md describes the file.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "profile/raw.h"

#define RUN_RECORD_SUFFIX ".run"

enum fact_kind {
    FACT_NONE,
    /* Of a process. The text is its host, a space and its program. */
    FACT_UNSAVED, /* It has loaded counters, and not yet saved them for the last time. */
    FACT_UNREAD,  /* It has, but could not read a device. */
    FACT_SAVED,   /* Cancels either, in another record that could not be changed. */
    /* Messages. */
    FACT_SKIPPED,
    FACT_APPROXIMATE,
    FACT_WARNING,
    /* A profile that an earlier run left. The text is its file name. */
    FACT_EARLIER,
    /* What stands for facts that found no room. */
    FACT_MORE_UNSAVED,
    FACT_MORE_MESSAGES,
    FACT_MORE_EARLIER, /* Every profile of this name that was written by `written_ns`. */
    FACT_KINDS,
};

struct fact {
    enum fact_kind kind;
    union {
        uint64_t numbers[3];
        /* The first two tell one process from another. The last is procfs_identity(). */
        struct {
            uint64_t pid, birth_ns, identity;
        };
        uint64_t written_ns; /* From the profile's stamp. */
        uint64_t count;
    };
    const char *text;
};

/* A zeroed record is empty. Running out of memory is sticky. */
struct run_record {
    uint64_t created_ns, written_ns, job; /* As in a profile's stamp. */
    struct buffer name;                   /* Of its profiles, without their triples. */
    ARRAY(struct fact) facts;             /* They own their texts. */
    bool failed;
};

bool fact_is_of_process(const struct fact *fact);

/*
 * Adds a copy of a fact, in place of any about the same process, message or file. False if there is
 * no room for another of its sort: a FACT_MORE_* then counts or covers it.
 */
bool run_record_add(struct run_record *record, const struct fact *fact);
/* The fact about the same process, message or file, or NULL. */
struct fact *run_record_find(const struct run_record *record, const struct fact *like);
/* Later facts move up. */
void run_record_remove(struct run_record *record, struct fact *fact);

/* Whether the record has the profile `file`, as it now is, down as an earlier run's. */
bool run_record_calls_earlier(const struct run_record *record, const char *file,
                              const struct raw_stamp *stamp);

/* Whether the bytes start as a record of any version does. */
bool run_record_has_magic(struct span bytes);
/* Into an empty record. -ENOEXEC if this is none, -ENOTSUP if of another version, else -EINVAL. */
int run_record_parse(struct span text, struct run_record *record, struct fault *fault);
/* As that, from a file. Anything but a regular file gives -ENOEXEC, as does a link unless `follow`.
 */
int run_record_read(const char *path, bool follow, struct run_record *record, struct fault *fault);
int run_record_print(const struct run_record *record, struct buffer *text);

void run_record_free(struct run_record *record);
