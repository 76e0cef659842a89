/*
 * Runs the plugins' readers (npuprof/tables.h) over a capture. A reader runs once to find damage,
 * which every output must know before it begins, and again for each output that wants its data.
 */
#pragma once

#include <npuprof/tables.h>

#include "analysis/analysis.h"

typedef struct NpReadings NpReadings;

/* Reads the streams and adds what is wrong to the capture's account. */
NpReadings *np_readings_new(const NpProfile *profile, NpRegistry *plugins, const NpFilter *filter);
void np_readings_free(NpReadings *readings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpReadings, np_readings_free)

/* Either callback may be NULL. `device` is NP_HOST_FOLDER for the host. */
typedef struct {
    void (*row)(void *user, int device, const npuprof_v1_table *table,
                const npuprof_v1_cell *cells);
    void (*sample)(void *user, int device, const npuprof_track *track, int64_t ns, double value);
    void *user;
} NpReadingSink;

/* Hands over what passes the filter. Any threads at once. */
void np_readings_visit(const NpReadings *readings, const NpReadingSink *sink);
