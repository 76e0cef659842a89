/* Timeline events, apart from the format that stores them. One thread works on a trace. */
#pragma once

#include "export/output.h"

/* A group of tracks. */
typedef struct {
    uint64_t pid;
    unsigned layer; /* Its place from the top. */
    const char *name;
    const char *label;
} NpTraceProcess;

typedef struct {
    const NpTraceProcess *process;
    uint32_t tid;
    const char *name;
    unsigned number; /* In its trace, from 0 in the order of adding. */
} NpTraceTrack;

typedef enum {
    NP_ARG_TEXT,
    NP_ARG_INTEGER,
    NP_ARG_REAL,     /* Not finite: N/A. */
    NP_ARG_DURATION, /* In ns, shown in us. */
} NpTraceArgKind;

typedef struct {
    const char *key; /* Ours, so it needs no escaping. */
    NpTraceArgKind kind;
    union {
        const char *text;
        int64_t integer;
        double real;
    };
} NpTraceArg;

/* One end of an arrow between slices. */
typedef struct {
    const char *category; /* NULL: the slice has no arrow. */
    const char *prefix;   /* Its name is this and `number`. Both texts are ours. */
    uint64_t number;
    uint64_t id;
    gboolean ends_here;
} NpTraceFlow;

typedef struct {
    const char *name;
    const char *category; /* Ours, or NULL. */
    int64_t start_ns, end_ns;
    const NpTraceArg *args;
    size_t arg_count;
    NpTraceFlow flow;
} NpTraceSlice;

/* Processes and tracks are added before they are used, and stay valid until `close`. */
typedef struct NpTrace NpTrace;
struct NpTrace {
    void (*add_process)(NpTrace *self, const NpTraceProcess *process);
    void (*add_track)(NpTrace *self, const NpTraceTrack *track);
    void (*slice)(NpTrace *self, const NpTraceTrack *track, const NpTraceSlice *slice);
    /* `value` is finite. */
    void (*sample)(NpTrace *self, const NpTraceProcess *process, const char *name,
                   const char *series, int64_t time_ns, double value);
    void (*close)(NpTrace *self);
};

/* Each takes over `output`: Chrome's trace events as the vendor writes them, or Perfetto's own. */
NpTrace *np_json_trace_new(NpOutput *output);
NpTrace *np_perfetto_trace_new(NpOutput *output);

static inline NpTraceArg np_arg_text(const char *key, const char *text)
{
    return (NpTraceArg){key, NP_ARG_TEXT, .text = text};
}

static inline NpTraceArg np_arg_integer(const char *key, int64_t integer)
{
    return (NpTraceArg){key, NP_ARG_INTEGER, .integer = integer};
}

static inline NpTraceArg np_arg_real(const char *key, double real)
{
    return (NpTraceArg){key, NP_ARG_REAL, .real = real};
}

static inline NpTraceArg np_arg_duration(const char *key, int64_t ns)
{
    return (NpTraceArg){key, NP_ARG_DURATION, .integer = ns};
}
