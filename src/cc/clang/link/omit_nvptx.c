#include "cc/clang/link/omit_nvptx.h"

#include <errno.h>
#include <stdlib.h>

#include "cc/clang/packer.h"
#include "covmap/entry.h"
#include "devlib/layout.h"
#include "profile/unit.h"

#define DROPPED UINT32_MAX

struct unit {
    LLVMValueRef table, counts;
    struct buffer bytes;
    struct profile profile;
    struct span file_name;
};

/* A module without a unit gives an empty one. */
static int unit_read(struct unit *unit, LLVMModuleRef module, struct fault *fault)
{
    for (LLVMValueRef global = llvm.LLVMGetFirstGlobal(module); global;
         global = llvm.LLVMGetNextGlobal(global)) {
        if (span_starts_with(llvm_name(global), GPUPROF_UNIT_PREFIX))
            unit->table = global;
        else if (span_starts_with(llvm_name(global), GPUPROF_COUNTS_PREFIX))
            unit->counts = global;
    }
    if (!unit->table || !unit->counts)
        return 0;
    llvm_append_initializer(module, unit->table, &unit->bytes);
    return unit->bytes.failed
               ? -ENOMEM
               : unit_decode(buffer_span(&unit->bytes), &unit->profile, &unit->file_name, fault);
}

static void unit_free(struct unit *unit)
{
    buffer_free(&unit->bytes);
    profile_free(&unit->profile);
}

/* A line of inline PTX that names the counts (ptx/tune.h). */
struct use {
    LLVMValueRef code;
    struct span text;
    const char *offset; /* In the text of an increment; NULL if the line takes the address. */
    uint64_t counter;
};

static bool read_use(LLVMValueRef instruction, struct use *use)
{
    size_t size;

    use->code = llvm.LLVMIsACallInst(instruction) ? llvm.LLVMGetCalledValue(instruction) : NULL;
    if (!use->code || !llvm.LLVMIsAInlineAsm(use->code))
        return false;
    use->text.data = (const uint8_t *)llvm.LLVMGetInlineAsmAsmString(use->code, &size);
    use->text.size = size;
    if (!span_contains(use->text, GPUPROF_COUNTS_PREFIX))
        return false;
    use->offset = memchr(use->text.data, '+', size);
    use->counter = use->offset ? strtoull(++use->offset, NULL, 10) / sizeof(uint64_t) : 0;
    return true;
}

static int find_owners(LLVMModuleRef module, LLVMValueRef function, struct set *owners,
                       struct fault *fault)
{
    struct unit unit = {0};
    int error = unit_read(&unit, module, fault);
    struct use use;

    for (LLVMValueRef at = NULL; !error && (at = llvm_next_instruction(function, at));) {
        if (!read_use(at, &use) || !use.offset)
            continue;
        for (size_t i = 0; !error && i < unit.profile.records.count; i++) {
            const struct profile_record *record = &unit.profile.records.items[i];

            if (use.counter - record->first_counter < record->counter_count)
                error = owners_add(owners, record->name_ref);
        }
    }
    unit_free(&unit);
    return error;
}

/* Fills in `kept`, and for each counter of `all` its new number. */
static int drop_owners(const struct profile *all, const struct set *owners, struct profile *kept,
                       uint32_t *numbers)
{
    int error = set_add_all(&kept->names, &all->names);

    kept->version = all->version;
    if (!error)
        error = set_add_all(&kept->covmap, &all->covmap);
    for (size_t i = 0; !error && i < all->covfun.members.count; i++)
        if (!owners_have(owners, mapping_entry_decode(all->covfun.members.items[i]).name_ref) &&
            set_add(&kept->covfun, all->covfun.members.items[i]) < 0)
            error = -ENOMEM;
    for (size_t i = 0; !error && i < all->records.count; i++) {
        struct profile_record record = all->records.items[i];
        bool dropped = owners_have(owners, record.name_ref);

        for (uint32_t j = 0; j < record.counter_count; j++)
            numbers[record.first_counter + j] = dropped ? DROPPED : kept->counters.count + j;
        if (!dropped)
            error = profile_append(kept, record, NULL, NULL, NULL);
    }
    return error;
}

