#include "report/report.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/path-alias.h"
#include "export/operator/export.h"
#include "export/summaries/find.h"
#include "output/progress.h"
#include "report/findings/rules.h"
#include "report/kernels.h"
#include "report/model/totals.h"
#include "report/ranks/ranks.h"
#include "report/ranks/runs.h"
#include "report/sources.h"

/* Digests wait in memory to be merged in order, so only this many are loaded for each thread. */
#define BATCH_PER_THREAD 8

/* What a report keeps of each capture's own lists, to compare ranks and runs. */
#define CAPTURES_WITH_ALL_STEPS 16 /* The others keep the details of only their slowest step. */
#define OPERATORS_KEPT 20
#define CAPTURES_KEPT_WHOLE 128

typedef struct {
    const NpReportOptions *options;
    NpReport *report;
    NpTotalsMerge *lists[NP_LISTS];
    /* Maps the path and start of each capture so far to its digest's source. */
    GHashTable *origins;
    NpReportSource *batch;
    unsigned threads_each;
    NpProgress *progress;
} Assembly;

static void assembly_clear(Assembly *assembly)
{
    for (NpListId list = 0; list < NP_LISTS; list++)
        np_totals_merge_free(assembly->lists[list]);
    g_hash_table_unref(assembly->origins);
    np_report_free(assembly->report);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Assembly, assembly_clear)

/* The selection in words, such as "steps 2-4, device 1". NULL if everything is selected. */
static char *describe_selection(const NpReportOptions *options)
{
    const NpSelection *selection = &options->selection;
    const NpFilter *filter = &selection->filter;
    g_autoptr(GString) text = g_string_new(NULL);
    if (options->rank != NP_ALL_RANKS)
        g_string_append_printf(text, ", the capture of rank %d", options->rank);
    for (size_t i = 0; i < filter->device_count; i++)
        g_string_append_printf(text, ", device %u", filter->devices[i]);
    if (filter->by_step && filter->first_step == filter->last_step)
        g_string_append_printf(text, ", step %" G_GUINT64_FORMAT, filter->first_step);
    else if (filter->by_step)
        g_string_append_printf(text, ", steps %" G_GUINT64_FORMAT "-%" G_GUINT64_FORMAT,
                               filter->first_step, filter->last_step);
    if (filter->from_ns || filter->to_ns)
        g_string_append_printf(text, ", from %s to %s",
                               filter->from_ns ? np_duration((double)filter->from_ns).text
                                               : "the start",
                               filter->to_ns ? np_duration((double)filter->to_ns).text : "the end");
    if (selection->range)
        g_string_append_printf(text, ", the ranges '%s'", selection->range);
    if (selection->skip > 0)
        g_string_append_printf(text, ", each operator after call %" G_GUINT64_FORMAT,
                               selection->skip);
    return text->len ? g_strdup(text->str + strlen(", ")) : NULL;
}

static Assembly assembly_new(const NpReportOptions *options)
{
    Assembly assembly = {options, np_record_new(&np_report_schema)};
    assembly.origins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (NpListId list = 0; list < NP_LISTS; list++)
        assembly.lists[list] = np_totals_merge_new(false);
    assembly.report->schema = NP_REPORT_SCHEMA;
    assembly.report->complete = true;
    assembly.report->selection = describe_selection(options);
    assembly.report->grouped_by = options->by ? g_strdup(options->by->name) : NULL;
    return assembly;
}

/* A thousand ranks must not each hold the room of a whole list. */
static void keep_first_rows(NpTotals *list, guint count)
{
    list->truncated |= list->rows->len > count;
    np_list_cut(list->rows, &np_totals_row_schema, count);
    NP_EACH (NpTotalsRow, row, list->rows)
        g_clear_pointer(&row->histogram, g_free);
    g_autoptr(GArray) roomy = list->rows;
    list->rows = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(NpTotalsRow)), roomy->data,
                                     roomy->len);
}

