/* The checks of a plugin's channel tasks, and of the metrics that they ask the device for. */
#include "base/error.h"
#include "conformance/check.h"
#include "conformance/rehearsal.h"
#include "plugin/columns.h"

#include <npuprof/plugin.h>
#include <npuprof/replay.h>

#include <math.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *key, *value; /* One more setting, or NULL. */
    const npuprof_pass *pass;
    bool all_on;
    bool nothing_listed;
} Scene;

// clang-format off
#define PASS(...) &(const npuprof_pass){.size = sizeof(npuprof_pass), __VA_ARGS__}
// clang-format on

static const Scene scenes[] = {
    {"the default settings"},
    {"every option on", .all_on = true},
    {"sampled counters", .key = "collect.aic_mode", .value = "sample-based"},
    {"task times off", .key = "collect.task_time", .value = "off"},
    {"a driver that lists no channel", .all_on = true, .nothing_listed = true},
    {"a PC sampling pass", .pass = PASS(.kind = NPUPROF_PASS_PC_SAMPLING)},
    {"a timeline pass", .pass = PASS(.kind = NPUPROF_PASS_TIMELINE)},
    {"an L2 pass", .pass = PASS(.kind = NPUPROF_PASS_L2, .l2 = true)},
    {"a counter pass", .pass = PASS(.kind = NPUPROF_PASS_COUNTERS, .number = 1, .task_log = true,
                                    .l2 = true, .aicpu = true, .hccs = true)},
};

static NpRehearsal *set_scene(const NpPlugin *plugin, const Scene *scene)
{
    NpRehearsal *rehearsal = np_rehearsal_new();
    np_settings_free(rehearsal->settings);
    rehearsal->settings = np_plugin_default_settings(plugin);
    g_auto(GStrv) keys = np_settings_keys(rehearsal->settings);
    for (char **key = keys; scene->all_on && *key; key++)
        if (g_strcmp0(np_settings_text(rehearsal->settings, *key), "off") == 0)
            np_settings_set(rehearsal->settings, *key, "on", scene->name, NULL);
    if (scene->key)
        np_settings_set(rehearsal->settings, scene->key, scene->value, scene->name, NULL);
    memset(rehearsal->unlisted, scene->nothing_listed, sizeof rehearsal->unlisted);
    rehearsal->task.pass = scene->pass;
    return rehearsal;
}

/* What is collected under a name that the decoder knows must be what the decoder expects. */
static gboolean check_against_decoder(const NpPlugin *plugin, const NpRehearsal *rehearsal,
                                      GError **error)
{
    for (guint i = 0; i < rehearsal->starts->len; i++) {
        const npuprof_channel *channel =
            &((NpRehearsedStart *)rehearsal->starts->pdata[i])->channel;
        const npuprof_stream *stream = np_plugin_stream_of_channel(plugin, channel->id);
        if (!stream || !channel->record_size || rehearsal->task.pass)
            continue;
        if (!np_plugin_stream_named(plugin, channel->name))
            return np_fail(error, NP_ERROR_INVALID,
                           "channel %u is saved as %s, but the decoder looks for %s", channel->id,
                           channel->name, stream->name);
        if (channel->record_size != stream->record_size)
            return np_fail(error, NP_ERROR_INVALID,
                           "channel %u has records of %u bytes, but the decoder's have %u",
                           channel->id, channel->record_size, stream->record_size);
    }
    return TRUE;
}

/* Unflushed, a device keeps its last tasks from a live client, and looks hung to the recorder. */
static gboolean check_flush(const NpPlugin *plugin, const NpRehearsal *rehearsal, GError **error)
{
    const npuprof_channel *unflushed = NULL;
    for (guint i = 0; i < rehearsal->starts->len; i++) {
        const npuprof_channel *channel =
            &((NpRehearsedStart *)rehearsal->starts->pdata[i])->channel;
        const npuprof_stream *stream = np_plugin_stream_of_channel(plugin, channel->id);
        if (!stream || stream->role != NPUPROF_STREAM_TASK_LOG)
            continue;
        if (channel->flags & NPUPROF_CHANNEL_FLUSH)
            return TRUE;
        unflushed = channel;
    }
    return !unflushed ||
           np_fail(error, NP_ERROR_INVALID, "channel %u, the task log, lacks NPUPROF_CHANNEL_FLUSH",
                   unflushed->id);
}

