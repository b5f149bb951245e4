#include "cli/merge_command.h"

#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "base/oom.h"
#include "cli/usage.h"
#include "profile/load_time.h"
#include "profile/raw.h"
#include "profile/triple.h"
#include "report/input/profiles.h"
#include "report/llvm_tools.h"
#include "report/output.h"
#include "report/overwrite.h"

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
    struct profiles profiles;
};

/* USAGE_GO_ON, or else the exit status. */
static int parse(struct merge *merge, int argc, char **argv)
{
    static const struct option options[] = MERGE_OPTIONS;

    for (int option; (option = usage_next_option(argc, argv, MERGE_LETTERS, options)) != -1;) {
        switch (option) {
        case 'o':
            merge->output = optarg;
            break;
        case OPTION_HOST:
            merge->host = true;
            break;
        case OPTION_TRIPLE:
            oom_unless(set_add(&merge->triples, span_of_string(triple_canonical(optarg))) >= 0);
            break;
        case OPTION_ALL:
            merge->all = true;
            break;
        case OPTION_EARLIER_RUNS:
            merge->profiles.keep_earlier = true;
            break;
        case OPTION_KIND:
            for (merge->kind = 0; strcmp(optarg, kind_names[merge->kind]) != 0;)
                if (++merge->kind == KIND_ANY)
                    return usage_error("--kind is pgo, coverage or instrument, not '%s'", optarg);
            break;
        case 'h':
            fputs(MERGE_HELP, stdout);
            return EXIT_SUCCESS;
        default:
            return EXIT_USAGE;
        }
    }
    if (optind == argc)
        return usage_error("name a folder of profiles");
    return merge->output ? USAGE_GO_ON : usage_error("name the file to write with -o");
}

static bool is_chosen(const struct merge *merge, const struct profile_group *group)
{
    if (!group->triple)
        return merge->all || merge->host;
    return merge->all || set_find(&merge->triples, span_of_string(group->triple)) >= 0;
}

static bool choose_targets(struct merge *merge)
{
    struct buffer list = {0};
    struct set found = {0};
    bool has_host = false, chosen = true;

    for (size_t i = 0; i < merge->profiles.list.count; i++) {
        const char *triple = merge->profiles.list.items[i].triple;

        has_host |= !triple;
        oom_unless(!triple || set_add(&found, span_of_string(triple)) >= 0);
    }
    for (size_t i = 0; i < found.members.count; i++)
        buffer_printf(&list, "%s%s", i ? ", " : "", set_string(&found, i));

    if (!merge->host && !merge->all && !merge->triples.members.count) {
        chosen = found.members.count == 1;
        oom_unless(!set_add_all(&merge->triples, &found));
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

static enum kind kind_of(const struct profile_group *group, const struct profile_record *record)
{
    if (group->counts.version & PROFILE_FLAG_IR)
        return KIND_PGO;
    return load_time_is_hash(record->hash) ? KIND_INSTRUMENT : KIND_COVERAGE;
}

static bool choose_kind(struct merge *merge)
{
    bool found[KIND_ANY] = {0};

    for (size_t i = 0; i < merge->profiles.list.count; i++) {
        const struct profile_group *group = &merge->profiles.list.items[i];

        for (size_t j = 0; is_chosen(merge, group) && j < group->counts.records.count; j++)
            found[kind_of(group, &group->counts.records.items[j])] = true;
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
static void select_records(const struct merge *merge, const struct profile_group *group,
                           struct profile *selected)
{
    const struct profile *all = &group->counts;

    selected->version = all->version;
    for (size_t i = 0; i < all->records.count; i++) {
        const struct profile_record *record = &all->records.items[i];
        const char *name = name_index_find(&merge->profiles.names, record->name_ref);

        if (kind_of(group, record) != merge->kind ||
            span_starts_with(span_of_string(name), LOAD_TIME_WARPS_PREFIX))
            continue;
        oom_unless(!profile_append(
            selected, *record, all->counters.items + record->first_counter,
            all->uniform.count ? all->uniform.items + record->first_counter : NULL,
            record->bitmap_size ? all->bitmap.items + record->first_bitmap_byte : NULL));
    }
    oom_unless(!set_add_all(&selected->names, &all->names));
}

/*
 * Appends the chosen profiles to `raw`. llvm-profdata would take them all to be of the first one's
 * layout, so they must agree.
 */
static bool concatenate(const struct merge *merge, uint32_t format, struct buffer *raw)
{
    const struct profile_group *first = NULL;

    for (size_t i = 0; i < merge->profiles.list.count; i++) {
        const struct profile_group *group = &merge->profiles.list.items[i];
        struct profile selected = {0};
        bool used;

        if (is_chosen(merge, group))
            select_records(merge, group, &selected);
        used = selected.records.count;
        if (used && group->raw.size && PROFILE_FORMAT(selected.version) == format)
            buffer_append_span(raw, buffer_span(&group->raw));
        else if (used)
            raw_write(&selected, format, NULL, raw);
        oom_unless(!raw->failed);
        profile_free(&selected);

        if (used && group->raw.size && PROFILE_FORMAT(group->counts.version) != format &&
            merge->kind == KIND_PGO)
            log_warning("%s: no llvm-profdata here reads its raw version, so its counts are "
                        "converted and its value profile is lost",
                        group->path);
        if (used && !first)
            first = group;
        if (used && PROFILE_FLAGS(first->counts.version ^ group->counts.version)) {
            log_warning("%s and %s were built with different profile options, and cannot be merged",
                        first->path, group->path);
            return false;
        }
    }
    return true;
}

/* A compiler reads the indexed profiles of older releases, but not of newer ones. */
static int oldest_reader(const struct merge *merge)
{
    int release = LLVM_OLDEST;

    for (size_t i = 0; i < merge->profiles.list.count; i++) {
        const struct profile_group *group = &merge->profiles.list.items[i];

        if (is_chosen(merge, group) && PROFILE_FORMAT(group->counts.version) >= 11)
            return LLVM_FIRST_RAW_11;
        if (is_chosen(merge, group) && group->counts.version & PROFILE_FLAG_LOOP_ENTRIES)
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
        oom_unless(!file_read_all(indexed.fd, &result));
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
    merge->profiles.host_only = merge->host && !merge->all && !merge->triples.members.count;
    for (; *paths; paths++)
        if (!profiles_add_path(&merge->profiles, *paths, false))
            return false;
    merge->profiles.keep_raw = merge->host || merge->all;
    return overwrite_check_file(merge->output, &merge->profiles.paths) &&
           profiles_read(&merge->profiles) && choose_targets(merge) && choose_kind(merge) &&
           write_merged(merge);
}

int merge_main(int argc, char **argv)
{
    struct merge merge = {.kind = KIND_ANY};
    int status = parse(&merge, argc, argv);

    if (status == USAGE_GO_ON)
        status = run(&merge, argv + optind) ? EXIT_SUCCESS : EXIT_FAILURE;
    profiles_free(&merge.profiles);
    set_free(&merge.triples);
    return status;
}
