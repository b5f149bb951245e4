/*
 * The line model: files, with their functions, lines and branches. Every source of counts adds to
 * it, and every format and gate reads it, so they cannot disagree.
 */
#pragma once

#include "report/model/function.h"
#include "report/side.h"
#include "report/source_text.h"
#include "report/sources.h"

/* On a line of several regions, each of the three is that of its own busiest region. */
struct count {
    uint64_t all, host, device;
};

enum line_state {
    LINE_COUNTED,
    /* These two are in no total. */
    LINE_UNMEASURED, /* Whether it ran cannot be known. */
    LINE_EXCLUDED,   /* By a marker in the source. */
};

struct model_line {
    uint32_t number;
    enum line_state state;
    unsigned sides;     /* Those that have counted code on it. */
    bool uncertain;     /* The source as written may have run another number of times. */
    bool ran_uncounted; /* On the device, so its counts may be too low. */
    struct count count;
    uint64_t instructions; /* Executed by threads; 0 if unknown. */
    struct lanes lanes;
};

enum way {
    WAY_TRUE,
    WAY_FALSE,
    WAY_UNNAMED, /* Which way the source's condition went is not known. */
};

/* One way that a branch can go. */
struct model_outcome {
    uint32_t line, column; /* The column is 0 if unknown. */
    uint32_t branch;       /* Numbers the branches of the line. */
    uint32_t number;       /* Numbers its outcomes. Those that a constant rules out are absent. */
    enum way way;
    bool reached; /* Some outcome of the branch was taken. */
    struct count count;
};

/* For MC/DC. */
struct model_decision {
    uint32_t line, column;
    uint32_t conditions, constants;
    uint64_t shown; /* A bit for each condition that was seen to decide on its own. */
};

struct model_kernel {
    const char *symbol; /* NULL stands for all functions that kernels call. */
    uint64_t launches, threads, instructions;
    uint64_t warp_instructions, instructions_in_warps; /* From the profiles that count warps. */
    bool ran_uncounted;                                /* So its counts are too low. */
};

struct tally {
    uint64_t covered, total;
};

enum measure {
    MEASURE_LINES,
    MEASURE_FUNCTIONS,
    MEASURE_BRANCHES,
    MEASURE_MCDC,
    MEASURE_COUNT,
};

struct model_file {
    const char *path;
    uint64_t run_ns;      /* As in struct sources. */
    bool no_data;         /* No profile knows it. Its lines are estimated from its text. */
    bool has_markers;     /* Some exclude lines or branches. */
    bool has_hidden_code; /* Nothing was added, if it is hidden, though there is code. */
    struct source_text text;
    /* Once the model is finished, these have no repeats, and are in order of line or symbol. */
    ARRAY(struct model_line) lines;
    ARRAY(struct model_outcome) outcomes;
    ARRAY(struct model_function) functions;
    ARRAY(struct model_decision) decisions;
    struct tally tallies[MEASURE_COUNT];

    /* Until then, branches are in these forms. */
    ARRAY(struct mapped_branch {
        uint32_t line, column;
        uint64_t inner, identity; /* Order, and tell apart, those of one macro expansion. */
        bool possible[2], named;
        struct count counts[2];
    })
    mapped;
    ARRAY(struct listed_outcome {
        uint32_t line, position;
        bool from_gcov;
        uint64_t count;
    })
    listed;
};

/* Zero it, then set the first fields. */
struct model {
    struct sources *sources;
    const char *changed_since; /* The commit of --changed, or NULL. */

    /* One for each of the sources. model_finish() keeps those that are shown, in order of path. */
    ARRAY(struct model_file) files;
    ARRAY(struct model_function) unmapped; /* Functions that have counts, but no source. */
    ARRAY(struct model_kernel) kernels;
    /* Of indirect calls. Those of one site are together, the most called first. */
    ARRAY(struct model_target {
        const char *caller, *target; /* Symbols. A target that is not known is NULL. */
        uint32_t site;
        uint64_t count, site_count;
    })
    targets;
    struct set symbols;
    size_t hidden_files;
    size_t inconsistent_lanes; /* Places whose thread and warp counts cannot both be right. */
    struct tally totals[MEASURE_COUNT];
};

static inline void count_add(struct count *sum, struct count part)
{
    sum->all += part.all;
    sum->host += part.host;
    sum->device += part.device;
}

static inline void count_raise(uint64_t *count, uint64_t other)
{
    *count = other > *count ? other : *count;
}

static inline void lanes_add(struct lanes *sum, struct lanes part)
{
    sum->threads += part.threads;
    sum->warps += part.warps;
    sum->checked_threads += part.checked_threads;
    sum->converged += part.converged;
}

/* Whether files are hidden though the user chose none. */
static inline bool model_hidden_by_default(const struct model *model)
{
    return model->hidden_files && !model->sources->includes.count &&
           !model->sources->excludes.count;
}

/* The file to add to, by its position among the sources. The pointer lasts until the next call. */
struct model_file *model_file_at(struct model *model, uint32_t source);

/* A copy that lasts as long as the model. Equal symbols get one pointer. */
const char *model_symbol(struct model *model, struct span symbol);

/* Sums what was added more than once, drops hidden files, and reads the others' text. */
void model_finish(struct model *model);

/* After that, and after lines were excluded or removed: drops what lay on them, and adds up. */
void model_tally(struct model *model);

/* In a finished file. NULL if the line has no code. */
struct model_line *model_find_line(const struct model_file *file, uint32_t number);

/* Tallies the outcomes of a line. Lines are asked for in order, with `*at` starting at 0. */
struct tally model_take_outcomes(const struct model_file *file, uint32_t line, size_t *at);

void model_file_free(struct model_file *file);
void model_free(struct model *model);

/* In tenths of a percent, rounded down, so that 100% means all. */
unsigned tally_share(struct tally tally);
/* Reports show a lower share in red. */
#define TALLY_FAIR_SHARE 800

/* Adds each measure of `part`. */
void tallies_add(struct tally *sum, const struct tally *part);
