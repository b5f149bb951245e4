#include "image/amdgpu.h"

#include <stdio.h>

#include "base/array.h"
#include "image/elf.h"

/* A 64-bit atomic add, or the compare-and-swap that may stand for one, by its first word. */
static const struct atomic_encoding {
    const char *family;
    uint32_t mask, add, swap;
} encodings[] = {
    {"gfx8", 0xfdfc0000, 0xdd880000, 0xdd840000},  {"gfx9", 0xfdfc0000, 0xdd880000, 0xdd840000},
    {"gfx10", 0xfdfc0000, 0xdd480000, 0xdd440000}, {"gfx11", 0xfdfc0000, 0xdd0c0000, 0xdd080000},
    {"gfx12", 0xfd3fc000, 0xec10c000, 0xec108000},
};

/* The value is a triple of four fields and the architecture: "amdgcn-amd-amdhsa--gfx90a:xnack-". */
void amdgpu_identify(struct image *image)
{
    /* In MessagePack: the key, then one byte or two that give the value's length. */
    static const char key[] = "\xad"
                              "amdhsa.target";
    const uint8_t *found = memmem(image->bytes.data, image->bytes.size, key, strlen(key));
    struct span rest, value;
    bool is_long;

    if (!found)
        return;
    rest = span_skip(image->bytes, found - image->bytes.data + strlen(key));
    is_long = span_uint(rest, 0, 1) == 0xd9;
    if (span_slice(rest, 1 + is_long, span_uint(rest, is_long, 1) & (is_long ? 0xff : 0x1f),
                   &value) &&
        value.size && (found = memmem(value.data, value.size, "-gfx", strlen("-gfx"))))
        snprintf(image->architecture, sizeof(image->architecture), "%.*s",
                 SPAN_FORMAT(span_skip(value, found + 1 - value.data)));
}

static int is_sampler(const struct elf_file *file, const struct elf_symbol *symbol, void *context)
{
    (void)file;
    (void)context;
    return strcmp(symbol->name, LLVM_SAMPLING_SYMBOL) == 0;
}

/* Operands can look like such an instruction too, so only its absence proves anything. */
static bool lacks_atomics(const struct elf_file *file)
{
    const struct atomic_encoding *encoding = NULL;
    struct image image = {.bytes = file->bytes};
    struct elf_section text;

    amdgpu_identify(&image);
    for (size_t i = 0; i < COUNT_OF(encodings); i++)
        if (span_starts_with(span_of_string(image.architecture), encodings[i].family))
            encoding = &encodings[i];
    /* Without a kernel, the counters have no increments at all. */
    if (!encoding || !elf_find_section(file, ".text", &text) ||
        !span_contains(file->bytes, ".kernarg_segment_size"))
        return false;
    for (size_t at = 0; at < text.bytes.size; at += 4) {
        uint32_t word = span_uint(text.bytes, at, 4) & encoding->mask;

        if (word == encoding->add || word == encoding->swap)
            return false;
    }
    return true;
}

const char *amdgpu_find_flaw(struct span code_object)
{
    const char *flaw = NULL;
    struct elf_file file;

    if (elf_open(&file, code_object, &(struct fault){0}))
        return NULL;
    if (elf_each_symbol(&file, is_sampler, NULL) > 0)
        flaw =
            "counts only a sample of its blocks, so code that ran may show as not run; for exact "
            "counts, build it with -mllvm -offload-pgo-sampling=0 or with gpuprof-cc";
    else if (lacks_atomics(&file))
        flaw = "does not count atomically, so a whole wave counts as one thread; build it with "
               "-fprofile-update=atomic or with gpuprof-cc";
    elf_close(&file);
    return flaw;
}
