/* Turns the host's reports and the devices' runs into operators and model iterations. */
#pragma once

#include "live/feed.h"
#include "live/subscription/op-record.h"

#define NP_NO_MODEL UINT32_MAX

extern NpFeed np_operators_feed;

typedef struct {
    /*
     * Receives a record. `graph` is the model's own id where GE has named no other. An iteration
     * has no thread.
     */
    void (*add)(const NpOpRecord *record, uint32_t graph);
    void (*publish)(void);
} NpOperatorSink;

/* Both need the control lock. Stopping returns how many operators were lost. */
gboolean np_operators_start(const NpOperatorSink *sink, GError **error);
uint64_t np_operators_stop(void);

/* After opening a device: reads the graphs that were described earlier. See descriptions.h. */
bool np_operators_recall_graphs(void);
