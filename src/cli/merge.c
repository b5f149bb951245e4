/* gpuprof merge: raw profiles of one kind and target in, one indexed profile out. */
#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "cli/batch.h"
#include "cli/cli.h"
#include "cli/llvm.h"
#include "cli/output.h"
#include "profile/load_time.h"
#include "profile/raw.h"

static const char help[] =
    "Usage: gpuprof merge [OPTION]... PATH... -o FILE\n"
    "Merge the device profiles in each PATH, a folder or a .profraw, into an indexed profile.\n"
    "\n"
    "  -o, --output FILE    the profile to write\n"
    "      --host           merge the host profiles instead\n"
    "      --triple TRIPLE  merge this target's profiles; may be repeated, and given with --host\n"
    "      --all            merge the host's and every target's into one\n"
    "      --kind KIND      where there are several: pgo (-fprofile-generate), coverage\n"
    "                       (-fprofile-instr-generate) or instrument (gpuprof-exec --instrument)\n"
    "  -h, --help           show this help\n";

enum kind {
    KIND_PGO,
    KIND_COVERAGE,
    KIND_INSTRUMENT,
    KIND_ANY,
};

static const char *const kind_names[] = {"pgo", "coverage", "instrument"};

/* Counters of loop entries, which LLVM knows from release 20. */
#define PROFILE_FLAG_LOOP_ENTRIES (UINT64_C(1) << 55)

struct merge {
    const char *output;
    bool host, all;
    struct set triples;
    enum kind kind;
    struct batches batches;
};

/* -1 to go on, or else the exit status. */
static int parse(struct merge *merge, int argc, char **argv)
{
    enum {
        HOST = 256,
        TRIPLE,
        ALL,
        KIND
    };
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"host", no_argument, NULL, HOST},
        {"triple", required_argument, NULL, TRIPLE},
        {"all", no_argument, NULL, ALL},
        {"kind", required_argument, NULL, KIND},
        {"help", no_argument, NULL, 'h'},
        {0},
    };

    for (int option; (option = cli_next_option(argc, argv, "o:h", options)) != -1;) {
        switch (option) {
        case 'o':
            merge->output = optarg;
            break;
        case HOST:
            merge->host = true;
            break;
        case TRIPLE:
            cli_need(set_add(&merge->triples, span_of_string(optarg)) >= 0);
            break;
        case ALL:
            merge->all = true;
            break;
        case KIND:
            for (merge->kind = 0; strcmp(optarg, kind_names[merge->kind]) != 0;)
                if (++merge->kind == KIND_ANY)
                    return cli_bad_usage("--kind is pgo, coverage or instrument, not '%s'", optarg);
            break;
        case 'h':
            fputs(help, stdout);
            return EXIT_SUCCESS;
        default:
            return EXIT_USAGE;
        }
    }
    if (optind == argc)
        return cli_bad_usage("name a folder of profiles");
    return merge->output ? -1 : cli_bad_usage("name the file to write with -o");
}

static bool is_chosen(const struct merge *merge, const struct batch *batch)
{
    if (!batch->triple)
        return merge->all || merge->host;
    return merge->all || set_find(&merge->triples, span_of_string(batch->triple)) >= 0;
}

static bool choose_targets(struct merge *merge)
{
    struct buffer list = {0};
    struct set found = {0};
    bool has_host = false, chosen = true;

    for (size_t i = 0; i < merge->batches.list.count; i++) {
        const char *triple = merge->batches.list.items[i].triple;

        has_host |= !triple;
        cli_need(!triple || set_add(&found, span_of_string(triple)) >= 0);
    }
    for (size_t i = 0; i < found.members.count; i++)
        buffer_printf(&list, "%s%s", i ? ", " : "", set_string(&found, i));

    if (!merge->host && !merge->all && !merge->triples.members.count) {
        chosen = found.members.count == 1;
        cli_need(!set_add_all(&merge->triples, &found));
        if (!found.members.count)
            log_warning("there are host profiles only (--host merges those); for device profiles, "
                        "build with gpuprof-cc and run with gpuprof-exec");
        else if (!chosen)
            log_warning("the profiles are of several targets (%s); choose with --triple, or give "
                        "--all",
                        buffer_string(&list));
    }
    for (size_t i = 0; i < merge->triples.members.count && chosen; i++) {
        chosen = set_find(&found, merge->triples.members.items[i]) >= 0;
        if (!chosen)
            log_warning("no profile is of %s (found: %s)", set_string(&merge->triples, i),
                        list.size ? buffer_string(&list) : "the host's only");
    }
    if (chosen && merge->host && !has_host) {
        log_warning("there is no host profile");
        chosen = false;
    }
    set_free(&found);
    buffer_free(&list);
    return chosen;
}

static enum kind kind_of(const struct batch *batch, const struct profile_record *record)
{
    if (batch->counts.version & PROFILE_FLAG_IR)
        return KIND_PGO;
    return load_time_is_hash(record->hash) ? KIND_INSTRUMENT : KIND_COVERAGE;
}

