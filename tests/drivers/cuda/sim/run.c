/* Scheduling: which lanes run together, and what a step does to them. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"
#include "tests/drivers/cuda/sim/machine.h"

/* How many straight runs of code a warp gets before the next one has its turn. */
#define TURN 64

static uint64_t next_random(struct block *block)
{
    block->random = hash_mix(block->random, block->steps + 1);
    return block->random;
}

static bool is_behind(const struct frame *a, const struct frame *b)
{
    return a->depth != b->depth ? a->depth > b->depth : (uintptr_t)a->next < (uintptr_t)b->next;
}

/* The lanes that are furthest behind go first, so that they catch up and reconverge. */
static uint32_t choose_lanes(struct block *block, const struct thread *warp)
{
    uint64_t dice = block->launch.seed ? next_random(block) : UINT64_MAX;
    const struct frame *leader = NULL;
    uint32_t ready = 0, chosen = 0;

    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        ready |= (uint32_t)(warp[lane].state == THREAD_READY) << lane;
    if (dice % 8 == 0 && (ready & dice >> 32))
        ready &= dice >> 32;
    FOR_EACH_LANE(lane, ready)
    {
        if (!leader || is_behind(warp[lane].frame, leader))
            leader = warp[lane].frame;
    }
    FOR_EACH_LANE(lane, ready)
    {
        if (warp[lane].frame->next == leader->next && warp[lane].frame->depth == leader->depth)
            chosen |= UINT32_C(1) << lane;
    }
    return chosen;
}

static void run_branch(struct thread *thread, const struct instruction *in)
{
    const struct instruction *code = thread->frame->function->code.items;
    uint64_t target = read_nth(thread, in, 0);

    if (in->opcode == OP_brx) {
        const struct instruction *table = &code[read_nth(thread, in, 1)];

        if ((uint32_t)target >= table->operands.count) {
            thread_fail(thread, EFAULT, "an index past the branch targets");
            return;
        }
        target = read_nth(thread, table, (uint32_t)target);
    }
    thread->frame->next = &code[target];
}

/* False if the thread did anything but go on to the next instruction. */
static bool step_thread(struct thread *thread, const struct instruction *in, uint32_t active)
{
    switch (in->opcode) {
    case OP_bra:
    case OP_brx:
        run_branch(thread, in);
        return false;
    case OP_call:
        run_call(thread, in);
        return false;
    case OP_ret:
        run_return(thread);
        return false;
    case OP_exit:
        thread->state = THREAD_EXITED;
        return false;
    case OP_trap:
        thread_fail(thread, EINTR, "a trap");
        return false;
    case OP_bar:
    case OP_barrier:
        thread->state = HAS(in, warp) ? THREAD_AT_WARP_SYNC : THREAD_AT_BARRIER;
        return false;
    case OP_shfl:
    case OP_vote:
    case OP_redux:
    case OP_match:
        thread->state = THREAD_AT_WARP_SYNC;
        return false;
    case OP_activemask:
        write_operand(thread, in->operands.items, active);
        break;
    case OP_nanosleep:
        usleep((uint32_t)read_nth(thread, in, 0) / 1000 / __builtin_popcount(active));
        break;
    case OP_fence:
    case OP_membar:
    case OP_TARGETS:
        break;
    case OP_ld:
    case OP_ldu:
    case OP_st:
    case OP_atom:
    case OP_red:
        run_access(thread, in);
        break;
    default:
        run_computation(thread, in);
    }
    thread->frame->next++;
    return true;
}

/* Runs the lanes until they may part, or meet others. */
static void run_straight(struct block *block, struct thread *warp, uint32_t lanes)
{
    const struct instruction *in = warp[__builtin_ctz(lanes)].frame->next;
    bool straight = true;

    do {
        uint32_t active = lanes;

        if (in->guard.place) {
            FOR_EACH_LANE(lane, lanes)
            {
                if (!(read_operand(&warp[lane], &in->guard) & 1)) {
                    active &= ~(UINT32_C(1) << lane);
                    warp[lane].frame->next++;
                }
            }
        }
        FOR_EACH_LANE(lane, active)
        straight &= step_thread(&warp[lane], in, active);
        block->steps++;
    } while (straight && !block->error && in->opcode != OP_bra && !(++in)->labelled);
}

/* False if no lane could run. */
static bool run_turn(struct block *block, struct thread *warp)
{
    for (int i = 0; i < TURN && !block->error; i++) {
        uint32_t lanes = choose_lanes(block, warp);

        if (!lanes)
            return i > 0;
        run_straight(block, warp, lanes);
        release_warp(warp);
    }
    return true;
}

static void run_block(struct block *block, const struct sim_function *kernel)
{
    const struct sim_launch *launch = &block->launch;
    bool moved;

    memset(block->shared, 0xa5, block->shared_size);
    for (unsigned i = 0; i < block->thread_count; i++)
        start_thread(&block->threads[i], kernel);
    do {
        moved = false;
        for (unsigned i = 0; i < block->thread_count; i += WARP_SIZE)
            moved |= run_turn(block, &block->threads[i]);
        if (launch->cancel && *launch->cancel)
            block->error = fault_set(block->fault, ECANCELED, "cancelled");
        if (launch->step_limit && block->steps > launch->step_limit)
            block->error = fault_set(block->fault, ETIME, "the step limit was reached");
    } while (!block->error && (moved || release_block(block)));
}

int sim_run(const struct sim_function *kernel, const struct sim_launch *launch, struct fault *fault)
{
    struct block block = {*launch, .thread_count = 1, .random = launch->seed, .fault = fault};
    const unsigned *grid = block.launch.grid;
    uint64_t block_count = 1;
    uint8_t *stacks;

    for (int axis = 0; axis < 3; axis++) {
        block.launch.grid[axis] += !launch->grid[axis];
        block.launch.block[axis] += !launch->block[axis];
        block_count *= grid[axis];
        block.thread_count *= block.launch.block[axis];
    }
    block.shared_size = kernel->module->shared_size + launch->shared_bytes;
    block.shared = aligned_alloc(128, align_up(block.shared_size + 1, 128));
    block.threads = calloc(align_up(block.thread_count, WARP_SIZE), sizeof(struct thread));
    stacks = mmap(NULL, (size_t)block.thread_count * STACK_SIZE, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    sim_must(block.shared && block.threads && stacks != MAP_FAILED);
    madvise(stacks, (size_t)block.thread_count * STACK_SIZE, MADV_NOHUGEPAGE);
    for (unsigned i = 0; i < block.thread_count; i++)
        block.threads[i] =
            (struct thread){&block, .stack = stacks + (size_t)i * STACK_SIZE, .number = i};
    for (uint64_t i = 0; i < block_count && !block.error; i++) {
        block.index[0] = i % grid[0];
        block.index[1] = i / grid[0] % grid[1];
        block.index[2] = i / grid[0] / grid[1];
        block.sm = (i * 157 + launch->seed) % SM_ID_LIMIT;
        run_block(&block, kernel);
    }
    munmap(stacks, (size_t)block.thread_count * STACK_SIZE);
    free(block.threads);
    free(block.shared);
    return block.error;
}
