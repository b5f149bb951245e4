#include "cli/doctor_command.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/oom.h"
#include "base/set.h"
#include "cli/doctor_devices.h"
#include "cli/doctor_say.h"
#include "cli/usage.h"
#include "report/llvm_tools.h"

#ifndef LIBDIR_FROM_BINDIR
#define LIBDIR_FROM_BINDIR "../lib"
#endif
#ifndef HAVE_CUDA
#define HAVE_CUDA 0
#endif
#ifndef HAVE_HSA
#define HAVE_HSA 0
#endif
#ifndef HAVE_LLVM
#define HAVE_LLVM 0
#endif

/* Small compilations that need no vendor's headers. */
static const struct trial {
    const char *what, *source, *fix;
    const char *options[8];
} trials[] = {
    {"host code",
     "int main(void) { return 0; }",
     "install its profile runtime (Debian: libclang-rt-N-dev)",
     {"-x", "c++"}},
    {"CUDA",
     "__attribute__((global)) void kernel(int *p) { if (*p) *p = 2; }",
     "for CUDA, use clang 22 or 23, with the toolkit's ptxas on PATH",
     {"-x", "cuda", "-c", "--offload-device-only", "--offload-arch=sm_80", "-nogpuinc", "-nogpulib",
      "-Wno-unknown-cuda-version"}},
    {"HIP",
     "__attribute__((global)) void kernel(int *p) { if (*p) *p = 2; }",
     "for HIP, install the lld of the same release",
     {"-x", "hip", "-c", "--offload-device-only", "--offload-arch=gfx90a", "-nogpuinc",
      "-nogpulib"}},
};

static void check_library(void)
{
    static const char *const folders[] = {LIBDIR_FROM_BINDIR, "../lib"};
    struct buffer path = {0};
    char *real = NULL;

    for (size_t i = 0; i < COUNT_OF(folders) && !real; i++) {
        buffer_truncate(&path, 0);
        process_own_folder(&path);
        buffer_printf(&path, "/%s/libgpuprof.so", folders[i]);
        real = realpath(buffer_string(&path), NULL);
    }
    if (real && dlopen(real, RTLD_NOW))
        doctor_say(VERDICT_OK, NULL, "%s", real);
    else
        doctor_say(VERDICT_PROBLEM, "install gpuprof again, and move bin and lib only together",
                   "libgpuprof.so: %s", real ? dlerror() : "not found beside this program");
    free(real);
    buffer_free(&path);
}

static void check_back_end(const char *name, bool built, const char *fix)
{
    doctor_say(built ? VERDICT_OK : VERDICT_ABSENT, built ? NULL : fix, "%s back end%s", name,
               built ? "" : ": not built");
}

static bool find_sibling(const char *name, const char *fix, struct buffer *path)
{
    bool found;

    process_own_folder(path);
    buffer_printf(path, "/%s", name);
    found = access(buffer_string(path), X_OK) == 0;
    doctor_say(found ? VERDICT_OK : VERDICT_PROBLEM, found ? NULL : fix, "%s%s",
               buffer_string(path), found ? "" : " is missing");
    return found;
}

static void check_tool(const char *name)
{
    struct llvm_tool tool = {0};
    struct fault fault = {0};
    const char *fix;

    if (llvm_find(name, INT_MAX, &tool, &fault)) {
        char *advice = strstr(fault.text, "; ");

        fix = advice ? advice + 2 : "unset that variable";
        if (advice)
            *advice = 0;
        doctor_say(advice ? VERDICT_ABSENT : VERDICT_PROBLEM, fix, "%s", fault.text);
    } else if (!llvm_ask_release(buffer_string(&tool.path))) {
        doctor_say(VERDICT_PROBLEM, "install it again", "%s does not run",
                   buffer_string(&tool.path));
    } else {
        doctor_say(VERDICT_OK, NULL, "%s: LLVM %d", buffer_string(&tool.path), tool.release);
    }
    buffer_free(&tool.path);
}

static bool is_nvcc(const char *compiler)
{
    return span_starts_with(span_of_string(file_base_name(compiler)), "nvcc");
}

static void try_compiler(const char *launcher, const char *compiler, const struct trial *trial)
{
    struct command command = {0};
    struct buffer messages = {0};
    struct scratch source = {0};
    bool works = scratch_create(&source, span_of_string(trial->source));

    command_add_all(&command, launcher, compiler, "-fprofile-instr-generate", "-fcoverage-mapping",
                    NULL);
    for (size_t i = 0; i < COUNT_OF(trial->options) && trial->options[i]; i++)
        command_add(&command, trial->options[i]);
    if (!is_nvcc(compiler))
        command_add(&command, "-Qunused-arguments");
    command_add_all(&command, source.path, "-o", "/dev/null", NULL);
    works = works && !command_run(&command, &messages, &messages);
    if (works)
        doctor_say(VERDICT_OK, NULL, "%s instruments %s", compiler, trial->what);
    else
        doctor_say(VERDICT_ABSENT, trial->fix, "%s cannot instrument %s: %.*s", compiler,
                   trial->what, (int)strcspn(buffer_string(&messages), "\n"),
                   buffer_string(&messages));
    scratch_close(&source);
    command_free(&command);
    buffer_free(&messages);
}

