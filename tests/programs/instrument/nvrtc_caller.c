/* Usage: nvrtc_caller LIBRARY COUNT. Makes COUNT different compiles, then prints its peak size in
 * MiB. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

int main(int count, char **words)
{
    void *nvrtc = count == 3 ? dlopen(words[1], RTLD_NOW) : NULL;
    int (*create)(void **, const char *, const char *, int, const void *, const void *);
    int (*compile)(void *, int, const char *const *), (*destroy)(void **);
    struct rusage usage;

    if (!nvrtc)
        return 2;
    create = dlsym(nvrtc, "nvrtcCreateProgram");
    compile = dlsym(nvrtc, "nvrtcCompileProgram");
    destroy = dlsym(nvrtc, "nvrtcDestroyProgram");
    for (long i = strtol(words[2], NULL, 10); i > 0; i--) {
        char source[64];
        void *program;

        snprintf(source, sizeof(source), ".version 8.0 .target sm_90 .entry k%ld() {}", i);
        if (create(&program, source, "k.cu", 0, NULL, NULL) ||
            compile(program, 1, (const char *const[]){"-asked"}) || destroy(&program))
            return 1;
    }
    getrusage(RUSAGE_SELF, &usage);
    fprintf(stderr, "%ld\n", usage.ru_maxrss >> 10);
}
