#include "export/target.h"

#include "derive/efficiency.h"
#include "derive/input.h"
#include "derive/operators.h"
#include "derive/overlap.h"
#include "derive/readers.h"
#include "derive/session.h"
#include "derive/step-parts.h"
#include "derive/totals.h"
#include "export/vendor/vendor.h"

/* Where the timeline shows a table without views: below the vendor's layers, but for the last. */
#define LAST_PLUGIN_LAYER 30

static void note_failure(const NpTarget *target, GError *error)
{
    if (error)
        np_completeness_note(target->reading->capture->completeness, "left out: %s",
                             error->message);
    g_clear_error(&error);
}

static unsigned free_layer(const NpViews *views)
{
    uint32_t taken = 0;
    for (guint i = 0; i < views->list->len; i++)
        taken |= 1U << (((const NpView *)views->list->pdata[i])->declared.layer & 31);
    unsigned layer = LAST_PLUGIN_LAYER;
    while (layer > 1 && taken >> layer & 1)
        layer--;
    return layer;
}

static bool has_view(const GPtrArray *declared, const char *table)
{
    for (guint i = 0; i < declared->len; i++) {
        if (g_strcmp0(((const npuprof_view *)declared->pdata[i])->table, table) == 0)
            return true;
    }
    return false;
}

/* The plugins' tables are those from `first`. One whose name begins with '_' is not for showing. */
static void add_plugin_views(const NpTarget *target, const GPtrArray *declared, NpTableId first)
{
    for (guint i = 0; i < declared->len; i++) {
        GError *error = NULL;
        np_views_add(target->views, declared->pdata[i], &error);
        note_failure(target, error);
    }
    for (NpTableId table = first; table < np_pipeline_table_count(target->pipeline); table++) {
        const char *name = np_pipeline_table(target->pipeline, table)->name;
        GError *error = NULL;
        if (*name != '_' && !has_view(declared, name))
            np_views_add_defaults(target->views, table, free_layer(target->views), &error);
        note_failure(target, error);
    }
}

NpTarget *np_target_open(NpCapture *capture, const NpAnalysisOptions *options, GError **error)
{
    g_autoptr(NpTarget) target = g_new0(NpTarget, 1);
    NpPipeline *pipeline = target->pipeline = np_pipeline_new();
    const NpReading *reading = target->reading = np_input_read(pipeline, capture, options, error);
    if (!reading)
        return NULL;
    np_pipeline_add_operators(pipeline, reading);
    np_pipeline_add_efficiency(pipeline, reading, options->plugins);
    np_pipeline_add_totals(pipeline, reading);
    np_pipeline_add_overlap(pipeline, reading);
    np_pipeline_add_step_parts(pipeline);
    np_pipeline_declare_session(pipeline);
    NpTableId first_of_plugins = np_pipeline_table_count(pipeline);
    g_autoptr(GPtrArray) plugin_views = g_ptr_array_new();
    np_readers_add(pipeline, reading, options, plugin_views);
    np_pipeline_add_session(pipeline, reading);

    g_autofree NpConstant *constants = np_vendor_constants(reading, options->as_msprof);
    target->views = np_views_new(pipeline, constants);
    if (!np_add_summary_views(target->views, error) ||
        !np_add_timeline_views(target->views, error) ||
        !np_add_database_views(target->views, reading, error))
        return NULL;
    add_plugin_views(target, plugin_views, first_of_plugins);
    return g_steal_pointer(&target);
}

void np_target_free(NpTarget *target)
{
    np_pipeline_free(target->pipeline);
    g_clear_pointer(&target->views, np_views_free);
    g_free(target);
}
