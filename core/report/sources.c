#include "report/sources.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/path-alias.h"
#include "capture/read/capture.h"
#include "capture/read/folder.h"
#include "capture/read/input.h"
#include "derive/input.h"
#include "export/export.h"
#include "export/summaries/source.h"
#include "report/digest-file.h"
#include "report/digest-sink.h"
#include "report/json.h"

#define MAX_DEPTH 16
#define MAX_FILE_MIB 64

static void clear_source(void *data)
{
    NpReportSource *source = data;
    g_free(source->path);
    np_digest_free(source->digest);
    g_clear_error(&source->error);
}

GArray *np_sources_new(void)
{
    GArray *sources = g_array_new(FALSE, FALSE, sizeof(NpReportSource));
    g_array_set_clear_func(sources, clear_source);
    return sources;
}

static void find_stored(GArray *sources, const char *folder, int depth)
{
    g_autoptr(GPtrArray) entries = depth <= MAX_DEPTH ? np_list_folder(folder) : NULL;
    for (guint i = 0; entries && i < entries->len; i++) {
        g_autofree char *path = g_build_filename(folder, entries->pdata[i], NULL);
        if (g_str_equal(entries->pdata[i], NP_DIGEST_FILE))
            g_array_append_vals(sources, &(NpReportSource){g_steal_pointer(&path), true}, 1);
        else if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            find_stored(sources, path, depth + 1);
    }
}

/* An export of a framework's folder leaves its digest, which says more, in the capture beside. */
static bool has_digest_beside(const char *summaries, const char *root)
{
    g_autofree char *above = g_path_get_dirname(summaries);
    g_autoptr(GPtrArray) entries = g_str_equal(summaries, root) ? NULL : np_list_folder(above);
    for (guint i = 0; entries && i < entries->len; i++) {
        g_autofree char *digest = g_build_filename(above, entries->pdata[i],
                                                   NP_VENDOR_OUTPUT_FOLDER, NP_DIGEST_FILE, NULL);
        if (g_file_test(digest, G_FILE_TEST_EXISTS))
            return true;
    }
    return false;
}

gboolean np_sources_find(GArray *sources, const NpReportOptions *options, const char *path,
                         GError **error)
{
    g_autoptr(GPtrArray) captures =
        np_input_find_with_summaries(options->plugins, options->fallback, path, false, error);
    if (!captures)
        return FALSE;
    np_capture_drop_copies(captures);
    bool has_records = false;
    for (guint i = 0; i < captures->len; i++)
        has_records |= np_is_capture(captures->pdata[i]) || !np_is_summaries(captures->pdata[i]);
    if (!has_records)
        find_stored(sources, path, 0);
    for (guint i = 0; i < captures->len; i++) {
        if (has_records || !has_digest_beside(captures->pdata[i], path))
            g_array_append_vals(sources, &(NpReportSource){g_strdup(captures->pdata[i])}, 1);
    }
    return TRUE;
}

void np_sources_drop_other_ranks(GArray *sources, const NpReportOptions *options)
{
    const NpAnalysisOptions analysis = {options->plugins, options->fallback};
    for (guint i = sources->len; options->rank != NP_ALL_RANKS && i-- > 0;) {
        const NpReportSource *source = &g_array_index(sources, NpReportSource, i);
        int rank = source->is_stored ? -1 : np_input_rank(source->path, &analysis);
        if (rank >= 0 && rank != options->rank)
            g_array_remove_index(sources, i);
    }
}

void *np_read_saved(const char *path, const NpSchema *schema, const char *schema_key,
                    GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0) {
        np_fail_errno(error, "cannot read %s", path);
        return NULL;
    }
    bool plausible = S_ISREG(status.st_mode) && status.st_size <= MAX_FILE_MIB << 20;
    g_autoptr(json_object) content = plausible ? json_object_from_file(path) : NULL;
    if (np_json_integer(content, schema_key) == NP_REPORT_SCHEMA) {
        void *record = np_record_new(schema);
        np_record_from_json(schema, record, content);
        return record;
    }
    np_fail(error, NP_ERROR_INVALID,
            "%s is not a result of npuprof with schema %d and at most %d MiB; make it again from "
            "the capture",
            path, NP_REPORT_SCHEMA, MAX_FILE_MIB);
    return NULL;
}

static NpDigest *read_digest(const char *path, GError **error)
{
    return np_read_saved(path, &np_digest_schema, "digest_schema", error);
}

static NpDigest *digest_left_inside(const NpCapture *capture)
{
    g_autofree char *path =
        g_build_filename(capture->path, NP_VENDOR_OUTPUT_FOLDER, NP_DIGEST_FILE, NULL);
    g_autoptr(NpDigest) digest = read_digest(path, NULL);
    if (!digest || !np_digest_is_current(digest, capture))
        return NULL;
    g_free(digest->path);
    g_autofree char *absolute = g_canonicalize_filename(capture->path, NULL);
    digest->path = np_paths_as_shown(absolute);
    return g_steal_pointer(&digest);
}

static void keep_digest(NpDigest *digest, const NpReading *reading G_GNUC_UNUSED, void *place)
{
    *(NpDigest **)place = digest;
}

static bool needs_launches(const NpGrouping *by)
{
    return by == &np_groupings[NP_BY_RANGE] || by == &np_groupings[NP_BY_MODULE] ||
           by == &np_groupings[NP_BY_SOURCE];
}

static NpDigest *digest_capture(const char *path, const NpReportOptions *options, unsigned threads,
                                GError **error)
{
    g_autoptr(NpCapture) capture = np_input_open_with_summaries(options->plugins, path, error);
    if (capture && capture->other_source && needs_launches(options->by)) {
        np_fail(error, NP_ERROR_INVALID, "%s has no launches, so --by %s needs the raw capture",
                path, options->by->name);
        return NULL;
    }
    /* A digest cannot tell whether a framework's files have changed. */
    NpDigest *digest =
        capture && !capture->claimant && !capture->other_source && !np_needs_records(options)
            ? digest_left_inside(capture)
            : NULL;
    if (!capture || digest)
        return digest;
    const NpAnalysisOptions analysis = {options->plugins, options->fallback,
                                        .one_thread = threads == 1};
    g_autoptr(NpPipeline) pipeline = np_pipeline_new();
    const NpReading *reading = np_selection_read(pipeline, g_steal_pointer(&capture), &analysis,
                                                 &options->selection, error);
    if (!reading)
        return NULL;
    np_pipeline_add_digest(pipeline, reading, (NpDigestRequest){options->selection, options->by},
                           keep_digest, (void *)&digest);
    np_pipeline_run(pipeline, threads);
    return digest;
}

void np_source_load(NpReportSource *source, const NpReportOptions *options, unsigned threads)
{
    if (source->is_stored && np_needs_records(options)) {
        np_fail(&source->error, NP_ERROR_INVALID,
                "%s holds only totals; to select or to group in this way, name the capture itself",
                source->path);
        return;
    }
    source->digest = source->is_stored
                         ? read_digest(source->path, &source->error)
                         : digest_capture(source->path, options, threads, &source->error);
}
