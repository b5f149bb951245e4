/*
 * Fitting counters into the resources that code had without them, for gpuprof-cc and --instrument
 * alike. Whatever launched or linked before must still do so:
 *
 * - A kernel keeps its occupancy, since any kernel may wait for its other blocks or be launched
 *   cooperatively. So does a function that is compiled apart from its kernels, which also keeps it
 *   within their launch bounds.
 * - No frame grows that may share a stack with recursion, so that goes as deep.
 *
 * A function that breaks a rule is held to a number of registers, then gets slower counters, and in
 * the end none.
 */
#pragma once

#include "ptx/call_graph.h"
#include "ptx/options.h"

/* What sets `stack_may_grow`, and how a message of a loss ends. */
#define FIT_STACK_VARIABLE "GPUPROF_STACK_MAY_GROW"
#define FIT_STACK_ADVICE "if its stack has room, set " FIT_STACK_VARIABLE "=1"
/* Takes the source and the function. */
#define FIT_LOSS_FORMAT                                                                            \
    "%s: %s and what is inlined into it get no counters, which would cost it stack or registers "  \
    "that the program may need; " FIT_STACK_ADVICE

struct resources {
    unsigned registers, frame; /* For one thread; the frame in bytes. */
};

/* Zero it, then set the first fields. */
struct fit {
    /*
     * Both measure with fit_note(). `compile` rewrites the code with fit_options() and assembles
     * it, and gives -ENOEXEC if the assembler refuses.
     */
    int (*compile)(struct fit *fit);
    int (*measure_plain)(struct fit *fit);
    void *context;
    bool relocatable;
    bool callers_unknown; /* It will be linked with code that is not in sight, and may recurse. */
    bool stack_may_grow;  /* The user has room for that, and wants the counts. */
    bool plain_first; /* Measuring the plain code is cheap, and nothing else limits registers. */

    struct call_graph graph;
    ARRAY(struct fit_function {
        struct resources plain, counted;
        struct function_limit limit;
        bool in_plain, can_be_limited, sets_own_registers;
        bool keeps_frame; /* It may share a stack with recursion. */
    })
    functions;
    bool measuring_plain, plain_known;
};

/* Tells of the PTX that is to be compiled, before fit_run() or when `compile` has new text. */
int fit_add_module(struct fit *fit, struct span text, struct fault *fault);

/* Compiles until the code fits. -E2BIG if it does not even without counters in those functions. */
int fit_run(struct fit *fit, struct fault *fault);
void fit_free(struct fit *fit);

/* Whether the latest compile is known to keep the rules, as they are set now. */
bool fit_is_met(const struct fit *fit);

/* If it does not, these say why in words that follow "with counters". */
void fit_explain(const struct fit *fit, struct fault *fault);
void fit_describe_frame(struct fault *fault, const char *function, unsigned plain,
                        unsigned counted);

struct ptx_options fit_options(const struct fit *fit);

/* Zero stands for unknown. Of several figures for one function, the largest counts. */
void fit_note(struct fit *fit, struct span function, struct resources used);

/* Notes every function of a cubin. */
int fit_measure_cubin(struct fit *fit, struct span cubin, struct fault *fault);

/* Whether frames must be measured, and not only the registers of kernels. */
bool fit_needs_frames(const struct fit *fit);

/* The most registers with which as many warps fit on a multiprocessor as with `registers`. */
unsigned fit_register_ceiling(unsigned registers);
