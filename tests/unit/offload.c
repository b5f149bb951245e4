#include <errno.h>
#include <zlib.h>

#include "image/offload.h"
#include "tests/unit/unit.h"

static void append_number(struct buffer *out, uint64_t value, size_t size)
{
    buffer_append(out, &value, size);
}

/* An empty entry for the host, and "code" under `id`. */
static void make_bundle(const char *id, struct buffer *out)
{
    const char *host = "host-x86_64-unknown-linux-gnu";

    buffer_append_string(out, "__CLANG_OFFLOAD_BUNDLE__");
    append_number(out, 2, 8);
    buffer_append(out, (uint64_t[]){256, 0, strlen(host)}, 24);
    buffer_append_string(out, host);
    buffer_append(out, (uint64_t[]){256, 4, strlen(id)}, 24);
    buffer_append_string(out, id);
    buffer_align(out, 256);
    buffer_append_string(out, "code");
}

static void make_compressed(unsigned version, struct buffer *out)
{
    size_t width = version == 3 ? 8 : 4;
    struct buffer bundle = {0};
    uint8_t packed[512];
    uLongf size = sizeof(packed);

    make_bundle("hipv4-amdgcn-amd-amdhsa--gfx900", &bundle);
    ck_assert_int_eq(compress(packed, &size, bundle.data, bundle.size), Z_OK);
    buffer_append_string(out, "CCOB");
    append_number(out, version, 4);
    if (version > 1)
        append_number(out, 16 + 2 * width + size, width);
    append_number(out, bundle.size, width);
    append_number(out, 0, 8);
    buffer_append(out, packed, size);
    buffer_free(&bundle);
}

/* The header, the entry at 32, its strings at 72, their text at 120, and the image at 160. */
static void make_binary(unsigned version, struct buffer *out)
{
    buffer_append_string(out, "\x10\xff\x10\xad");
    append_number(out, version, 4);
    buffer_append(out, (uint64_t[]){164, 32, version == 1 ? 40 : 1, 0, 72, 2, 160, 4}, 64);
    buffer_append(out, (uint64_t[]){120, 127, 17}, version == 1 ? 16 : 24);
    buffer_append(out, (uint64_t[]){145, 150, 6}, version == 1 ? 16 : 24);
    buffer_append_zeros(out, 120 - out->size);
    buffer_append(out, "triple\0amdgcn-amd-amdhsa\0arch\0gfx900\0\0\0", 40);
    buffer_append_string(out, "code");
}

static void make_container(int which, struct buffer *out)
{
    if (which == 0)
        make_bundle("hipv4-amdgcn-amd-amdhsa--gfx900", out);
    else if (which <= 3)
        make_compressed(which, out);
    else
        make_binary(which - 3, out);
}
#define CONTAINER_KINDS 6

static void expect_entry(struct span *bytes, const char *triple, const char *architecture)
{
    struct offload offload = {0};

    ck_assert(offload_matches(*bytes));
    ck_assert_int_eq(offload_read(bytes, &offload, &(struct fault){0}), 0);
    ck_assert_uint_eq(offload.entries.count, 1);
    ck_assert_str_eq(offload.entries.items[0].triple, triple);
    ck_assert_str_eq(offload.entries.items[0].architecture, architecture);
    ck_assert(span_is(offload.entries.items[0].bytes, "code"));
    offload_free(&offload);
}

START_TEST(each_container_ends_where_the_next_begins)
{
    struct buffer one = {0}, two = {0};
    struct span rest;

    make_container(_i, &one);
    buffer_append_span(&two, buffer_span(&one));
    buffer_append_span(&two, buffer_span(&one));
    rest = buffer_span(&two);
    expect_entry(&rest, TRIPLE_AMDGPU, "gfx900");
    expect_entry(&rest, TRIPLE_AMDGPU, "gfx900");
    ck_assert_uint_eq(rest.size, 0);
    buffer_free(&one);
    buffer_free(&two);
}
END_TEST

START_TEST(a_container_cut_anywhere_is_refused)
{
    struct buffer whole = {0};

    make_container(_i, &whole);
    for (size_t size = 0; size < whole.size; size++) {
        struct span cut = span_of(whole.data, size);
        struct offload offload = {0};
        struct fault fault = {0};

        ck_assert_int_lt(offload_read(&cut, &offload, &fault), 0);
        ck_assert_str_ne(fault.text, "");
        offload_free(&offload);
    }
    buffer_free(&whole);
}
END_TEST

START_TEST(bundle_ids_give_triple_and_architecture)
{
    static const char *const cases[][3] = {
        {"hip-amdgcn-amd-amdhsa-gfx906", TRIPLE_AMDGPU, "gfx906"},
        {"hipv4-amdgcn-amd-amdhsa--gfx90a:sramecc-:xnack+", TRIPLE_AMDGPU,
         "gfx90a:sramecc-:xnack+"},
        {"hipv4-amdgcn-amd-amdhsa--gfx10-3-generic", TRIPLE_AMDGPU, "gfx10-3-generic"},
        {"hip-spirv64-amd-amdhsa--amdgcnspirv", "spirv64-amd-amdhsa", "amdgcnspirv"},
        {"openmp-x86_64-pc-linux-gnu", "x86_64-pc-linux-gnu", ""},
        {"odd", "", ""},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer bundle = {0};
        struct span bytes;

        make_bundle(cases[i][0], &bundle);
        bytes = buffer_span(&bundle);
        expect_entry(&bytes, cases[i][1], cases[i][2]);
        buffer_free(&bundle);
    }
}
END_TEST

START_TEST(an_unknown_version_is_named)
{
    struct offload offload = {0};
    struct buffer binary = {0};
    struct fault fault = {0};
    struct span bytes;

    make_binary(9, &binary);
    bytes = buffer_span(&binary);
    ck_assert_int_eq(offload_read(&bytes, &offload, &fault), -ENOTSUP);
    ck_assert_ptr_nonnull(strstr(fault.text, "version 9"));
    buffer_free(&binary);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_container_ends_where_the_next_begins, 0, CONTAINER_KINDS);
    tcase_add_loop_test(tests, a_container_cut_anywhere_is_refused, 0, CONTAINER_KINDS);
    tcase_add_test(tests, bundle_ids_give_triple_and_architecture);
    tcase_add_test(tests, an_unknown_version_is_named);
}
