#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "image/elf.h"
#include "image/fatbin.h"
#include "image/survey.h"
#include "image/walk.h"
#include "profile/mapping.h"
#include "tests/unit/sample.h"

#define PTX ".version 8.0\n.target sm_80\n"

static struct fault fault;

struct entry {
    uint16_t kind;
    uint32_t architecture;
    uint64_t flags;
    struct span payload;
    uint64_t full_size;
};

static void append_fatbin(struct buffer *out, const struct entry *entries, size_t count)
{
    size_t start = out->size;
    uint64_t size;

    buffer_append(out, (uint32_t[]){0xba55ed50, 0x100001, 0, 0}, 16);
    for (const struct entry *entry = entries; entry < entries + count; entry++) {
        uint64_t header[8] = {
            entry->kind | UINT64_C(64) << 32,
            align_up(entry->payload.size, 8),
            entry->full_size ? entry->payload.size : 0,
            (uint64_t)entry->architecture << 32,
            [5] = entry->flags,
            [7] = entry->full_size,
        };

        buffer_append(out, header, sizeof(header));
        buffer_append_span(out, entry->payload);
        buffer_align(out, 8);
    }
    size = out->size - start - 16;
    memcpy(out->data + start + 8, &size, 8);
}

static int list_image(const struct image *image, void *list)
{
    buffer_printf(list, "%s:%zu%s ", image->architecture, image->bytes.size,
                  image->problem ? "!" : "");
    return 0;
}

static void expect_walk(struct span file, const char *wanted)
{
    struct buffer list = {0};

    ck_assert_int_eq(image_walk(file, list_image, &list, &fault), 0);
    ck_assert_str_eq(buffer_string(&list), wanted);
    buffer_free(&list);
}

START_TEST(a_walk_visits_every_entry_and_marks_the_damaged)
{
    /* As LZ4, three literals. */
    const struct entry entries[] = {
        {1, 80, 0, span_of_string(PTX), 0},
        {1, 90, 0x2000 | 0x100000, span_of_string("\x30xyz"), 3},
        {1, 100, 0x2000, span_of_string("\x30xyz"), UINT64_C(1) << 40},
        {1, 120, 0x8000, span_of_string("not zstd"), 8},
    };
    struct buffer file = {0};

    append_fatbin(&file, entries, 4);
    buffer_append_zeros(&file, 24);
    append_fatbin(&file, entries, 1);
    expect_walk(buffer_span(&file), "sm_80:27 sm_90a:3 sm_100:0! sm_120:0! sm_80:27 ");
    expect_walk(span_of(file.data, 100), ":0! ");
    expect_walk(span_of_string(PTX), "sm_80:27 ");
    ck_assert_int_eq(image_walk(span_of_string("text"), list_image, NULL, &fault), -ENOEXEC);
    buffer_free(&file);
}
END_TEST

static unsigned best(struct span file, enum image_format format, unsigned device)
{
    struct fatbin_entry entry;
    struct fatbin fatbin;

    ck_assert_int_eq(fatbin_open(&file, &fatbin, &fault), 0);
    return fatbin_best(fatbin, format, device, &entry, &fault) == 1 ? entry.architecture : 0;
}

START_TEST(the_best_entry_is_one_that_the_device_can_run)
{
    struct span any = span_of_string("12345678");
    const struct entry entries[] = {
        {2, 86, 0, any, 0}, {2, 80, 0, any, 0}, {1, 75, 0, any, 0}, {1, 90, 0x100000, any, 0}};
    struct buffer file = {0};

    append_fatbin(&file, entries, COUNT_OF(entries));
    ck_assert_uint_eq(best(buffer_span(&file), IMAGE_ELF, 80), 80);
    ck_assert_uint_eq(best(buffer_span(&file), IMAGE_ELF, 89), 86);
    ck_assert_uint_eq(best(buffer_span(&file), IMAGE_ELF, 90), 0);
    ck_assert_uint_eq(best(buffer_span(&file), IMAGE_PTX, 90), 90);
    ck_assert_uint_eq(best(buffer_span(&file), IMAGE_PTX, 100), 75);
    ck_assert_uint_eq(best(buffer_span(&file), IMAGE_PTX, 70), 0);
    buffer_free(&file);
}
END_TEST

