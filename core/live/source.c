#include "live/source.h"

#include "base/error.h"
#include "base/log.h"
#include "collect/device-task.h"
#include "collect/host-clock.h"
#include "config/vendor.h"
#include "live/counters.h"
#include "live/reports.h"
#include "plugin/decoding.h"
#include "plugin/registry.h"

#include <npuprof/hal.h>
#include <stdlib.h>

/* The roles that a source reads are those up to this. */
#define LAST_ROLE NPUPROF_STREAM_FREQUENCY

struct NpLiveSource {
    NpServedDevice device;
    NpLiveDevice live;
    const npuprof_decoder *decoder;
    NpSettings *settings;
    NpDeviceTask *task;
    NpLiveJoin *join;
    GArray *anchors;
    NpDecoding decodings[PROF_CHANNEL_MAX][LAST_ROLE + 1];
    npuprof_stream_role role; /* This and `round` describe the bytes that are being decoded. */
    int64_t round;
};

static uint64_t host_hz(void)
{
    return np_host_counter_khz() ? np_host_counter_khz() * UINT64_C(1000) : NP_NS_PER_S;
}

/* Settings that open only the channels which a source reads. */
static NpSettings *new_settings(const char *metrics)
{
    static const char *const inherited[] = {"plugins.path", "soc.fallback"};
    const char *const chosen[][2] = {
        {"collect.task_time", "l0"},
        {"collect.ai_core", metrics ? "on" : "off"},
        {"collect.aic_mode", metrics ? "task-based" : NULL},
        {"collect.aic_metrics", metrics},
    };

    g_autoptr(GError) error = NULL;
    g_autoptr(NpSettings) files = np_settings_load(NULL, &error);
    if (!files)
        np_log("%s; live records use the default settings", error->message);
    NpSettings *settings = np_settings_new();
    for (size_t i = 0; files && i < G_N_ELEMENTS(inherited); i++)
        np_settings_set(settings, inherited[i], np_settings_text(files, inherited[i]), NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(chosen); i++)
        if (chosen[i][1])
            np_settings_set(settings, chosen[i][0], chosen[i][1], NULL, NULL);
    np_settings_stop_samplers(settings, true);
    np_settings_apply_filters(settings);
    return settings;
}

static void pass_events(void *user, const npuprof_event *events, size_t count)
{
    NpLiveSource *source = user;
    NpLiveCounters *counters = source->live.counters;
    if (source->role == NPUPROF_STREAM_TRACK) {
        np_join_add_keypoints(source->join, events, count, source->round);
        return;
    }
    if (source->role == NPUPROF_STREAM_FREQUENCY) {
        np_live_counters_add(counters, events, count);
        return;
    }
    for (size_t i = 0; counters && i < count; i++)
        if (events[i].kind == NPUPROF_EVENT_GAP || events[i].kind == NPUPROF_EVENT_DAMAGE)
            np_live_counters_note_loss(counters);
    if (source->role == NPUPROF_STREAM_COUNTERS)
        np_live_counters_add(counters, events, count);
    else
        np_join_add_events(source->join, events, count, source->round);
}

static bool open_decoders(NpLiveSource *source)
{
    const npuprof_decoder *decoder = source->decoder;
    npuprof_decoding options = {.deliver = pass_events, .user = source, .live = true};
    for (size_t i = 0; i < decoder->stream_count; i++) {
        const npuprof_stream *stream = &decoder->streams[i];
        bool for_counters =
            stream->role == NPUPROF_STREAM_COUNTERS || stream->role == NPUPROF_STREAM_FREQUENCY;
        bool needed = stream->role == NPUPROF_STREAM_TASK_LOG ||
                      stream->role == NPUPROF_STREAM_TRACK ||
                      (for_counters && source->live.counters);
        if (!needed || stream->channel >= PROF_CHANNEL_MAX ||
            source->decodings[stream->channel][stream->role].state)
            continue;
        if (!np_decoding_open(&source->decodings[stream->channel][stream->role], decoder, stream,
                              options))
            return false;
    }
    return true;
}

NpLiveSource *np_source_new(uint32_t device, const char *metrics, const NpLiveJoinOps *ops,
                            GError **error)
{
    g_autoptr(NpSettings) settings = new_settings(metrics);
    NpServedDevice identified;
    if (!np_device_identify(device, settings, &identified, error))
        return NULL;
    NpLiveSource *source = malloc(sizeof *source);
    if (source) {
        *source = (NpLiveSource){.device = identified,
                                 .live = {.id = device},
                                 .anchors = np_anchors_new(),
                                 .decoder = np_plugin_decoder(identified.plugin),
                                 .settings = g_steal_pointer(&settings)};
        source->live.counters = metrics ? np_live_counters_new(&source->device) : NULL;
        source->join = np_join_new(&source->live, source->decoder->traits, ops);
        if (source->join && (!metrics || source->live.counters) && open_decoders(source))
            return source;
        np_source_free(source);
    }
    np_fail(error, NP_ERROR_FAILED, "out of memory");
    return NULL;
}

