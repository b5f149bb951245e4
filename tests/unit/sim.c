/* The stand-in's interpreter must catch the mistakes that other tests count on it to catch. */
#include <errno.h>

#include "base/buffer.h"
#include "tests/drivers/cuda/sim/sim.h"
#include "tests/unit/unit.h"

/* Runs `body` in 3 blocks of 40 threads, and gives the sum of their %r1. %r0 is the thread. */
static int run(const char *body, uint64_t seed, uint64_t *sum)
{
    struct sim_launch launch = {.grid = {3}, .block = {40}, .seed = seed, .step_limit = 100000};
    struct sim_module *module;
    struct buffer text = {0};
    struct fault fault = {0};
    int error;

    buffer_printf(&text,
                  ".version 8.0\n.global .u64 sum, after;\n"
                  ".func leave(.reg .u32 n) { .reg .pred p; setp.lt.u32 p, n, 10; @p ret; exit; }\n"
                  ".entry k() { .reg .u32 %%r<3>; .reg .pred p; .reg .u64 wide;\n"
                  "mov.u32 %%r0, %%tid.x; mov.u32 %%r1, 1; %s\n"
                  "cvt.u64.u32 wide, %%r1; red.global.add.u64 [sum], wide; }",
                  body);
    module = sim_load(&(struct span){text.data, text.size}, 1, &fault);
    ck_assert_msg(module, "%s", fault.text);
    error = sim_run(sim_kernel(module, "k"), &launch, &fault);
    *sum = *(uint64_t *)sim_global(module, "sum", NULL);
    sim_unload(module);
    buffer_free(&text);
    return error;
}

static const struct {
    const char *body;
    int error;
    uint64_t sum; /* In one block. */
} cases[] = {
    {"activemask.b32 %r1; popc.b32 %r1, %r1;", 0, 32 * 32 + 8 * 8},
    {"setp.ge.u32 p, %r0, 5; @p bra L; activemask.b32 %r1; L:", 0, 5 * 31 + 35},
    {"setp.ge.u32 p, %r0, 5; @p bra L; mov.u32 %r2, 0; L: activemask.b32 %r1; popc.b32 %r1, %r1;",
     0, 32 * 32 + 8 * 8},
    {"call leave, (%r0); bar.sync 0; redux.sync.add.u32 %r1, %r0, -1;", 0, 10 * 45},
    {"shfl.sync.down.b32 %r2|p, %r0, 30, 31, -1; selp.u32 %r1, 1, 0, p;", 0, 4},
    {"setp.lt.u32 p, %r0, 3; vote.sync.ballot.b32 %r1, !p, -1; and.b32 %r1, %r1, 15;", 0,
     32 * 8 + 8 * 15},
    {"and.b32 %r2, %r0, 1; T: .branchtargets A, B; brx.idx %r2, T; A: mov.u32 %r1, 7; B:", 0, 160},
    {"{ .reg .u32 %r1; mov.u32 %r1, 9; bra L; L: } { bra L; trap; L: }", 0, 40},
    {"mov.u32 %r2, -16; bfe.s32 %r2, %r2, 3, 4; mul.hi.u32 %r1, %r2, 10;", 0, 40 * 9},
    {"setp.lt.u32 p, %r0, 5; @p bar.sync 0; @!p vote.sync.all.pred p, p, -1;", -EDEADLK, 0},
    {"redux.sync.add.u32 %r1, %r0, 1;", -EINTR, 0},
    {"ld.global.u64 wide, [sum+8];", -EFAULT, 0},
    {"ld.global.u32 %r1, [sum+2];", -EFAULT, 0},
    {"L: bra L;", -ETIME, 0},
    {"add.f16x2 %r1, %r1, %r1;", -ENOSYS, 0},
};

START_TEST(kernels_do_as_the_ptx_manual_says)
{
    uint64_t sum;

    ck_assert_int_eq(run(cases[_i].body, 0, &sum), cases[_i].error);
    if (!cases[_i].error)
        ck_assert_uint_eq(sum, 3 * cases[_i].sum);
}
END_TEST

START_TEST(a_seed_splits_warps)
{
    uint64_t sum, splits = 0;

    for (uint64_t seed = 1; seed < 20; seed++) {
        ck_assert_int_eq(run(cases[0].body, seed, &sum), 0);
        splits += sum < 3 * cases[0].sum;
    }
    ck_assert_uint_gt(splits, 0);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, kernels_do_as_the_ptx_manual_says, 0,
                        sizeof(cases) / sizeof(cases[0]));
    tcase_add_test(tests, a_seed_splits_warps);
}