static bool choose_kind(struct merge *merge)
{
    bool found[KIND_ANY] = {0};

    for (size_t i = 0; i < merge->batches.list.count; i++) {
        const struct batch *batch = &merge->batches.list.items[i];

        for (size_t j = 0; is_chosen(merge, batch) && j < batch->counts.records.count; j++)
            found[kind_of(batch, &batch->counts.records.items[j])] = true;
    }
    if (merge->kind != KIND_ANY) {
        if (!found[merge->kind])
            log_warning("no profile is of the kind '%s'", kind_names[merge->kind]);
        return found[merge->kind];
    }
    if (found[KIND_PGO] && found[KIND_COVERAGE]) {
        log_warning("some profiles are from -fprofile-generate and some from "
                    "-fprofile-instr-generate; choose with --kind pgo or --kind coverage");
        return false;
    }
    merge->kind = found[KIND_PGO]        ? KIND_PGO
                  : found[KIND_COVERAGE] ? KIND_COVERAGE
                                         : KIND_INSTRUMENT;
    if (merge->kind == KIND_INSTRUMENT)
        log_warning("these counts are from --instrument: llvm-cov can use %s, but no compiler can",
                    merge->output);
    else if (found[KIND_INSTRUMENT])
        log_warning("leaving out the counts from --instrument, which no compiler can use");
    return true;
}

/* Warp counts are left out: only gpuprof report knows what they mean. */
static void select_records(const struct merge *merge, const struct batch *batch,
                           struct profile *selected)
{
    const struct profile *all = &batch->counts;

    selected->version = all->version;
    for (size_t i = 0; i < all->records.count; i++) {
        const struct profile_record *record = &all->records.items[i];
        const char *name = name_index_find(&merge->batches.names, record->name_ref);

        if (kind_of(batch, record) != merge->kind ||
            span_starts_with(span_of_string(name), LOAD_TIME_WARPS_PREFIX))
            continue;
        cli_need(!profile_append(
            selected, *record, all->counters.items + record->first_counter,
            all->uniform.count ? all->uniform.items + record->first_counter : NULL,
            record->bitmap_size ? all->bitmap.items + record->first_bitmap_byte : NULL));
    }
    cli_need(!set_add_all(&selected->names, &all->names));
}

/*
 * Appends the chosen profiles to `raw`. llvm-profdata would take them all to be of the first one's
 * layout, so they must agree.
 */
static bool concatenate(const struct merge *merge, uint32_t format, struct buffer *raw)
{
    const struct batch *first = NULL;

    for (size_t i = 0; i < merge->batches.list.count; i++) {
        const struct batch *batch = &merge->batches.list.items[i];
        struct profile selected = {0};
        bool used;

        if (is_chosen(merge, batch))
            select_records(merge, batch, &selected);
        used = selected.records.count;
        if (used && batch->raw.size && PROFILE_FORMAT(selected.version) == format)
            buffer_append_span(raw, buffer_span(&batch->raw));
        else if (used)
            raw_write(&selected, format, NULL, raw);
        cli_need(!raw->failed);
        profile_free(&selected);

        if (used && batch->raw.size && PROFILE_FORMAT(batch->counts.version) != format &&
            merge->kind == KIND_PGO)
            log_warning("%s: no llvm-profdata here reads its raw version, so its counts are "
                        "converted and its value profile is lost",
                        batch->path);
        if (used && !first)
            first = batch;
        if (used && PROFILE_FLAGS(first->counts.version ^ batch->counts.version)) {
            log_warning("%s and %s were built with different profile options, and cannot be merged",
                        first->path, batch->path);
            return false;
        }
    }
    return true;
}

/* A compiler reads the indexed profiles of older releases, but not of newer ones. */
static int oldest_reader(const struct merge *merge)
{
    int release = LLVM_OLDEST;

    for (size_t i = 0; i < merge->batches.list.count; i++) {
        const struct batch *batch = &merge->batches.list.items[i];

        if (is_chosen(merge, batch) && PROFILE_FORMAT(batch->counts.version) >= 11)
            return LLVM_FIRST_RAW_11;
        if (is_chosen(merge, batch) && batch->counts.version & PROFILE_FLAG_LOOP_ENTRIES)
            release = 20;
    }
    return release;
}

static bool write_merged(const struct merge *merge)
{
    struct buffer raw = {0}, result = {0};
    struct llvm_tool profdata = {0};
    struct scratch indexed = {0};
    struct fault fault = {0};
    bool done = !llvm_find("llvm-profdata", oldest_reader(merge), &profdata, &fault);

    if (!done)
        log_warning("%s", fault.text);
    done = done && concatenate(merge, llvm_raw_format(&profdata), &raw) &&
           llvm_index(&profdata, buffer_span(&raw), &indexed);
    if (done) {
        cli_need(!file_read_all(indexed.fd, &result));
        done = output_write(merge->output, buffer_span(&result));
    }
    scratch_close(&indexed);
    buffer_free(&profdata.path);
    buffer_free(&raw);
    buffer_free(&result);
    return done;
}

static bool run(struct merge *merge, char **paths)
{
    for (; *paths; paths++)
        if (!batches_add_path(&merge->batches, *paths))
            return false;
    merge->batches.keep_raw = merge->host || merge->all;
    return batches_read(&merge->batches) && choose_targets(merge) && choose_kind(merge) &&
           write_merged(merge);
}

int merge_main(int argc, char **argv)
{
    struct merge merge = {.kind = KIND_ANY};
    int status = parse(&merge, argc, argv);

    if (status < 0)
        status = run(&merge, argv + optind) ? EXIT_SUCCESS : EXIT_FAILURE;
    batches_free(&merge.batches);
    set_free(&merge.triples);
    return status;
}