void np_source_free(NpLiveSource *source)
{
    for (size_t i = 0; i < PROF_CHANNEL_MAX; i++)
        for (size_t role = 0; role <= LAST_ROLE; role++)
            np_decoding_close(&source->decodings[i][role]);
    np_join_free(source->join);
    np_live_counters_free(source->live.counters);
    np_timebase_clear(&source->live.clock);
    g_array_unref(source->anchors);
    np_settings_free(source->settings);
    free(source);
}

static void note_description(void *data, const char *key, const char *value)
{
    const NpLiveSource *source = data;
    if (source->live.counters)
        np_live_counters_describe(source->live.counters, key, value);
}

static void note_opening(void *data, uint32_t device, const npuprof_channel *channel)
{
    (void)device;
    const NpLiveSource *source = data;
    if (source->decodings[channel->id][NPUPROF_STREAM_COUNTERS].state)
        np_live_counters_prepare(source->live.counters);
}

gboolean np_source_start(NpLiveSource *source, NpConsumer *consumer, GError **error)
{
    NpDeviceTaskOptions options = {.consumer = consumer,
                                   .device = &source->device,
                                   .settings = source->settings,
                                   .data = source,
                                   .opening = note_opening,
                                   .described = note_description};
    source->task = np_device_task_start(&options, error);
    return source->task != NULL;
}

void np_source_drain(NpLiveSource *source)
{
    if (source->task)
        np_device_task_flush(source->task);
}

void np_source_stop(NpLiveSource *source)
{
    g_clear_pointer(&source->task, np_device_task_free);
}

NpLiveJoin *np_source_join(const NpLiveSource *source)
{
    return source->join;
}

void np_source_decode(NpLiveSource *source, const NpEntry *entry, int64_t round)
{
    const NpStreamData *data = np_entry_payload(entry);
    if (data->channel >= PROF_CHANNEL_MAX)
        return;
    source->round = round;
    for (source->role = 0; source->role <= LAST_ROLE; source->role++) {
        NpDecoding *decoding = &source->decodings[data->channel][source->role];
        if (!decoding->state)
            continue;
        decoding->options.wide_stream_ids = np_reports_have_wide_stream_ids();
        np_decoding_feed(decoding, data->bytes, entry->size - sizeof *data);
    }
}

void np_source_set_clock(NpLiveSource *source, const NpTimebase *host_clock)
{
    NpLiveDevice *live = &source->live;
    NpAnchor anchor = np_device_anchor(live->id);
    if (anchor.device_ticks || source->anchors->len == 0)
        np_anchors_add(source->anchors, &anchor);
    anchor = g_array_index(source->anchors, NpAnchor, source->anchors->len - 1);

    uint64_t hz = source->device.facts.counter_khz * UINT64_C(1000);
    live->uptime = np_timebase(0, 0, hz);
    np_timebase_clear(&live->clock);
    live->clock =
        np_timebase(np_timebase_ns(host_clock, anchor.host_ticks), anchor.device_ticks, hz);
    np_timebase_follow(&live->clock, NP_CLOCK_DEVICE_TICKS, source->anchors, host_clock);
    uint64_t a_second_on =
        np_timebase_ticks(host_clock, np_timebase_ns(&live->clock, anchor.device_ticks + hz));
    live->host_ticks = np_timebase_at_rate((int64_t)anchor.host_ticks, anchor.device_ticks,
                                           a_second_on - anchor.host_ticks, hz);
}

NpTimebase np_live_host_clock(NpAnchor *latest)
{
    NpAnchor before = *latest;
    *latest = np_host_anchor();
    NpTimebase stated = np_timebase(latest->unix_ns, latest->host_ticks, host_hz());
    uint64_t span_ticks = latest->host_ticks - before.host_ticks;
    int64_t span_ns = latest->monotonic_ns - before.monotonic_ns;
    /*
     * The wall clock's rate is measured, so that the next anchor does not make times jump. A miss
     * within the two readings' own uncertainty is noise, which would stretch every duration.
     */
    int64_t missed_ns = ABS(np_timebase_duration_ns(&stated, span_ticks) - span_ns);
    if (!before.host_ticks || span_ns < np_anchors_interval_ns(0) || missed_ns > span_ns / 10 ||
        missed_ns <= before.round_trip_ns + latest->round_trip_ns)
        return stated;
    return np_timebase_at_rate(latest->unix_ns, latest->host_ticks, span_ns, span_ticks);
}