/* Returns the number of starts. */
static unsigned rehearse(const NpPlugin *plugin, const Scene *scene, unsigned failing_start,
                         GError **error)
{
    const npuprof_plugin *descriptor = np_plugin_descriptor(plugin);
    const npuprof_channel_ops *ops = scene->pass ? descriptor->replay : descriptor->collect;
    if (!ops)
        return 0;
    g_autoptr(NpRehearsal) rehearsal = set_scene(plugin, scene);
    rehearsal->failing_start = failing_start;
    if (!np_rehearsal_run(rehearsal, ops, error) ||
        !check_against_decoder(plugin, rehearsal, error) ||
        (scene == scenes && !failing_start && !check_flush(plugin, rehearsal, error))) {
        if (failing_start)
            g_prefix_error(error, "when start number %u fails, ", failing_start);
        g_prefix_error(error, "with %s: ", scene->name);
    }
    return rehearsal->starts->len;
}

void np_check_channels(NpChecker *checker, const NpPlugin *plugin)
{
    g_autoptr(GError) error = NULL;
    unsigned starts[G_N_ELEMENTS(scenes)] = {0};
    unsigned total = 0;
    checker->begin("channels");
    for (size_t i = 0; !error && i < G_N_ELEMENTS(scenes); i++)
        total += starts[i] = rehearse(plugin, &scenes[i], 0, &error);
    if (!error && !starts[0])
        np_fail(&error, NP_ERROR_INVALID, "it starts no channel with %s", scenes[0].name);
    np_check_conclude(checker, "channels", error, "%u starts, each matched by a stop", total);
    if (error)
        return;

    checker->begin("rollback");
    for (size_t i = 0; i < G_N_ELEMENTS(scenes); i++)
        for (unsigned failing = 1; !error && failing <= starts[i]; failing++)
            rehearse(plugin, &scenes[i], failing, &error);
    np_check_conclude(checker, "rollback", error, "a failure at each leaves nothing running");
}

static gboolean check_group(const NpPlugin *plugin, const char *group, GError **error)
{
    g_autoptr(NpRehearsal) rehearsal =
        set_scene(plugin, &(Scene){group, .key = "collect.aic_metrics", .value = group});
    if (!np_rehearsal_run(rehearsal, np_plugin_descriptor(plugin)->collect, error))
        return FALSE;
    if (rehearsal->complaints->len)
        return np_fail(error, NP_ERROR_INVALID, "%s", g_strchomp(rehearsal->complaints->str));
    GHashTable *described = rehearsal->described;
    const NpColumnSetup setup = {
        .group = {g_hash_table_lookup(described, "ai_core_metrics"),
                  g_hash_table_lookup(described, "aiv_metrics")},
        .events = {g_hash_table_lookup(described, "ai_core_profiling_events"),
                   g_hash_table_lookup(described, "aiv_profiling_events")},
        .cores = {1, 1},
        .rated_mhz = 1,
        .counter_mhz = 1,
    };
    g_autoptr(NpColumns) columns = np_columns_new(plugin, &setup);
    if (!columns)
        return np_fail(error, NP_ERROR_INVALID,
                       "the channel task must describe its ai_core_profiling_events, with no more "
                       "events than the traits' counter_slots");
    const char *unknown = np_columns_lacking_event(plugin, &setup);
    return !unknown ||
           np_fail(error, NP_ERROR_INVALID, "%s needs an event that is not collected", unknown);
}

void np_check_metrics(NpChecker *checker, const NpPlugin *plugin)
{
    g_auto(GStrv) groups = np_plugin_list(plugin, "soc", "metric_groups");
    if (!groups) {
        np_check_skip(checker, "metrics", "the plugin has none");
        return;
    }
    g_autoptr(GError) error = NULL;
    checker->begin("metrics");
    const NpDefinitions *definitions = np_plugin_task_metrics(plugin, &error);
    unsigned count = 0;
    for (; !error && groups[count]; count++) {
        if (!np_definitions_metric(definitions, groups[count]))
            np_fail(&error, NP_ERROR_INVALID,
                    "[soc] metric_groups names %s, but there is no [metric.%s]", groups[count],
                    groups[count]);
        else if (!check_group(plugin, groups[count], &error))
            g_prefix_error(&error, "%s: ", groups[count]);
    }
    np_check_conclude(checker, "metrics", error, "%u groups collect the events of their formulas",
                      count);
}
