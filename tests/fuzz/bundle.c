/* Offload bundles and binaries, the AMD code objects in them, and the files that hold them. */
#include "image/amdgpu.h"
#include "image/walk.h"
#include "tests/fuzz/fuzz.h"

static int visit(const struct image *image, void *unused)
{
    fuzz_assert(memchr(image->architecture, 0, sizeof(image->architecture)));
    if (!image->problem && image->format == IMAGE_ELF)
        amdgpu_find_flaw(image->bytes);
    return fuzz_image(image, unused);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    image_walk(span_of(data, size), visit, NULL, &(struct fault){0});
    return 0;
}
