/* Perfetto's trace: track events with interned names, in deflated runs of packets. */
#include "export/timeline/trace.h"

#include <math.h>
#include <zlib.h>

#include "export/timeline/protobuf.h"

/* Field numbers of perfetto.protos, message by message. */
enum {
    TRACE_PACKET = 1
};
enum {
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE_ID = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_COMPRESSED = 50,
    PACKET_TRACK_DESCRIPTOR = 60,
};
enum {
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8
};
enum {
    PROCESS_PID = 1,
    PROCESS_NAME = 6
};
enum {
    EVENT_CATEGORY_IID = 3,
    EVENT_ANNOTATION = 4,
    EVENT_TYPE = 9,
    EVENT_NAME_IID = 10,
    EVENT_TRACK = 11,
    EVENT_COUNTER_VALUE = 44,
    EVENT_FLOW_ID = 47,
};
enum {
    ANNOTATION_NAME_IID = 1,
    ANNOTATION_INTEGER = 4,
    ANNOTATION_REAL = 5,
    ANNOTATION_TEXT_IID = 17
};
enum {
    INTERNED_IID = 1,
    INTERNED_TEXT = 2
};

enum {
    TYPE_SLICE_BEGIN = 1,
    TYPE_SLICE_END = 2,
    TYPE_COUNTER = 4
};
enum {
    SEQUENCE_STATE_CLEARED = 1
};

typedef enum {
    CATEGORIES,
    NAMES,
    KEYS,
    TEXTS,
    DICTIONARY_COUNT
} Dictionary;

/* Their fields in InternedData. */
static const unsigned dictionary_fields[DICTIONARY_COUNT] = {
    [CATEGORIES] = 1, [NAMES] = 2, [KEYS] = 3, [TEXTS] = 29};

/* Perfetto wants a compressed packet below 512 KiB. */
#define RUN_BYTES ((size_t)256 * 1024)

/* A slice looks for room in this many lanes before it opens another. */
#define LANES_SEARCHED 64

/* Slices of one Perfetto track must nest. Those that only overlap go to further lanes. */
typedef struct {
    uint64_t uuid;
    int64_t last_start_ns;
    GArray *open_ends; /* int64_t, the outermost first. */
} Lane;

typedef struct {
    NpTrace trace;
    NpOutput *output;
    GString *packets;  /* Not yet compressed. */
    GString *interned; /* New entries, for the packet being written. */
    z_stream deflater;
    GHashTable *dictionaries[DICTIONARY_COUNT]; /* A text to its iid. */
    GHashTable *processes;                      /* NpTraceProcess to its uuid. */
    GHashTable *counters;                       /* "pid name series" to its uuid. */
    GPtrArray *lanes;                           /* For each track, a GArray of Lane. */
    uint64_t last_uuid;
} Perfetto;

static void write_run(Perfetto *self)
{
    size_t room = deflateBound(&self->deflater, self->packets->len);
    g_autofree Bytef *deflated = g_malloc(room);
    deflateReset(&self->deflater);
    self->deflater.next_in = (Bytef *)self->packets->str;
    self->deflater.avail_in = (uInt)self->packets->len;
    self->deflater.next_out = deflated;
    self->deflater.avail_out = (uInt)room;
    if (deflate(&self->deflater, Z_FINISH) != Z_STREAM_END)
        np_output_folder_fail(self->output->folder, self->output->name, "zlib failed");

    GString *out = g_string_truncate(self->packets, 0);
    size_t packet = np_proto_begin(out, TRACE_PACKET);
    np_proto_bytes(out, PACKET_COMPRESSED, deflated, self->deflater.total_out);
    np_proto_end(out, packet);
    np_output_bytes(self->output, out->str, out->len);
    g_string_truncate(out, 0);
}

static size_t begin_packet(Perfetto *self)
{
    size_t packet = np_proto_begin(self->packets, TRACE_PACKET);
    np_proto_number(self->packets, PACKET_SEQUENCE_ID, 1);
    return packet;
}

static void end_packet(Perfetto *self, size_t packet)
{
    if (self->interned->len > 0) {
        np_proto_bytes(self->packets, PACKET_INTERNED_DATA, self->interned->str,
                       self->interned->len);
        g_string_truncate(self->interned, 0);
    }
    np_proto_end(self->packets, packet);
    if (self->packets->len >= RUN_BYTES)
        write_run(self);
}

