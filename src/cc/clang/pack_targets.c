#include "cc/clang/pack_targets.h"

#include <errno.h>
#include <stdlib.h>

#include "base/hash.h"
#include "image/survey.h"
#include "profile/call_targets.h"
#include "profile/sections.h"

#define RUNTIME_FUNCTION "__llvm_profile_instrument_target"
/* Each costs a comparison at every call. */
#define MOST_CANDIDATES 32

struct candidate {
    LLVMValueRef function;
    uint64_t name_ref;
};

/* Inlining may have copied a site. All copies count in one record. */
struct site {
    LLVMValueRef record;
    uint32_t number;
    LLVMTypeRef type; /* Of its call, or NULL if no copy still has one. */
    LLVMValueRef counters;
    struct candidate candidates[MOST_CANDIDATES];
    size_t count;
};

struct finder {
    struct packer *packer;
    ARRAY(struct candidate) candidates;
    ARRAY(struct site) sites;
    bool failed;
};

static LLVMValueRef without_casts(LLVMValueRef value)
{
    for (;;) {
        if (llvm.LLVMIsAGlobalAlias(value) || llvm.LLVMIsAConstantExpr(value) ||
            llvm.LLVMIsACastInst(value))
            value = llvm.LLVMGetOperand(value, 0);
        else
            return value;
    }
}

static struct profile_record decode(const struct packer *packer, LLVMValueRef record)
{
    struct buffer bytes = {0};
    struct profile_record fields;

    llvm_append_initializer(packer->module, record, &bytes);
    fields =
        llvm_record_decode(buffer_span(&bytes), PROFILE_FORMAT(packer->profile.version)).fields;
    buffer_free(&bytes);
    return fields;
}

/* Notes in `record` any of LLVM's that points to the value: that is no use by the program. */
static bool has_address_taken(const struct packer *packer, LLVMValueRef value, LLVMValueRef *record)
{
    bool taken = false;

    for (LLVMUseRef use = llvm.LLVMGetFirstUse(value); use; use = llvm.LLVMGetNextUse(use)) {
        LLVMValueRef user = llvm.LLVMGetUser(use);

        if (llvm.LLVMIsAInstruction(user))
            taken |= !llvm.LLVMIsACallInst(user) || llvm.LLVMGetCalledValue(user) != value;
        else if (!llvm.LLVMIsAGlobalVariable(user))
            taken |= !llvm.LLVMIsAFunction(user) && has_address_taken(packer, user, record);
        else if (packer_find(packer, user))
            *record = span_starts_with(llvm_name(user), LLVM_RECORD_PREFIX) ? user : *record;
        else
            taken |= !span_starts_with(llvm_name(user), "llvm.");
    }
    return taken;
}

/* A static function's name in the profile starts with its file's, which only its record tells. */
static void find_candidates(struct finder *finder)
{
    const struct packer *packer = finder->packer;

    for (LLVMValueRef function = llvm.LLVMGetFirstFunction(packer->module); function;
         function = llvm.LLVMGetNextFunction(function)) {
        LLVMValueRef record = NULL;

        if (llvm.LLVMGetFunctionCallConv(function) != LLVMPTXKernelCallConv &&
            has_address_taken(packer, function, &record))
            finder->failed |=
                !array_push(&finder->candidates,
                            (struct candidate){function, record ? decode(packer, record).name_ref
                                                                : hash_md5(llvm_name(function))});
    }
}

static LLVMTypeRef type_of_call_to(LLVMValueRef pointer)
{
    for (LLVMUseRef use = llvm.LLVMIsAConstant(pointer) ? NULL : llvm.LLVMGetFirstUse(pointer); use;
         use = llvm.LLVMGetNextUse(use)) {
        LLVMValueRef user = llvm.LLVMGetUser(use);

        if (llvm.LLVMIsACallInst(user) && llvm.LLVMGetCalledValue(user) == pointer)
            return llvm.LLVMGetCalledFunctionType(user);
    }
    return NULL;
}

/* The runtime's arguments are the target, the caller's record and the site's number. */
static struct site *find_site(struct finder *finder, LLVMValueRef call)
{
    LLVMValueRef number = llvm.LLVMGetOperand(call, 2);
    struct site wanted = {.record = without_casts(llvm.LLVMGetOperand(call, 1))};

    if (!llvm.LLVMIsAConstantInt(number) || !packer_find(finder->packer, wanted.record))
        return NULL;
    wanted.number = llvm.LLVMConstIntGetZExtValue(number);
    for (size_t i = 0; i < finder->sites.count; i++)
        if (finder->sites.items[i].record == wanted.record &&
            finder->sites.items[i].number == wanted.number)
            return &finder->sites.items[i];
    finder->failed |= !array_push(&finder->sites, wanted);
    return finder->failed ? NULL : &finder->sites.items[finder->sites.count - 1];
}

