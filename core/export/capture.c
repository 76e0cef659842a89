#include "export/capture.h"

#include <stdatomic.h>

#include "base/text.h"
#include "export/account.h"
#include "export/database/database.h"
#include "export/parallel.h"
#include "export/summary/summary.h"
#include "export/timeline/timeline.h"

/* Reading's part of the progress bar. The writers share the rest. */
#define READING_SHARE 0.4

/* Each has one of the two functions. */
typedef struct {
    NpFormats formats;
    void (*write)(const NpProfile *profile, NpOutputFolder *folder);
    void (*write_with_readings)(const NpProfile *profile, const NpReadings *readings,
                                NpOutputFolder *folder);
} Writer;

/* The slowest first, so that the threads finish together. */
static const Writer writers[] = {
    {NP_FORMAT_DATABASE, np_write_database},
    {NP_FORMAT_PERFETTO, NULL, np_write_perfetto_timeline},
    {NP_FORMAT_TIMELINE, NULL, np_write_json_timelines},
    {NP_FORMAT_SUMMARY, np_write_op_summary},
    {NP_FORMAT_SUMMARY, np_write_task_time},
    {NP_FORMAT_SUMMARY, np_write_api_statistic},
    {NP_FORMAT_SUMMARY, np_write_op_statistic},
    {NP_FORMAT_SUMMARY, NULL, np_write_plugin_tables},
    {NP_FORMAT_SUMMARY, np_write_mark_summary},
    {NP_FORMAT_SUMMARY, np_write_step_trace},
    {NP_FORMAT_SUMMARY, np_write_aicpu_summary},
    {NP_FORMATS_DEFAULT | NP_FORMAT_PERFETTO, np_write_account},
};

typedef struct {
    NpExportItem *item;
    const NpExportOptions *options;
    unsigned threads;
    NpProgress *progress;
    int64_t capture_bytes;
    _Atomic int64_t unread_bytes; /* Only for the bar: it orders nothing. */

    char *folder_path;
    NpOutputFolder *folder;
    NpOutputFolder *database_folder; /* The capture itself, when the export stays inside it. */
    NpProfile *profile;
    NpReadings *readings;
    Writer chosen[G_N_ELEMENTS(writers) + 1];
    size_t chosen_count;
} Export;

static void export_clear(Export *export)
{
    g_clear_pointer(&export->readings, np_readings_free);
    g_clear_pointer(&export->profile, np_profile_free);
    g_clear_pointer(&export->database_folder, np_output_folder_free);
    g_clear_pointer(&export->folder, np_output_folder_free);
    g_free(export->folder_path);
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

static gboolean open_folders(Export *export, GError **error)
{
    const NpExportItem *item = export->item;
    export->folder_path = item->output
                              ? g_strdup(item->output)
                              : g_build_filename(item->capture, NP_VENDOR_OUTPUT_FOLDER, NULL);
    export->folder = np_output_folder_new(export->folder_path, error);
    if (!export->folder)
        return FALSE;
    if (item->output || !(export->options->formats & NP_FORMAT_DATABASE))
        return TRUE;
    export->database_folder = np_output_folder_new(item->capture, error);
    return export->database_folder != NULL;
}

static void count_bytes_read(uint64_t bytes, void *user)
{
    Export *export = user;
    int64_t unread = atomic_fetch_sub(&export->unread_bytes, (int64_t)bytes);
    double counted = (double)CLAMP(unread, 0, (int64_t)bytes);
    np_progress_add(export->progress, READING_SHARE * counted / (double)export->capture_bytes);
}

static gboolean analyse(Export *export, NpCapture *capture, GError **error)
{
    const NpExportOptions *options = export->options;
    export->capture_bytes = 1;
    for (guint i = 0; i < capture->completeness->tallies->len; i++)
        export->capture_bytes +=
            (int64_t)((const NpTally *)capture->completeness->tallies->pdata[i])->bytes;

    export->unread_bytes = export->capture_bytes;

    const NpAnalysisOptions analysis = {
        .plugins = options->plugins,
        .fallback = options->fallback,
        .filter = options->filter,
        .one_thread = export->threads == 1,
        .progress = count_bytes_read,
        .user = export,
    };
    export->profile = np_analyse(capture, &analysis, error);
    if (!export->profile)
        return FALSE;
    export->readings = np_readings_new(export->profile, options->plugins, &options->filter);
    count_bytes_read((uint64_t) export->capture_bytes, export); /* What nothing had to read. */
    return TRUE;
}

static void run_writer(size_t job, void *user)
{
    const Export *export = user;
    const Writer *writer = &export->chosen[job];
    gboolean apart = writer->formats == NP_FORMAT_DATABASE && export->database_folder;
    NpOutputFolder *folder = apart ? export->database_folder : export->folder;
    if (writer->write)
        writer->write(export->profile, folder);
    else
        writer->write_with_readings(export->profile, export->readings, folder);
    np_progress_add(export->progress, (1 - READING_SHARE) / (double)export->chosen_count);
}

static gboolean write_files(Export *export, GError **error)
{
    if (export->options->write_extra)
        export->chosen[export->chosen_count++] = (Writer){.write = export->options->write_extra};
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++) {
        if (writers[i].formats & export->options->formats)
            export->chosen[export->chosen_count++] = writers[i];
    }
    np_output_folder_set_remark(export->folder, np_capture_remark(export->profile->capture));
    np_run_jobs(export->chosen_count, export->threads, run_writer, export);
    if (export->database_folder && !np_output_folder_check(export->database_folder, error))
        return FALSE;
    return np_output_folder_commit(export->folder, error) &&
           (!export->database_folder || np_output_folder_commit(export->database_folder, error));
}

static void describe_files(GString *text, const NpOutputFolder *folder, const char *path,
                           gboolean listed)
{
    g_auto(GStrv) names = np_output_folder_names(folder);
    g_autofree char *printable = np_text_printable(path);
    guint count = g_strv_length(names);
    g_string_append_printf(text, "%u file%s in %s\n", count, count == 1 ? "" : "s", printable);
    for (guint i = 0; listed && i < count; i++)
        g_string_append_printf(text, "  %s\n", names[i]);
}

static void describe(const Export *export)
{
    NpExportItem *item = export->item;
    const NpCompleteness *completeness = export->profile->capture->completeness;
    gboolean brief = export->options->brief;
    gboolean in_detail = !item->among_others && !brief;

    item->complete = np_is_complete(completeness);
    np_describe_findings(item->messages, completeness);
    if (!brief || !item->complete)
        np_describe_capture(item->results, export->profile);
    if (in_detail || !item->complete) {
        np_describe_streams(item->results, completeness);
        g_string_append_c(item->results, '\n');
    }
    describe_files(item->results, export->folder, export->folder_path, in_detail);
    if (export->database_folder)
        describe_files(item->results, export->database_folder, item->capture, in_detail);
}

void np_export_capture(NpExportItem *item, const NpExportOptions *options, unsigned threads,
                       NpProgress *progress)
{
    g_auto(Export) export = {item, options, threads, progress};
    g_autoptr(NpCapture) capture = np_capture_open(item->capture, &item->error);
    if (!capture)
        return;
    if (!has_chosen_device(capture, &options->filter)) {
        np_progress_add(progress, 1);
        return;
    }
    if (open_folders(&export, &item->error) &&
        analyse(&export, g_steal_pointer(&capture), &item->error) &&
        write_files(&export, &item->error))
        describe(&export);
}
