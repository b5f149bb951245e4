#include "image/survey.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "devlib/layout.h"
#include "image/elf.h"
#include "profile/mapping.h"

static bool is_table(struct span name)
{
    return span_is(name, LLVM_TABLE_SYMBOL) || span_starts_with(name, LLVM_TABLE_SYMBOL "_");
}

static int add_suffix(struct set *set, struct span name, const char *prefix)
{
    return set_add(set, span_skip(name, strlen(prefix))) < 0 ? -ENOMEM : 0;
}

static int note_name(struct survey *survey, struct span name)
{
    if (span_starts_with(name, GPUPROF_UNIT_PREFIX))
        return add_suffix(&survey->units, name, GPUPROF_UNIT_PREFIX);
    if (span_starts_with(name, GPUPROF_UNCOUNTED_PREFIX))
        return add_suffix(&survey->uncounted, name, GPUPROF_UNCOUNTED_PREFIX);
    if (span_starts_with(name, GPUPROF_REFUSED_PREFIX))
        return add_suffix(&survey->refused, name, GPUPROF_REFUSED_PREFIX);
    if (span_starts_with(name, LLVM_RECORD_PREFIX))
        return add_suffix(&survey->functions, name, LLVM_RECORD_PREFIX);
    if (span_starts_with(name, LLVM_NAMES_PREFIX))
        return add_suffix(&survey->name_symbols, name, "");
    /* HIP has a table for each translation unit, but every one spans the whole image. */
    if (is_table(name) && (!survey->table.size || span_is(name, LLVM_TABLE_SYMBOL))) {
        buffer_truncate(&survey->table, 0);
        buffer_append_span(&survey->table, name);
    }
    return 0;
}

/* A cubin has no sections for coverage mappings, but may have kept their symbols. */
static void note_mapping_symbol(struct survey *survey, struct span name, struct span value)
{
    struct buffer *section = span_starts_with(name, "__covrec_")                 ? &survey->covfun
                             : span_starts_with(name, "__llvm_coverage_mapping") ? &survey->covmap
                                                                                 : NULL;

    if (section) {
        buffer_append_span(section, value);
        buffer_align(section, 8);
    }
}

static int note_symbol(const struct elf_file *file, const struct elf_symbol *symbol, void *context)
{
    struct survey *survey = context;
    struct span name, value;

    if (strncmp(symbol->name, "__", 2) != 0)
        return 0;
    name = span_of_string(symbol->name);
    if (elf_symbol_bytes(file, symbol, &value) && value.size) {
        if (span_is(name, LLVM_VERSION_SYMBOL))
            survey->version = span_uint(value, 0, 8);
        else if (span_is(name, LLVM_FILE_NAME_SYMBOL) && !survey->file_name.size)
            buffer_append(&survey->file_name, value.data,
                          strnlen((const char *)value.data, value.size));
        else if (file->header.e_machine == EM_CUDA)
            note_mapping_symbol(survey, name, value);
    }
    return note_name(survey, name);
}

static void note_section(struct survey *survey, const struct elf_section *section)
{
    const struct {
        const char *name;
        struct extent *extent;
        struct buffer *contents;
    } known[] = {
        {LLVM_RECORDS_SECTION, &survey->records, NULL},
        {"__llvm_prf_cnts", &survey->counters, NULL},
        {"__llvm_prf_ucnts", &survey->uniform, NULL},
        {"__llvm_prf_bits", &survey->bitmap, NULL},
        {MAPPING_NAMES_SECTION, NULL, &survey->names},
        {MAPPING_COVMAP_SECTION, NULL, &survey->covmap},
        {MAPPING_COVFUN_SECTION, NULL, &survey->covfun},
    };

    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strcmp(section->name, known[i].name) != 0)
            continue;
        if (known[i].extent) {
            *known[i].extent = (struct extent){section->header.sh_addr, section->header.sh_size};
        } else {
            buffer_append_span(known[i].contents, section->bytes);
            buffer_align(known[i].contents, 8);
        }
    }
}

