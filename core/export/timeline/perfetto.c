/* Perfetto's trace: track events with interned names, in deflated runs of packets. */
#include "export/timeline/trace.h"

#include "export/timeline/deflater.h"
#include "export/timeline/protobuf.h"

/* Field numbers of perfetto.protos, message by message. */
enum {
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE_ID = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_TRACK_DESCRIPTOR = 60,
};
enum {
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8
};
enum {
    PROCESS_PID = 1,
    PROCESS_NAME = 6
};
enum {
    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5
};
enum {
    EVENT_CATEGORY_IID = 3,
    EVENT_ANNOTATION = 4,
    EVENT_LEGACY = 6,
    EVENT_TYPE = 9,
    EVENT_NAME_IID = 10,
    EVENT_TRACK = 11,
    EVENT_COUNTER_VALUE = 44,
    EVENT_FLOW_ID = 47,
};
enum {
    ANNOTATION_NAME_IID = 1,
    ANNOTATION_UNSIGNED = 3,
    ANNOTATION_INTEGER = 4,
    ANNOTATION_REAL = 5,
    ANNOTATION_TEXT = 6,
    ANNOTATION_TEXT_IID = 17
};
enum {
    LEGACY_PHASE = 2,
    LEGACY_ID = 6,
    LEGACY_BIND_TO_ENCLOSING = 12
};
enum {
    INTERNED_IID = 1,
    INTERNED_TEXT = 2
};