/* False if it is no clang that we could use. */
static bool check_compiler(const char *launcher, const char *compiler)
{
    int release = llvm_ask_release(compiler);

    if (release < LLVM_OLDEST)
        return false;
    for (size_t i = 0; i < COUNT_OF(trials); i++)
        try_compiler(launcher, compiler, &trials[i]);
    return true;
}

/* False if there is none of that name. */
static bool check_nvcc(const char *launcher, const char *nvcc)
{
    static const struct trial trial = {
        "CUDA",
        "__global__ void kernel(int *p) { if (*p) *p = 2; }",
        "use CUDA 12 or 13, with a host compiler that it supports",
        {"-x", "cu", "-cubin"},
    };
    struct buffer path = {0};
    bool found = !process_find_program(nvcc, &path);

    if (found)
        try_compiler(launcher, nvcc, &trial);
    buffer_free(&path);
    return found;
}

static bool check_if_new(const char *launcher, const char *name, struct set *seen)
{
    struct buffer path = {0};
    char *real = process_find_program(name, &path) ? NULL : realpath(buffer_string(&path), NULL);
    bool usable =
        real && set_find(seen, span_of_string(real)) < 0 && check_compiler(launcher, name);

    oom_unless(!real || set_add(seen, span_of_string(real)) >= 0);
    free(real);
    buffer_free(&path);
    return usable;
}

static void check_compilers(const char *launcher, char **named)
{
    static const char fix[] = "for PGO, HIP and OpenMP, install clang 22 or 23 (Debian: clang-22); "
                              "for coverage of CUDA, nvcc will do";
    struct set seen = {0};
    bool found = *named;
    char name[32];

    for (char **compiler = named; *compiler; compiler++)
        if (!(is_nvcc(*compiler) ? check_nvcc(launcher, *compiler)
                                 : check_compiler(launcher, *compiler)))
            doctor_say(VERDICT_PROBLEM, fix, "%s is missing, or is not clang %d or later",
                       *compiler, LLVM_OLDEST);
    for (int release = LLVM_NEWEST_NAME; !*named && release >= LLVM_OLDEST; release--) {
        snprintf(name, sizeof(name), "clang++-%d", release);
        found |= check_if_new(launcher, name, &seen);
    }
    if (!*named) {
        found |= check_if_new(launcher, "clang++", &seen);
        found |= check_if_new(launcher, "amdclang++", &seen);
        if (!check_nvcc(launcher, "nvcc"))
            check_nvcc(launcher, "/usr/local/cuda/bin/nvcc");
    }
    if (!found)
        doctor_say(VERDICT_ABSENT, fix, "no clang %d or later is on PATH", LLVM_OLDEST);
    set_free(&seen);
}

int doctor_main(int argc, char **argv)
{
    static const struct option options[] = DOCTOR_OPTIONS;
    int option = usage_next_option(argc, argv, DOCTOR_LETTERS, options);
    struct buffer exec = {0}, launcher = {0};
    bool has_launcher;

    if (option == 'h')
        fputs(DOCTOR_HELP, stdout);
    if (option != -1)
        return option == 'h' ? EXIT_SUCCESS : EXIT_USAGE;

    puts(PACKAGE_STRING);
    doctor_say_in_child(check_library, "libgpuprof.so");
    find_sibling("gpuprof-exec", "install gpuprof again", &exec);
    has_launcher = find_sibling("gpuprof-cc", "install gpuprof again", &launcher);
    if (!HAVE_LLVM)
        doctor_say(VERDICT_ABSENT,
                   "configure gpuprof with --with-llvm=PREFIX (Debian: llvm-22-dev); "
                   "nvcc does without it",
                   "gpuprof-cc for clang: not built");
    check_back_end("CUDA", HAVE_CUDA, "configure gpuprof with --with-cuda=PREFIX");
    check_back_end("HSA", HAVE_HSA, "configure gpuprof with --with-hsa=PREFIX");
    check_back_end("OpenMP CPU device", true, NULL);

    puts("Drivers and devices");
    doctor_say_in_child(doctor_check_nvidia, "the NVIDIA driver");
    doctor_say_in_child(doctor_check_amd, "the AMD runtime");

    puts("LLVM's tools, for merge, MC/DC, and the formats json and llvm-html");
    check_tool("llvm-profdata");
    check_tool("llvm-cov");

    if (has_launcher) {
        puts("Compilers");
        check_compilers(buffer_string(&launcher), argv + optind);
    }
    buffer_free(&exec);
    buffer_free(&launcher);
    return doctor_said_problem() ? EXIT_FAILURE : EXIT_SUCCESS;
}
