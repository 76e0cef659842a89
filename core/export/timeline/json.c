/* Chrome's trace events. Written by hand: json-c builds a tree, and these files reach gigabytes. */
#include "export/timeline/trace.h"

#include <math.h>

#include "export/values.h"

typedef struct {
    NpTrace trace;
    NpOutput *output;
    gboolean has_events;
} JsonTrace;

/* '<' and '>' are escaped as well, so that the text can stand inside a web page. */
static const bool needs_escape[256] = {
    [0 ... 31] = true, ['"'] = true, ['\\'] = true,
    ['<'] = true,      ['>'] = true, [127 ... 255] = true,
};

static void put_escaped(NpOutput *output, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        char code[sizeof "\\u0000"];
        if (character < 0xA0 && needs_escape[character])
            np_output_bytes(output, code,
                            (size_t)g_snprintf(code, sizeof code, "\\u%04x", character));
        else
            np_output_bytes(output, at, (size_t)(g_utf8_next_char(at) - at));
    }
}

static void put_string(NpOutput *output, const char *text)
{
    const char *end = text;
    while (!needs_escape[(uint8_t)*end])
        end++;
    np_output_char(output, '"');
    np_output_bytes(output, text, (size_t)(end - text));
    if (*end)
        put_escaped(output, end);
    np_output_char(output, '"');
}

static void put_arg(NpOutput *output, const NpTraceArg *arg)
{
    np_output_char(output, '"');
    np_output_text(output, arg->key);
    np_output_text(output, "\":");
    switch (arg->kind) {
    case NP_ARG_TEXT:
        put_string(output, arg->text);
        break;
    case NP_ARG_INTEGER:
        np_output_integer(output, arg->integer);
        break;
    case NP_ARG_REAL:
        if (isfinite(arg->real))
            np_output_real(output, arg->real, 9, NP_ZEROS_ONE);
        else
            put_string(output, "N/A");
        break;
    case NP_ARG_DURATION:
        np_output_microseconds(output, arg->integer, NP_ZEROS_ONE);
        break;
    }
}

/* The last member of an event. */
static void end_with_args(NpOutput *output, const NpTraceArg *args, size_t count)
{
    np_output_text(output, ",\"args\":{");
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            np_output_char(output, ',');
        put_arg(output, &args[i]);
    }
    np_output_text(output, "}}");
}

/* Up to where the name's value goes. */
static NpOutput *begin_event(NpTrace *trace)
{
    JsonTrace *self = (JsonTrace *)trace;
    if (self->has_events)
        np_output_char(self->output, ',');
    self->has_events = TRUE;
    np_output_text(self->output, "\n{\"name\":");
    return self->output;
}

static void put_place(NpOutput *output, uint64_t pid, uint32_t tid)
{
    np_output_text(output, ",\"pid\":");
    np_output_unsigned(output, pid);
    np_output_text(output, ",\"tid\":");
    np_output_unsigned(output, tid);
}

/* A string, since a JSON number cannot hold Unix microseconds with three decimals. */
static void put_time(NpOutput *output, int64_t time_ns)
{
    np_output_text(output, ",\"ts\":\"");
    np_output_microseconds(output, time_ns, NP_ZEROS_ALL);
    np_output_char(output, '"');
}

static void put_category(NpOutput *output, const char *category)
{
    np_output_text(output, ",\"cat\":");
    put_string(output, category);
}

static void write_metadata(NpTrace *trace, const char *name, uint64_t pid, uint32_t tid,
                           NpTraceArg arg)
{
    NpOutput *output = begin_event(trace);
    put_string(output, name);
    put_place(output, pid, tid);
    np_output_text(output, ",\"ph\":\"M\"");
    end_with_args(output, &arg, 1);
}

static void add_process(NpTrace *trace, const NpTraceProcess *process)
{
    write_metadata(trace, "process_name", process->pid, 0, np_arg_text("name", process->name));
    write_metadata(trace, "process_labels", process->pid, 0, np_arg_text("labels", process->label));
    write_metadata(trace, "process_sort_index", process->pid, 0,
                   np_arg_integer("sort_index", process->layer));
}

static void add_track(NpTrace *trace, const NpTraceTrack *track)
{
    uint64_t pid = track->process->pid;
    write_metadata(trace, "thread_name", pid, track->tid, np_arg_text("name", track->name));
    write_metadata(trace, "thread_sort_index", pid, track->tid,
                   np_arg_integer("sort_index", track->tid));
}

static void write_flow(NpTrace *trace, const NpTraceTrack *track, const NpTraceSlice *slice)
{
    const NpTraceFlow *flow = &slice->flow;
    NpOutput *output = begin_event(trace);
    np_output_char(output, '"');
    np_output_text(output, flow->prefix);
    np_output_unsigned(output, flow->number);
    np_output_char(output, '"');
    put_place(output, track->process->pid, track->tid);
    put_time(output, slice->start_ns);
    put_category(output, flow->category);
    np_output_text(output, ",\"id\":\"");
    np_output_unsigned(output, flow->id);
    if (flow->ends_here)
        np_output_text(output, "\",\"ph\":\"f\",\"bp\":\"e\"}");
    else
        np_output_text(output, "\",\"ph\":\"s\"}");
}

static void write_slice(NpTrace *trace, const NpTraceTrack *track, const NpTraceSlice *slice)
{
    NpOutput *output = begin_event(trace);
    put_string(output, slice->name);
    put_place(output, track->process->pid, track->tid);
    put_time(output, slice->start_ns);
    np_output_text(output, ",\"dur\":");
    np_output_microseconds(output, np_elapsed(slice->start_ns, slice->end_ns), NP_ZEROS_ONE);
    np_output_text(output, ",\"ph\":\"X\"");
    if (slice->category)
        put_category(output, slice->category);
    end_with_args(output, slice->args, slice->arg_count);
    if (slice->flow.category)
        write_flow(trace, track, slice);
}

static void write_sample(NpTrace *trace, const NpTraceProcess *process, const char *name,
                         const char *series, int64_t time_ns, double value)
{
    NpOutput *output = begin_event(trace);
    put_string(output, name);
    put_place(output, process->pid, 0);
    put_time(output, time_ns);
    np_output_text(output, ",\"ph\":\"C\",\"args\":{");
    put_string(output, series);
    np_output_char(output, ':');
    np_output_real(output, value, 6, NP_ZEROS_NONE);
    np_output_text(output, "}}");
}

static void close_trace(NpTrace *trace)
{
    JsonTrace *self = (JsonTrace *)trace;
    np_output_text(self->output, "\n]\n");
    np_output_close(self->output);
    g_free(self);
}

NpTrace *np_json_trace_new(NpOutput *output)
{
    JsonTrace *self = g_new0(JsonTrace, 1);
    self->trace = (NpTrace){add_process, add_track, write_slice, write_sample, close_trace};
    self->output = output;
    np_output_char(self->output, '[');
    return &self->trace;
}