static void add_digest(Assembly *assembly, NpDigest *digest)
{
    NpReport *report = assembly->report;
    const NpGrouping *by = assembly->options->by;
    np_measure_iteration(digest, assembly->options->iterations);
    for (NpListId list = 0; list < NP_LISTS; list++) {
        np_totals_merge_add(assembly->lists[list], &digest->lists[list]);
        bool is_asked_for = by && by->list == list;
        if (!is_asked_for || report->captures->len >= CAPTURES_KEPT_WHOLE)
            keep_first_rows(&digest->lists[list],
                            is_asked_for || list == NP_LIST_OPERATORS ? OPERATORS_KEPT : 1);
    }
    NP_EACH (const NpDeviceDigest, device, digest->devices) {
        if (device->steps && report->captures->len >= CAPTURES_WITH_ALL_STEPS)
            np_list_cut(device->steps->details, &np_step_detail_schema, 1);
    }
    NP_EACH (NpPipe, pipe, digest->pipes) {
        if (pipe->name && !np_find_pipe(report->pipes, pipe->name))
            np_record_move(&np_pipe_schema, np_list_add(report->pipes, &np_pipe_schema), pipe);
    }
    np_framework_operators_merge(report->framework_operators, digest->framework_operators);
    np_findings_merge(report, digest->findings, report->captures->len);
    NP_EACH (char *, hint, digest->hints)
        np_list_add_once(report->hints, *hint);
    report->simulated |= digest->simulated;
    report->complete &= digest->complete;
    np_record_move(&np_digest_schema, np_list_add(report->captures, &np_digest_schema), digest);
}

static bool is_selected(const NpDigest *digest, const NpReportOptions *options)
{
    int rank = options->rank;
    if (options->selection.filter.device_count > 0 && digest->devices->len == 0)
        return false;
    NP_EACH (const NpDeviceDigest, device, digest->devices) {
        if (device->rank == rank)
            return true;
    }
    return rank == NP_ALL_RANKS;
}

/* Two exports into one folder can leave two digests of a capture, which must not be added up. */
static void refuse_repeat(Assembly *assembly, NpReportSource *source)
{
    const NpDigest *digest = source->digest;
    g_autofree char *origin =
        g_strdup_printf("%s %" G_GINT64_FORMAT " %s", np_or_unknown(digest->host),
                        digest->start_unix_ns, np_or_unknown(digest->path));
    const char *first = g_hash_table_lookup(assembly->origins, origin);
    if (!first) {
        g_hash_table_insert(assembly->origins, g_steal_pointer(&origin), g_strdup(source->path));
        return;
    }
    g_clear_pointer(&source->digest, np_digest_free);
    np_fail(&source->error, NP_ERROR_INVALID,
            "%s is left out, since %s is of the same capture; keep only one of them", source->path,
            first);
}

static void add_source(Assembly *assembly, NpReportSource *source)
{
    if (source->digest)
        refuse_repeat(assembly, source);
    g_autoptr(NpDigest) digest = g_steal_pointer(&source->digest);
    if (digest && is_selected(digest, assembly->options)) {
        add_digest(assembly, digest);
    } else if (!digest) {
        *(NpUnreadable *)np_list_add(assembly->report->unreadable, &np_unreadable_schema) =
            (NpUnreadable){np_paths_as_shown(source->path),
                           np_paths_as_shown(source->error->message)};
        assembly->report->complete = false;
    }
}

static void load_source(size_t job, void *user)
{
    const Assembly *assembly = user;
    np_source_load(&assembly->batch[job], assembly->options, assembly->threads_each);
    np_progress_add(assembly->progress, 1);
}

static void add_sources(Assembly *assembly, GArray *sources)
{
    unsigned threads = np_useful_threads();
    g_autoptr(NpProgress) progress =
        np_progress_new(assembly->options->quiet ? NULL : "Reading", sources->len);
    assembly->progress = progress;
    unsigned at_once = MAX(np_captures_at_once(sources->len, threads), 1);
    assembly->threads_each = MAX(threads / at_once, 1);
    for (guint first = 0, count; first < sources->len; first += count) {
        count = MIN(sources->len - first, at_once * BATCH_PER_THREAD);
        assembly->batch = &g_array_index(sources, NpReportSource, first);
        np_run_jobs(count, at_once, load_source, assembly);
        for (guint i = 0; i < count; i++)
            add_source(assembly, &assembly->batch[i]);
    }
}

