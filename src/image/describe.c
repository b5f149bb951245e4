#include "image/describe.h"

#include <errno.h>
#include <stdlib.h>

#include "base/limits.h"
#include "devlib/layout.h"
#include "image/elf.h"
#include "image/survey.h"
#include "profile/mapping.h"
#include "profile/names.h"
#include "profile/sections.h"
#include "profile/unit.h"

struct description {
    int (*visit)(const struct profile *profile, void *context);
    void *context;
    struct fault *fault;
    struct survey survey;
    struct buffer records; /* In LLVM's layout. */
};

static int describe_unit(struct description *description, struct span unit)
{
    struct profile profile = {0};
    struct span file_name;
    int result = unit_decode(unit, &profile, &file_name, description->fault);

    if (!result)
        result = description->visit(&profile, description->context);
    profile_free(&profile);
    return result;
}

static int describe_symbol(const struct elf_file *file, const struct elf_symbol *symbol,
                           void *context)
{
    struct description *description = context;
    struct span name = span_of_string(symbol->name), value = {0};

    elf_symbol_bytes(file, symbol, &value);
    if (span_starts_with(name, GPUPROF_UNIT_PREFIX))
        return describe_unit(description, value);
    if (description->survey.records.size)
        return 0;
    if (span_starts_with(name, LLVM_RECORD_PREFIX))
        buffer_append_span(&description->records, value);
    else if (span_starts_with(name, LLVM_NAMES_PREFIX))
        buffer_append_span(&description->survey.names, value);
    return 0;
}

/* Pointers are not followed: in a file they may still await relocation. */
static int describe_records(struct description *description)
{
    const struct survey *survey = &description->survey;
    struct span rest = buffer_span(&description->records), bytes;
    struct profile profile = {
        .version = survey->version ? survey->version : llvm_record_guess_format(rest),
    };
    uint32_t format = PROFILE_FORMAT(profile.version);
    int result = profile_check_version(profile.version, description->fault);

    while (!result && span_take(&rest, llvm_record_size(format), &bytes))
        result =
            profile_append(&profile, llvm_record_decode(bytes, format).fields, NULL, NULL, NULL);
    if (!result)
        result = names_split(buffer_span(&survey->names), &profile.names, description->fault);
    if (!result)
        result = mapping_add(&profile, buffer_span(&survey->covmap), buffer_span(&survey->covfun),
                             description->fault);
    if (!result)
        result = description->visit(&profile, description->context);
    profile_free(&profile);
    return result;
}

static int describe_elf(struct description *description, struct span bytes)
{
    struct elf_section section;
    struct elf_file file;
    int result = elf_open(&file, bytes, description->fault);

    if (result)
        return result;
    if (elf_find_section(&file, LLVM_RECORDS_SECTION, &section))
        buffer_append_span(&description->records, section.bytes);
    result = elf_each_symbol(&file, describe_symbol, description);
    elf_close(&file);
    if (!result && (description->records.failed || description->survey.names.failed))
        return -ENOMEM;
    return !result && description->records.size ? describe_records(description) : result;
}

/* Reads `name[SIZE] = {1, 2}`, whose numbers have `width` bytes. The missing ones are zeros. */
static bool read_ptx_bytes(const char *at, size_t width, struct buffer *bytes)
{
    char *end;
    unsigned long long size = strtoull(at, &end, 10) * width;

    at = end + strspn(end, "] \t\n=");
    if (*at != '{')
        return false;
    while (*at == '{' || *at == ',') {
        uint64_t number = strtoull(at + 1, &end, 0);

        buffer_append(bytes, &number, width);
        at = end + strspn(end, " \t\n");
    }
    if (size < bytes->size || size - bytes->size > MIB)
        return false;
    buffer_append_zeros(bytes, size - bytes->size);
    return *at == '}';
}

static int describe_ptx(struct description *description, struct span bytes)
{
    struct buffer text = {0}, unit = {0};
    int result;

    buffer_append_span(&text, bytes);
    result = buffer_status(&text);
    for (const char *at = buffer_string(&text);
         !result && (at = strstr(at, GPUPROF_UNIT_PREFIX));) {
        struct span before = span_of(text.data, at - buffer_string(&text));
        size_t width = span_ends_with(before, ".u64 ") ? sizeof(uint64_t) : 1;

        at += strlen(GPUPROF_UNIT_PREFIX);
        at += strspn(at, "0123456789abcdef");
        buffer_truncate(&unit, 0);
        if (*at == '[' && read_ptx_bytes(at + 1, width, &unit))
            result = unit.failed ? -ENOMEM : describe_unit(description, buffer_span(&unit));
    }
    buffer_free(&text);
    buffer_free(&unit);
    return result;
}

int image_describe(const struct image *image,
                   int (*visit)(const struct profile *profile, void *context), void *context,
                   struct fault *fault)
{
    struct description description = {.visit = visit, .context = context, .fault = fault};
    int result = survey_add(&description.survey, image, fault);

    if (!result && survey_has_counters(&description.survey))
        result = image->format == IMAGE_ELF ? describe_elf(&description, image->bytes)
                                            : describe_ptx(&description, image->bytes);
    survey_free(&description.survey);
    buffer_free(&description.records);
    return result;
}
