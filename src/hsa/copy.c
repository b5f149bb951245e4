#include "hsa/copy.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/thread.h"
#include "hsa/api.h"

#define COPY_TIMEOUT_NS (2 * NS_PER_SECOND)

struct transfer {
    struct extent from;
    hsa_status_t status;
    uint8_t bytes[];
};

/* ROCr copies in order, so every later copy would wait behind the one that was given up. */
static atomic_bool stuck;

static void *run_transfer(void *context)
{
    struct transfer *transfer = context;

    transfer->status = rocr.hsa_memory_copy(transfer->bytes, (const void *)transfer->from.address,
                                            transfer->from.size);
    return NULL;
}

static int copy_on_thread(void *to, struct extent from, struct fault *fault)
{
    struct transfer *transfer = malloc(sizeof(*transfer) + from.size);
    int error;

    if (!transfer)
        return -ENOMEM;
    transfer->from = from;
    error = thread_run_with_timeout(run_transfer, transfer, COPY_TIMEOUT_NS);
    if (error == -ETIMEDOUT) { /* The thread keeps the transfer. */
        stuck = true;
        return error;
    }
    if (!error)
        error = hsa_api_check(transfer->status, "hsa_memory_copy", fault);
    if (!error)
        memcpy(to, transfer->bytes, from.size);
    free(transfer);
    return error;
}

int hsa_copy_from_device(void *to, struct extent from, bool bounded, struct fault *fault)
{
    int error = -ETIMEDOUT;

    if (!stuck && bounded)
        error = copy_on_thread(to, from, fault);
    else if (!stuck)
        error = hsa_api_check(rocr.hsa_memory_copy(to, (const void *)from.address, from.size),
                              "hsa_memory_copy", fault);
    if (error == -ETIMEDOUT)
        return fault_set(fault, ETIMEDOUT, "a kernel that has not ended leaves no room to copy");
    return error;
}

int hsa_copy_zeros(struct extent to, struct fault *fault)
{
    void *zeros = calloc(1, to.size);
    int error;

    if (!zeros)
        return -ENOMEM;
    error = hsa_api_check(rocr.hsa_memory_copy((void *)to.address, zeros, to.size),
                          "hsa_memory_copy", fault);
    free(zeros);
    return error;
}
