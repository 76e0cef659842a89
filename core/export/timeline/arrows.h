/*
 * Pairs the ends of arrows as slices are drawn, so that a viewer has no reason to drop an arrow or
 * to turn it round. Perfetto drops an end that has no start, and may turn round or drop one that
 * lies before its start.
 */
#pragma once

#include "export/timeline/canvas.h"

typedef struct NpArrows NpArrows;

/* With `keeps_skew`, an arrow that ends before it starts is drawn as it is. */
NpArrows *np_arrows_new(NpCanvas *canvas, NpTrace *trace, bool keeps_skew);
void np_arrows_free(NpArrows *arrows);

/*
 * Draws the slice, with those of its flows that can be drawn now. An end waits for its start. If it
 * turns out to be the earlier, as it is when a device's clock is a little behind, the arrow leaves
 * from an instant just before it on the track of the start. Categories must outlive `arrows`.
 */
void np_arrows_draw(NpArrows *arrows, NpCanvasTrack *track, const NpTraceSlice *slice);

/* Ends an arrow at a slice that is drawn by others, and starts at that time on that track. */
void np_arrows_end(NpArrows *arrows, const NpCanvasTrack *track, const NpTraceFlow *flow,
                   int64_t ns);
