#include "recorder/triggers.h"

#include "analysis/device/steps.h"
#include "analysis/host/input.h"
#include "base/clock.h"
#include "base/log.h"
#include "capture/layouts.h"
#include "capture/read/capture.h"
#include "capture/write/account.h"
#include "plugin/decoding.h"
#include "plugin/registry.h"
#include "recorder/follower.h"
#include "recorder/last-launch.h"
#include "recorder/step-times.h"

#define MARKS_STREAM "host/data/aging.additional.msproftx"
#define LAUNCHES_STREAM "host/data/aging." NP_TRACKS_STREAM
#define ID_LAYOUT_STREAM "host/data/unaging.compact.expand_stream_spec"
/* A flush that takes longer is held up by the device, which is no reason to wait with a snapshot.
 */
#define ANSWER_PATIENCE_NS NP_NS_PER_S

enum {
    MARK_RECORD_SIZE = 256,
    COMPACT_RECORD_SIZE = sizeof(struct MsprofCompactInfo),
    OPEN_STEPS_MAX = 4096
};

/* A stream of a device: its marks of steps, or a task log. */
typedef struct {
    NpTriggers *triggers;
    NpFollower follower;
    uint32_t device;
    const npuprof_stream *format;
    NpDecoding decoding;
    GHashTable *begun; /* Begun: the steps, or the tasks, that have started and not ended. */
} DeviceStream;

typedef struct {
    uint64_t key;
    uint64_t tick;
} Begun;

/* A time in which a device's task logs do not grow. */
typedef struct {
    int64_t since_ns;
    enum {
        SILENCE_SHORT,
        SILENCE_WATCHED,
        SILENCE_IDLE,
        SILENCE_HUNG,
    } state;
    NpLastLaunch awaited; /* The last launch when the watch began. It has had time to start. */
} Silence;

typedef struct {
    NpTimebase clock;
    bool has_task_log;
    uint64_t logged; /* Bytes, in all its task logs. */
    Silence silence;
    NpLastLaunch last_launch; /* To save time, launches are read only while a device is silent. */
} Device;

struct NpTriggers {
    NpRecorder *recorder;
    const NpRingSettings *settings;
    NpCheckpoint checkpoint;
    uint32_t known_streams;
    const NpPlugin *plugin;
    bool lacks_plugin;
    NpTimebase host_clock;
    GPtrArray *streams; /* DeviceStream */
    Device devices[NP_HOST_DEVICE];
    NpFollower marks, launches, id_layout; /* The stream of each is 0 until it has records. */
    bool wide_stream_ids;
    GPatternSpec *step_range;
    NpStepTimes *steps;
    uint64_t optimizer_steps; /* How many of the ring's have been taken. */
    int64_t now_ns;
};

static void free_stream(void *data)
{
    DeviceStream *stream = data;
    np_decoding_close(&stream->decoding);
    g_hash_table_unref(stream->begun);
    g_free(stream);
}

NpTriggers *np_triggers_new(NpRecorder *recorder)
{
    NpTriggers *triggers = g_new0(NpTriggers, 1);
    const NpRingSettings *settings = &recorder->ring->state->settings;
    g_autofree char *pattern = g_ascii_strdown(settings->step_range, -1);
    triggers->recorder = recorder;
    triggers->settings = settings;
    triggers->streams = g_ptr_array_new_with_free_func(free_stream);
    triggers->step_range = g_pattern_spec_new(pattern);
    triggers->steps = np_step_times_new(settings->slow_step, settings->stall_ns);
    return triggers;
}

void np_triggers_free(NpTriggers *triggers)
{
    g_ptr_array_unref(triggers->streams);
    g_pattern_spec_free(triggers->step_range);
    np_step_times_free(triggers->steps);
    g_free(triggers);
}

static void begin(DeviceStream *stream, uint64_t key, uint64_t tick)
{
    g_hash_table_add(stream->begun, g_memdup(&(Begun){key, tick}, sizeof(Begun)));
}

