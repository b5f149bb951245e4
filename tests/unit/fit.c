/* Which functions share a stack with recursion, and the steps by which counters are made to fit. */
#include <errno.h>

#include "ptx/fit.h"
#include "tests/unit/unit.h"

#define HEADER ".version 8.8\n.target sm_90\n.address_size 64\n"
#define CALL_POINTER "{ p: .callprototype _ (); call %rd1, (), p; }"

static struct fault fault;

/* A letter for each function of `names`: its stack is Bounded, or may be Recursive. */
static void expect_roles(struct fit fit, const char *text, const char *names, const char *roles)
{
    char found[16] = "";

    ck_assert_msg(!fit_add_module(&fit, span_of_string(text), &fault), "%s", fault.text);
    for (size_t i = 0; names[i]; i++)
        found[i] = "BR"[fit.functions.items[set_find(&fit.graph.names, span_of(names + i, 1))]
                            .keeps_frame];
    ck_assert_str_eq(found, roles);
    fit_free(&fit);
}

START_TEST(recursion_binds_its_callers_and_callees_alone)
{
    const char *text = HEADER ".func l() { ret; } .func o() { ret; } .func b();"
                              ".func a() { call b; call l; ret; } .func b() { call a; ret; }"
                              ".entry k() { call a; ret; } .entry m() { call o; ret; }";

    expect_roles((struct fit){0}, text, "kablmo", "RRRRBB");
}
END_TEST

START_TEST(a_pointer_recurses_only_through_functions_whose_address_is_taken)
{
    expect_roles((struct fit){0},
                 HEADER ".func t() { ret; } .global .u64 table[1] = {t};"
                        ".func d() { " CALL_POINTER " ret; } .entry k() { call d; ret; }",
                 "kdt", "BBB");
    expect_roles((struct fit){0},
                 HEADER ".func o() { ret; } .func t() { " CALL_POINTER " ret; }"
                        ".func d() { mov.u64 %rd1, t; " CALL_POINTER " ret; }"
                        ".entry k() { call d; ret; } .entry m() { call o; ret; }",
                 "kdtmo", "RRRBB");
}
END_TEST

START_TEST(code_out_of_sight_may_recurse)
{
    expect_roles((struct fit){.relocatable = true, .callers_unknown = true},
                 HEADER ".extern .func x(); .func l() { ret; } .func c() { call x; ret; }"
                        ".extern .func __kmpc_parallel_51(); .entry k() { ret; }"
                        ".entry p() { call __kmpc_parallel_51; ret; }",
                 "klcp", "BRRR");
}
END_TEST

static unsigned warps(unsigned registers)
{
    unsigned fitting = 512 / align_up(registers, 8);

    return fitting < 16 ? fitting : 16;
}

START_TEST(the_ceiling_is_the_most_registers_of_the_same_occupancy)
{
    for (unsigned registers = 1; registers <= 255; registers++) {
        unsigned ceiling = fit_register_ceiling(registers);

        ck_assert_uint_ge(ceiling, registers);
        ck_assert_uint_eq(warps(ceiling), warps(registers));
        ck_assert(ceiling == 255 || warps(ceiling + 1) < warps(registers));
    }
}
END_TEST

/* An assembler for a kernel k and a recursive f, whose frame depends on the style of its counters.
 */
static const unsigned *frames;
static int plain_runs;

static int assemble_plain(struct fit *fit)
{
    plain_runs++;
    fit_note(fit, span_of_string("k"), (struct resources){.registers = 33});
    fit_note(fit, span_of_string("f"), (struct resources){.frame = 48});
    return 0;
}

static struct function_limit limit_of(const struct fit *fit, const char *name)
{
    return ptx_limit_of((struct ptx_options[]){fit_options(fit)}, span_of_string(name));
}

static int assemble_counted(struct fit *fit)
{
    unsigned limit = limit_of(fit, "k").registers;

    fit_note(fit, span_of_string("k"), (struct resources){.registers = limit ? limit : 49});
    fit_note(fit, span_of_string("f"),
             (struct resources){.frame = frames[limit_of(fit, "f").style]});
    return 0;
}

START_TEST(each_function_takes_the_first_step_that_fits)
{
    static const struct {
        unsigned frames[COUNT_NOTHING + 1];
        enum counter_style style;
        int result;
    } cases[] = {
        {{48, 48, 48, 48}, COUNT_IN_REGISTERS, 0}, {{72, 48, 48, 48}, COUNT_BY_WARP, 0},
        {{72, 56, 40, 48}, COUNT_BY_THREAD, 0},    {{72, 56, 56, 48}, COUNT_NOTHING, 0},
        {{72, 56, 56, 56}, COUNT_NOTHING, -E2BIG},
    };
    const char *text = HEADER ".func f() { call f; ret; } .entry k() { call f; ret; }";
    struct fit fit = {.compile = assemble_counted, .measure_plain = assemble_plain};

    frames = cases[_i].frames;
    plain_runs = 0;
    ck_assert_int_eq(fit_add_module(&fit, span_of_string(text), &fault), 0);
    ck_assert_int_eq(fit_run(&fit, &fault), cases[_i].result);
    ck_assert_int_eq(plain_runs, 1);
    ck_assert_uint_eq(limit_of(&fit, "k").registers, 40);
    ck_assert_int_eq(limit_of(&fit, "k").style, COUNT_IN_REGISTERS);
    ck_assert_int_eq(limit_of(&fit, "f").style, cases[_i].style);
    if (cases[_i].result)
        ck_assert_ptr_nonnull(strstr(fault.text, "frame of f would grow from 48 to 56 bytes"));
    fit_free(&fit);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, recursion_binds_its_callers_and_callees_alone);
    tcase_add_test(tests, a_pointer_recurses_only_through_functions_whose_address_is_taken);
    tcase_add_test(tests, code_out_of_sight_may_recurse);
    tcase_add_test(tests, the_ceiling_is_the_most_registers_of_the_same_occupancy);
    tcase_add_loop_test(tests, each_function_takes_the_first_step_that_fits, 0, 5);
}
