/* link PTX...: links the texts with the driver, and launches the kernel "linked" from the result.
 */
#include <cuda.h>
#include <stdio.h>
#include <string.h>

int main(int count, char **words)
{
    CUcontext context;
    CUfunction kernel;
    CUlinkState link;
    CUmodule module;
    size_t size;
    void *cubin;

    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuLinkCreate(0, NULL, NULL, &link))
        return 1;
    for (int i = 1; i < count; i++)
        if (cuLinkAddData(link, CU_JIT_INPUT_PTX, words[i], strlen(words[i]) + 1, "ptx", 0, NULL,
                          NULL))
            return 2;
    if (cuLinkComplete(link, &cubin, &size) || cuModuleLoadData(&module, cubin) ||
        cuModuleGetFunction(&kernel, module, "linked") ||
        cuLaunchKernel(kernel, 1, 1, 1, 40, 1, 1, 0, NULL, NULL, NULL) || cuCtxSynchronize())
        return 3;
    fwrite(cubin, 1, size, stdout);
    return cuLinkDestroy(link) ? 4 : 0;
}