static void end_step(DeviceStream *stream, NpStepKind kind, uint64_t key, uint64_t series,
                     uint64_t tick)
{
    NpTriggers *triggers = stream->triggers;
    const Begun *start = g_hash_table_lookup(stream->begun, &key);
    if (start && tick >= start->tick)
        np_step_times_add(
            triggers->steps, kind, series * NP_HOST_DEVICE + stream->device,
            np_timebase_duration_ns(&triggers->devices[stream->device].clock, tick - start->tick));
    g_hash_table_remove(stream->begun, &key);
}

/* The steps and iterations are those of analysis/device/steps.c. Even keys are of steps. */
static void take_keypoint(DeviceStream *stream, const npuprof_event *event)
{
    const npuprof_keypoint *keypoint = &event->keypoint;
    uint64_t step = keypoint->index * 2, model = keypoint->model * 2 + 1;
    if (g_hash_table_size(stream->begun) > OPEN_STEPS_MAX)
        g_hash_table_remove_all(stream->begun);
    if (keypoint->point == NP_POINT_STEP_START)
        begin(stream, step, event->tick);
    if (keypoint->point == NP_POINT_STEP_END)
        end_step(stream, NP_STEPS_MARKED, step, 0, event->tick);
    if (keypoint->point == NP_POINT_MODEL_END || keypoint->point == NP_POINT_ITERATION_END)
        end_step(stream, NP_STEPS_OF_MODELS, model, keypoint->model, event->tick);
    if (keypoint->point == NP_POINT_MODEL_START || keypoint->point == NP_POINT_ITERATION_END)
        begin(stream, model, event->tick);
}

static const npuprof_traits *chip_traits(const NpTriggers *triggers)
{
    return np_plugin_decoder(triggers->plugin)->traits;
}

static void take_gap(DeviceStream *stream)
{
    Device *device = &stream->triggers->devices[stream->device];
    g_hash_table_remove_all(stream->begun);
    if (stream->format->role != NPUPROF_STREAM_TASK_LOG)
        return;
    np_last_launch_see_gap(&device->silence.awaited);
    np_last_launch_see_gap(&device->last_launch);
}

static void take_edge(DeviceStream *stream, const npuprof_event *event)
{
    if (event->kind != NPUPROF_EVENT_TASK_START && event->kind != NPUPROF_EVENT_TASK_END)
        return;
    Device *device = &stream->triggers->devices[stream->device];
    np_last_launch_see_edge(&device->silence.awaited, chip_traits(stream->triggers), event);
    np_last_launch_see_edge(&device->last_launch, chip_traits(stream->triggers), event);
    uint64_t key = (uint64_t)event->stream << 48 ^ (uint64_t)event->context << 32 ^ event->task;
    if (event->kind == NPUPROF_EVENT_TASK_START)
        begin(stream, key, event->tick);
    else
        g_hash_table_remove(stream->begun, &key);
}

static void take_events(void *data, const npuprof_event *events, size_t count)
{
    DeviceStream *stream = data;
    for (const npuprof_event *event = events; event < events + count; event++) {
        if (event->kind == NPUPROF_EVENT_GAP || event->kind == NPUPROF_EVENT_DAMAGE)
            take_gap(stream);
        else if (stream->format->role == NPUPROF_STREAM_TASK_LOG)
            take_edge(stream, event);
        else if (event->kind == NPUPROF_EVENT_KEYPOINT)
            take_keypoint(stream, event);
    }
}

static void decode(void *data, const uint8_t *bytes, size_t size)
{
    DeviceStream *stream = data;
    if (size > 0) {
        stream->decoding.options.wide_stream_ids = stream->triggers->wide_stream_ids;
        np_decoding_feed(&stream->decoding, bytes, size);
        return;
    }
    np_decoding_finish(&stream->decoding);
    take_gap(stream);
}

