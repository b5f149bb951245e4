/* An NVRTC that prints the options of each compile. Its PTX is the source, filled up to a megabyte.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PTX_SIZE (1 << 20)

int nvrtcCreateProgram(void **program, const char *source)
{
    *program = strdup(source);
    return !*program;
}

int nvrtcCompileProgram(void *program, int count, const char *const *options)
{
    int refused = 0;

    (void)program;
    for (int i = 0; i < count; i++) {
        printf(i + 1 < count ? "%s " : "%s\n", options[i]);
        refused |= getenv("REFUSE_LINEINFO") && strcmp(options[i], "-lineinfo") == 0;
    }
    return refused;
}

int nvrtcDestroyProgram(void **program)
{
    free(*program);
    return 0;
}

int nvrtcGetPTXSize(void *program, size_t *size)
{
    (void)program;
    *size = PTX_SIZE;
    return 0;
}

int nvrtcGetPTX(void *program, char *text)
{
    snprintf(text, PTX_SIZE, "%-*s", PTX_SIZE - 1, (const char *)program);
    return 0;
}

int nvrtcGetCUBINSize(void *program, size_t *size)
{
    (void)program;
    *size = 0;
    return 0;
}

int nvrtcGetCUBIN(void)
{
    return 1;
}
