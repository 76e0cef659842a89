/* Chrome's trace events. Written by hand: json-c builds a tree, and these files reach gigabytes. */
#include "export/timeline/trace.h"

#include "output/digits.h"
#include "output/json-text.h"
#include "output/number.h"
#include "table/time.h"

#define PLACE_SLOTS 64

/* The members "pid" and "tid", which event after event repeats. */
typedef struct {
    uint64_t pid;
    uint32_t tid;
    uint32_t length; /* 0 in an empty slot. */
    char text[64];
} Place;

typedef struct {
    NpTrace trace;
    NpOutput *output;
    bool has_events;
    bool within_kernel;
    Place places[PLACE_SLOTS];
} JsonTrace;

void np_json_put_value(NpOutput *output, NpDatum value, const npuprof_field *format)
{
    if (value.text || !npuprof_is_known(value.cell)) {
        np_json_put_string(output, value.text ? value.text : "N/A");
        return;
    }
    bool as_string = format->style == NPUPROF_STYLE_TIME;
    char *at = np_output_room(output, NP_NUMBER_ROOM + 2);
    *at = '"';
    at = np_format_number(at + as_string, value.cell, value.type, format, 9);
    *at = '"';
    output->at = at + as_string;
}

/* The last member of an event. */
static void end_with_args(NpOutput *output, const NpTraceArg *args, size_t count)
{
    np_output_text(output, ",\"args\":{");
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            np_output_char(output, ',');
        np_json_put_string(output, args[i].key);
        np_output_char(output, ':');
        np_json_put_value(output, args[i].value, args[i].format);
    }
    np_output_text(output, "}}");
}

/* Up to where the name's value goes. */
static inline NpOutput *begin_event(NpTrace *trace)
{
    JsonTrace *self = (JsonTrace *)trace;
    if (self->has_events)
        np_output_char(self->output, ',');
    self->has_events = TRUE;
    np_output_text(self->output, "\n{\"name\":");
    return self->output;
}

static inline void put_place(NpTrace *trace, uint64_t pid, uint32_t tid)
{
    JsonTrace *self = (JsonTrace *)trace;
    Place *place = &self->places[(pid / 8 + tid) % PLACE_SLOTS];
    if (G_UNLIKELY(place->pid != pid || place->tid != tid || !place->length)) {
        *place = (Place){pid, tid};
        char *end = np_format_unsigned(stpcpy(place->text, ",\"pid\":"), pid);
        end = np_format_unsigned(stpcpy(end, ",\"tid\":"), tid);
        place->length = (uint32_t)(end - place->text);
    }
    memcpy(np_output_room(self->output, sizeof place->text), place->text, sizeof place->text);
    self->output->at += place->length;
}

static void put_picoseconds(NpOutput *output, int64_t ps)
{
    np_output_real(output, (double)ps / 1e6, 6, NPUPROF_ZEROS_NONE);
}

/* A string, since a JSON number cannot hold Unix microseconds with three decimals. */
static inline void put_unix_time(NpOutput *output, int64_t ns)
{
    static const char key[] = ",\"ts\":\"";
    char *at = mempcpy(np_output_room(output, sizeof key + NP_NUMBER_ROOM), key, sizeof key - 1);
    at = np_put_microseconds(at, ns, NPUPROF_ZEROS_ALL);
    *at = '"';
    output->at = at + 1;
}

static void put_time(const NpTrace *trace, int64_t time)
{
    const JsonTrace *self = (const JsonTrace *)trace;
    if (self->within_kernel) {
        np_output_text(self->output, ",\"ts\":");
        put_picoseconds(self->output, time);
    } else {
        put_unix_time(self->output, time);
    }
}

static void put_category(NpOutput *output, const char *category)
{
    np_output_text(output, ",\"cat\":");
    np_json_put_string(output, category);
}

static void write_metadata(NpTrace *trace, const char *name, uint64_t pid, uint32_t tid,
                           const char *key, NpDatum value)
{
    NpOutput *output = begin_event(trace);
    np_json_put_string(output, name);
    put_place(trace, pid, tid);
    np_output_text(output, ",\"ph\":\"M\"");
    end_with_args(output, &(NpTraceArg){key, value, &(npuprof_field){0}}, 1);
}

static void add_process(NpTrace *trace, const NpTraceProcess *process)
{
    uint64_t pid = process->pid;
    write_metadata(trace, "process_name", pid, 0, "name", np_datum_text(process->name));
    if (!process->label)
        return;
    write_metadata(trace, "process_labels", pid, 0, "labels", np_datum_text(process->label));
    write_metadata(trace, "process_sort_index", pid, 0, "sort_index",
                   np_datum_integer(process->layer));
}

static void add_track(NpTrace *trace, const NpTraceTrack *track)
{
    uint64_t pid = track->process->pid;
    write_metadata(trace, "thread_name", pid, track->tid, "name", np_datum_text(track->name));
    if (track->process->label)
        write_metadata(trace, "thread_sort_index", pid, track->tid, "sort_index",
                       np_datum_integer(track->order));
}

