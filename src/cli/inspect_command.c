#include "cli/inspect_command.h"

#include <errno.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/log.h"
#include "cli/usage.h"
#include "image/amdgpu.h"
#include "image/describe.h"
#include "image/survey.h"
#include "image/walk.h"
#include "profile/load_time.h"
#include "profile/names.h"
#include "profile/raw.h"
#include "report/format/caveats.h"
#include "report/function_name.h"
#include "report/terminal.h"
#include "sass/line_table.h"

struct inspection {
    bool summary, mangled;
    const char *path;
    size_t images, instrumented;
    bool damaged;
};

static const char *describe_kind(const struct profile *profile)
{
    if (profile->version & PROFILE_FLAG_IR)
        return "PGO";
    if (profile->records.count && load_time_is_hash(profile->records.items[0].hash))
        return "nvcc or load-time";
    return profile->covfun.members.count ? "coverage" : "front-end";
}

static void print_counts(const char *label, const uint64_t *counts, size_t count)
{
    printf("      %s:", label);
    for (size_t i = 0; i < count; i++)
        printf(" %" PRIu64, counts[i]);
    putchar('\n');
}

static void print_function(const struct inspection *inspection, const struct profile *profile,
                           const struct profile_record *record, const char *symbol, bool counts)
{
    char *name = inspection->mangled ? NULL : demangle(symbol);

    fputs("    ", stdout);
    print_safely(stdout, name ? name : symbol);
    free(name);
    if (!counts) {
        printf(": %" PRIu32 " counter%s\n", record->counter_count, plural(record->counter_count));
        return;
    }
    putchar('\n');
    print_counts("counts", profile->counters.items + record->first_counter, record->counter_count);
    if (profile->uniform.count && record->wave_size)
        print_counts("uniform", profile->uniform.items + record->first_counter,
                     record->counter_count);
    if (record->bitmap_size) {
        fputs("      MC/DC bitmap:", stdout);
        for (uint32_t i = 0; i < record->bitmap_size; i++)
            printf(" %02x", profile->bitmap.items[record->first_bitmap_byte + i]);
        putchar('\n');
    }
}

static size_t count_functions(const struct profile *profile, const struct name_index *names)
{
    size_t count = 0;

    for (size_t i = 0; i < profile->records.count; i++) {
        const char *name = name_index_find(names, profile->records.items[i].name_ref);

        count += !name || !span_starts_with(span_of_string(name), LOAD_TIME_PREFIX);
    }
    return count;
}

static int print_profile(const struct inspection *inspection, const struct profile *profile,
                         bool counts, struct fault *fault)
{
    struct name_index names = {0};
    int error = name_index_add(&names, &profile->names, fault);
    size_t functions = count_functions(profile, &names);

    printf("%zu function%s, %zu %s counter%s%s, raw version %" PRIu32 "\n", functions,
           plural(functions), profile->counters.count, describe_kind(profile),
           plural(profile->counters.count), profile->bitmap.count ? ", MC/DC" : "",
           PROFILE_FORMAT(profile->version));
    for (size_t i = 0; i < profile->records.count && !error && !inspection->summary; i++) {
        const char *name = name_index_find(&names, profile->records.items[i].name_ref);

        print_function(inspection, profile, &profile->records.items[i], name ? name : "(no name)",
                       counts);
    }
    name_index_free(&names);
    return error;
}

static int inspect_profile(const struct inspection *inspection, struct span rest,
                           struct fault *fault)
{
    int error = 0;

    while (rest.size && !error) {
        struct profile profile = {0};
        struct raw_stamp stamp;

        error = raw_read(&rest, &profile, &stamp, fault);
        if (!error) {
            printf("  profile from %s%s: ", stamp.created_ns ? "gpuprof" : "LLVM's runtime",
                   stamp.unfinished ? ", unfinished" : "");
            error = print_profile(inspection, &profile, true, fault);
        }
        profile_free(&profile);
    }
    return error;
}

/* What the records beside a profile say of it, or all that one record says. */
static void print_caveats(const char *path, bool is_record)
{
    struct caveats caveats = {0};
    struct raw_stamp stamp;

    if (is_record)
        caveats_read_record(&caveats, path);
    else
        caveats_read_beside(&caveats, path);
    if (!raw_read_stamp(path, &stamp) && caveats_call_earlier(&caveats, path, &stamp))
        caveats_add(&caveats, CAVEAT_EARLIER, "the last run did not replace this profile");
    for (size_t i = 0; is_record && i < caveats.records.count; i++) {
        const struct run_record *record = &caveats.records.items[i].record;

        for (size_t j = 0; j < record->facts.count; j++)
            if (record->facts.items[j].kind == FACT_EARLIER)
                caveats_add(&caveats, CAVEAT_EARLIER, "the run had not replaced %s",
                            record->facts.items[j].text);
    }
    caveats_finish(&caveats);
    format_caveats_lines(stdout, &caveats, "  ");
    caveats_free(&caveats);
}

