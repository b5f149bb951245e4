#include "cc/clang/mappings.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/oom.h"
#include "cc/clang/increments.h"
#include "covmap/file_list.h"
#include "profile/mapping.h"

#define SYMBOL_FORMAT "__covrec_%" PRIX64 "u"
#define SYMBOL_SIZE 64

int mappings_open(struct mappings *mappings, LLVMModuleRef module, struct fault *fault)
{
    LLVMValueRef list = llvm.LLVMGetNamedGlobal(module, "__llvm_coverage_mapping");
    struct buffer bytes = {0}, paths = {0};
    int error = 0;

    *mappings = (struct mappings){.module = module};
    if (list) {
        llvm_append_initializer(module, list, &bytes);
        oom_unless(!bytes.failed);
        buffer_truncate(&bytes, COVMAP_HEADER_SIZE + span_uint(buffer_span(&bytes), 4, 4));
        error = file_list_decode(buffer_span(&bytes), &mappings->files_ref, &paths, fault);
    }
    for (size_t at = 0; !error && at < paths.size; at += strlen(buffer_string(&paths) + at) + 1) {
        long position = set_add(&mappings->paths, span_of_string(buffer_string(&paths) + at));

        oom_unless(position >= 0 && array_push(&mappings->path_of, position));
    }
    buffer_free(&bytes);
    buffer_free(&paths);
    return error;
}

static bool is_removed(const struct mappings *mappings, LLVMValueRef entry)
{
    while (llvm.LLVMIsAConstantExpr(entry))
        entry = llvm.LLVMGetOperand(entry, 0);
    for (size_t i = 0; i < mappings->removed.count; i++)
        if (mappings->removed.items[i] == entry)
            return true;
    return false;
}

/* The list keeps mappings alive, and cannot be changed in place. */
static void rebuild_used_list(struct mappings *mappings)
{
    LLVMValueRef old = llvm.LLVMGetNamedGlobal(mappings->module, "llvm.used"), entry, value, list;
    LLVMTypeRef pointer = llvm.LLVMGetElementType(llvm.LLVMGlobalGetValueType(old));

    for (size_t i = 0; i < mappings->added.count; i++)
        mappings->added.items[i] = llvm.LLVMConstPointerCast(mappings->added.items[i], pointer);
    for (unsigned i = 0; (entry = llvm.LLVMGetAggregateElement(llvm.LLVMGetInitializer(old), i));
         i++)
        if (!is_removed(mappings, entry))
            oom_unless(array_push(&mappings->added, entry));
    llvm.LLVMDeleteGlobal(old);
    value = llvm.LLVMConstArray2(pointer, mappings->added.items, mappings->added.count);
    list = llvm.LLVMAddGlobal(mappings->module, llvm.LLVMTypeOf(value), "llvm.used");
    llvm.LLVMSetInitializer(list, value);
    llvm.LLVMSetLinkage(list, LLVMAppendingLinkage);
    llvm.LLVMSetSection(list, "llvm.metadata");
}

void mappings_close(struct mappings *mappings)
{
    if (mappings->added.count || mappings->removed.count)
        rebuild_used_list(mappings);
    for (size_t i = 0; i < mappings->removed.count; i++)
        llvm.LLVMDeleteGlobal(mappings->removed.items[i]);
    set_free(&mappings->paths);
    free(mappings->path_of.items);
    free(mappings->added.items);
    free(mappings->removed.items);
}

LLVMValueRef mappings_find(const struct mappings *mappings, LLVMValueRef increment)
{
    size_t size;
    const char *name =
        llvm.LLVMGetAsString(llvm.LLVMGetInitializer(increment_name(increment)), &size);
    char symbol[SYMBOL_SIZE];

    snprintf(symbol, sizeof(symbol), SYMBOL_FORMAT, hash_md5(span_of(name, size)));
    return llvm.LLVMGetNamedGlobal(mappings->module, symbol);
}

/* The entry points into `bytes`. */
static struct mapping_entry entry_of(LLVMValueRef global, struct buffer *bytes)
{
    llvm_append_initializer(llvm.LLVMGetGlobalParent(global), global, bytes);
    oom_unless(!bytes->failed);
    return mapping_entry_decode(buffer_span(bytes));
}

int mappings_read(LLVMValueRef global, struct region_map *map, struct fault *fault)
{
    struct buffer bytes = {0};
    int error = region_map_decode(entry_of(global, &bytes).map, map, fault);

    buffer_free(&bytes);
    return error;
}

/* The linker keeps one of the mappings that share a symbol. */
static void define(struct mappings *mappings, const char *symbol, struct mapping_entry entry,
                   const struct region_map *map)
{
    LLVMModuleRef module = mappings->module;
    LLVMValueRef list = llvm.LLVMGetNamedGlobal(module, "__llvm_coverage_mapping"), value, global;
    struct buffer regions = {0}, bytes = {0};

    region_map_encode(map, 0, &regions);
    entry.map = buffer_span(&regions);
    mapping_entry_encode(&entry, &bytes);
    oom_unless(!regions.failed && !bytes.failed);
    value = llvm.LLVMConstStringInContext2(llvm.LLVMGetModuleContext(module), buffer_string(&bytes),
                                           bytes.size, true);
    global =
        llvm.LLVMAddGlobalInAddressSpace(module, llvm.LLVMTypeOf(value), symbol,
                                         llvm.LLVMGetPointerAddressSpace(llvm.LLVMTypeOf(list)));
    llvm.LLVMSetInitializer(global, value);
    llvm.LLVMSetGlobalConstant(global, true);
    llvm.LLVMSetLinkage(global, LLVMLinkOnceODRLinkage);
    llvm.LLVMSetVisibility(global, LLVMHiddenVisibility);
    llvm.LLVMSetSection(global, MAPPING_COVFUN_SECTION);
    llvm.LLVMSetAlignment(global, 8);
    if (strncmp(llvm.LLVMGetTarget(module), "nvptx", strlen("nvptx")) != 0)
        llvm.LLVMSetComdat(
            global, llvm.LLVMGetOrInsertComdat(module, (const char *)llvm_name(global).data));
    oom_unless(array_push(&mappings->added, global));
    buffer_free(&regions);
    buffer_free(&bytes);
}

void mappings_add(struct mappings *mappings, uint64_t name_ref, uint64_t hash,
                  const struct region_map *map)
{
    char symbol[SYMBOL_SIZE];

    snprintf(symbol, sizeof(symbol), SYMBOL_FORMAT "%" PRIX64, name_ref, hash);
    define(mappings, symbol, (struct mapping_entry){name_ref, hash, mappings->files_ref, {0}}, map);
}

void mappings_replace(struct mappings *mappings, LLVMValueRef global, const struct region_map *map)
{
    struct buffer bytes = {0};
    struct mapping_entry entry = entry_of(global, &bytes);
    char symbol[SYMBOL_SIZE];

    mappings_remove(mappings, global);
    snprintf(symbol, sizeof(symbol), SYMBOL_FORMAT, entry.name_ref);
    define(mappings, symbol, entry, map);
    buffer_free(&bytes);
}

void mappings_remove(struct mappings *mappings, LLVMValueRef global)
{
    llvm.LLVMSetValueName2(global, "", 0);
    if (!is_removed(mappings, global))
        oom_unless(array_push(&mappings->removed, global));
}