static uint64_t intern(Perfetto *self, Dictionary dictionary, const char *text)
{
    GHashTable *known = self->dictionaries[dictionary];
    size_t iid = GPOINTER_TO_SIZE(g_hash_table_lookup(known, text));
    if (iid)
        return iid;
    iid = g_hash_table_size(known) + 1;
    g_hash_table_insert(known, g_strdup(text), GSIZE_TO_POINTER(iid));
    size_t entry = np_proto_begin(self->interned, dictionary_fields[dictionary]);
    np_proto_number(self->interned, INTERNED_IID, iid);
    np_proto_text(self->interned, INTERNED_TEXT, text);
    np_proto_end(self->interned, entry);
    return iid;
}

/* Returns the uuid of a new track under the process. */
static uint64_t describe_track(Perfetto *self, const NpTraceProcess *process, const char *name,
                               gboolean is_counter)
{
    GString *out = self->packets;
    size_t packet = begin_packet(self);
    size_t track = np_proto_begin(out, PACKET_TRACK_DESCRIPTOR);
    np_proto_number(out, TRACK_UUID, ++self->last_uuid);
    np_proto_number(out, TRACK_PARENT,
                    GPOINTER_TO_SIZE(g_hash_table_lookup(self->processes, process)));
    np_proto_text(out, TRACK_NAME, name);
    if (is_counter)
        np_proto_bytes(out, TRACK_COUNTER, "", 0);
    np_proto_end(out, track);
    end_packet(self, packet);
    return self->last_uuid;
}

static void add_process(NpTrace *trace, const NpTraceProcess *process)
{
    Perfetto *self = (Perfetto *)trace;
    GString *out = self->packets;
    g_autofree char *name = g_strdup_printf("%s (%s)", process->name, process->label);
    g_hash_table_insert(self->processes, (void *)process, GSIZE_TO_POINTER(++self->last_uuid));

    size_t packet = begin_packet(self);
    size_t track = np_proto_begin(out, PACKET_TRACK_DESCRIPTOR);
    np_proto_number(out, TRACK_UUID, self->last_uuid);
    size_t descriptor = np_proto_begin(out, TRACK_PROCESS);
    /* The JSON's pids can pass the 31 bits that this field has. */
    np_proto_number(out, PROCESS_PID, g_hash_table_size(self->processes));
    np_proto_text(out, PROCESS_NAME, name);
    np_proto_end(out, descriptor);
    np_proto_end(out, track);
    end_packet(self, packet);
}

static void clear_lane(void *lane)
{
    g_array_unref(((Lane *)lane)->open_ends);
}

static void add_track(NpTrace *trace, G_GNUC_UNUSED const NpTraceTrack *track)
{
    GArray *lanes = g_array_new(FALSE, FALSE, sizeof(Lane));
    g_array_set_clear_func(lanes, clear_lane);
    g_ptr_array_add(((Perfetto *)trace)->lanes, lanes);
}

static gboolean enter_lane(Lane *lane, int64_t start_ns, int64_t end_ns)
{
    if (start_ns < lane->last_start_ns)
        return FALSE;
    guint depth = lane->open_ends->len;
    while (depth > 0 && g_array_index(lane->open_ends, int64_t, depth - 1) <= start_ns)
        depth--;
    if (depth > 0 && g_array_index(lane->open_ends, int64_t, depth - 1) < end_ns)
        return FALSE;
    g_array_set_size(lane->open_ends, depth + 1);
    g_array_index(lane->open_ends, int64_t, depth) = end_ns;
    lane->last_start_ns = start_ns;
    return TRUE;
}

static uint64_t find_lane(Perfetto *self, const NpTraceTrack *track, int64_t start_ns,
                          int64_t end_ns)
{
    GArray *lanes = self->lanes->pdata[track->number];
    for (guint i = lanes->len - MIN(lanes->len, LANES_SEARCHED); i < lanes->len; i++) {
        Lane *lane = &g_array_index(lanes, Lane, i);
        if (enter_lane(lane, start_ns, end_ns))
            return lane->uuid;
    }
    Lane lane = {describe_track(self, track->process, track->name, FALSE), start_ns,
                 g_array_new(FALSE, FALSE, sizeof(int64_t))};
    enter_lane(&lane, start_ns, end_ns);
    g_array_append_val(lanes, lane);
    return lane.uuid;
}

typedef struct {
    size_t packet, event;
} OpenEvent;

static OpenEvent begin_event(Perfetto *self, unsigned type, uint64_t uuid, int64_t time_ns)
{
    OpenEvent open = {.packet = begin_packet(self)};
    np_proto_number(self->packets, PACKET_TIMESTAMP, (uint64_t)MAX(time_ns, 0));
    open.event = np_proto_begin(self->packets, PACKET_TRACK_EVENT);
    np_proto_number(self->packets, EVENT_TYPE, type);
    np_proto_number(self->packets, EVENT_TRACK, uuid);
    return open;
}

static void end_event(Perfetto *self, OpenEvent open)
{
    np_proto_end(self->packets, open.event);
    end_packet(self, open.packet);
}

