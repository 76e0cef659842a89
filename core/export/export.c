#include "export/export.h"

#include "base/error.h"
#include "base/log.h"
#include "base/parallel.h"
#include "base/path-alias.h"
#include "export/capture.h"
#include "export/operator/export.h"
#include "output/interrupt.h"
#include "output/print.h"

typedef struct {
    GPtrArray *items;
    const NpExportOptions *options;
    unsigned threads_each;
    NpProgress *progress;
} Batch;

static void export_operator_dump(NpExportItem *item, const Batch *batch)
{
    const NpExportOptions *options = batch->options;
    const NpOperatorReaderOptions reading = {options->plugins, options->fallback,
                                             options->pass_table};
    np_export_operator_folder(item->capture, item->output, &reading, item->results, item->messages,
                              &item->error);
    item->complete = item->messages->len == 0;
    np_progress_add(batch->progress, 1);
}

static void export_item(size_t job, void *user)
{
    const Batch *batch = user;
    NpExportItem *item = batch->items->pdata[job];
    if (item->is_operator_dump)
        export_operator_dump(item, batch);
    else
        np_export_capture(item, batch->options, batch->threads_each, batch->progress);
}

static void export_items(GPtrArray *items, const NpExportOptions *options)
{
    unsigned threads = np_useful_threads();
    G_GNUC_UNUSED g_autoptr(NpInterruptGuard) guard = np_interrupt_guard_new();
    g_autoptr(NpProgress) progress = np_progress_new("Exporting", items->len);
    unsigned at_once = np_captures_at_once(items->len, threads);
    Batch batch = {items, options, threads / at_once, progress};
    np_run_jobs(items->len, at_once, export_item, &batch);
}

static void log_messages(const NpExportItem *item)
{
    g_auto(GStrv) messages = g_strsplit(item->messages->str, "\n", -1);
    for (char **message = messages; *message && **message; message++) {
        if (item->among_others)
            np_log("%s: %s", item->capture, *message);
        else
            np_log("%s", *message);
    }
}

static gboolean print_items(const GPtrArray *items, gboolean is_shard, gboolean *complete,
                            GError **error)
{
    guint exported = 0, failed = 0;
    for (guint i = 0; i < items->len; i++) {
        NpExportItem *item = items->pdata[i];
        if (item->error && !item->among_others) {
            g_propagate_error(error, g_steal_pointer(&item->error));
            return FALSE;
        }
        if (item->error) {
            np_log("%s: %s", item->capture, item->error->message);
            failed++;
        } else if (item->results->len > 0 || item->messages->len > 0) {
            if (exported++ > 0)
                g_string_prepend_c(item->results, '\n');
            g_autofree char *results = np_paths_as_shown(item->results->str);
            if (!np_print(results, error))
                return FALSE;
            log_messages(item);
            *complete = *complete && item->complete;
        }
    }
    if (failed > 0)
        return np_fail(error, NP_ERROR_FAILED, "%u of %u captures were not exported", failed,
                       items->len);
    if (exported == 0 && !is_shard)
        return np_fail(error, NP_ERROR_INVALID, "no capture here has a device that --device names");
    return TRUE;
}

gboolean np_export(const char *const *paths, const NpExportOptions *options, gboolean *complete,
                   GError **error)
{
    *complete = TRUE;
    g_autoptr(GPtrArray) items = np_export_plan(paths, options, error);
    if (!items)
        return FALSE;
    if (items->len == 0) {
        np_log("no capture is left for shard %u of %u", options->shard, options->shards);
        return TRUE;
    }
    export_items(items, options);
    return print_items(items, options->shards > 1, complete, error);
}