static void catch_up(DeviceStream *stream)
{
    const NpTriggers *triggers = stream->triggers;
    np_follower_read(&stream->follower, triggers->recorder->ring, &triggers->checkpoint, decode,
                     stream);
}

static void take_mark(NpTriggers *triggers, const NpMarkRecord *record)
{
    const struct MsprofStampInfo stamp = record->info.value.stampInfo;
    if (stamp.endTime <= stamp.startTime || (record->info.infoType == 1 && record->info.res0 > 0))
        return;
    g_autofree char *name =
        g_ascii_strdown(stamp.message, (gssize)strnlen(stamp.message, sizeof stamp.message));
    if (!g_pattern_match_string(triggers->step_range, name))
        return;
    /* "step 7" is of one series with "step 12". */
    uint64_t series = 0;
    for (const char *letter = name; *letter; letter++)
        series = g_ascii_isdigit(*letter) ? series : series * 33 + (uint8_t)*letter;
    np_step_times_add(
        triggers->steps, NP_STEPS_OF_RANGES, series,
        np_timebase_duration_ns(&triggers->host_clock, stamp.endTime - stamp.startTime));
}

static void take_marks(void *triggers, const uint8_t *bytes, size_t size)
{
    for (size_t offset = 0; offset + MARK_RECORD_SIZE <= size; offset += MARK_RECORD_SIZE)
        take_mark(triggers, (const NpMarkRecord *)(bytes + offset));
}

static void take_launches(void *data, const uint8_t *bytes, size_t size)
{
    NpTriggers *triggers = data;
    for (size_t offset = 0; offset + COMPACT_RECORD_SIZE <= size; offset += COMPACT_RECORD_SIZE) {
        const NpTrackRecord *record = (const NpTrackRecord *)(bytes + offset);
        if (record->track.deviceId < NP_HOST_DEVICE)
            np_last_launch_follow(&triggers->devices[record->track.deviceId].last_launch,
                                  chip_traits(triggers), record);
    }
}

static void take_id_layout(void *data, const uint8_t *bytes, size_t size)
{
    NpTriggers *triggers = data;
    if (size < COMPACT_RECORD_SIZE)
        return;
    const NpStreamSpecRecord *latest = (const void *)(bytes + size - COMPACT_RECORD_SIZE);
    triggers->wide_stream_ids = latest->info.expandStatus == 1;
}

/* Hands over the new records of a host stream, if it has begun. */
static void follow(NpTriggers *triggers, NpFollower *follower, NpFollowerReader *read)
{
    if (follower->stream)
        np_follower_read(follower, triggers->recorder->ring, &triggers->checkpoint, read, triggers);
}

static void take_optimizer_steps(NpTriggers *triggers)
{
    const NpRingState *state = triggers->recorder->ring->state;
    uint64_t count = state->step_count;
    for (uint64_t i = MAX(triggers->optimizer_steps, count - MIN(count, NP_RING_STEPS)); i < count;
         i++) {
        const NpRingStep *step = &state->steps[i % NP_RING_STEPS];
        np_step_times_add(triggers->steps, NP_STEPS_OF_OPTIMIZERS, step->optimizer,
                          step->duration_ns);
    }
    triggers->optimizer_steps = count;
}

/* The clocks' rates and the chip's plugin, which the ring's metadata tells. */
static void read_metadata(NpTriggers *triggers)
{
    g_autoptr(NpCapture) capture = np_capture_open(triggers->recorder->ring->capture, NULL);
    if (!capture)
        return;
    triggers->host_clock = capture->host->host_clock;
    for (guint i = 0; i < capture->devices->len; i++) {
        const NpFolder *folder = capture->devices->pdata[i];
        if (folder->device < NP_HOST_DEVICE && folder->device_hz)
            triggers->devices[folder->device].clock = np_timebase(0, 0, folder->device_hz);
    }
    if (triggers->plugin || triggers->lacks_plugin || capture->devices->len == 0)
        return;
    g_autoptr(GError) error = NULL;
    triggers->plugin =
        np_registry_find_soc(np_registry_shared(triggers->settings->plugins_path),
                             np_folder_info(capture->devices->pdata[0], NP_INFO_SOC),
                             capture->chip_id, triggers->settings->fallback_plugin, &error);
    triggers->lacks_plugin = !triggers->plugin;
    if (error)
        np_log("the recorder cannot see the device's steps or hangs: %s", error->message);
}

