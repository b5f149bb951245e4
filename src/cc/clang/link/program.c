#include "cc/clang/link/program.h"

#include <errno.h>
#include <stdlib.h>

/* LLVM's suffixes start with a dot, which in PTX becomes "_$_". */
struct span program_stem(struct span name)
{
    for (size_t at = 1; at < name.size; at++)
        if (name.data[at] == '.' || span_starts_with(span_skip(name, at), "_$_"))
            return span_of(name.data, at);
    return name;
}

/* These call only the functions that they are given. */
static bool is_runtime_function(LLVMValueRef function)
{
    static const char *const prefixes[] = {"llvm.", "__kmpc_", "omp_",   "ompx_",
                                           "__nv_", "__ocml_", "__ockl_"};

    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (span_starts_with(llvm_name(function), prefixes[i]))
            return llvm.LLVMIsDeclaration(function);
    return false;
}

static long add_function(struct call_graph *graph, LLVMValueRef function)
{
    return call_graph_add_function(graph, program_stem(llvm_name(function)));
}

/* A function that is handed to another, as OpenMP's regions are, counts as called. */
static int add_call(struct call_graph *graph, uint32_t caller, LLVMValueRef call)
{
    LLVMValueRef called = llvm.LLVMGetCalledValue(call);

    if (!llvm.LLVMIsAFunction(called) && !llvm.LLVMIsAInlineAsm(called))
        graph->functions.items[caller].calls_indirectly = true;
    for (int i = 0; i < llvm.LLVMGetNumOperands(call); i++) {
        LLVMValueRef operand = llvm.LLVMGetOperand(call, i);
        long callee;

        if (!operand || !llvm.LLVMIsAFunction(operand) || is_runtime_function(operand))
            continue;
        callee = add_function(graph, operand);
        if (callee < 0 || !array_push(&graph->calls, (struct graph_call){caller, callee}))
            return -ENOMEM;
    }
    return 0;
}

/* A function that others can see may have its address taken there. */
static bool may_be_pointed_to(LLVMValueRef function)
{
    for (LLVMUseRef use = llvm.LLVMGetFirstUse(function); use; use = llvm.LLVMGetNextUse(use)) {
        LLVMValueRef user = llvm.LLVMGetUser(use);

        if (!llvm.LLVMIsACallInst(user) || llvm.LLVMGetCalledValue(user) != function)
            return true;
    }
    return llvm.LLVMGetLinkage(function) != LLVMInternalLinkage;
}

static int add_definition(struct call_graph *graph, LLVMValueRef function)
{
    unsigned convention = llvm.LLVMGetFunctionCallConv(function);
    bool is_kernel = convention == LLVMAMDGPUKERNELCallConv || convention == LLVMPTXKernelCallConv;
    long position = add_function(graph, function);
    int error = 0;

    if (position < 0)
        return -ENOMEM;
    graph->functions.items[position].defined = true;
    graph->functions.items[position].is_kernel = is_kernel;
    graph->functions.items[position].address_taken |= !is_kernel && may_be_pointed_to(function);
    for (LLVMValueRef at = NULL; !error && (at = llvm_next_instruction(function, at));)
        if (llvm.LLVMIsACallInst(at))
            error = add_call(graph, position, at);
    return error;
}

int program_read(struct program *program, struct inputs *inputs, struct fault *fault)
{
    int error = 0;

    for (size_t i = 0; !error && i < inputs->modules.count; i++) {
        struct module *module = &inputs->modules.items[i];

        if (!module_is_bitcode(module) ||
            strcmp(module->twin.label.processor, program->processor) != 0)
            continue;
        if (!module->ir && (error = llvm_read_module(module->twin.code, &module->ir, fault)))
            break;
        if (module->use != USE_TWIN && !array_push(&program->modules, module))
            error = -ENOMEM;
        for (LLVMValueRef function = llvm.LLVMGetFirstFunction(module->ir); !error && function;
             function = llvm.LLVMGetNextFunction(function))
            if (!llvm.LLVMIsDeclaration(function))
                error = add_definition(&program->graph, function);
    }
    return error;
}

void program_free(struct program *program)
{
    free(program->modules.items);
    call_graph_free(&program->graph);
}

bool program_is_marked(const struct program *program, const bool *marks, LLVMValueRef function)
{
    return !llvm.LLVMIsDeclaration(function) &&
           marks[set_find(&program->graph.names, program_stem(llvm_name(function)))];
}
