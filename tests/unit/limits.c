/* Sizes past the limits are refused by name, in a process that could not hold them. */
#include <errno.h>
#include <sys/resource.h>

#include "base/compress.h"
#include "base/limits.h"
#include "core/read.h"
#include "devlib/layout.h"
#include "image/elf.h"
#include "image/fatbin.h"
#include "image/offload.h"
#include "profile/unit.h"
#include "tests/unit/sample.h"

static struct fault fault;

static void cap_memory(void)
{
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &(struct rlimit){128 * MIB, 128 * MIB}), 0);
}

static void expect_refusal(int error)
{
    ck_assert_msg(error == -EFBIG && strstr(fault.text, "limit"), "%d: %s", error, fault.text);
    fault.text[0] = 0;
}

START_TEST(decompressed_sizes)
{
    struct {
        char magic[4];
        uint16_t version, method;
        uint64_t size, full_size, hash, payload;
    } bundle = {{'C', 'C', 'O', 'B'}, 3, 1, sizeof(bundle), LIMIT_IMAGE_SIZE + 1, 0, 0};
    struct fatbin_entry entry = {IMAGE_PTX, .flags = 0x8000, .full_size = LIMIT_IMAGE_SIZE + 1,
                                 .payload = span_of_string("packed")};
    struct span bytes = span_of(&bundle, sizeof(bundle));
    struct buffer out = {0};

    for (int method = COMPRESSION_ZLIB; method <= COMPRESSION_LZ4; method++)
        expect_refusal(decompress(method, entry.payload, LIMIT_IMAGE_SIZE + 1, &out, &fault));
    expect_refusal(fatbin_extract(&entry, &out, &(struct image){0}, &fault));
    expect_refusal(offload_read(&bytes, &(struct offload){0}, &fault));
}
END_TEST

START_TEST(images_and_sections)
{
    Elf64_Ehdr header = {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                         .e_shoff = LIMIT_IMAGE_SIZE,
                         .e_shentsize = sizeof(Elf64_Shdr),
                         .e_shnum = 1};
    struct fatbin_entry entry = {.payload = span_of(&header, LIMIT_IMAGE_SIZE + 1)};

    expect_refusal(fatbin_extract(&entry, &(struct buffer){0}, &(struct image){0}, &fault));
    expect_refusal(elf_measure(&header, &(struct span){0}, &fault));
    expect_refusal(device_copy(&(struct device){0}, (struct extent){8, LIMIT_IMAGE_SIZE + 1},
                               &(struct buffer){0}, &fault));
}
END_TEST

START_TEST(counters)
{
    uint32_t too_many = LIMIT_COUNTERS + 1;
    struct profile profile = {0};
    struct buffer unit = {0};

    sample_add(&profile, "f", 0, 0);
    ck_assert_int_eq(unit_encode(&profile, "", &unit), 0);
    memcpy(unit.data + sizeof(struct gpuprof_unit) + offsetof(struct gpuprof_record, counter_count),
           &too_many, sizeof(too_many));
    expect_refusal(
        unit_decode(buffer_span(&unit), &(struct profile){0}, &(struct span){0}, &fault));
    ck_assert_int_eq(profile_append(&profile, (struct profile_record){.counter_count = too_many},
                                    NULL, NULL, NULL),
                     -EFBIG);
    profile_free(&profile);
    buffer_free(&unit);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, cap_memory, NULL);
    tcase_add_test(tests, decompressed_sizes);
    tcase_add_test(tests, images_and_sections);
    tcase_add_test(tests, counters);
}
