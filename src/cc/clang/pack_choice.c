#include "cc/clang/pack_choice.h"

#include <errno.h>
#include <stdlib.h>

int pack_choice_omit(struct pack_choice *choice, uint32_t counter)
{
    if (counter >= choice->owners.count)
        return -EINVAL;
    return set_add(&choice->omitted, span_of(&choice->owners.items[counter], sizeof(uint64_t))) < 0
               ? -ENOMEM
               : 0;
}

void pack_choice_free(struct pack_choice *choice)
{
    set_free(&choice->omitted);
    free(choice->owners.items);
}

bool pack_choice_omits(const struct pack_choice *choice, uint64_t name_ref)
{
    return set_find(&choice->omitted, span_of(&name_ref, sizeof(name_ref))) >= 0;
}
