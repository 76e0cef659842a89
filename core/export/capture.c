#include "export/capture.h"

#include <stdatomic.h>

#include "base/file.h"
#include "capture/read/input.h"
#include "export/account.h"
#include "export/sinks.h"
#include "export/timeline/sink.h"

/* The name of the main database and timeline. */
#define MAIN_FILE "msprof"

typedef struct {
    NpExportItem *item;
    const NpExportOptions *options;
    NpProgress *progress;
    int64_t capture_bytes;
    _Atomic int64_t unread_bytes; /* Relaxed: it only moves the bar, and guards no data. */

    const NpCapture *capture;
    NpOutputFolder *folder;
    NpTarget *target;
    GString *description; /* The capture's description, from the account's sink. */
} Export;

static void export_clear(Export *export)
{
    g_clear_pointer(&export->target, np_target_free);
    g_clear_pointer(&export->folder, np_output_folder_free);
    g_string_free(export->description, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Export, export_clear)

static gboolean has_chosen_device(const NpCapture *capture, const NpFilter *filter)
{
    for (guint d = 0; d < capture->devices->len; d++) {
        for (size_t i = 0; i < filter->device_count; i++) {
            if ((uint32_t)((const NpFolder *)capture->devices->pdata[d])->device ==
                filter->devices[i])
                return TRUE;
        }
    }
    return filter->device_count == 0;
}

/* Without -o, the vendor keeps the database in the capture itself. */
static NpOutputFolder *folder_of(const Export *export, const npuprof_file *file, bool is_database,
                                 GError **error)
{
    const NpExportItem *item = export->item;
    if (!file->folder && (item->output || !is_database))
        return export->folder;
    const NpCapture *capture = export->capture;
    bool is_frameworks =
        capture->claimant && file->folder &&
        g_strcmp0(file->folder, np_plugin_value(capture->claimant, "input", "output")) == 0;
    const char *inside = is_frameworks ? capture->input_folder : capture->path;
    g_autofree char *path =
        g_build_filename(item->output ? item->output : inside, file->folder, NULL);
    if (file->flags & NPUPROF_FILE_ANALYSIS)
        return np_output_folder_attach_lazily(export->folder, path);
    return np_output_folder_attach(export->folder, path, error);
}

static gboolean open_folders(Export *export, const NpCapture *capture, GError **error)
{
    const NpExportItem *item = export->item;
    export->capture = capture;
    g_autofree char *inside = g_build_filename(capture->path, NP_VENDOR_OUTPUT_FOLDER, NULL);
    export->folder = np_output_folder_new(item->output ? item->output : inside, error);
    return export->folder &&
           (!(export->options->formats & NP_FORMAT_DATABASE) ||
            folder_of(export, &(npuprof_file){0}, true, error)) &&
           np_output_folder_claim_stamp(export->folder, error);
}

static void count_bytes_read(uint64_t bytes, void *user)
{
    Export *export = user;
    int64_t unread =
        atomic_fetch_sub_explicit(&export->unread_bytes, (int64_t)bytes, memory_order_relaxed);
    double counted = (double)CLAMP(unread, 0, (int64_t)bytes);
    np_progress_add(export->progress, counted / (double)export->capture_bytes);
}

static gboolean open_target(Export *export, NpCapture *capture, unsigned threads, GError **error)
{
    const NpExportOptions *options = export->options;
    export->capture_bytes = 1;
    for (guint i = 0; i < capture->completeness->streams->len; i++)
        export->capture_bytes +=
            (int64_t)((const NpStreamCounts *)capture->completeness->streams->pdata[i])->bytes;
    export->unread_bytes = export->capture_bytes;

    const NpAnalysisOptions analysis = {
        .plugins = options->plugins,
        .fallback = options->fallback,
        .filter = options->filter,
        .one_thread = threads == 1,
        .progress = count_bytes_read,
        .user = export,
        .as_msprof = options->as_msprof,
    };
    export->target = np_target_open(capture, &analysis, error);
    return export->target != NULL;
}

/* The main file, or the one that takes its place. */
static const NpViewFile *whole_file(const GArray *files)
{
    for (guint i = files->len; i-- > 1;) {
        if (g_array_index(files, NpViewFile, i).file.flags & NPUPROF_FILE_INCLUDES_MAIN)
            return &g_array_index(files, NpViewFile, i);
    }
    return &g_array_index(files, NpViewFile, 0);
}

/* A sink for each file of the format, if that was asked for. */
static gboolean add_sinks(const Export *export, NpFormats format, npuprof_view_kind kind,
                          GError **error)
{
    const NpTarget *target = export->target;
    bool has_main = kind == NPUPROF_VIEW_DATABASE || kind == NPUPROF_VIEW_SLICES;
    g_autoptr(GArray) files = np_views_by_file(target->views, kind, has_main ? MAIN_FILE : NULL);
    if (kind == NPUPROF_VIEW_SLICES && export->options->as_msprof)
        g_array_index(files, NpViewFile, 0).file.flags |= NPUPROF_FILE_KEEPS_SKEW;
    bool replaced = has_main && whole_file(files) != (const NpViewFile *)files->data;
    for (guint i = replaced; i < files->len; i++) {
        const NpViewFile *file = &g_array_index(files, NpViewFile, i);
        bool marks_end = file->file.flags & NPUPROF_FILE_MARKS_THE_END;
        NpFormats choice = file->file.flags & NPUPROF_FILE_ANALYSIS ? NP_FORMAT_ANALYSIS : format;
        if ((!marks_end && !(export->options->formats & choice)) ||
            (replaced && file->file.flags & NPUPROF_FILE_ALSO_IN_MAIN))
            continue;
        NpOutputFolder *folder =
            folder_of(export, &file->file, format == NP_FORMAT_DATABASE, error);
        if (!folder)
            return FALSE;
        if (kind == NPUPROF_VIEW_TEXT)
            np_add_text_sink(target, folder, file);
        else if (kind == NPUPROF_VIEW_JSON)
            np_add_json_sink(target, folder, file);
        else if (format == NP_FORMAT_SUMMARY)
            np_add_csv_sink(target, folder, file);
        else if (format == NP_FORMAT_DATABASE)
            np_add_database_sink(target, folder, file);
        else if (format == NP_FORMAT_TIMELINE)
            np_add_timeline_sink(target, folder, file, NP_TIMELINE_JSON);
        else if (!(file->file.flags & NPUPROF_FILE_ALSO_IN_MAIN))
            np_add_timeline_sink(target, folder, file, NP_TIMELINE_PERFETTO);
    }
    return TRUE;
}

static gboolean write_files(Export *export, unsigned threads, GError **error)
{
    const NpTarget *target = export->target;
    if (!add_sinks(export, NP_FORMAT_DATABASE, NPUPROF_VIEW_DATABASE, error) ||
        !add_sinks(export, NP_FORMAT_SUMMARY, NPUPROF_VIEW_JSON, error) ||
        !add_sinks(export, NP_FORMAT_PERFETTO, NPUPROF_VIEW_SLICES, error) ||
        !add_sinks(export, NP_FORMAT_TIMELINE, NPUPROF_VIEW_SLICES, error) ||
        !add_sinks(export, NP_FORMAT_SUMMARY, NPUPROF_VIEW_CSV, error) ||
        !add_sinks(export, NP_FORMAT_SUMMARY, NPUPROF_VIEW_TEXT, error))
        return FALSE;
    np_add_account_sink(target->pipeline, target->reading, export->folder, export->description);
    if (export->options->add_sink)
        export->options->add_sink(target->pipeline, target->reading, export->folder);
    np_pipeline_run(target->pipeline, threads);
    /* Also counts the bytes that nothing had to read. */
    count_bytes_read((uint64_t) export->capture_bytes, export);
    return np_output_folder_commit(export->folder, error);
}

static void describe(const Export *export)
{
    NpExportItem *item = export->item;
    const NpCompleteness *completeness = export->target->reading->capture->completeness;
    gboolean brief = export->options->brief;
    gboolean in_detail = !item->among_others && !brief;

    item->complete = np_is_complete(completeness);
    np_describe_findings(item->messages, completeness);
    if (!brief || !item->complete)
        g_string_append(item->results, export->description->str);
    if (in_detail || !item->complete) {
        np_describe_streams(item->results, completeness);
        g_string_append_c(item->results, '\n');
    }
    np_output_folder_describe(export->folder, item->results, in_detail);
}

static void export_capture(NpExportItem *item, const NpExportOptions *options, unsigned threads,
                           NpProgress *progress)
{
    g_auto(Export) export = {item, options, progress, .description = g_string_new(NULL)};
    g_autoptr(NpCapture) capture = np_input_open(options->plugins, item->capture, &item->error);
    if (!capture)
        return;
    if (!has_chosen_device(capture, &options->filter)) {
        np_progress_add(progress, 1);
        return;
    }
    if (open_folders(&export, capture, &item->error) &&
        open_target(&export, g_steal_pointer(&capture), threads, &item->error) &&
        write_files(&export, threads, &item->error))
        describe(&export);
}

void np_export_capture(NpExportItem *item, const NpExportOptions *options, unsigned threads,
                       NpProgress *progress)
{
    if (item->output) {
        export_capture(item, options, threads, progress);
        return;
    }
    /* What root writes into a user's capture must be that user's. */
    G_GNUC_UNUSED g_auto(NpFileIdentity) own = np_act_as_owner(item->capture);
    export_capture(item, options, threads, progress);
}

gboolean np_export_draw(NpTrace *trace, NpCapture *capture, const NpAnalysisOptions *options,
                        unsigned threads, GError **error)
{
    g_autoptr(NpTarget) target = np_target_open(capture, options, error);
    if (!target)
        return FALSE;
    g_autoptr(GArray) files = np_views_by_file(target->views, NPUPROF_VIEW_SLICES, MAIN_FILE);
    np_add_trace_sink(target, trace, whole_file(files));
    np_pipeline_run(target->pipeline, threads);
    return TRUE;
}
