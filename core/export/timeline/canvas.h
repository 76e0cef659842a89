/*
 * One capture's place in a trace. It adds processes and tracks when they are first used, and keeps
 * the trace valid: slices that overlap without nesting go on further tracks of the same name.
 */
#pragma once

#include "export/timeline/trace.h"

#define NP_HOST_DEVICE (-1)

typedef struct NpCanvas NpCanvas;

/* A track as a view names it: one track of the trace, or several where its slices overlap. */
typedef struct NpCanvasTrack NpCanvasTrack;

/*
 * Takes over the trace, and closes it when it is freed. With `starts_are_rounded`, slices also nest
 * once Perfetto has rounded their starts, as it does those of a JSON trace.
 */
NpCanvas *np_canvas_new(NpTrace *trace, bool starts_are_rounded);
void np_canvas_free(NpCanvas *canvas);

/* The vendor's pid for a layer of the program's host or device. */
uint64_t np_layer_pid(uint32_t program, unsigned layer, int64_t device);

/* Find and add processes and tracks. Finding gives NULL until it is added. Names are copied. */
const NpTraceProcess *np_canvas_find_process(const NpCanvas *canvas, uint64_t pid);
const NpTraceProcess *np_canvas_add_process(NpCanvas *canvas, uint64_t pid, unsigned layer,
                                            int64_t device, const char *name);
NpCanvasTrack *np_canvas_find_track(const NpCanvas *canvas, uint64_t pid, uint32_t tid);
NpCanvasTrack *np_canvas_add_track(NpCanvas *canvas, const NpTraceProcess *process, uint32_t tid,
                                   const char *name);

/* Numbers the groups of tracks in a process from 0, as they appear. */
uint32_t np_canvas_group(NpCanvas *canvas, uint64_t pid, int64_t group);

/*
 * The track of the trace on which the slice nests; it must then be drawn there. Slices need the
 * fewest tracks if they come by start, the outer one first.
 */
const NpTraceTrack *np_canvas_place(NpCanvas *canvas, NpCanvasTrack *track, int64_t start_ns,
                                    int64_t end_ns);

/* The track of the trace that has its slices where they do not overlap. */
const NpTraceTrack *np_canvas_first_lane(const NpCanvasTrack *track);
