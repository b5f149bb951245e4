#include "profile/triple.h"

#include <string.h>

static bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

bool triple_is_nvidia(const char *text)
{
    return starts_with(text, "nvptx");
}

bool triple_is_amd(const char *text)
{
    const char *rest;

    if (!starts_with(text, "amdgcn") && !starts_with(text, "amdgpu"))
        return false;
    rest = text + strlen("amdgpu");
    if (*rest >= '0' && *rest <= '9')
        rest += strspn(rest, "0123456789abcdefghijklmnopqrstuvwxyz.");
    return !*rest || *rest == '-';
}

const char *triple_canonical(const char *triple)
{
    return triple_is_amd(triple) ? TRIPLE_AMDGPU : triple;
}
