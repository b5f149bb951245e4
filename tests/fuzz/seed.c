/* Compiled, with counters, into the seeds of the fuzzers. */
#ifdef TABLE
extern char __start___llvm_prf_names[], __stop___llvm_prf_names[], __start___llvm_prf_cnts[],
    __stop___llvm_prf_cnts[], __start___llvm_prf_data[], __stop___llvm_prf_data[];
const unsigned long long version = 10;
const void *const __llvm_profile_sections[] = {
    __start___llvm_prf_names,
    __stop___llvm_prf_names,
    __start___llvm_prf_cnts,
    __stop___llvm_prf_cnts,
    __start___llvm_prf_data,
    __stop___llvm_prf_data,
    &version,
};
#endif

static int either(int a, int b)
{
    return a > 3 || b > 4;
}

int main(int argc, char **argv)
{
    return either(argc, !argv);
}