static void write_flow(NpTrace *trace, const NpTraceFlow *flow, NpTracePoint point)
{
    NpOutput *output = begin_event(trace);
    np_json_put_string(output, flow->name);
    put_place(trace, point.track->process->pid, point.track->tid);
    put_time(trace, point.ns);
    put_category(output, flow->category);
    if (flow->has_number) {
        np_output_text(output, ",\"id\":");
        np_output_unsigned(output, flow->id);
        np_output_text(output, ",\"bp\":\"e\",\"ph\":");
        np_output_bytes(output, flow->ends_here ? "\"f\"}" : "\"s\"}", 4);
        return;
    }
    np_output_text(output, ",\"id\":\"");
    np_output_unsigned(output, flow->id);
    if (flow->ends_here)
        np_output_text(output, "\",\"ph\":\"f\",\"bp\":\"e\"}");
    else
        np_output_text(output, "\",\"ph\":\"s\"}");
}

static void write_arrow(NpTrace *trace, const NpTraceFlow *flow, G_GNUC_UNUSED NpTracePoint from,
                        NpTracePoint to)
{
    write_flow(trace, flow, to);
}

void np_json_put_span(NpOutput *output, int64_t start_ns, int64_t end_ns, const char *category)
{
    put_unix_time(output, start_ns);
    np_output_text(output, ",\"dur\":");
    output->at = np_put_microseconds(np_output_room(output, NP_NUMBER_ROOM),
                                     np_elapsed(start_ns, end_ns), NPUPROF_ZEROS_ONE);
    np_output_text(output, ",\"ph\":\"X\"");
    if (category)
        put_category(output, category);
}

/* All that follows a slice's track. */
static void end_slice(const JsonTrace *self, const NpTraceSlice *slice)
{
    NpOutput *output = self->output;
    if (slice->is_instant || self->within_kernel) {
        put_time(&self->trace, slice->start_ns);
        if (!slice->is_instant) {
            np_output_text(output, ",\"dur\":");
            put_picoseconds(output, np_elapsed(slice->start_ns, slice->end_ns));
        }
        np_output_text(output, slice->is_instant ? ",\"ph\":\"i\"" : ",\"ph\":\"X\"");
        if (slice->category)
            put_category(output, slice->category);
    } else {
        np_json_put_span(output, slice->start_ns, slice->end_ns, slice->category);
    }
    if (self->within_kernel && slice->arg_count == 0)
        np_output_char(output, '}');
    else
        end_with_args(output, slice->args, slice->arg_count);
}

static void write_slice(NpTrace *trace, const NpTraceTrack *track, const NpTraceSlice *slice)
{
    NpOutput *output = begin_event(trace);
    if (slice->json_text) {
        const char *text = slice->json_text + slice->json.offset;
        np_output_bytes(output, text, slice->json.name_size);
        put_place(trace, track->process->pid, track->tid);
        np_output_bytes(output, text + slice->json.name_size,
                        slice->json.size - slice->json.name_size);
    } else {
        np_json_put_string(output, slice->name);
        put_place(trace, track->process->pid, track->tid);
        end_slice((const JsonTrace *)trace, slice);
    }
    for (size_t i = 0; i < slice->flow_count; i++)
        write_flow(trace, &slice->flows[i], (NpTracePoint){track, slice->start_ns});
}

static void write_sample(NpTrace *trace, const NpTraceProcess *process, const char *name,
                         const char *series, int64_t time_ns, double value)
{
    NpOutput *output = begin_event(trace);
    np_json_put_string(output, name);
    put_place(trace, process->pid, 0);
    put_time(trace, time_ns);
    np_output_text(output, ",\"ph\":\"C\",\"args\":{");
    np_json_put_string(output, series);
    np_output_char(output, ':');
    np_output_real(output, value, 6, NPUPROF_ZEROS_NONE);
    np_output_text(output, "}}");
}

static void close_trace(NpTrace *trace)
{
    JsonTrace *self = (JsonTrace *)trace;
    np_output_text(self->output, self->within_kernel ? "\n]}\n" : "\n]\n");
    np_output_close(self->output);
    g_free(self);
}

NpTrace *np_json_trace_new(NpOutput *output)
{
    JsonTrace *self = g_new0(JsonTrace, 1);
    self->trace =
        (NpTrace){add_process, add_track, write_slice, write_sample, close_trace, write_arrow};
    self->output = output;
    np_output_char(self->output, '[');
    return &self->trace;
}

NpTrace *np_json_kernel_trace_new(NpOutput *output, const char *other_data)
{
    np_output_text(output, "{\"displayTimeUnit\":\"ns\",\"otherData\":");
    np_output_text(output, other_data);
    np_output_text(output, ",\"traceEvents\":");
    NpTrace *trace = np_json_trace_new(output);
    ((JsonTrace *)trace)->within_kernel = true;
    return trace;
}
