/* What a report must say beside its counts: what the runs recorded, and what it left out itself. */
#pragma once

#include "profile/run_record.h"

enum caveat_kind {
    CAVEAT_EARLIER,     /* A profile of an earlier run. */
    CAVEAT_UNSAVED,     /* A process whose counts are missing. */
    CAVEAT_SKIPPED,     /* An image whose counts are missing. */
    CAVEAT_UNFINISHED,  /* A profile that is marked so. */
    CAVEAT_APPROXIMATE, /* Counts that may mislead. */
    CAVEAT_WARNING,
    CAVEAT_KINDS,
};

/* A zeroed one is empty. */
struct caveats {
    struct set sentences[CAVEAT_KINDS];
    size_t unlisted[CAVEAT_KINDS]; /* How many more there were than can be listed. */
    struct set printed;            /* By caveats_warn(). */
    ARRAY(struct placed_record {
        char *folder; /* With links resolved. */
        struct run_record record;
        bool applies; /* To some profile of the report. */
    })
    records;
    struct set record_paths, searched_folders;
};

/* As a person reads it, and as a program does. */
const char *caveat_label(enum caveat_kind kind);
const char *caveat_key(enum caveat_kind kind);

void caveats_add(struct caveats *caveats, enum caveat_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same for "LABEL: SENTENCE", as an earlier report printed it. */
void caveats_add_labelled(struct caveats *caveats, const char *text);

/* Adds a warning, and prints it. */
void caveats_warn(struct caveats *caveats, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Takes in the record at `path`. False, silently, if the file is none. */
bool caveats_read_record(struct caveats *caveats, const char *path);
/* Takes in the records that belong to a profile which was named on its own. */
void caveats_read_beside(struct caveats *caveats, const char *profile_path);

/* Whether a record has this profile down as an earlier run's. */
bool caveats_call_earlier(const struct caveats *caveats, const char *profile_path,
                          const struct raw_stamp *stamp);

/* Once all is read: adds the sentences for the records' other facts. */
void caveats_finish(struct caveats *caveats);

bool caveats_any(const struct caveats *caveats);

void caveats_free(struct caveats *caveats);