/* Adds a stream by its name, such as "device_0/data/ts_track.data.0". */
static void add_device_stream(NpTriggers *triggers, uint32_t index, const char *name)
{
    uint64_t device = g_ascii_strtoull(name + strlen("device_"), NULL, 10);
    g_autofree char *file = g_path_get_basename(name);
    char *number = strrchr(file, '.');
    if (!number || device >= NP_HOST_DEVICE)
        return;
    *number = '\0';
    if (!triggers->devices[device].silence.since_ns)
        read_metadata(triggers);
    triggers->devices[device].silence = (Silence){triggers->now_ns};
    const npuprof_stream *format =
        triggers->plugin ? np_plugin_stream_named(triggers->plugin, file) : NULL;
    if (!format ||
        (format->role != NPUPROF_STREAM_TRACK && format->role != NPUPROF_STREAM_TASK_LOG))
        return;
    DeviceStream *stream = g_new(DeviceStream, 1);
    *stream =
        (DeviceStream){triggers,
                       {index},
                       (uint32_t)device,
                       format,
                       .begun = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    if (np_decoding_open(&stream->decoding, np_plugin_decoder(triggers->plugin), format,
                         (npuprof_decoding){take_events, stream, .live = true}))
        g_ptr_array_add(triggers->streams, stream);
    else
        free_stream(stream);
}

static void find_new_streams(NpTriggers *triggers)
{
    const NpWriterState *writer_state = &triggers->recorder->ring->state->writer_state;
    for (; triggers->known_streams < triggers->checkpoint.stream_count; triggers->known_streams++) {
        const char *name = writer_state->streams[triggers->known_streams].name;
        if (np_stream_origin(name) == NP_SLICES_OF_DEVICES) {
            add_device_stream(triggers, triggers->known_streams, name);
        } else if (g_ascii_strcasecmp(name, MARKS_STREAM) == 0) {
            read_metadata(triggers);
            triggers->marks.stream = triggers->known_streams;
        } else if (g_str_equal(name, LAUNCHES_STREAM)) {
            triggers->launches.stream = triggers->known_streams;
        } else if (g_str_equal(name, ID_LAYOUT_STREAM)) {
            triggers->id_layout.stream = triggers->known_streams;
        }
    }
}

static void note_progress(NpTriggers *triggers)
{
    uint64_t logged[NP_HOST_DEVICE] = {0};
    for (guint i = 0; i < triggers->streams->len; i++) {
        const DeviceStream *stream = triggers->streams->pdata[i];
        const NpStreamPosition *position = &triggers->checkpoint.streams[stream->follower.stream];
        if (stream->format->role != NPUPROF_STREAM_TASK_LOG)
            continue;
        logged[stream->device] += position->written + position->unwritten;
        triggers->devices[stream->device].has_task_log = true;
    }
    for (uint32_t id = 0; id < NP_HOST_DEVICE; id++) {
        Device *device = &triggers->devices[id];
        if (device->logged != logged[id])
            device->silence = (Silence){triggers->now_ns};
        device->logged = logged[id];
    }
}

void np_triggers_update(NpTriggers *triggers, int64_t now_ns)
{
    const NpRing *ring = triggers->recorder->ring;
    triggers->now_ns = now_ns;
    np_ring_read_checkpoint(ring, &triggers->checkpoint);
    find_new_streams(triggers);
    note_progress(triggers);
    follow(triggers, &triggers->id_layout, take_id_layout);
    for (guint i = 0; i < triggers->streams->len; i++) {
        DeviceStream *stream = triggers->streams->pdata[i];
        if (stream->format->role == NPUPROF_STREAM_TRACK)
            catch_up(stream);
    }
    follow(triggers, &triggers->marks, take_marks);
    take_optimizer_steps(triggers);
    ring->state->usual_step_ns = np_step_times_usual_ns(triggers->steps);
}

char *np_triggers_take_slow_step(NpTriggers *triggers)
{
    return np_step_times_take_slow(triggers->steps);
}

static bool has_running_task(NpTriggers *triggers, uint32_t device)
{
    bool found = false;
    for (guint i = 0; i < triggers->streams->len; i++) {
        DeviceStream *stream = triggers->streams->pdata[i];
        if (stream->device != device || stream->format->role != NPUPROF_STREAM_TASK_LOG)
            continue;
        catch_up(stream);
        found |= g_hash_table_size(stream->begun) > 0;
    }
    return found;
}

/* The watch begins after a quarter of the limit, and anew at a launch on an idle device. */
static void watch_silence(NpTriggers *triggers, Device *device)
{
    Silence *silence = &device->silence;
    if (triggers->now_ns - silence->since_ns < triggers->settings->hang_ns / 4)
        return;
    follow(triggers, &triggers->launches, take_launches);
    if (silence->state == SILENCE_SHORT)
        *silence = (Silence){silence->since_ns, SILENCE_WATCHED, device->last_launch};
    else if (silence->state == SILENCE_IDLE && np_last_launch_is_waiting(&device->last_launch))
        *silence = (Silence){triggers->now_ns, SILENCE_WATCHED, device->last_launch};
}

static bool is_due(const NpTriggers *triggers, const Silence *silence)
{
    return silence->state == SILENCE_WATCHED &&
           triggers->now_ns - silence->since_ns >= triggers->settings->hang_ns;
}

/* A log that has always been empty may be of a channel that was refused, which is a problem. */
static bool can_trust_log(const NpTriggers *triggers, const Device *device)
{
    if (device->logged)
        return true;
    g_autoptr(NpAccount) account = np_account_read(triggers->recorder->ring->capture, NULL);
    return account && account->problems->len == 0;
}

/* What a device that has been silent for the limit has failed to do; NULL if it is idle. */
static const char *judge_silence(NpTriggers *triggers, uint32_t id)
{
    follow(triggers, &triggers->launches, take_launches);
    if (has_running_task(triggers, id))
        return "finished nothing";
    const Device *device = &triggers->devices[id];
    bool is_waiting = np_last_launch_is_waiting(&device->silence.awaited);
    return is_waiting && can_trust_log(triggers, device) ? "started none of it" : NULL;
}

char *np_triggers_take_hang(NpTriggers *triggers)
{
    NpRecorder *recorder = triggers->recorder;
    char *sentence = NULL;
    for (uint32_t id = 0; triggers->settings->hang_ns && id < NP_HOST_DEVICE; id++) {
        Device *device = &triggers->devices[id];
        Silence *silence = &device->silence;
        if (device->has_task_log)
            watch_silence(triggers, device);
        if (!is_due(triggers, silence))
            continue;
        /* The device may only be holding its records back. */
        np_recorder_wait_for_flush(recorder, np_recorder_ask_for_flush(recorder),
                                   triggers->now_ns + ANSWER_PATIENCE_NS);
        np_triggers_update(triggers, triggers->now_ns);
        if (np_recorder_is_suspended(recorder))
            *silence = (Silence){triggers->now_ns};
        if (!is_due(triggers, silence))
            continue;
        const char *failure = judge_silence(triggers, id);
        silence->state = failure ? SILENCE_HUNG : SILENCE_IDLE;
        if (failure && !sentence)
            sentence =
                g_strdup_printf("device %u had work and %s for %.1f s", id, failure,
                                (double)(triggers->now_ns - silence->since_ns) / NP_NS_PER_S);
    }
    return sentence;
}
