/*
 * Instructions in which threads wait for one another. As on sm_70 and later, threads that have
 * exited are not waited for, and the others may arrive at different instructions of the same kind.
 */
#include <errno.h>

#include "tests/drivers/cuda/sim/machine.h"

static uint32_t argument(const struct thread *thread, size_t n)
{
    return read_nth(thread, thread->frame->next, n);
}

static uint32_t member_mask(const struct thread *thread)
{
    return argument(thread, thread->frame->next->operands.count - 1);
}

/* The lanes that go on with `thread`, or 0 while one of them has not arrived. */
static uint32_t gathered(const struct thread *warp, const struct thread *thread)
{
    uint32_t mask = member_mask(thread), present = 0;

    FOR_EACH_LANE(lane, mask)
    {
        const struct thread *other = &warp[lane];

        if (other->state == THREAD_EXITED)
            continue;
        if (other->state != THREAD_AT_WARP_SYNC || member_mask(other) != mask ||
            other->frame->next->opcode != thread->frame->next->opcode ||
            other->frame->next->modifiers != thread->frame->next->modifiers)
            return 0;
        present |= UINT32_C(1) << lane;
    }
    return present;
}

static uint32_t shuffle(const struct thread *warp, int lane, uint32_t present, bool *in_range)
{
    const struct instruction *in = warp[lane].frame->next;
    int b = (int)(argument(&warp[lane], 2) & 31), c = (int)(argument(&warp[lane], 3) & 0x1f1f);
    int segment = c >> 8, bound = (lane & segment) | (c & 31 & ~segment), from;

    if (HAS(in, up))
        from = lane - b;
    else if (HAS(in, down))
        from = lane + b;
    else if (HAS(in, bfly))
        from = lane ^ b;
    else
        from = (lane & segment) | (b & ~segment);
    *in_range = HAS(in, up) ? from >= bound : from <= bound;
    if (!*in_range)
        from = lane;
    /* What an absent lane gives is undefined, so make it something that no sum survives. */
    return present >> from & 1 ? argument(&warp[from], 1) : 0x5eadbeef;
}

static uint64_t exchange(const struct thread *warp, unsigned self, uint32_t present, bool *second)
{
    const struct instruction *in = warp[self].frame->next;
    uint64_t own = fit(read_nth(&warp[self], in, 1), in->type), total = own;
    uint32_t ballot = 0, equal = 0;

    if (in->opcode == OP_shfl)
        return shuffle(warp, (int)self, present, second);
    FOR_EACH_LANE(lane, present)
    {
        uint64_t value = fit(read_nth(&warp[lane], warp[lane].frame->next, 1), in->type);

        ballot |= (uint32_t)(value & 1) << lane;
        equal |= (uint32_t)(value == own) << lane;
        if (in->opcode == OP_redux && lane != self)
            total = reduce(in, total, value, 0);
    }
    *second = equal == present;
    if (in->opcode == OP_redux)
        return total;
    if (in->opcode == OP_match)
        return HAS(in, any) || *second ? equal : 0;
    if (HAS(in, ballot))
        return ballot;
    return HAS(in, any) ? ballot != 0 : ballot == present || (HAS(in, uni) && !ballot);
}

static void resume(struct thread *thread)
{
    thread->state = THREAD_READY;
    thread->frame->next++;
}

bool release_warp(struct thread *warp)
{
    bool released = false;

    for (unsigned first = 0; first < WARP_SIZE; first++) {
        uint64_t results[WARP_SIZE] = {0};
        bool seconds[WARP_SIZE] = {0};
        uint32_t present;

        if (warp[first].state != THREAD_AT_WARP_SYNC)
            continue;
        if (!(member_mask(&warp[first]) >> first & 1))
            thread_fail(&warp[first], EINTR, "a lane is missing from its own member mask");
        present = gathered(warp, &warp[first]);
        FOR_EACH_LANE(lane, present)
        results[lane] = exchange(warp, lane, present, &seconds[lane]);
        FOR_EACH_LANE(lane, present)
        {
            const struct instruction *in = warp[lane].frame->next;

            if (in->opcode != OP_bar) {
                write_operand(&warp[lane], in->operands.items, results[lane]);
                write_operand(&warp[lane], &in->second, seconds[lane]);
            }
            resume(&warp[lane]);
            released = true;
        }
    }
    return released;
}

bool release_block(struct block *block)
{
    unsigned waiting = 0, ayes = 0;

    for (unsigned i = 0; i < block->thread_count; i++) {
        struct thread *thread = &block->threads[i];

        if (thread->state == THREAD_AT_WARP_SYNC) {
            thread_fail(thread, EDEADLK, "waiting for lanes that never come");
            return false;
        }
        if (thread->state == THREAD_AT_BARRIER) {
            waiting++;
            ayes += argument(thread, 2) & 1;
        }
    }
    for (unsigned i = 0; i < block->thread_count; i++) {
        struct thread *thread = &block->threads[i];
        const struct instruction *in = thread->frame->next;

        if (thread->state != THREAD_AT_BARRIER)
            continue;
        if (in->operands.count != (HAS(in, red) ? 3 : 1))
            thread_fail(thread, ENOSYS, "barriers with a thread count are not modelled");
        else if (HAS(in, red))
            write_operand(thread, in->operands.items,
                          HAS(in, popc) ? ayes : (HAS(in, and) ? ayes == waiting : ayes > 0));
        resume(thread);
    }
    return waiting;
}