static void add_record(struct finder *finder, struct site *site)
{
    struct packer *packer = finder->packer;
    struct profile_record caller = decode(packer, site->record);
    struct profile_global placed = {NULL, ROLE_COUNTERS, packer->profile.counters.count * 8};
    uint64_t targets[MOST_CANDIDATES];
    LLVMTypeRef type;

    if (site->number >= caller.value_sites[0] || pack_choice_omits(packer->choice, caller.name_ref))
        return;
    for (size_t i = 0; i < finder->candidates.count && site->count < MOST_CANDIDATES; i++) {
        struct candidate candidate = finder->candidates.items[i];

        if (!site->type || site->type == llvm.LLVMGlobalGetValueType(candidate.function)) {
            targets[site->count] = candidate.name_ref;
            site->candidates[site->count++] = candidate;
        }
    }
    type = llvm.LLVMArrayType2(llvm.LLVMIntTypeInContext(packer->context, 64), site->count + 1);
    placed.global = site->counters = llvm.LLVMAddGlobal(packer->module, type, "__gpuprof_targets");
    for (size_t i = 0; i <= site->count; i++)
        finder->failed |= !array_push(&packer->choice->owners, caller.name_ref);
    finder->failed |=
        !packer_add(packer, placed) ||
        call_targets_add_site(&packer->profile, &caller, site->number, targets, site->count);
}

static void count_if(LLVMBuilderRef builder, const struct site *site, size_t counter,
                     LLVMValueRef condition)
{
    LLVMTypeRef word = llvm.LLVMGetElementType(llvm.LLVMGlobalGetValueType(site->counters));
    LLVMValueRef index = llvm.LLVMConstInt(word, counter, false);

    if (!llvm.LLVMIsAConstantInt(condition) || llvm.LLVMConstIntGetZExtValue(condition))
        llvm.LLVMBuildAtomicRMW(
            builder, LLVMAtomicRMWBinOpAdd,
            llvm.LLVMBuildInBoundsGEP2(builder, word, site->counters, &index, 1, ""),
            llvm.LLVMBuildZExt(builder, condition, word, ""), LLVMAtomicOrderingMonotonic, false);
}

static void add_increments(LLVMBuilderRef builder, const struct site *site, LLVMValueRef call)
{
    LLVMValueRef target = llvm.LLVMGetOperand(call, 0);
    LLVMContextRef context = llvm.LLVMGetTypeContext(llvm.LLVMTypeOf(target));
    LLVMValueRef known = llvm.LLVMConstNull(llvm.LLVMIntTypeInContext(context, 1));

    llvm.LLVMPositionBuilderBefore(builder, call);
    for (size_t i = 0; i < site->count; i++) {
        LLVMValueRef address =
            llvm.LLVMConstPointerCast(site->candidates[i].function, llvm.LLVMTypeOf(target));
        LLVMValueRef same = llvm.LLVMBuildICmp(builder, LLVMIntEQ, target, address, "");

        count_if(builder, site, i, same);
        known = llvm.LLVMBuildOr(builder, known, same, "");
    }
    count_if(builder, site, site->count, llvm.LLVMBuildNot(builder, known, ""));
}

static LLVMValueRef call_of(LLVMUseRef use)
{
    return llvm.LLVMIsACallInst(llvm.LLVMGetUser(use));
}

int pack_targets(struct packer *packer)
{
    LLVMValueRef runtime = llvm.LLVMGetNamedFunction(packer->module, RUNTIME_FUNCTION);
    LLVMUseRef first = runtime ? llvm.LLVMGetFirstUse(runtime) : NULL;
    LLVMBuilderRef builder = llvm.LLVMCreateBuilderInContext(packer->context);
    struct finder finder = {.packer = packer};
    struct site *site;

    if (first)
        find_candidates(&finder);
    for (LLVMUseRef use = first; use; use = llvm.LLVMGetNextUse(use))
        if (call_of(use) && (site = find_site(&finder, call_of(use))) && !site->type)
            site->type = type_of_call_to(without_casts(llvm.LLVMGetOperand(call_of(use), 0)));
    for (size_t i = 0; i < finder.sites.count && !finder.failed; i++)
        add_record(&finder, &finder.sites.items[i]);
    for (LLVMUseRef use = first; use && !finder.failed; use = llvm.LLVMGetNextUse(use))
        if (call_of(use) && (site = find_site(&finder, call_of(use))) && site->counters)
            add_increments(builder, site, call_of(use));
    llvm.LLVMDisposeBuilder(builder);
    free(finder.candidates.items);
    free(finder.sites.items);
    return finder.failed ? -ENOMEM : 0;
}
