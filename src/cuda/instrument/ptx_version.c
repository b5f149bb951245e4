#include "cuda/instrument/ptx_version.h"

#include <stdio.h>
#include <stdlib.h>

#include "cuda/instrument/advice.h"

#define DIRECTIVE ".version "

/* CUDA 12.6 brought no new version of PTX. */
static unsigned newest_known(void)
{
    unsigned major = cuda_driver_version() / 1000, minor = cuda_driver_version() % 1000 / 10;

    return 10 * (major - 4) + minor - (major == 12 && minor > 5);
}

/* Where "8.6" is, in the directive that starts a line. */
static char *find_version(char *text)
{
    for (char *at = text; (at = strstr(at, DIRECTIVE)); at++)
        if (at == text || at[-1] == '\n' || at[-1] == '\t')
            return at + strlen(DIRECTIVE);
    return NULL;
}

struct lowering ptx_version_lower(struct origin *origin)
{
    struct lowering lowering = {0};
    unsigned newest = newest_known();

    for (size_t i = 0; i < origin->inputs.count; i++) {
        struct input *input = &origin->inputs.items[i];
        char *at = input->type == CU_JIT_INPUT_PTX ? find_version((char *)input->bytes.data) : NULL;
        char *end, lowered[24];
        unsigned version = at ? 10 * strtoul(at, &end, 10) : 0;

        if (!at || *end != '.')
            continue;
        version += strtoul(end + 1, &end, 10);
        if (version <= newest)
            continue;
        snprintf(lowered, sizeof(lowered), "%u.%-6u", newest / 10, newest % 10);
        memcpy(at, lowered, end - at < 8 ? end - at : 8);
        lowering = (struct lowering){version, newest};
    }
    return lowering;
}

void ptx_version_explain(struct lowering lowering, struct fault *fault)
{
    if (lowering.from)
        fault_describe(
            fault,
            "its PTX has version %u.%u, and this driver knows none after %u.%u (%.120s); "
            "update the driver, or " SASS_ADVICE,
            lowering.from / 10, lowering.from % 10, lowering.to / 10, lowering.to % 10,
            fault->text);
}
