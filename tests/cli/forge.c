/*
 * Makes a device profile out of a host program's, so that LLVM's own runtime supplies the counts.
 *
 * Usage: forge [OPTION]... HOST.profraw PROGRAM OUTPUT.profraw
 *   -v 11       write that raw version
 *   -a PROGRAM  add the mapping of another program
 *   -n          as another collector would: no stamp and no mapping
 *   -u          mark it unfinished
 *   -l          give it the hashes of load-time counters
 *   -w LANES    add twins, as if each warp had that many active lanes
 *   -c PERCENT  add uniform counters, as if that share of threads had run in full waves
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/file.h"
#include "base/hash.h"
#include "image/elf.h"
#include "profile/load_time.h"
#include "profile/mapping.h"
#include "profile/names.h"
#include "profile/raw.h"

#define COVFUN_HASH_OFFSET 12

static struct fault fault;
static struct profile host, device;
static struct buffer bytes, text;

static void check(int error)
{
    if (error < 0) {
        fprintf(stderr, "forge: %s\n", fault_text(&fault, error));
        exit(1);
    }
}

static void read_mapping(const char *program)
{
    struct elf_section covmap = {0}, covfun = {0}, names = {0};
    struct span binary;
    struct elf_file file;

    check(file_map(program, &binary));
    check(elf_open(&file, binary, &fault));
    if (elf_find_section(&file, MAPPING_COVMAP_SECTION, &covmap) &&
        elf_find_section(&file, MAPPING_COVFUN_SECTION, &covfun))
        check(mapping_add(&host, covmap.bytes, covfun.bytes, &fault));
    if (elf_find_section(&file, MAPPING_NAMES_SECTION, &names))
        check(names_split(names.bytes, &host.names, &fault));
    elf_close(&file);
}

static void copy_mapping(bool load_time)
{
    check(set_add_all(&device.names, &host.names));
    check(set_add_all(&device.covmap, &host.covmap));
    for (size_t i = 0; i < host.covfun.members.count; i++) {
        struct span entry = host.covfun.members.items[i];
        uint64_t hash = load_time_hash(span_uint(entry, COVFUN_HASH_OFFSET, 8));

        buffer_truncate(&bytes, 0);
        buffer_append_span(&bytes, entry);
        if (load_time)
            memcpy(bytes.data + COVFUN_HASH_OFFSET, &hash, sizeof(hash));
        check((int)set_add(&device.covfun, buffer_span(&bytes)));
    }
}

static void add_twin(struct profile_record record, const char *name, const uint64_t *warps)
{
    buffer_truncate(&text, 0);
    buffer_truncate(&bytes, 0);
    buffer_printf(&text, LOAD_TIME_WARPS_PREFIX "%s", name);
    names_append_blob(&bytes, buffer_span(&text));
    record.name_ref = hash_md5(buffer_span(&text));
    check((int)set_add(&device.names, buffer_span(&bytes)));
    check(profile_append(&device, record, warps, NULL, NULL));
}

static void copy_records(bool load_time, long lanes, long percent)
{
    struct name_index names = {0};

    check(name_index_add(&names, &host.names, &fault));
    for (size_t i = 0; i < host.records.count; i++) {
        struct profile_record record = host.records.items[i];
        const uint64_t *counts = host.counters.items + record.first_counter;
        uint64_t *derived = calloc(record.counter_count, sizeof(*derived));

        for (size_t j = 0; derived && j < record.counter_count; j++)
            derived[j] = lanes ? (counts[j] + lanes - 1) / lanes : counts[j] * percent / 100;
        record.hash = load_time ? load_time_hash(record.hash) : record.hash;
        record.wave_size = percent ? 64 : 0;
        check(profile_append(&device, record, counts, percent ? derived : NULL,
                             record.bitmap_size ? host.bitmap.items + record.first_bitmap_byte
                                                : NULL));
        if (lanes)
            add_twin(record, name_index_find(&names, record.name_ref), derived);
        free(derived);
    }
    name_index_free(&names);
}

int main(int argc, char **argv)
{
    struct raw_stamp stamp = {.created_ns = 1, .written_ns = 1};
    long format = 10, lanes = 0, percent = 0;
    bool stamped = true, load_time = false;
    const char *other = NULL;
    struct span raw;

    for (int option; (option = getopt(argc, argv, "v:a:nulw:c:")) != -1;) {
        stamped &= option != 'n';
        stamp.unfinished |= option == 'u';
        load_time |= option == 'l';
        other = option == 'a' ? optarg : other;
        if (strchr("vwc", option))
            *(option == 'v'   ? &format
              : option == 'w' ? &lanes
                              : &percent) = strtol(optarg, NULL, 10);
    }
    if (argc - optind != 3)
        return 2;
    check(file_map(argv[optind], &raw));
    check(raw_read(&raw, &host, &(struct raw_stamp){0}, &fault));
    read_mapping(argv[optind + 1]);
    if (other)
        read_mapping(other);
    device.version = host.version;
    copy_mapping(load_time);
    copy_records(load_time, lanes, percent);

    check(file_make_parents(argv[optind + 2]));
    buffer_truncate(&bytes, 0);
    check(raw_write(&device, format, stamped ? &stamp : NULL, &bytes));
    check(draft_replace_file(argv[optind + 2], buffer_span(&bytes), DRAFT_PRIVATE));
    if (stamped && device.covfun.members.count) {
        buffer_truncate(&bytes, 0);
        buffer_truncate(&text, 0);
        mapping_path(argv[optind + 2], &text);
        check(mapping_write_object(&device, &bytes));
        check(draft_replace_file(buffer_string(&text), buffer_span(&bytes), DRAFT_PRIVATE));
    }
    return 0;
}