static int inspect_record(const char *path, struct span bytes, struct fault *fault)
{
    struct run_record record = {0};
    int error = run_record_parse(bytes, &record, fault);

    if (!error) {
        fputs("  record of a run, for the profiles named ", stdout);
        print_safely(stdout, buffer_string(&record.name));
        putchar('\n');
        print_caveats(path, true);
    }
    run_record_free(&record);
    return error;
}

static int add_part(const struct profile *part, void *whole)
{
    return profile_add(whole, part);
}

static bool cubin_has_lines(struct span bytes)
{
    struct line_table table = {0};
    struct elf_file file = {0};
    struct fault ignored;
    bool found = !elf_open(&file, bytes, &ignored) && !line_table_read(&table, &file, &ignored) &&
                 table.rows.count;

    line_table_free(&table);
    elf_close(&file);
    return found;
}

/* Relocatable code is bitcode until it is linked. */
static const char *absence(const struct image *image)
{
    if (image->format == IMAGE_OTHER)
        return "its counters, if any, show once it is linked";
    if (!image->triple || strcmp(image->triple, TRIPLE_NVPTX) != 0)
        return "no counters";
    if (image->format == IMAGE_PTX)
        return span_contains(image->bytes, ".file")
                   ? "no counters; --instrument counts its source lines"
                   : "no counters; --instrument counts its lines of PTX";
    return cubin_has_lines(image->bytes) ? "no counters; --sass counts its source lines"
                                         : "no counters; --sass counts each kernel's instructions";
}

static void print_flaw(const struct image *image)
{
    bool is_amd = image->triple && triple_is_amd(image->triple);
    const char *flaw = is_amd ? amdgpu_find_flaw(image->bytes) : NULL;

    if (flaw)
        printf("    This image %s.\n", flaw);
}

static int inspect_image(const struct image *image, void *context)
{
    static const char *const formats[] = {
        [IMAGE_ELF] = "ELF", [IMAGE_PTX] = "PTX", [IMAGE_OTHER] = "not loadable"};
    struct inspection *inspection = context;
    struct profile profile = {0};
    struct fault fault = {0};
    int error = image->problem ? fault_set(&fault, EINVAL, "%s", image->problem)
                               : image_describe(image, add_part, &profile, &fault);

    printf("  image %zu: ", ++inspection->images);
    print_safely(stdout, image->triple ? image->triple : "unknown target");
    fputs(*image->architecture ? " " : "", stdout);
    print_safely(stdout, image->architecture);
    if (!image->problem)
        printf(", %s, %zu bytes", formats[image->format], image->bytes.size);
    fputs(": ", stdout);
    if (error || !profile.records.count)
        puts(error ? "unreadable" : absence(image));
    else
        error = print_profile(inspection, &profile, false, &fault);
    if (!error && profile.records.count)
        print_flaw(image);
    inspection->instrumented += profile.records.count > 0;
    if (error) {
        fflush(stdout);
        log_warning("%s: image %zu: %s", inspection->path, inspection->images,
                    fault_text(&fault, error));
        inspection->damaged = true;
    }
    profile_free(&profile);
    return 0;
}

static int inspect_binary(struct inspection *inspection, struct span bytes, struct fault *fault)
{
    int error = image_walk(bytes, inspect_image, inspection, fault);

    if (error == -ENOEXEC)
        return fault_set(fault, ENOEXEC,
                         "it is not a program, library, device image or raw profile");
    if (!error && !inspection->images)
        puts("  no device code");
    else if (!error && !inspection->instrumented && !inspection->damaged)
        puts("  For counts, build with gpuprof-cc and a profile flag. On NVIDIA, gpuprof-exec "
             "--instrument\n"
             "  needs no rebuild if there is PTX, and the much slower --sass never does.");
    return error;
}

static bool inspect_file(struct inspection inspection)
{
    struct fault fault = {0};
    struct span bytes;
    int error = file_map(inspection.path, &bytes);

    if (!error) {
        print_safely(stdout, inspection.path);
        puts(":");
        if (raw_version(bytes)) {
            print_caveats(inspection.path, false);
            error = inspect_profile(&inspection, bytes, &fault);
        } else {
            error = run_record_has_magic(bytes) ? inspect_record(inspection.path, bytes, &fault)
                                                : inspect_binary(&inspection, bytes, &fault);
        }
        file_unmap(bytes);
    }
    fflush(stdout);
    if (error)
        log_warning("cannot read %s: %s", inspection.path, fault_text(&fault, error));
    return !error && !inspection.damaged;
}

int inspect_main(int argc, char **argv)
{
    static const struct option options[] = INSPECT_OPTIONS;
    struct inspection inspection = {0};
    int status = EXIT_SUCCESS;

    for (int option; (option = usage_next_option(argc, argv, INSPECT_LETTERS, options)) != -1;) {
        if (option == '?')
            return EXIT_USAGE;
        if (option == 'h') {
            fputs(INSPECT_HELP, stdout);
            return EXIT_SUCCESS;
        }
        *(option == 's' ? &inspection.summary : &inspection.mangled) = true;
    }
    if (optind == argc)
        return usage_error("name a file");
    for (int i = optind; i < argc; i++) {
        inspection.path = argv[i];
        if (!inspect_file(inspection))
            status = EXIT_FAILURE;
    }
    return status;
}
