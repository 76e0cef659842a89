/*
 * The reports that describe loaded graphs. The runtime and GE make them only when task time turns
 * on, so they are kept while it stays on, for the consumers that start later.
 * Adding is for any thread; the other calls come one at a time.
 */
#pragma once

#include "capture/write/entry.h"

#include <stdbool.h>

/* What to tell the user when np_descriptions_replay returns false. */
#define NP_DESCRIPTIONS_MISSING                                                                    \
    "graphs that were loaded earlier may lack their kernels: their descriptions found no room"

/* Starts or stops keeping descriptions. Stopping forgets them all. */
void np_descriptions_keep(bool keep);

/* Takes a report that does not age, if it describes a graph. It takes no lock and keeps errno. */
void np_descriptions_add(NpEntryKind kind, const void *record, uint32_t size, int64_t now_ns);

/* Tells that the device's graphs are gone, and that their ids will be used again. */
void np_descriptions_close_device(uint32_t device);

/*
 * Hands over the reports in their order, without the tasks of destroyed graphs. Call it once new
 * reports reach the consumer too, so that none falls in between. False if some were not kept.
 */
typedef void (*NpDescriptionReader)(void *data, NpEntryKind kind, const void *record,
                                    uint32_t size);
bool np_descriptions_replay(NpDescriptionReader read, void *data);