static void put_arg(Perfetto *self, const NpTraceArg *arg)
{
    GString *out = self->packets;
    size_t annotation = np_proto_begin(out, EVENT_ANNOTATION);
    np_proto_number(out, ANNOTATION_NAME_IID, intern(self, KEYS, arg->key));
    if (arg->kind == NP_ARG_INTEGER)
        np_proto_number(out, ANNOTATION_INTEGER, (uint64_t)arg->integer);
    else if (arg->kind == NP_ARG_DURATION)
        np_proto_fixed64(out, ANNOTATION_REAL, &(double){(double)arg->integer / 1000});
    else if (arg->kind == NP_ARG_REAL && isfinite(arg->real))
        np_proto_fixed64(out, ANNOTATION_REAL, &arg->real);
    else
        np_proto_number(out, ANNOTATION_TEXT_IID,
                        intern(self, TEXTS, arg->kind == NP_ARG_TEXT ? arg->text : "N/A"));
    np_proto_end(out, annotation);
}

static void write_slice(NpTrace *trace, const NpTraceTrack *track, const NpTraceSlice *slice)
{
    Perfetto *self = (Perfetto *)trace;
    int64_t end_ns = MAX(slice->start_ns, slice->end_ns);
    uint64_t uuid = find_lane(self, track, slice->start_ns, end_ns);

    OpenEvent begin = begin_event(self, TYPE_SLICE_BEGIN, uuid, slice->start_ns);
    np_proto_number(self->packets, EVENT_NAME_IID, intern(self, NAMES, slice->name));
    if (slice->category)
        np_proto_number(self->packets, EVENT_CATEGORY_IID,
                        intern(self, CATEGORIES, slice->category));
    for (size_t i = 0; i < slice->arg_count; i++)
        put_arg(self, &slice->args[i]);
    /* No end terminates its flow, since a graph's launch leads to each of its replays. */
    if (slice->flow.category)
        np_proto_fixed64(self->packets, EVENT_FLOW_ID, &(uint64_t){slice->flow.id + 1});
    end_event(self, begin);

    /* The reader sorts by time and keeps the order of equal times, so the end can follow at once.
     */
    end_event(self, begin_event(self, TYPE_SLICE_END, uuid, end_ns));
}

static void write_sample(NpTrace *trace, const NpTraceProcess *process, const char *name,
                         const char *series, int64_t time_ns, double value)
{
    Perfetto *self = (Perfetto *)trace;
    g_autofree char *key =
        g_strdup_printf("%" G_GUINT64_FORMAT " %s %s", process->pid, name, series);
    uint64_t uuid = GPOINTER_TO_SIZE(g_hash_table_lookup(self->counters, key));
    if (!uuid) {
        uuid = describe_track(self, process, strchr(key, ' ') + 1, TRUE);
        g_hash_table_insert(self->counters, g_steal_pointer(&key), GSIZE_TO_POINTER(uuid));
    }
    OpenEvent sample = begin_event(self, TYPE_COUNTER, uuid, time_ns);
    np_proto_fixed64(self->packets, EVENT_COUNTER_VALUE, &value);
    end_event(self, sample);
}

static void close_trace(NpTrace *trace)
{
    Perfetto *self = (Perfetto *)trace;
    if (self->packets->len > 0)
        write_run(self);
    np_output_close(self->output);
    deflateEnd(&self->deflater);
    for (int i = 0; i < DICTIONARY_COUNT; i++)
        g_hash_table_unref(self->dictionaries[i]);
    g_hash_table_unref(self->processes);
    g_hash_table_unref(self->counters);
    g_ptr_array_unref(self->lanes);
    g_string_free(self->packets, TRUE);
    g_string_free(self->interned, TRUE);
    g_free(self);
}

NpTrace *np_perfetto_trace_new(NpOutput *output)
{
    Perfetto *self = g_new0(Perfetto, 1);
    self->trace = (NpTrace){add_process, add_track, write_slice, write_sample, close_trace};
    self->output = output;
    self->packets = g_string_new(NULL);
    self->interned = g_string_new(NULL);
    for (int i = 0; i < DICTIONARY_COUNT; i++)
        self->dictionaries[i] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    self->processes = g_hash_table_new(NULL, NULL);
    self->counters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    self->lanes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    deflateInit(&self->deflater, Z_BEST_SPEED); /* A failure shows when it is used. */

    /* Left uncompressed: readers tell the format from the first packet. */
    size_t packet = begin_packet(self);
    np_proto_number(self->packets, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
    end_packet(self, packet);
    np_output_bytes(self->output, self->packets->str, self->packets->len);
    g_string_truncate(self->packets, 0);
    return &self->trace;
}
