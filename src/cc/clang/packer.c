#include "cc/clang/packer.h"

#include "base/hash.h"

struct profile_global *packer_find(const struct packer *packer, LLVMValueRef value)
{
    struct table_search search = table_search(&packer->by_address, hash_mix(0, (uintptr_t)value));
    uint32_t position;

    while (table_next(&search, &position))
        if (packer->globals.items[position].global == value)
            return &packer->globals.items[position];
    return NULL;
}

bool packer_add(struct packer *packer, struct profile_global global)
{
    return table_insert(&packer->by_address, hash_mix(0, (uintptr_t)global.global),
                        packer->globals.count) &&
           array_push(&packer->globals, global);
}