static int renumber(LLVMValueRef call, const struct use *use, uint32_t counter)
{
    size_t before = (const uint8_t *)use->offset - use->text.data, size;
    const char *constraints = llvm.LLVMGetInlineAsmConstraintString(use->code, &size);
    struct buffer text = {0};
    int error;

    buffer_append(&text, use->text.data, before);
    buffer_append_decimal(&text, counter * sizeof(uint64_t));
    buffer_append_span(&text, span_skip(use->text, before + strspn(use->offset, "0123456789")));
    error = buffer_status(&text);
    if (!error)
        llvm.LLVMSetOperand(call, llvm.LLVMGetNumOperands(call) - 1,
                            llvm.LLVMGetInlineAsm(llvm.LLVMGetInlineAsmFunctionType(use->code),
                                                  buffer_string(&text), text.size, constraints,
                                                  size, true, false, LLVMInlineAsmDialectATT,
                                                  false));
    buffer_free(&text);
    return error;
}

/* Code that takes the address of the counts, as for MC/DC, has their offsets built in. */
static int renumber_increments(LLVMModuleRef module, const uint32_t *numbers, size_t count)
{
    struct use use;
    int error = 0;

    for (LLVMValueRef function = llvm.LLVMGetFirstFunction(module); !error && function;
         function = llvm.LLVMGetNextFunction(function)) {
        for (LLVMValueRef at = llvm_next_instruction(function, NULL), next; !error && at;
             at = next) {
            next = llvm_next_instruction(function, at);
            if (!read_use(at, &use))
                continue;
            if (!use.offset || use.counter >= count)
                error = -ENOTSUP;
            else if (numbers[use.counter] == DROPPED)
                llvm.LLVMInstructionEraseFromParent(at);
            else
                error = renumber(at, &use, numbers[use.counter]);
        }
    }
    return error;
}

static int write_unit(LLVMModuleRef module, const struct unit *unit, const struct profile *kept)
{
    LLVMContextRef context = llvm.LLVMGetModuleContext(module);
    LLVMTypeRef byte = llvm.LLVMIntTypeInContext(context, 8);
    struct buffer bytes = {0}, file_name = {0};
    int error;

    buffer_append_span(&file_name, unit->file_name);
    error = file_name.failed ? -ENOMEM : unit_encode(kept, buffer_string(&file_name), &bytes);
    if (!error)
        error = llvm_replace_global(
            module, unit->table,
            llvm.LLVMConstStringInContext2(context, buffer_string(&bytes), bytes.size, true));
    if (!error)
        error = llvm_replace_global(
            module, unit->counts,
            llvm.LLVMConstNull(llvm.LLVMArrayType2(byte, unit_plain_size(kept))));
    buffer_free(&bytes);
    buffer_free(&file_name);
    return error;
}

static int remove_counters(LLVMModuleRef module, const struct set *owners, struct fault *fault)
{
    struct profile kept = {0};
    struct unit unit = {0};
    int error = unit_read(&unit, module, fault);
    uint32_t *numbers = calloc(unit.profile.counters.count + 1, sizeof(*numbers));
    bool changes;

    if (!error)
        error = numbers ? drop_owners(&unit.profile, owners, &kept, numbers) : -ENOMEM;
    changes = !error && kept.records.count < unit.profile.records.count;
    if (changes)
        error = kept.records.count
                    ? renumber_increments(module, numbers, unit.profile.counters.count)
                    : -ENOTSUP;
    if (changes && !error)
        error = write_unit(module, &unit, &kept);
    free(numbers);
    profile_free(&kept);
    unit_free(&unit);
    return error ? error : changes;
}

const struct counter_layout omit_nvptx_layout = {find_owners, remove_counters};
