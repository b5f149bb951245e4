/* The section table of LLVM's device runtime, in its first form of seven pointers. */
#define HIDDEN __attribute__((visibility("hidden")))
#define BOUNDS(section) __start___llvm_prf_##section, __stop___llvm_prf_##section

extern HIDDEN char __start___llvm_prf_names[], __stop___llvm_prf_names[];
extern HIDDEN char __start___llvm_prf_cnts[], __stop___llvm_prf_cnts[];
extern HIDDEN char __start___llvm_prf_data[], __stop___llvm_prf_data[];
extern HIDDEN const unsigned long __llvm_profile_raw_version;

__attribute__((visibility("protected"))) const void *const __llvm_profile_sections[] = {
    BOUNDS(names), BOUNDS(cnts), BOUNDS(data), &__llvm_profile_raw_version};
