/* Instructions that turn registers into registers. */
#include <errno.h>
#include <math.h>

#include "tests/drivers/cuda/sim/machine.h"

static const struct type u32 = {'u', 32};

static bool less(uint64_t a, uint64_t b, struct type type)
{
    if (type.kind == 'f')
        return real_of_bits(a, type) < real_of_bits(b, type);
    return type.kind == 's' ? (int64_t)a < (int64_t)b : a < b;
}

static uint64_t combine(const struct instruction *in, uint64_t a, uint64_t b)
{
    if (HAS(in, and))
        return a & b;
    if (HAS(in, or))
        return a | b;
    return HAS(in, xor) ? a ^ b : a;
}

uint64_t reduce(const struct instruction *in, uint64_t a, uint64_t b, uint64_t c)
{
    struct type type = in->type;

    a = fit(a, type);
    b = fit(b, type);
    if (HAS(in, add))
        return type.kind == 'f' ? bits_of_real(real_of_bits(a, type) + real_of_bits(b, type), type)
                                : a + b;
    if (HAS(in, min) || HAS(in, max))
        return less(a, b, type) == HAS(in, min) ? a : b;
    if (HAS(in, inc))
        return a >= b ? 0 : a + 1;
    if (HAS(in, dec))
        return a == 0 || a > b ? b : a - 1;
    if (HAS(in, cas))
        return a == b ? c : a;
    return HAS(in, exch) ? b : combine(in, a, b);
}

static bool compare(const struct instruction *in, uint64_t a, uint64_t b)
{
    struct type type = in->source;

    if (type.kind == 'f' && isunordered(real_of_bits(a, type), real_of_bits(b, type)))
        return HAS(in, equ) | HAS(in, neu) | HAS(in, ltu) | HAS(in, leu) | HAS(in, gtu) |
               HAS(in, geu) | HAS(in, nan);
    if (less(a, b, type))
        return HAS(in, ne) | HAS(in, neu) | HAS(in, lt) | HAS(in, ltu) | HAS(in, lo) | HAS(in, le) |
               HAS(in, leu) | HAS(in, ls) | HAS(in, num);
    if (less(b, a, type))
        return HAS(in, ne) | HAS(in, neu) | HAS(in, gt) | HAS(in, gtu) | HAS(in, hi) | HAS(in, ge) |
               HAS(in, geu) | HAS(in, hs) | HAS(in, num);
    return HAS(in, eq) | HAS(in, equ) | HAS(in, le) | HAS(in, leu) | HAS(in, ls) | HAS(in, ge) |
           HAS(in, geu) | HAS(in, hs) | HAS(in, num);
}

