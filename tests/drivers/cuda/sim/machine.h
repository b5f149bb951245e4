/* The state of a running kernel. Blocks run one after another. */
#pragma once

#include "tests/drivers/cuda/sim/program.h"

#define WARP_SIZE 32
#define STACK_SIZE (256 << 10)
/* Above any real device's, since %smid need not be dense. */
#define SM_ID_LIMIT 331

#define FOR_EACH_LANE(lane, mask)                                                                  \
    for (uint32_t rest_##lane = (mask), lane = 0;                                                  \
         rest_##lane && ((lane) = __builtin_ctz(rest_##lane), true);                               \
         rest_##lane &= rest_##lane - 1)

struct frame {
    struct frame *caller;
    const struct sim_function *function;
    const struct instruction *next;
    uint64_t *registers;
    uint8_t *locals;
    unsigned depth;
};

enum thread_state {
    THREAD_EXITED,
    THREAD_READY,
    THREAD_AT_WARP_SYNC,
    THREAD_AT_BARRIER,
};

struct thread {
    struct block *block;
    struct frame *frame;
    uint8_t *stack;
    enum thread_state state;
    unsigned number;
    bool carry;
};

struct block {
    struct sim_launch launch;
    struct thread *threads; /* Padded to whole warps with threads that have exited. */
    unsigned thread_count, index[3], sm;
    uint8_t *shared;
    size_t shared_size;
    struct span recent[4]; /* Allocations already looked up. */
    uint64_t steps, random;
    int error;
    struct fault *fault;
};

/* access.c. Keeps the first error, and names the thread's instruction in it. */
void thread_fail(struct thread *thread, int code, const char *problem);
uint64_t read_special(const struct thread *thread, const struct operand *operand);
void run_access(struct thread *thread, const struct instruction *instruction);

/* compute.c */
void run_computation(struct thread *thread, const struct instruction *instruction);
/* The operation that an atom, red or redux names. `c` is for compare-and-swap. */
uint64_t reduce(const struct instruction *instruction, uint64_t a, uint64_t b, uint64_t c);

/* call.c */
void start_thread(struct thread *thread, const struct sim_function *kernel);
void run_call(struct thread *thread, const struct instruction *instruction);
void run_return(struct thread *thread);

/* sync.c. These let waiting threads go on where they can, and say whether any did. */
bool release_warp(struct thread *warp);
bool release_block(struct block *block);

/* Cuts a value to the type's width, and extends it again as the type's sign says. */
static inline uint64_t fit(uint64_t value, struct type type)
{
    unsigned spare = (64 - type.bits) % 64;

    return type.kind == 's' ? (uint64_t)((int64_t)(value << spare) >> spare)
                            : value << spare >> spare;
}

static inline uint64_t read_operand(const struct thread *thread, const struct operand *operand)
{
    switch (operand->place) {
    case PLACE_REGISTER:
        return (thread->frame->registers[operand->index] ^ operand->negated) + operand->value;
    case PLACE_FRAME:
        return (uintptr_t)thread->frame->locals + operand->value;
    case PLACE_SPECIAL:
        return read_special(thread, operand);
    default:
        return operand->value;
    }
}

/* 0 if the instruction has no such operand. */
static inline uint64_t read_nth(const struct thread *thread, const struct instruction *instruction,
                                size_t n)
{
    return n < instruction->operands.count ? read_operand(thread, &instruction->operands.items[n])
                                           : 0;
}

static inline void write_operand(struct thread *thread, const struct operand *operand,
                                 uint64_t value)
{
    if (operand->place == PLACE_REGISTER)
        thread->frame->registers[operand->index] = value;
}
