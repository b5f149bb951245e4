/* Special registers, loads, stores and atomics. */
#include <errno.h>

#include "base/clock.h"
#include "tests/drivers/cuda/sim/machine.h"

void thread_fail(struct thread *thread, int code, const char *problem)
{
    struct block *block = thread->block;

    if (!block->error)
        block->error = fault_set(block->fault, code, "%s: thread %u in %.*s at \"%.*s\"", problem,
                                 thread->number, SPAN_FORMAT(thread->frame->function->name),
                                 SPAN_FORMAT(thread->frame->next->text));
}

uint64_t read_special(const struct thread *thread, const struct operand *operand)
{
    const struct block *block = thread->block;
    unsigned axis = operand->size, lane = thread->number % WARP_SIZE, position = thread->number;
    uint32_t own = UINT32_C(1) << lane;

    switch ((enum special)operand->index) {
    case SPECIAL_tid:
        for (unsigned i = 0; i < axis; i++)
            position /= block->launch.block[i];
        return position % block->launch.block[axis];
    case SPECIAL_ntid:
        return block->launch.block[axis];
    case SPECIAL_ctaid:
        return block->index[axis];
    case SPECIAL_nctaid:
        return block->launch.grid[axis];
    case SPECIAL_laneid:
        return lane;
    case SPECIAL_warpid:
        return thread->number / WARP_SIZE;
    case SPECIAL_nwarpid:
        return 64;
    case SPECIAL_smid:
        return block->sm;
    case SPECIAL_nsmid:
        return SM_ID_LIMIT;
    case SPECIAL_lanemask_eq:
        return own;
    case SPECIAL_lanemask_lt:
        return own - 1;
    case SPECIAL_lanemask_le:
        return own | (own - 1);
    case SPECIAL_lanemask_gt:
        return ~(own | (own - 1));
    case SPECIAL_lanemask_ge:
        return ~(own - 1);
    default:
        return clock_steady_ns();
    }
}

static bool holds(struct span range, uint64_t address, size_t size)
{
    struct span part;

    return span_slice(range, address - (uintptr_t)range.data, size, &part);
}

static bool in_device_memory(struct block *block, uint64_t address, size_t size)
{
    struct span found;

    for (size_t i = 0; i < COUNT_OF(block->recent); i++) {
        if (holds(block->recent[i], address, size))
            return true;
    }
    found = sim_find(address, size);
    memmove(block->recent + 1, block->recent, sizeof(block->recent) - sizeof(found));
    block->recent[0] = found;
    return found.data;
}

static void *locate(struct thread *thread, const struct instruction *instruction, uint64_t address,
                    size_t size)
{
    struct block *block = thread->block;
    struct span shared = span_of(block->shared, block->shared_size);
    struct span stack = span_of(thread->stack, STACK_SIZE);
    bool valid;

    if (HAS(instruction, shared)) {
        address = (uintptr_t)block->shared + (uint32_t)address;
        valid = holds(shared, address, size);
    } else if (HAS(instruction, local) || HAS(instruction, param)) {
        valid = holds(stack, address, size);
    } else {
        valid = (!HAS(instruction, global) &&
                 (holds(stack, address, size) || holds(shared, address, size))) ||
                in_device_memory(block, address, size);
    }
    if (valid && size && address % size == 0)
        return (void *)address;
    thread_fail(thread, EFAULT, valid ? "a misaligned address" : "an illegal address");
    return NULL;
}

static bool swap(void *cell, size_t size, uint64_t *expected, uint64_t wanted)
{
    if (size == 8)
        return __atomic_compare_exchange_n((uint64_t *)cell, expected, wanted, false,
                                           __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    uint32_t narrow = *expected;
    bool swapped = __atomic_compare_exchange_n((uint32_t *)cell, &narrow, wanted, false,
                                               __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);

    *expected = narrow;
    return swapped;
}

static void run_atomic(struct thread *thread, const struct instruction *instruction)
{
    size_t at = instruction->opcode == OP_atom, size = instruction->type.bits / 8;
    void *cell = locate(thread, instruction, read_nth(thread, instruction, at), size);
    uint64_t b = read_nth(thread, instruction, at + 1), c = read_nth(thread, instruction, at + 2);
    uint64_t old = 0;

    if (size < 4)
        thread_fail(thread, ENOSYS, "not modelled");
    if (!cell || size < 4)
        return;
    while (!swap(cell, size, &old, reduce(instruction, old, b, c)))
        continue;
    if (at)
        write_operand(thread, instruction->operands.items, old);
}

void run_access(struct thread *thread, const struct instruction *instruction)
{
    size_t size = instruction->type.bits / 8, count = instruction->operands.count - 1;
    bool storing = instruction->opcode == OP_st;
    uint8_t *cell;

    if (instruction->opcode == OP_atom || instruction->opcode == OP_red) {
        run_atomic(thread, instruction);
        return;
    }
    cell = locate(thread, instruction, read_nth(thread, instruction, storing ? 0 : count),
                  size * count);
    for (size_t i = 0; cell && i < count; i++, cell += size) {
        uint64_t value = storing ? read_nth(thread, instruction, i + 1) : 0;

        if (storing) {
            sim_copy(cell, &value, size);
        } else {
            sim_copy(&value, cell, size);
            write_operand(thread, &instruction->operands.items[i], fit(value, instruction->type));
        }
    }
}
