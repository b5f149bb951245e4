/*
 * Adds up the durations of a program's kernels, as the GPU timed them, and writes the milliseconds
 * to the file that KERNEL_TIME_FILE names. The driver loads it through CUDA_INJECTION64_PATH.
 */
#include <cupti.h>
#include <stdio.h>
#include <stdlib.h>

#define BUFFER_SIZE (32 << 20)

int InitializeInjection(void);

static uint64_t total_ns;

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_SIZE);
    *size = BUFFER_SIZE;
    *most_records = 0;
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                        size_t used)
{
    CUpti_Activity *record = NULL;

    (void)context;
    (void)stream;
    (void)size;
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
        const CUpti_ActivityKernel9 *kernel = (const CUpti_ActivityKernel9 *)record;

        if (record->kind == CUPTI_ACTIVITY_KIND_KERNEL)
            total_ns += kernel->end - kernel->start;
    }
    free(buffer);
}

static void report(void)
{
    const char *path = getenv("KERNEL_TIME_FILE");
    FILE *file = path ? fopen(path, "w") : NULL;

    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    if (file) {
        fprintf(file, "%.4f\n", (double)total_ns / 1e6);
        fclose(file);
    }
}

/* Serial tracing, unlike the concurrent kind, adds no code to the kernels. */
int InitializeInjection(void)
{
    return cuptiActivityRegisterCallbacks(give_buffer, take_buffer) == CUPTI_SUCCESS &&
           cuptiActivityEnable(CUPTI_ACTIVITY_KIND_KERNEL) == CUPTI_SUCCESS && atexit(report) == 0;
}