/* Stripping removes the symbol of an IR profile's version word, but not the word. */
static uint64_t find_stripped_version(const struct elf_file *file)
{
    struct elf_section section;

    if (elf_find_section(file, ".symtab", &section) || !elf_find_section(file, ".rodata", &section))
        return 0;
    for (size_t at = 0; at < section.bytes.size; at += 8) {
        uint64_t word = span_uint(section.bytes, at, 8);

        if (word & PROFILE_FLAG_IR && !profile_check_version(word, &(struct fault){0}))
            return word;
    }
    return 0;
}

static int survey_elf(struct survey *survey, struct span bytes, struct fault *fault)
{
    struct elf_file file;
    int error = elf_open(&file, bytes, fault);

    for (size_t i = 1; !error && i < file.section_count; i++) {
        struct elf_section section;

        error = elf_section_at(&file, i, &section, fault);
        if (!error && !strncmp(section.name, "__llvm_", strlen("__llvm_")))
            note_section(survey, &section);
    }
    if (!error)
        error = elf_each_symbol(&file, note_symbol, survey);
    if (!error && survey->records.size && !survey->version && !survey->covfun.size)
        survey->version = find_stripped_version(&file);
    elf_close(&file);
    return error;
}

static bool is_name_character(uint8_t c)
{
    return isalnum(c) || c == '_' || c == '$';
}

/* Any mention will do: a name that is not a global of the loaded image is passed over later. */
static int survey_ptx(struct survey *survey, struct span text)
{
    const uint8_t *end = text.data + text.size;
    int error = 0;

    for (const uint8_t *at = text.data; !error && (at = memmem(at, end - at, "__", 2));) {
        const uint8_t *start = at;

        while (at < end && is_name_character(*at))
            at++;
        if (start == text.data || !is_name_character(start[-1]))
            error = note_name(survey, span_of(start, at - start));
    }
    return error;
}

int survey_add(struct survey *survey, const struct image *image, struct fault *fault)
{
    int error = 0;

    if (image->problem)
        return fault_set(fault, EINVAL, "%s", image->problem);
    if (image->format == IMAGE_ELF)
        error = survey_elf(survey, image->bytes, fault);
    else if (image->format == IMAGE_PTX && image->bytes.size)
        error = survey_ptx(survey, image->bytes);
    if (survey->table.failed || survey->names.failed || survey->covmap.failed ||
        survey->covfun.failed || survey->file_name.failed)
        return -ENOMEM;
    return error;
}

int survey_supply(struct survey *survey, const char *id, struct buffer *unit, struct buffer *plan)
{
    long position =
        array_reserve(&survey->supplied, 1) ? set_add(&survey->units, span_of_string(id)) : -ENOMEM;

    if (position < 0)
        return -ENOMEM;
    if ((size_t)position == survey->supplied.count) { /* Else the same text was linked twice. */
        survey->supplied.items[survey->supplied.count++] = (struct supplied_unit){*unit, *plan};
        *unit = *plan = (struct buffer){0};
    }
    return 0;
}

bool survey_has_llvm_counters(const struct survey *survey)
{
    return survey->records.size || survey->table.size || survey->functions.members.count;
}

bool survey_has_counters(const struct survey *survey)
{
    return survey->units.members.count || survey_has_llvm_counters(survey);
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < survey->supplied.count; i++) {
        buffer_free(&survey->supplied.items[i].unit);
        buffer_free(&survey->supplied.items[i].plan);
    }
    free(survey->supplied.items);
    set_free(&survey->units);
    set_free(&survey->uncounted);
    set_free(&survey->refused);
    set_free(&survey->functions);
    set_free(&survey->name_symbols);
    buffer_free(&survey->table);
    buffer_free(&survey->names);
    buffer_free(&survey->covmap);
    buffer_free(&survey->covfun);
    buffer_free(&survey->file_name);
    *survey = (struct survey){0};
}