static uint64_t convert(const struct instruction *in, uint64_t a)
{
    struct type to = in->type, from = in->source;
    long double value = from.kind == 's' ? (long double)(int64_t)a : (long double)a;
    long double range;

    if (from.kind != 'f' && to.kind != 'f' && !HAS(in, sat))
        return a;
    if (from.kind == 'f')
        value = real_of_bits(a, from);
    if (HAS(in, rni))
        value = nearbyintl(value);
    else if (HAS(in, rzi))
        value = truncl(value);
    else if (HAS(in, rmi))
        value = floorl(value);
    else if (HAS(in, rpi))
        value = ceill(value);
    if (to.kind == 'f' && HAS(in, sat))
        value = fminl(fmaxl(value, 0), 1);
    if (to.kind == 'f')
        return bits_of_real(to.bits == 32 ? (float)value : (double)value, to);
    if (isnan(value))
        return 0;
    range = ldexpl(1, to.bits - (to.kind == 's'));
    value = fminl(fmaxl(value, to.kind == 's' ? -range : 0), range - 1);
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

static double compute_real(struct thread *thread, const struct instruction *in, double a, double b,
                           double c)
{
    switch (in->opcode) {
    case OP_add:
        return a + b;
    case OP_sub:
        return a - b;
    case OP_mul:
        return a * b;
    case OP_div:
        return a / b;
    case OP_mad:
    case OP_fma:
        return in->type.bits == 32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
    case OP_neg:
        return -a;
    case OP_abs:
        return fabs(a);
    case OP_min:
        return fmin(a, b);
    case OP_max:
        return fmax(a, b);
    case OP_copysign:
        return copysign(b, a);
    case OP_rcp:
        return 1 / a;
    case OP_sqrt:
        return sqrt(a);
    case OP_rsqrt:
        return 1 / sqrt(a);
    case OP_ex2:
        return exp2(a);
    case OP_lg2:
        return log2(a);
    case OP_sin:
        return sin(a);
    case OP_cos:
        return cos(a);
    default:
        thread_fail(thread, ENOSYS, "not modelled");
        return 0;
    }
}

static uint64_t multiply(const struct instruction *in, uint64_t a, uint64_t b)
{
    if (!HAS(in, hi))
        return a * b;
    if (in->type.kind == 's')
        return (uint64_t)((__int128)(int64_t)a * (int64_t)b >> in->type.bits);
    return (uint64_t)((unsigned __int128)a * b >> in->type.bits);
}

static uint64_t divide(const struct instruction *in, uint64_t a, uint64_t b)
{
    __int128 top = a, bottom = b;

    if (in->type.kind == 's') {
        top = (int64_t)a;
        bottom = (int64_t)b;
    }
    if (!b)
        return UINT64_MAX;
    return (uint64_t)(in->opcode == OP_div ? top / bottom : top % bottom);
}

static uint64_t add_with_carry(struct thread *thread, const struct instruction *in, uint64_t a,
                               uint64_t b)
{
    struct type type = {'u', in->type.bits};
    bool carry = (in->opcode == OP_addc || in->opcode == OP_subc) && thread->carry;
    unsigned __int128 sum = fit(a, type), term = (unsigned __int128)fit(b, type) + carry;

    sum = in->opcode == OP_add || in->opcode == OP_addc ? sum + term : sum - term;
    if (HAS(in, cc))
        thread->carry = sum >> type.bits & 1;
    return (uint64_t)sum;
}

/* The instructions that are easiest told one bit of the result at a time. */
static bool result_bit(const struct instruction *in, const uint64_t *v, unsigned bit)
{
    unsigned last = in->type.bits - 1, from, length;

    switch (in->opcode) {
    case OP_brev:
        return v[0] >> (last - bit) & 1;
    case OP_lop3:
        return v[3] >> ((v[0] >> bit & 1) * 4 + (v[1] >> bit & 1) * 2 + (v[2] >> bit & 1)) & 1;
    case OP_prmt:
        from = v[2] >> (bit / 8 * 4) & 15;
        return (v[1] << 32 | (uint32_t)v[0]) >> (from % 8 * 8 + (from < 8 ? bit % 8 : 7)) & 1;
    case OP_bfi:
        from = v[2] & 255;
        return (bit >= from && bit - from < (v[3] & 255) ? v[0] >> (bit - from) : v[1] >> bit) & 1;
    default:
        from = v[1] & 255;
        length = v[2] & 255;
        if (bit < length && from + bit <= last)
            return v[0] >> (from + bit) & 1;
        if (in->type.kind != 's' || !length)
            return false;
        return v[0] >> (from + length - 1 < last ? from + length - 1 : last) & 1;
    }
}

static uint64_t compute_bits(struct thread *thread, const struct instruction *in, const uint64_t *v)
{
    uint64_t a = v[0], result = 0, shift = fit(read_nth(thread, in, 2), u32);
    unsigned bits = in->type.bits;

    switch (in->opcode) {
    case OP_shl:
        return shift < bits ? a << shift : 0;
    case OP_shr:
        if (in->type.kind == 's')
            return (uint64_t)((int64_t)a >> (shift < bits ? shift : 63));
        return shift < bits ? a >> shift : 0;
    case OP_shf:
        shift = HAS(in, wrap) ? v[2] % 32 : (v[2] < 32 ? v[2] : 32);
        return HAS(in, l) ? (v[1] << 32 | a) << shift >> 32 : (v[1] << 32 | a) >> shift;
    case OP_popc:
        return __builtin_popcountll(a);
    case OP_clz:
        return a ? __builtin_clzll(a) - (64 - bits) : bits;
    case OP_bfind:
        a = in->type.kind == 's' && (int64_t)a < 0 ? ~a : a;
        if (!a)
            return UINT32_MAX;
        result = 63 - __builtin_clzll(a);
        return HAS(in, shiftamt) ? bits - 1 - result : result;
    case OP_brev:
    case OP_lop3:
    case OP_prmt:
    case OP_bfi:
    case OP_bfe:
        for (unsigned bit = 0; bit < bits; bit++)
            result |= (uint64_t)result_bit(in, v, bit) << bit;
        return result;
    default:
        thread_fail(thread, ENOSYS, "not modelled");
        return 0;
    }
}

static uint64_t compute_integer(struct thread *thread, const struct instruction *in,
                                const uint64_t *v)
{
    uint64_t a = v[0], b = v[1];

    switch (in->opcode) {
    case OP_add:
    case OP_addc:
    case OP_sub:
    case OP_subc:
        return add_with_carry(thread, in, a, b);
    case OP_mul:
    case OP_mad:
        return multiply(in, a, b) + read_nth(thread, in, 3);
    case OP_div:
    case OP_rem:
        return divide(in, a, b);
    case OP_neg:
        return -a;
    case OP_abs:
        return (int64_t)a < 0 ? -a : a;
    case OP_min:
        return less(a, b, in->type) ? a : b;
    case OP_max:
        return less(a, b, in->type) ? b : a;
    case OP_and:
        return a & b;
    case OP_or:
        return a | b;
    case OP_xor:
        return a ^ b;
    case OP_not:
        return ~a;
    case OP_cnot:
        return !a;
    default:
        return compute_bits(thread, in, v);
    }
}

/* A mov between one register and a list of its pieces. */
static void run_packing(struct thread *thread, const struct instruction *in)
{
    size_t count = in->operands.count - 1;
    struct type piece = {'b', in->type.bits / count};
    bool unpacking = in->operands.items[0].listed;
    uint64_t whole = unpacking ? read_nth(thread, in, count) : 0;

    for (size_t i = 0; i < count; i++) {
        if (unpacking)
            write_operand(thread, &in->operands.items[i], fit(whole >> i * piece.bits, piece));
        else
            whole |= fit(read_nth(thread, in, i + 1), piece) << i * piece.bits;
    }
    if (!unpacking)
        write_operand(thread, in->operands.items, whole);
}

static bool in_space(const struct thread *thread, const struct instruction *in, uint64_t address)
{
    bool local = address - (uintptr_t)thread->stack < STACK_SIZE;
    bool shared = address - (uintptr_t)thread->block->shared < thread->block->shared_size;

    return HAS(in, local) ? local : HAS(in, shared) ? shared : !local && !shared;
}

void run_computation(struct thread *thread, const struct instruction *in)
{
    struct type type = in->type;
    uint64_t v[4], result;

    for (size_t i = 0; i < COUNT_OF(v); i++)
        v[i] = fit(read_nth(thread, in, i + 1), in->source);
    switch (in->opcode) {
    case OP_mov:
        if (in->operands.count > 2) {
            run_packing(thread, in);
            return;
        }
        result = v[0];
        break;
    case OP_selp:
        result = v[2] & 1 ? v[0] : v[1];
        break;
    case OP_setp:
    case OP_set:
        result = compare(in, v[0], v[1]);
        write_operand(thread, &in->second, combine(in, !result, v[2] & 1));
        result = combine(in, result, v[2] & 1);
        if (in->opcode == OP_set)
            result = type.kind == 'f' ? bits_of_real((double)result, type) : -result;
        break;
    case OP_cvt:
        result = convert(in, v[0]);
        break;
    case OP_cvta:
        result = HAS(in, shared) ? (uintptr_t)thread->block->shared : 0;
        result = HAS(in, to) ? v[0] - result : v[0] + result;
        break;
    case OP_isspacep:
        result = in_space(thread, in, v[0]);
        break;
    default:
        if (HAS(in, sat))
            thread_fail(thread, ENOSYS, "not modelled");
        if (type.kind == 'f')
            result = bits_of_real(compute_real(thread, in, real_of_bits(v[0], type),
                                               real_of_bits(v[1], type), real_of_bits(v[2], type)),
                                  type);
        else
            result = compute_integer(thread, in, v);
        type.bits <<= HAS(in, wide);
    }
    if (in->operands.count)
        write_operand(thread, in->operands.items, fit(result, type));
}
