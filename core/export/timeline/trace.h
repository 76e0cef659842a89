/* Timeline events, apart from the format that stores them. One thread works on a trace. */
#pragma once

#include "output/output.h"
#include "table/datum.h"

/* A group of tracks. */
typedef struct {
    uint64_t pid;
    unsigned layer; /* Its place from the top. */
    const char *name;
    const char *label; /* NULL: none, and then its layer is not written either. */
} NpTraceProcess;

typedef struct {
    const NpTraceProcess *process;
    uint32_t tid;
    const char *name;
    unsigned number; /* In its trace, from 0 in the order of adding. */
    uint32_t order;  /* Its place among the tracks of its process. */
} NpTraceTrack;

typedef struct {
    const char *key;
    NpDatum value;
    const npuprof_field *format; /* How to print the value, if it is a number. */
    /* Optional: the length of a key that needs no escaping, and that stays where it is. */
    size_t plain_key_length;
} NpTraceArg;

/* One end of an arrow between slices. */
typedef struct {
    const char *category;
    const char *name;
    uint64_t id;
    bool ends_here;
    bool has_number, is_lasting; /* As in npuprof_arrow. */
} NpTraceFlow;

/* A slice as JSON, but for its track, which goes after the name. */
typedef struct {
    size_t offset; /* In the text that it was added to. */
    uint32_t name_size, size;
} NpJsonSlice;

typedef struct {
    const char *name;
    const char *category; /* May be NULL. */
    int64_t start_ns, end_ns;
    const NpTraceArg *args;
    size_t arg_count;
    /* Each arrow here has two ends at most, and does not end before it starts. */
    const NpTraceFlow *flows;
    size_t flow_count;
    bool is_instant; /* Drawn as a point. */
    /* Optional, for a JSON trace: these stand for the name, the category and the args. */
    const char *json_text;
    NpJsonSlice json;
} NpTraceSlice;

/* Where a slice that is already in the trace begins. */
typedef struct {
    const NpTraceTrack *track;
    int64_t ns;
} NpTracePoint;

/*
 * Processes and tracks are added before they are used, and stay valid until `close`. The slices of
 * a track must nest, and come by start with the outer one first: the canvas sees to that.
 */
typedef struct NpTrace NpTrace;
struct NpTrace {
    void (*add_process)(NpTrace *self, const NpTraceProcess *process);
    void (*add_track)(NpTrace *self, const NpTraceTrack *track);
    void (*slice)(NpTrace *self, const NpTraceTrack *track, const NpTraceSlice *slice);
    /* Adds a sample of a counter. `value` must be finite. */
    void (*sample)(NpTrace *self, const NpTraceProcess *process, const char *name,
                   const char *series, int64_t time_ns, double value);
    void (*close)(NpTrace *self);
    /* A further end of the arrow that a slice at `from` has started. */
    void (*arrow)(NpTrace *self, const NpTraceFlow *flow, NpTracePoint from, NpTracePoint to);
};

/* Each takes over `output`: Chrome's trace events as the vendor writes them, or Perfetto's own. */
NpTrace *np_json_trace_new(NpOutput *output);
NpTrace *np_perfetto_trace_new(NpOutput *output);

/* Parts of a JSON trace's slice: the value of an arg, and the members between track and args. */
void np_json_put_value(NpOutput *output, NpDatum value, const npuprof_field *format);
void np_json_put_span(NpOutput *output, int64_t start_ns, int64_t end_ns, const char *category);

/*
 * Chrome's other form, an object with `other_data` as JSON, for what happens within a kernel. Its
 * times are not Unix nanoseconds but picoseconds since the kernel began.
 */
NpTrace *np_json_kernel_trace_new(NpOutput *output, const char *other_data);
