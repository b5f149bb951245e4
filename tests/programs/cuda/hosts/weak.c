/* Fails if a runtime that it was not linked with looks present. */
extern int hsa_init(void) __attribute__((weak));
extern int cuInit(unsigned flags) __attribute__((weak));
extern void __tgt_register_lib(void *binary) __attribute__((weak));

int main(void)
{
    return hsa_init || cuInit || __tgt_register_lib;
}