/* Replayed launches stand for the operators only where no capture has the real ones. */
static void count_kernels(Assembly *assembly)
{
    NpReport *report = assembly->report;
    NP_EACH (const NpKernel, kernel, report->kernels) {
        report->simulated |= kernel->simulated;
        report->complete &= kernel->complete;
        if (report->captures->len == 0) {
            np_kernel_add_to(assembly->lists[NP_LIST_OPERATORS], kernel);
            np_kernel_add_to(assembly->lists[NP_LIST_OPERATOR_NAMES], kernel);
        }
    }
}

static gboolean look_into(Assembly *assembly, GArray *sources, const char *path, GError **error)
{
    const NpReportOptions *options = assembly->options;
    const NpOperatorReaderOptions reading = {options->plugins, options->fallback,
                                             options->pass_table};
    guint known = sources->len;
    if (!np_sources_find(sources, options, path, error))
        return FALSE;
    g_auto(GStrv) dumps = np_operator_find_folders(path);
    if (dumps[0] && sources->len == known && np_needs_records(options))
        return np_fail(
            error, NP_ERROR_USAGE,
            "%s holds operator dumps, which take no selection, and only --by type or name", path);
    bool takes_dumps = options->rank == NP_ALL_RANKS && !np_needs_records(options);
    for (char **dump = dumps; *dump && takes_dumps; dump++) {
        if (!np_report_kernels(assembly->report->kernels, *dump, &reading, error))
            return FALSE;
    }
    return sources->len > known || dumps[0] ||
           np_fail(error, NP_ERROR_INVALID,
                   "no capture in %s; give a PROF_* or OPPROF_* folder, an export of one, the "
                   "vendor's op_summary or kernel_details, or a folder above some",
                   path);
}

static gboolean has_content(const Assembly *assembly, GError **error)
{
    const NpReport *report = assembly->report;
    const NpUnreadable *unreadable = np_list_at(report->unreadable, 0);
    if (report->captures->len + report->kernels->len > 0)
        return TRUE;
    if (unreadable)
        return np_fail(error, NP_ERROR_INVALID, "%s", unreadable->problem);
    if (assembly->options->selection.filter.device_count > 0)
        return np_fail(error, NP_ERROR_INVALID, "no capture here has the devices%s asked for",
                       assembly->options->rank == NP_ALL_RANKS ? "" : " and the rank");
    return np_fail(error, NP_ERROR_INVALID, "no capture here holds rank %d",
                   assembly->options->rank);
}

static void finish(Assembly *assembly)
{
    NpReport *report = assembly->report;
    count_kernels(assembly);
    for (NpListId list = 0; list < NP_LISTS; list++)
        np_totals_merge_finish(assembly->lists[list], &report->lists[list]);
    np_framework_operators_finish(report->framework_operators);
    np_report_runs(report);
    if (report->runs->len == 0)
        np_report_ranks(report);
    np_findings_conclude(report);
    np_record_settle(&np_report_schema, report);
}

static NpReport *read_saved(const char *path, const NpReportOptions *options, GError **error)
{
    if (options->rank != NP_ALL_RANKS) {
        np_fail(error, NP_ERROR_USAGE,
                "--rank needs captures or their exports, not a saved report");
        return NULL;
    }
    g_autoptr(NpReport) report = np_read_saved(path, &np_report_schema, "schema", error);
    if (!report)
        return NULL;
    if (np_selection_is_partial(&options->selection) ||
        (np_grouping_needs_records(options->by) &&
         np_find_grouping(report->grouped_by) != options->by)) {
        np_fail(
            error, NP_ERROR_USAGE,
            "%s holds only totals; select and group when you save a report, or name the capture",
            path);
        return NULL;
    }
    return g_steal_pointer(&report);
}

NpReport *np_report_new(const char *const *paths, const NpReportOptions *options, GError **error)
{
    if (!paths[1] && g_file_test(paths[0], G_FILE_TEST_IS_REGULAR) && !np_is_csv_file(paths[0]))
        return read_saved(paths[0], options, error);
    g_auto(Assembly) assembly = assembly_new(options);
    g_autoptr(GArray) sources = np_sources_new();
    for (; *paths; paths++) {
        if (!look_into(&assembly, sources, *paths, error))
            return NULL;
    }
    np_sources_drop_other_ranks(sources, options);
    add_sources(&assembly, sources);
    if (!has_content(&assembly, error))
        return NULL;
    finish(&assembly);
    return g_steal_pointer(&assembly.report);
}
