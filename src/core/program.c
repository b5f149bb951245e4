#include "core/program.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/auxv.h>

#include "base/hash.h"
#include "base/loader.h"

uint64_t program_signature(void)
{
    const Elf64_Phdr *headers = (const Elf64_Phdr *)getauxval(AT_PHDR);
    size_t count = getauxval(AT_PHNUM);
    uint64_t signature = hash_bytes(0, span_of(headers, count * sizeof(*headers)));
    uintptr_t bias = 0;

    /* The notes hold the build id, if there is one. */
    for (size_t i = 0; i < count; i++) {
        if (headers[i].p_type == PT_PHDR)
            bias = (uintptr_t)headers - headers[i].p_vaddr;
        else if (headers[i].p_type == PT_NOTE)
            signature = hash_bytes(
                signature, span_of((const void *)(bias + headers[i].p_vaddr), headers[i].p_filesz));
    }
    return signature;
}

struct search {
    uintptr_t address;
    const char *file;
};

static int check_object(struct dl_phdr_info *object, size_t size, void *context)
{
    struct search *search = context;

    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];

        if (segment->p_type == PT_LOAD &&
            search->address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            search->file = object->dlpi_name[0] ? object->dlpi_name : program_invocation_name;
            return 1;
        }
    }
    return 0;
}

const char *program_file_at(const void *address)
{
    struct search search = {(uintptr_t)address, NULL};

    dl_iterate_phdr(check_object, &search);
    return search.file;
}

void *program_open_library_at(const void *address)
{
    const char *file = address ? program_file_at(address) : NULL;
    void *library = file ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : NULL;

    if (!library)
        dlerror();
    return library;
}

void *program_find_near(const void *address, const char *name)
{
    void *library = program_open_library_at(address), *found;

    if (!library)
        return NULL;
    found = loader_find(library, name);
    dlclose(library);
    return found;
}
