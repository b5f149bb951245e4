#include "image/identify.h"

#include <elf.h>
#include <stdio.h>

#include "image/amdgpu.h"
#include "image/cubin.h"

static bool identify_ptx(struct span bytes, struct image *image)
{
    struct span text = span_until_nul(bytes);
    const char *target = memmem(text.data, text.size, ".target", strlen(".target"));
    size_t at, size = 0;

    if (!target ||
        !span_contains(span_of(text.data, (const uint8_t *)target - text.data), ".version"))
        return false;
    *image = (struct image){.format = IMAGE_PTX, .triple = TRIPLE_NVPTX, .bytes = text};
    at = (const uint8_t *)target - text.data + strlen(".target");
    while (at < text.size && text.data[at] <= ' ')
        at++;
    for (; at < text.size && size < 15 && text.data[at] >= '0' && text.data[at] != ';'; at++)
        image->architecture[size++] = (char)text.data[at];
    return true;
}

bool image_identify(struct span bytes, struct image *image)
{
    Elf64_Ehdr header;

    if (!bytes.size)
        return false;
    if (!span_starts_with(bytes, ELFMAG))
        return identify_ptx(bytes, image);
    if (!span_read(bytes, 0, &header, sizeof(header)))
        return false;
    *image = (struct image){.format = IMAGE_ELF, .bytes = bytes};
    if (header.e_machine == EM_CUDA) {
        image->triple = TRIPLE_NVPTX;
        snprintf(image->architecture, sizeof(image->architecture), "sm_%u",
                 cubin_architecture(bytes));
    } else if (header.e_machine == EM_AMDGPU) {
        image->triple = TRIPLE_AMDGPU;
        amdgpu_identify(image);
    }
    return image->triple;
}