/* A copy that ends where the mapped memory does. It lasts until the next call. */
static const void *at_the_edge(const void *bytes, size_t size)
{
    static uint8_t *edge;

    if (!edge) {
        size_t page = sysconf(_SC_PAGESIZE);

        edge = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        edge += page;
        ck_assert_int_eq(mprotect(edge, page, PROT_NONE), 0);
    }
    return memcpy(edge - size, bytes, size);
}

static struct buffer sample_elf(void)
{
    struct profile profile = {0};
    struct buffer object = {0};

    sample_add(&profile, "f", 0, 0);
    ck_assert_int_eq(mapping_write_object(&profile, &object), 0);
    profile_free(&profile);
    return object;
}

START_TEST(images_cut_at_an_unmapped_page_are_refused_without_a_fault)
{
    struct buffer elf = sample_elf(), fat = {0}, storage = {0};
    struct span measured;

    for (size_t size = 0; size < elf.size; size++)
        ck_assert_int_lt(elf_measure(at_the_edge(elf.data, size), &measured, &fault), 0);
    ck_assert_int_eq(elf_measure(at_the_edge(elf.data, elf.size), &measured, &fault), 0);
    ck_assert_uint_eq(measured.size, elf.size);

    append_fatbin(&fat, &(struct entry){1, 80, 0, span_of_string(PTX), 0}, 1);
    for (size_t size = 0; size <= fat.size; size++) {
        struct fatbin_entry entry;
        struct fatbin fatbin;
        struct image image;
        bool read = fatbin_open_memory(at_the_edge(fat.data, size), &fatbin, &fault) == 0 &&
                    fatbin_next(&fatbin, &entry, &fault) == 1 &&
                    fatbin_extract(&entry, &storage, &image, &fault) == 0;

        ck_assert_int_eq(read, size == fat.size);
    }
    buffer_free(&elf);
    buffer_free(&fat);
    buffer_free(&storage);
}
END_TEST

START_TEST(a_survey_of_elf_keeps_the_names_and_checks_section_bounds)
{
    struct buffer elf = sample_elf();
    struct image image = {.format = IMAGE_ELF, .bytes = buffer_span(&elf)};
    struct survey survey = {0};

    ck_assert_int_eq(survey_add(&survey, &image, &fault), 0);
    ck_assert_mem_eq(survey.names.data, "\1\0f", 3);
    ck_assert(!survey_has_counters(&survey));
    ((Elf64_Shdr *)(elf.data + sizeof(Elf64_Ehdr)))[3].sh_size = UINT64_MAX;
    ck_assert_int_eq(survey_add(&survey, &image, &fault), -EINVAL);
    survey_free(&survey);
    buffer_free(&elf);
}
END_TEST

START_TEST(a_survey_of_ptx_takes_whole_names_only)
{
    struct image image = {
        .format = IMAGE_PTX,
        .bytes = span_of_string(PTX ".global .b8 __gpuprof_unit_12ab[8], my__profd_no, __profd_f$1,"
                                    "__llvm_profile_sections_9; mov.u64 %rd1, __gpuprof_unit_12ab"),
    };
    struct survey survey = {0};

    ck_assert_int_eq(survey_add(&survey, &image, &fault), 0);
    ck_assert(survey.units.members.count == 1 && survey.functions.members.count == 1);
    ck_assert_str_eq(set_string(&survey.units, 0), "12ab");
    ck_assert_str_eq(set_string(&survey.functions, 0), "f$1");
    ck_assert_str_eq(buffer_string(&survey.table), "__llvm_profile_sections_9");
    survey_free(&survey);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, a_walk_visits_every_entry_and_marks_the_damaged);
    tcase_add_test(tests, the_best_entry_is_one_that_the_device_can_run);
    tcase_add_test(tests, images_cut_at_an_unmapped_page_are_refused_without_a_fault);
    tcase_add_test(tests, a_survey_of_elf_keeps_the_names_and_checks_section_bounds);
    tcase_add_test(tests, a_survey_of_ptx_takes_whole_names_only);
}
