#include "cc/clang/llvm.h"

#include <errno.h>
#include <unistd.h>

struct llvm_api llvm;

static void find_library(const struct build *build, struct buffer *path)
{
    static const char *const folders[] = {"lib", "lib64"};
    unsigned major = build->listing.clang_major, minor = build->listing.clang_minor;

    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        buffer_printf(path, "%s/../%s/libLLVM.so.%u.%u",
                      buffer_string(&build->listing.compiler_folder), folders[i], major, minor);
        if (access(buffer_string(path), R_OK) == 0)
            return;
        buffer_truncate(path, 0);
    }
    buffer_printf(path, "libLLVM.so.%u.%u", major, minor);
}

static void pass_options(const struct command *job)
{
    struct command options = {0};

    command_add(&options, "gpuprof-cc");
    /* Options that belong to clang rather than to LLVM would end this process. */
    for (size_t i = 1; i + 1 < job->words.count; i++) {
        const char *option = job->words.items[i + 1];

        if (!strcmp(job->words.items[i], "-mllvm") &&
            (strstr(option, "instrprof") || strstr(option, "pgo") ||
             strstr(option, "name-compression")))
            command_add(&options, option);
    }
    if (!options.failed)
        llvm.LLVMParseCommandLineOptions((int)options.words.count,
                                         (const char *const *)options.words.items, NULL);
    command_free(&options);
}

int llvm_open(const struct build *build, const struct command *job, struct fault *fault)
{
    static const char *const names[] = {LLVM_FUNCTIONS(LAZY_NAME)};
    struct lazy_library library = {.names = names, .count = COUNT_OF(names), .functions = &llvm};
    struct buffer path = {0};
    int error;

    if (llvm.LLVMContextCreate) {
        pass_options(job);
        return 0;
    }
    find_library(build, &path);
    library.file = buffer_string(&path);
    error = path.failed ? -ENOMEM : lazy_library_open(&library, fault);
    buffer_free(&path);
    if (error)
        return fault_set(fault, -error, "the compiler's shared libLLVM is needed: %s",
                         fault_text(fault, error));
    pass_options(job);
    return 0;
}

int llvm_read_module(struct span bitcode, LLVMModuleRef *module, struct fault *fault)
{
    LLVMContextRef context = llvm.LLVMContextCreate();
    LLVMMemoryBufferRef buffer = llvm.LLVMCreateMemoryBufferWithMemoryRange(
        (const char *)bitcode.data, bitcode.size, "", false);
    bool failed = llvm.LLVMParseBitcodeInContext2(context, buffer, module);

    llvm.LLVMDisposeMemoryBuffer(buffer);
    if (!failed)
        return 0;
    llvm.LLVMContextDispose(context);
    *module = NULL;
    return fault_set(fault, EINVAL, "libLLVM cannot read the compiler's bitcode");
}

int llvm_write_module(LLVMModuleRef module, const char *path, struct fault *fault)
{
    char *message = NULL;
    int error = 0;

    if (llvm.LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
        error = fault_set(fault, EINVAL, "gpuprof made invalid IR: %s", message);
    else if (llvm.LLVMWriteBitcodeToFile(module, path))
        error = fault_set(fault, EIO, "cannot write %s", path);
    llvm.LLVMDisposeMessage(message);
    return error;
}

void llvm_close_module(LLVMModuleRef module)
{
    if (module)
        llvm.LLVMContextDispose(llvm.LLVMGetModuleContext(module));
}

int llvm_run_passes(LLVMModuleRef module, const char *passes, struct fault *fault)
{
    LLVMPassBuilderOptionsRef options = llvm.LLVMCreatePassBuilderOptions();
    LLVMErrorRef failure = llvm.LLVMRunPasses(module, passes, NULL, options);
    char *message;

    llvm.LLVMDisposePassBuilderOptions(options);
    if (!failure)
        return 0;
    message = llvm.LLVMGetErrorMessage(failure);
    fault_describe(fault, "LLVM's %s failed: %s", passes, message);
    llvm.LLVMDisposeErrorMessage(message);
    return -EINVAL;
}

struct span llvm_name(LLVMValueRef value)
{
    size_t size;
    const char *name = llvm.LLVMGetValueName2(value, &size);

    return span_of(name, size);
}

LLVMValueRef llvm_next_instruction(LLVMValueRef function, LLVMValueRef previous)
{
    LLVMValueRef next = previous ? llvm.LLVMGetNextInstruction(previous) : NULL;
    LLVMBasicBlockRef block;

    if (next)
        return next;
    block = previous ? llvm.LLVMGetNextBasicBlock(llvm.LLVMGetInstructionParent(previous))
                     : llvm.LLVMGetFirstBasicBlock(function);
    return block ? llvm.LLVMGetFirstInstruction(block) : NULL;
}

int llvm_replace_global(LLVMModuleRef module, LLVMValueRef old, LLVMValueRef value)
{
    struct buffer name = {0};
    LLVMValueRef global;

    buffer_append_span(&name, llvm_name(old));
    if (name.failed)
        return -ENOMEM;
    global = llvm.LLVMAddGlobalInAddressSpace(
        module, llvm.LLVMTypeOf(value), "", llvm.LLVMGetPointerAddressSpace(llvm.LLVMTypeOf(old)));
    llvm.LLVMSetInitializer(global, value);
    llvm.LLVMSetLinkage(global, llvm.LLVMGetLinkage(old));
    llvm.LLVMSetAlignment(global, llvm.LLVMGetAlignment(old));
    llvm.LLVMReplaceAllUsesWith(old, global);
    llvm.LLVMDeleteGlobal(old);
    llvm.LLVMSetValueName2(global, buffer_string(&name), name.size);
    buffer_free(&name);
    return 0;
}

static void store_constant(LLVMTargetDataRef layout, LLVMValueRef value, uint8_t *to)
{
    LLVMTypeRef type = llvm.LLVMTypeOf(value);
    LLVMTypeKind kind = llvm.LLVMGetTypeKind(type);
    LLVMValueRef element;
    size_t size = 0;

    if (llvm.LLVMIsAConstantInt(value) && llvm.LLVMGetIntTypeWidth(type) <= 64) {
        uint64_t number = llvm.LLVMConstIntGetZExtValue(value);

        memcpy(to, &number, llvm.LLVMABISizeOfType(layout, type));
    } else if (llvm.LLVMIsAConstantDataArray(value)) {
        const char *bytes = llvm.LLVMGetAsString(value, &size);

        memcpy(to, bytes, size);
    } else if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind) {
        for (unsigned i = 0; (element = llvm.LLVMGetAggregateElement(value, i)); i++)
            store_constant(
                layout, element,
                to + (kind == LLVMStructTypeKind
                          ? llvm.LLVMOffsetOfElement(layout, type, i)
                          : i * llvm.LLVMABISizeOfType(layout, llvm.LLVMTypeOf(element))));
    }
}

void llvm_append_initializer(LLVMModuleRef module, LLVMValueRef global, struct buffer *out)
{
    LLVMTargetDataRef layout = llvm.LLVMGetModuleDataLayout(module);
    LLVMValueRef value = llvm.LLVMGetInitializer(global);
    size_t start = out->size;

    if (!value)
        return;
    buffer_append_zeros(out, llvm.LLVMABISizeOfType(layout, llvm.LLVMTypeOf(value)));
    if (!out->failed)
        store_constant(layout, value, out->data + start);
}
