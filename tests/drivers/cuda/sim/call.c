/* Stack frames, calls and returns. */
#include <errno.h>
#include <stdio.h>

#include "tests/drivers/cuda/sim/machine.h"

/* NULL if the stack is full. */
static struct frame *new_frame(struct thread *thread, const struct sim_function *function)
{
    struct frame *caller = thread->frame, *frame;
    uint8_t *top = caller ? caller->locals + caller->function->frame_size : thread->stack;
    size_t start = align_up(top - thread->stack, 8), registers = start + sizeof(*frame);
    size_t locals = align_up(registers + function->register_count * sizeof(uint64_t), 128);

    if (locals + function->frame_size > STACK_SIZE)
        return NULL;
    memset(thread->stack + registers, 0xa5, locals + function->frame_size - registers);
    frame = (struct frame *)(thread->stack + start);
    *frame = (struct frame){
        .caller = caller,
        .function = function,
        .next = function->code.items,
        .registers = (uint64_t *)(thread->stack + registers),
        .locals = thread->stack + locals,
        .depth = caller ? caller->depth + 1 : 0,
    };
    return frame;
}

void start_thread(struct thread *thread, const struct sim_function *kernel)
{
    thread->frame = NULL;
    thread->frame = new_frame(thread, kernel);
    sim_must(thread->frame);
    thread->state = THREAD_READY;
    for (size_t i = 0; i < kernel->parameters.count; i++)
        memcpy(thread->frame->locals + kernel->parameters.items[i].value,
               thread->block->launch.arguments[i], kernel->parameters.items[i].size);
}

/* Where an argument or result is kept: in a parameter, a register or the instruction itself. */
static struct span storage(const struct frame *frame, const struct operand *operand)
{
    if (operand->place == PLACE_FRAME)
        return span_of(frame->locals + operand->value, operand->size);
    if (operand->place == PLACE_REGISTER)
        return span_of(&frame->registers[operand->index], sizeof(uint64_t));
    return span_of(&operand->value, sizeof(uint64_t));
}

static void pass(struct span to, struct span from)
{
    memcpy((void *)to.data, from.data, to.size < from.size ? to.size : from.size);
}

static void print_formatted(const char *format, const uint8_t *arguments)
{
    size_t offset = 0;

    while (format && *format) {
        size_t length = *format == '%' ? 2 + strspn(format + 1, "0123456789.-+ #lhz") : 0;
        char piece[32], kind = length ? format[length - 1] : '%';
        uint64_t value = 0;
        size_t size;

        if (kind == '%' || !kind || !arguments) {
            putchar(*format);
            format += kind && length ? length : 1;
            continue;
        }
        snprintf(piece, sizeof(piece), "%.*s", (int)length, format);
        format += length;
        size = strpbrk(piece, "lzspefg") ? 8 : 4;
        offset = align_up(offset, size) + size;
        memcpy(&value, arguments + offset - size, size);
        if (strchr("efg", kind))
            printf(piece, real_of_bits(value, (struct type){'f', 64}));
        else
            printf(piece, value);
    }
}

static void run_vprintf(struct thread *thread, const struct operand *arguments)
{
    print_formatted((void *)span_uint(storage(thread->frame, &arguments[0]), 0, 8),
                    (void *)span_uint(storage(thread->frame, &arguments[1]), 0, 8));
    thread->frame->next++;
}

/* The operands are the result, the callee and the size. */
static void run_malloc(struct thread *thread, const struct operand *operands)
{
    void *start = sim_allocate(span_uint(storage(thread->frame, &operands[2]), 0, 8));

    pass(storage(thread->frame, &operands[0]), span_of(&start, sizeof(start)));
    thread->frame->next++;
}

static void run_free(struct thread *thread, const struct operand *arguments)
{
    void *start = (void *)span_uint(storage(thread->frame, &arguments[0]), 0, 8);

    if (start)
        sim_free(start);
    thread->frame->next++;
}

static bool is_function(const struct sim_module *module, uint64_t address)
{
    for (size_t i = 0; i < module->functions.count; i++) {
        if ((uintptr_t)module->functions.items[i] == address)
            return true;
    }
    return false;
}

static void enter(struct thread *thread, const struct sim_function *callee,
                  const struct operand *arguments)
{
    struct frame *frame = new_frame(thread, callee);

    if (!frame) {
        thread_fail(thread, EFAULT, "the stack is full");
        return;
    }
    for (size_t i = 0; i < callee->parameters.count; i++)
        pass(storage(frame, &callee->parameters.items[i]), storage(thread->frame, &arguments[i]));
    thread->frame = frame;
}

void run_call(struct thread *thread, const struct instruction *instruction)
{
    const struct operand *operands = instruction->operands.items;
    const struct sim_function *callee;
    size_t at = 0;
    uint64_t target;

    while (at < instruction->operands.count && operands[at].listed)
        at++;
    target = read_nth(thread, instruction, at);
    callee = (void *)target;
    if (target == BUILTIN_VPRINTF) {
        run_vprintf(thread, &operands[at + 1]);
    } else if (target == BUILTIN_MALLOC) {
        run_malloc(thread, operands);
    } else if (target == BUILTIN_FREE) {
        run_free(thread, &operands[at + 1]);
    } else if (target == BUILTIN_ASSERTFAIL) {
        thread_fail(thread, EINTR, "an assertion failed");
    } else if (!callee || !is_function(thread->frame->function->module, target) ||
               at + callee->parameters.count >= instruction->operands.count) {
        thread_fail(thread, EFAULT, "a bad call");
    } else {
        enter(thread, callee, &operands[at + 1]);
    }
}

void run_return(struct thread *thread)
{
    const struct frame *frame = thread->frame;
    const struct operand *results;

    if (!frame->caller) {
        thread->state = THREAD_EXITED;
        return;
    }
    thread->frame = frame->caller;
    results = thread->frame->next++->operands.items;
    for (size_t i = 0; i < frame->function->results.count && results[i].listed; i++)
        pass(storage(thread->frame, &results[i]),
             storage(frame, &frame->function->results.items[i]));
}
