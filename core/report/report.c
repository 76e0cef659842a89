#include "report/report.h"

#include "base/error.h"
#include "export/operator/export.h"
#include "export/parallel.h"
#include "export/progress.h"
#include "report/digest/digest.h"
#include "report/kernels.h"
#include "report/merge.h"
#include "report/ranks.h"
#include "report/sources.h"
#include "report/statistics.h"
#include "report/words.h"

/* Digests wait in memory to be merged in order, so only so many are loaded for each thread. */
#define BATCH_PER_THREAD 8

static const char *const list_keys[] = {"operators", "operator_names", "collectives", "host_apis"};
enum {
    OPERATOR_LISTS = 2
};

typedef struct {
    const NpReportOptions *options;
    json_object *report;
    NpMerge *lists[G_N_ELEMENTS(list_keys)];
    NpMeetings *meetings;
    GHashTable *origins; /* Of the digests so far: from a capture's path and start to the source. */
    NpSource *batch;
    bool one_thread_each;
    NpProgress *progress;
} Assembly;

static void assembly_clear(Assembly *assembly)
{
    for (size_t i = 0; i < G_N_ELEMENTS(list_keys); i++)
        np_merge_free(assembly->lists[i]);
    np_meetings_free(assembly->meetings);
    g_hash_table_unref(assembly->origins);
    json_object_put(assembly->report);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Assembly, assembly_clear)

static Assembly assembly_new(const NpReportOptions *options)
{
    static const char *const lists[] = {"findings", "hints", "unreadable", "captures", "kernels"};
    Assembly assembly = {options, json_object_new_object(), .meetings = np_meetings_new()};
    assembly.origins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(list_keys); i++)
        assembly.lists[i] = np_merge_new();
    np_json_set_whole(assembly.report, "schema", NP_REPORT_SCHEMA);
    np_json_set_flag(assembly.report, "simulated", false);
    np_json_set_flag(assembly.report, "complete", true);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        np_json_set_list(assembly.report, lists[i]);
    return assembly;
}

static void take_labels(json_object *report, json_object *part)
{
    if (np_json_flag(part, "simulated"))
        np_json_set_flag(report, "simulated", true);
    if (!np_json_flag(part, "complete"))
        np_json_set_flag(report, "complete", false);
}

static void add_hint(json_object *hints, json_object *hint)
{
    NP_JSON_EACH (known, hints) {
        if (json_object_equal(known, hint))
            return;
    }
    json_object_array_add(hints, json_object_get(hint));
}

/* Of each kind, the report keeps the worst capture's finding, and counts the captures. */
static void add_finding(json_object *findings, json_object *finding, size_t capture)
{
    if (!np_json_text(finding, "id"))
        return;
    size_t place = 0;
    while (
        place < np_json_length(findings) &&
        !g_str_equal(np_json_text(np_json_at(findings, place), "id"), np_json_text(finding, "id")))
        place++;
    json_object *known = np_json_at(findings, place);
    double captures = (double)np_json_integer(known, "captures") + 1;
    if (!known || np_json_number(finding, "share") > np_json_number(known, "share")) {
        json_object_array_put_idx(findings, place, known = json_object_get(finding));
        np_json_set_whole(known, "capture", (double)capture);
    }
    np_json_set_whole(known, "captures", captures);
}

static void add_digest(Assembly *assembly, json_object *digest)
{
    json_object *report = assembly->report, *captures = np_json_get(report, "captures");
    for (size_t i = 0; i < G_N_ELEMENTS(list_keys); i++) {
        g_autoptr(json_object) list = np_json_take(digest, list_keys[i]);
        np_merge_add(assembly->lists[i], list);
    }
    NP_JSON_EACH (device, np_json_get(digest, "devices")) {
        g_autoptr(json_object) sample = np_json_take(device, "meetings");
        np_meetings_add(assembly->meetings, sample);
    }
    g_autoptr(json_object) findings = np_json_take(digest, "findings");
    NP_JSON_EACH (finding, findings)
        add_finding(np_json_get(report, "findings"), finding, np_json_length(captures));
    g_autoptr(json_object) hints = np_json_take(digest, "hints");
    NP_JSON_EACH (hint, hints)
        add_hint(np_json_get(report, "hints"), hint);
    json_object_object_del(digest, "digest_schema");
    json_object_object_del(digest, NP_DIGEST_CHANGED);
    take_labels(report, digest);
    json_object_array_add(captures, json_object_get(digest));
}

static bool holds_rank(json_object *digest, int rank)
{
    NP_JSON_EACH (device, np_json_get(digest, "devices")) {
        if (np_json_number(device, "rank") == rank)
            return true;
    }
    return rank == NP_ALL_RANKS;
}

/* Two exports into one folder can leave two digests of a capture, which must not be added up. */
static void refuse_repeat(Assembly *assembly, NpSource *source)
{
    g_autofree char *origin = g_strdup_printf("%s %" G_GINT64_FORMAT " %s",
                                              np_or_unknown(np_json_text(source->digest, "host")),
                                              np_json_integer(source->digest, "start_unix_ns"),
                                              np_or_unknown(np_json_text(source->digest, "path")));
    const char *first = g_hash_table_lookup(assembly->origins, origin);
    if (!first) {
        g_hash_table_insert(assembly->origins, g_steal_pointer(&origin), g_strdup(source->path));
        return;
    }
    g_clear_pointer(&source->digest, json_object_put);
    np_fail(&source->error, NP_ERROR_INVALID,
            "%s is left out, since %s is of the same capture; keep only one of them", source->path,
            first);
}

