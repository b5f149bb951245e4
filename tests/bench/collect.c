/*
 * collect unit|symbols FUNCTIONS: loads an image with that many instrumented functions, as one of
 * gpuprof's units or with a symbol for each as LLVM 22 has them, and prints the milliseconds that
 * unloading it takes. With the library preloaded, that is the time to collect it.
 */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/hash.h"
#include "profile/names.h"
#include "profile/sections.h"
#include "profile/unit.h"
#include "ptx/count/plan.h"

#define ID "0123456789abcdef"
#define COUNTERS 2

static struct buffer ptx, names, unit, plan;
static struct profile profile;

static void must(int failed, const char *what)
{
    if (failed) {
        fprintf(stderr, "collect: cannot %s (%d)\n", what, failed);
        exit(1);
    }
}

static void make_functions(size_t count)
{
    struct buffer joined = {0};

    profile.version = 10;
    for (size_t i = 0; i < count; i++) {
        size_t start = joined.size + (i > 0);
        struct profile_record record = {.hash = i, .counter_count = COUNTERS};

        buffer_printf(&joined, "%sf%zu", i ? "\x01" : "", i);
        record.name_ref = hash_md5(span_skip(buffer_span(&joined), start));
        must(profile_append(&profile, record, NULL, NULL, NULL), "add a function");
    }
    names_append_blob(&names, buffer_span(&joined));
    must(set_add(&profile.names, buffer_span(&names)) < 0, "add the names");
    buffer_free(&joined);
}

static void declare(const char *name, size_t size)
{
    buffer_printf(&ptx, ".visible .global .align 8 .b8 %s[%zu];\n", name, size);
}

/* The contents are copied in after the load, which spares the driver compiling them. */
static void fill(CUmodule module, const char *name, struct span bytes)
{
    CUdeviceptr address;

    must(cuModuleGetGlobal(&address, NULL, module, name) ||
             cuMemcpyHtoD(address, bytes.data, bytes.size),
         "fill a global");
}

/* Each counter has a slot of its own, which is the most that tuning leaves. */
static CUmodule load_unit(void)
{
    struct gpuprof_plan header;
    struct plan steps = {0};
    CUmodule module;

    for (uint32_t i = 0; i < profile.counters.count; i++) {
        must(!array_push(&steps.slots, i), "add a slot");
        plan_add(&steps, plan_counter(i), (struct term){plan_slot(i), 1});
    }
    must(unit_encode(&profile, "", &unit) ||
             plan_finish(&steps, unit_plain_size(&profile), PLAN_SHARD_BUDGET, &header, &plan),
         "make a unit");
    plan_free(&steps);
    declare(GPUPROF_UNIT_PREFIX ID, unit.size);
    declare(GPUPROF_PLAN_PREFIX ID, plan.size);
    declare(GPUPROF_COUNTS_PREFIX ID,
            8 * (header.shard_start + (size_t)header.shard_count * header.shard_stride));
    must(cuModuleLoadData(&module, ptx.data), "load the image");
    fill(module, GPUPROF_UNIT_PREFIX ID, buffer_span(&unit));
    fill(module, GPUPROF_PLAN_PREFIX ID, buffer_span(&plan));
    return module;
}

static CUmodule load_symbols(void)
{
    uint8_t record[64];
    CUmodule module;
    char name[64];

    declare("__llvm_prf_nm", names.size);
    for (size_t i = 0; i < profile.records.count; i++)
        buffer_printf(
            &ptx,
            ".visible .global .u64 __profd_f%zu[8];\n.visible .global .u64 __profc_f%zu[%d];\n", i,
            i, COUNTERS);
    must(cuModuleLoadData(&module, ptx.data), "load the image");
    fill(module, "__llvm_prf_nm", buffer_span(&names));
    for (size_t i = 0; i < profile.records.count; i++) {
        llvm_record_encode(&(struct llvm_record){.fields = profile.records.items[i]}, 10, record);
        snprintf(name, sizeof(name), "__profd_f%zu", i);
        fill(module, name, span_of(record, sizeof(record)));
    }
    return module;
}

int main(int count, char **words)
{
    CUcontext context;
    CUmodule module;
    uint64_t start;

    if (count != 3)
        return 2;
    must(cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context),
         "start CUDA");
    make_functions(strtoul(words[2], NULL, 10));
    buffer_printf(&ptx,
                  ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry k() { ret; }\n");
    module = strcmp(words[1], "unit") ? load_symbols() : load_unit();
    must(cuCtxSynchronize(), "wait");

    start = clock_steady_ns();
    must(cuModuleUnload(module), "unload");
    printf("%.1f\n", (double)(clock_steady_ns() - start) / 1e6);
    return 0;
}