enum {
    TYPE_SLICE_BEGIN = 1,
    TYPE_SLICE_END = 2,
    TYPE_INSTANT = 3,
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

/* The field of each dictionary in InternedData. */
static const unsigned dictionary_fields[DICTIONARY_COUNT] = {
    [CATEGORIES] = 1, [NAMES] = 2, [KEYS] = 3, [TEXTS] = 29};

/* Perfetto wants a compressed packet below 512 KiB. */
#define RUN_BYTES ((size_t)256 * 1024)

/* Past this many interned texts, writer and reader forget them all, so that memory stays flat. */
#define MAX_INTERNED 100000

/* Threads count from here, so that none has the id of a process. */
#define FIRST_TID 1000000
/* A process's uuid is this and its pid. Those of tracks count from 1. */
#define PROCESS_UUIDS (UINT64_C(1) << 32)

#define RECENT_SLOTS 1024

/* A text that stays where it is, and so can be known by its address. */
typedef struct {
    const char *text;
    uint64_t iid;
} Recent;

typedef struct {
    NpTrace trace;
    NpDeflater *deflater;
    GString *packets;                           /* Not yet compressed. */
    GString *interned;                          /* New entries, for the packet being written. */
    GHashTable *dictionaries[DICTIONARY_COUNT]; /* A text to its iid. */
    GHashTable *processes;                      /* NpTraceProcess to its pid. */
    GHashTable *counters;                       /* "pid name series" to its uuid. */
    GArray *tracks;                             /* Each one's uuid. */
    uint64_t last_uuid, last_arrow;
    size_t last_iids[DICTIONARY_COUNT];
    Recent recent[DICTIONARY_COUNT][RECENT_SLOTS];
    size_t interned_count; /* How many texts were interned since they were last forgotten. */
} Perfetto;

static size_t begin_packet(Perfetto *self)
{
    size_t packet = np_proto_begin(self->packets, NP_TRACE_PACKET);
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
        self->packets = np_deflater_add(self->deflater, self->packets);
}

static uint64_t intern(Perfetto *self, Dictionary dictionary, const char *text)
{
    GHashTable *known = self->dictionaries[dictionary];
    size_t iid = GPOINTER_TO_SIZE(g_hash_table_lookup(known, text));
    if (iid)
        return iid;
    iid = ++self->last_iids[dictionary];
    self->interned_count++;
    g_hash_table_insert(known, g_strdup(text), GSIZE_TO_POINTER(iid));
    size_t entry = np_proto_begin(self->interned, dictionary_fields[dictionary]);
    np_proto_number(self->interned, INTERNED_IID, iid);
    np_proto_text(self->interned, INTERNED_TEXT, text);
    np_proto_end(self->interned, entry);
    return iid;
}

static inline uint64_t intern_lasting(Perfetto *self, Dictionary dictionary, const char *text)
{
    Recent *slot = &self->recent[dictionary][(uintptr_t)text % RECENT_SLOTS];
    if (slot->text != text)
        *slot = (Recent){text, intern(self, dictionary, text)};
    return slot->iid;
}

/* Returns the uuid of a new track under the process. */
static uint64_t describe_track(Perfetto *self, const NpTraceProcess *process, const char *name,
                               gboolean is_counter)
{
    GString *out = self->packets;
    size_t packet = begin_packet(self);
    size_t track = np_proto_begin(out, PACKET_TRACK_DESCRIPTOR);
    np_proto_number(out, TRACK_UUID, ++self->last_uuid);
    size_t pid = GPOINTER_TO_SIZE(g_hash_table_lookup(self->processes, process));
    np_proto_number(out, TRACK_PARENT, PROCESS_UUIDS + pid);
    np_proto_text(out, TRACK_NAME, name);
    if (is_counter) {
        np_proto_bytes(out, TRACK_COUNTER, "", 0);
    } else {
        /* Perfetto takes the events of write_arrow only on the track of a thread. */
        size_t thread = np_proto_begin(out, TRACK_THREAD);
        np_proto_number(out, THREAD_PID, pid);
        np_proto_number(out, THREAD_TID, FIRST_TID + self->tracks->len);
        np_proto_text(out, THREAD_NAME, name);
        np_proto_end(out, thread);
    }
    np_proto_end(out, track);
    end_packet(self, packet);
    return self->last_uuid;
}

static void add_process(NpTrace *trace, const NpTraceProcess *process)
{
    Perfetto *self = (Perfetto *)trace;
    GString *out = self->packets;
    /* The JSON's pids can pass the 31 bits that a pid has here. */
    size_t pid = g_hash_table_size(self->processes) + 1;
    g_autofree char *name = g_strdup_printf("%s (%s)", process->name, process->label);
    /* It may be of another capture, whose texts have the addresses of the last one's. */
    memset(self->recent, 0, sizeof self->recent);
    g_hash_table_insert(self->processes, (void *)process, GSIZE_TO_POINTER(pid));

    size_t packet = begin_packet(self);
    size_t track = np_proto_begin(out, PACKET_TRACK_DESCRIPTOR);
    np_proto_number(out, TRACK_UUID, PROCESS_UUIDS + pid);
    size_t descriptor = np_proto_begin(out, TRACK_PROCESS);
    np_proto_number(out, PROCESS_PID, pid);
    np_proto_text(out, PROCESS_NAME, name);
    np_proto_end(out, descriptor);
    np_proto_end(out, track);
    end_packet(self, packet);
}

static void add_track(NpTrace *trace, const NpTraceTrack *track)
{
    Perfetto *self = (Perfetto *)trace;
    uint64_t uuid = describe_track(self, track->process, track->name, FALSE);
    g_array_append_val(self->tracks, uuid);
}

static void forget_interned(Perfetto *self)
{
    for (int i = 0; i < DICTIONARY_COUNT; i++)
        g_hash_table_remove_all(self->dictionaries[i]);
    self->interned_count = 0;
    memset(self->recent, 0, sizeof self->recent);
    size_t packet = begin_packet(self);
    np_proto_number(self->packets, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
    end_packet(self, packet);
}

typedef struct {
    size_t packet, event;
} OpenEvent;

static inline OpenEvent begin_event(Perfetto *self, unsigned type, uint64_t uuid, int64_t time_ns)
{
    OpenEvent open = {.packet = begin_packet(self)};
    np_proto_number(self->packets, PACKET_TIMESTAMP, (uint64_t)MAX(time_ns, 0));
    open.event = np_proto_begin(self->packets, PACKET_TRACK_EVENT);
    if (type)
        np_proto_number(self->packets, EVENT_TYPE, type);
    np_proto_number(self->packets, EVENT_TRACK, uuid);
    return open;
}

static void end_event(Perfetto *self, OpenEvent open)
{
    np_proto_end(self->packets, open.event);
    end_packet(self, open.packet);
}

static void put_number(GString *out, NpDatum number, const npuprof_field *format)
{
    char text[NP_NUMBER_ROOM];
    if (format->style == NPUPROF_STYLE_TIME)
        np_proto_bytes(
            out, ANNOTATION_TEXT, text,
            (size_t)(np_format_number(text, number.cell, number.type, format, 0) - text));
    else if (format->style == NPUPROF_STYLE_DURATION)
        np_proto_fixed64(out, ANNOTATION_REAL, &(double){np_datum_number(number) / 1000});
    else if (number.type == NPUPROF_TYPE_REAL)
        np_proto_fixed64(out, ANNOTATION_REAL, &number.cell.real);
    else
        np_proto_number(
            out, number.type == NPUPROF_TYPE_UNSIGNED ? ANNOTATION_UNSIGNED : ANNOTATION_INTEGER,
            (uint64_t)number.cell.integer);
}

static void put_arg(Perfetto *self, const NpTraceArg *arg)
{
    GString *out = self->packets;
    size_t annotation = np_proto_begin(out, EVENT_ANNOTATION);
    np_proto_number(out, ANNOTATION_NAME_IID,
                    arg->plain_key_length ? intern_lasting(self, KEYS, arg->key)
                                          : intern(self, KEYS, arg->key));
    if (arg->value.text && arg->value.cell.integer != NP_COMPOSED)
        np_proto_number(out, ANNOTATION_TEXT_IID, intern_lasting(self, TEXTS, arg->value.text));
    else if (arg->value.text || !npuprof_is_known(arg->value.cell))
        np_proto_number(out, ANNOTATION_TEXT_IID,
                        intern(self, TEXTS, arg->value.text ? arg->value.text : "N/A"));
    else
        put_number(out, arg->value, arg->format);
    np_proto_end(out, annotation);
}

static void put_names(Perfetto *self, const char *name, const char *category)
{
    np_proto_number(self->packets, EVENT_NAME_IID, intern(self, NAMES, name));
    if (category)
        np_proto_number(self->packets, EVENT_CATEGORY_IID, intern(self, CATEGORIES, category));
}

static void write_slice(NpTrace *trace, const NpTraceTrack *track, const NpTraceSlice *slice)
{
    Perfetto *self = (Perfetto *)trace;
    uint64_t uuid = g_array_index(self->tracks, uint64_t, track->number);
    if (self->interned_count > MAX_INTERNED)
        forget_interned(self);

    OpenEvent begin = begin_event(self, slice->is_instant ? TYPE_INSTANT : TYPE_SLICE_BEGIN, uuid,
                                  slice->start_ns);
    put_names(self, slice->name, slice->category);
    for (size_t i = 0; i < slice->arg_count; i++)
        put_arg(self, &slice->args[i]);
    /* Here an id has no category. The high bits also keep it apart from those of legacy events. */
    for (const NpTraceFlow *flow = slice->flows; flow && flow < slice->flows + slice->flow_count;
         flow++)
        np_proto_fixed64(
            self->packets, EVENT_FLOW_ID,
            &(uint64_t){flow->id ^ g_str_hash(flow->category) * UINT64_C(0x9E3779B97F4A7C15)});
    end_event(self, begin);

    /* The reader sorts by time and keeps the order of equal times, so the end can come now. */
    if (!slice->is_instant)
        end_event(self, begin_event(self, TYPE_SLICE_END, uuid, slice->end_ns));
}

static void write_arrow_end(Perfetto *self, const char *category, NpTracePoint point, char phase)
{
    OpenEvent event =
        begin_event(self, 0, g_array_index(self->tracks, uint64_t, point.track->number), point.ns);
    put_names(self, category, category);
    size_t legacy = np_proto_begin(self->packets, EVENT_LEGACY);
    np_proto_number(self->packets, LEGACY_PHASE, (uint64_t)phase);
    np_proto_number(self->packets, LEGACY_ID, self->last_arrow);
    np_proto_number(self->packets, LEGACY_BIND_TO_ENCLOSING, 1);
    np_proto_end(self->packets, legacy);
    end_event(self, event);
}

/*
 * A flow id on a third slice would lead there from the second. So this is an arrow of its own, in
 * the one kind of event that can start at a slice that was written before.
 */
static void write_arrow(NpTrace *trace, const NpTraceFlow *flow, NpTracePoint from, NpTracePoint to)
{
    Perfetto *self = (Perfetto *)trace;
    self->last_arrow++;
    write_arrow_end(self, flow->category, from, 's');
    write_arrow_end(self, flow->category, to, 'f');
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
        self->packets = np_deflater_add(self->deflater, self->packets);
    np_deflater_close(self->deflater);
    for (int i = 0; i < DICTIONARY_COUNT; i++)
        g_hash_table_unref(self->dictionaries[i]);
    g_hash_table_unref(self->processes);
    g_hash_table_unref(self->counters);
    g_array_unref(self->tracks);
    g_string_free(self->packets, TRUE);
    g_string_free(self->interned, TRUE);
    g_free(self);
}

NpTrace *np_perfetto_trace_new(NpOutput *output)
{
    Perfetto *self = g_new0(Perfetto, 1);
    self->trace =
        (NpTrace){add_process, add_track, write_slice, write_sample, close_trace, write_arrow};
    self->packets = g_string_new(NULL);
    self->interned = g_string_new(NULL);
    for (int i = 0; i < DICTIONARY_COUNT; i++)
        self->dictionaries[i] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    self->processes = g_hash_table_new(NULL, NULL);
    self->counters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    self->tracks = g_array_new(FALSE, FALSE, sizeof(uint64_t));

    /* Left uncompressed: readers tell the format from the first packet. */
    forget_interned(self);
    np_output_bytes(output, self->packets->str, self->packets->len);
    g_string_truncate(self->packets, 0);
    self->deflater = np_deflater_new(output);
    return &self->trace;
}