static void add_source(Assembly *assembly, NpSource *source)
{
    if (source->digest)
        refuse_repeat(assembly, source);
    g_autoptr(json_object) digest = g_steal_pointer(&source->digest);
    if (digest && holds_rank(digest, assembly->options->rank)) {
        add_digest(assembly, digest);
    } else if (!digest) {
        json_object *unreadable = np_json_add_object(np_json_get(assembly->report, "unreadable"));
        np_json_set_text(unreadable, "path", source->path);
        np_json_set_text(unreadable, "problem", source->error->message);
        np_json_set_flag(assembly->report, "complete", false);
    }
}

static void load_source(size_t job, void *user)
{
    const Assembly *assembly = user;
    np_source_load(&assembly->batch[job], assembly->options, assembly->one_thread_each);
    np_progress_add(assembly->progress, 1);
}

static void add_sources(Assembly *assembly, GArray *sources)
{
    unsigned threads = np_useful_threads();
    g_autoptr(NpProgress) progress = np_progress_new("Reading", sources->len);
    assembly->progress = progress;
    assembly->one_thread_each = sources->len >= threads;
    for (guint first = 0, count; first < sources->len; first += count) {
        count = MIN(sources->len - first, threads * BATCH_PER_THREAD);
        assembly->batch = &g_array_index(sources, NpSource, first);
        np_run_jobs(count, threads, load_source, assembly);
        for (guint i = 0; i < count; i++)
            add_source(assembly, &assembly->batch[i]);
    }
}

/* Replayed launches stand for the operators only where no capture has the real ones. */
static void count_kernels(Assembly *assembly)
{
    bool alone = np_json_length(np_json_get(assembly->report, "captures")) == 0;
    NP_JSON_EACH (kernel, np_json_get(assembly->report, "kernels")) {
        take_labels(assembly->report, kernel);
        for (size_t i = 0; alone && i < OPERATOR_LISTS; i++) {
            g_autoptr(json_object) row = np_kernel_row(kernel);
            np_merge_add_row(assembly->lists[i], row);
        }
    }
}

static gboolean look_into(Assembly *assembly, GArray *sources, const char *path, GError **error)
{
    const NpReportOptions *options = assembly->options;
    const NpOperatorReaderOptions reading = {options->plugins, options->fallback,
                                             options->pass_table};
    guint known = sources->len;
    if (!np_sources_find(sources, path, error))
        return FALSE;
    g_auto(GStrv) dumps = np_operator_find_folders(path);
    for (char **dump = dumps; *dump && options->rank == NP_ALL_RANKS; dump++) {
        if (!np_report_kernels(np_json_get(assembly->report, "kernels"), *dump, &reading, error))
            return FALSE;
    }
    return sources->len > known || dumps[0] ||
           np_fail(error, NP_ERROR_INVALID,
                   "no capture in %s; give a PROF_* or OPPROF_* folder, an export of one, or a "
                   "folder above some",
                   path);
}

static gboolean has_content(const Assembly *assembly, GError **error)
{
    json_object *report = assembly->report;
    json_object *unreadable = np_json_at(np_json_get(report, "unreadable"), 0);
    if (np_json_length(np_json_get(report, "captures")) +
            np_json_length(np_json_get(report, "kernels")) >
        0)
        return TRUE;
    if (unreadable)
        return np_fail(error, NP_ERROR_INVALID, "%s", np_json_text(unreadable, "problem"));
    return np_fail(error, NP_ERROR_INVALID, "no capture here holds rank %d",
                   assembly->options->rank);
}

/* A straggler comes first, since it causes what the other ranks show. */
static int most_urgent_first(const void *left, const void *right)
{
    json_object *a = *(json_object *const *)left, *b = *(json_object *const *)right;
    int order = !!np_json_get(a, "captures") - !!np_json_get(b, "captures");
    if (!order)
        order = np_compare_descending(np_json_number(a, "time_ns"), np_json_number(b, "time_ns"));
    return order ? order : strcmp(np_json_text(a, "id"), np_json_text(b, "id"));
}

static void finish(Assembly *assembly)
{
    json_object *report = assembly->report;
    count_kernels(assembly);
    np_report_ranks(report, assembly->meetings);
    json_object_array_sort(np_json_get(report, "findings"), most_urgent_first);
    for (size_t i = 0; i < G_N_ELEMENTS(list_keys); i++)
        np_json_set(report, list_keys[i], np_merge_result(assembly->lists[i]));
}

json_object *np_report_new(const char *const *paths, const NpReportOptions *options, GError **error)
{
    if (!paths[1] && g_file_test(paths[0], G_FILE_TEST_IS_REGULAR)) {
        if (options->rank == NP_ALL_RANKS)
            return np_source_read_json(paths[0], "schema", error);
        np_fail(error, NP_ERROR_USAGE,
                "--rank needs captures or their exports, not a saved report");
        return NULL;
    }
    g_auto(Assembly) assembly = assembly_new(options);
    g_autoptr(GArray) sources = np_sources_new();
    for (; *paths; paths++) {
        if (!look_into(&assembly, sources, *paths, error))
            return NULL;
    }
    add_sources(&assembly, sources);
    if (!has_content(&assembly, error))
        return NULL;
    finish(&assembly);
    return g_steal_pointer(&assembly.report);
}
