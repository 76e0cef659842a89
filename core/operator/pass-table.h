/*
 * Which event each slot of each pass counts. A chip's file, a user's table and the record
 * in a dump all spell it the same way:
 *
 *     [pass.1]
 *     aic = 1032 1033 1280
 *     aiv = 55 56 1280
 *     [l2]
 *     events = 0xfb 0xfc
 *     [passes]
 *     cycles_from = 1
 */
#pragma once

#include "config/ini.h"

#include <npuprof/replay.h>

#define NP_MAX_PASSES 12
#define NP_MAX_EVENTS (NP_MAX_PASSES * NPUPROF_MAX_COUNTERS)

/* The length is explicit, as 0 is an event like any other. */
typedef struct {
    uint32_t count;
    uint16_t ids[NP_MAX_EVENTS];
} NpEvents;

typedef struct {
    uint32_t count;
    NpEvents passes[NP_MAX_PASSES][NPUPROF_MAX_SIDES];
    NpEvents l2;
    uint32_t cycles_from; /* The pass whose total cycles are shown, from 1. 0: the last. */
} NpPassTable;

/* Appends an event, unless the list has it already or is full. */
void np_events_add(NpEvents *events, uint32_t event);

/* The first slot that holds the event, or -1. */
int np_events_find(const NpEvents *events, uint32_t event);

/* An NpIniHandler whose data is an NpPassTable. It refuses other sections. */
gboolean np_pass_table_take(const NpIniEntry *entry, void *data, GError **error);

/* Reads a file that holds a table and nothing else. */
gboolean np_pass_table_load(const char *path, NpPassTable *table, GError **error);

/* Whether no pass has more events than a chip has `slots`. */
gboolean np_pass_table_fits(const NpPassTable *table, uint32_t slots, GError **error);

void np_pass_table_print(const NpPassTable *table, GString *text);
