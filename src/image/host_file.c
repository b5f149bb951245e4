#include "image/host_file.h"

#include "base/array.h"
#include "base/hash.h"
#include "image/elf.h"

/* Of each section of images, for files without a build ID. */
#define BYTES_HASHED 4096

bool host_section_holds_images(const char *name)
{
    static const char *const holders[] = {FATBIN_SECTION, "__nv_relfatbin", ".hip_fatbin",
                                          ".llvm.offloading", ".llvm.offloading.relocatable"};

    for (size_t i = 0; i < COUNT_OF(holders); i++)
        if (!strcmp(name, holders[i]))
            return true;
    return false;
}

bool host_file_identify(struct span bytes, uint64_t *identity)
{
    struct elf_section section;
    struct elf_file file;
    struct fault ignored;
    bool found = false;

    *identity = 0;
    if (!span_starts_with(bytes, ELFMAG) || elf_open(&file, bytes, &ignored))
        return false;
    for (size_t i = 1; i < file.section_count; i++) {
        if (elf_section_at(&file, i, &section, &ignored))
            continue;
        if (host_section_holds_images(section.name))
            found = true;
        else if (strcmp(section.name, ".note.gnu.build-id") != 0)
            continue;
        *identity = hash_mix(*identity, section.bytes.size);
        span_slice(section.bytes, 0, BYTES_HASHED, &section.bytes);
        *identity = hash_bytes(*identity, section.bytes);
    }
    elf_close(&file);
    return found;
}
