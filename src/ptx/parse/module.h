/*
 * The structure of a PTX module: its functions and their statements, as ranges of the text. Only
 * what steers control is understood; any other instruction is opaque and passes through unchanged.
 */
#pragma once

#include "base/fault.h"
#include "base/limits.h"
#include "base/set.h"
#include "ptx/parse/lexer.h"

#define PTX_LARGEST_MODULE (1024 * MIB)
#define PTX_DEEPEST_NESTING 256 /* Of scopes, and of loops. */

#define PTX_NONE UINT32_MAX

enum statement_kind {
    STATEMENT_DIRECTIVE,
    STATEMENT_LOCATION, /* .loc */
    STATEMENT_LABEL,
    STATEMENT_TARGETS, /* name: .branchtargets */
    /* From here on, instructions. */
    STATEMENT_PLAIN,
    STATEMENT_BRANCH,
    STATEMENT_TABLE_BRANCH,
    STATEMENT_CALL,
    STATEMENT_LEAVE, /* ret or exit */
};

struct statement {
    uint32_t start, end;
    uint32_t opcode; /* Past the guard; equal to `start` if there is none. */
    uint32_t scope;
    uint8_t kind;
    bool synchronises; /* It may wait for other threads to arrive or to leave. */
    bool removed;      /* The rewriter has taken it out. */
};

struct function {
    struct span name;
    bool is_kernel, is_weak;
    bool sets_registers; /* With setmaxnreg. */
    bool exits, calls;   /* It has an exit that a program may reach; it has a call. */
    bool synchronises;
    uint32_t body, body_end; /* The offsets of its braces. */
    uint32_t first_statement, statement_count;
    uint32_t block_size; /* If .reqntid fixes it. */
    /* The directives that bound its registers: .maxnreg or .local_maxnreg, and .minnctapersm. */
    struct directive {
        uint32_t start, end; /* Equal if it is absent. */
        uint64_t value;
    } most_registers, fewest_blocks;
};

struct variable {
    struct span name;
    uint32_t start, end;
    uint64_t size; /* In bytes. */
};

struct source_file {
    uint64_t number;
    struct span quoted_folder, quoted_path; /* The folder may be absent. */
};

/* Points into the text, which must outlive it. */
struct ptx_module {
    struct span text;
    struct token version_token;
    unsigned version;      /* 88 for 8.8. */
    unsigned architecture; /* 90 for sm_90a. The lowest that any function is held to. */
    bool for_debugging;    /* Its .target says "debug". */
    uint32_t header_end;   /* Where declarations may begin. */
    uint64_t constant_bytes;
    struct span debug_strings, debug_info, debug_abbreviations; /* The insides of those sections. */
    ARRAY(struct function) functions;                           /* Those with a body. */
    ARRAY(struct statement) statements;
    ARRAY(uint32_t) scope_parents;
    ARRAY(struct variable) variables;
    ARRAY(struct source_file) files;
    struct table by_name; /* Of the functions. */
    bool any_function_exits;
};

/* -EINVAL if it is malformed, -EFBIG past a limit, -ENOTSUP for 32-bit addresses. */
int ptx_parse(struct ptx_module *module, struct span text, struct fault *fault);
void ptx_module_free(struct ptx_module *module);

const struct function *ptx_find_function(const struct ptx_module *module, struct span name);

/* The first PTX with .local_maxnreg, which bounds a function that is no kernel. */
#define PTX_FIRST_LOCAL_MAXNREG 88

static inline bool ptx_takes_register_limit(const struct ptx_module *module,
                                            const struct function *function)
{
    return function->is_kernel || module->version >= PTX_FIRST_LOCAL_MAXNREG;
}

/* Whether the driver supplies this function. */
bool ptx_is_system_call(struct span name);

/* Gives the opcode, and a lexer that covers the operands. */
struct span ptx_opcode(const struct ptx_module *module, const struct statement *statement,
                       struct lexer *operands);

/* What a call calls: a function's name, or a register. */
struct span ptx_callee(const struct ptx_module *module, const struct statement *call);

/* Such as "@!%p ". */
static inline struct span ptx_guard(const struct ptx_module *module,
                                    const struct statement *statement)
{
    return span_of(module->text.data + statement->start, statement->opcode - statement->start);
}

/* All that follows the guard. */
static inline struct span ptx_instruction_text(const struct ptx_module *module,
                                               const struct statement *statement)
{
    return span_of(module->text.data + statement->opcode, statement->end - statement->opcode);
}

static inline bool statement_is_instruction(const struct statement *statement)
{
    return statement->kind >= STATEMENT_PLAIN && !statement->removed;
}

static inline bool statement_is_guarded(const struct statement *statement)
{
    return statement->kind >= STATEMENT_PLAIN && statement->opcode != statement->start;
}
