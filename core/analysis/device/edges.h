/* Reads a device's task log, and pairs its starts and ends in the order of the file. */
#pragma once

#include "analysis/device/batch.h"
#include "analysis/device/events.h"
#include "analysis/rules/pairing.h"
#include "table/row-set.h"

typedef struct {
    /* `spans_loss` says that several records were lost between the two edges. */
    void (*paired)(void *user, const NpEdge *start, const NpEdge *end, bool spans_loss);
    void (*unpaired)(void *user, const NpEdge *edge);
    bool ignores_types; /* For a user that makes no executions of the edges. */
} NpEdgeOps;

typedef struct {
    NpEventCursor *cursor;
    NpPairing *pairing;
    NpSpan lost; /* From the last edge before the log's losses to the first one after them. */
    int64_t previous_ns; /* The time of the edge that was read last. */
    NpSpan times;        /* The span of the edges read since the caller last reset this. */

    const NpEdgeOps *ops;
    void *user;
    NpNames *names;
    NpRowSet types;
    uint32_t last_type;
} NpEdgeReader;

NpEdgeReader *np_edge_reader_new(const NpDeviceInput *input, const NpPass *pass, NpNames *names,
                                 const NpEdgeOps *ops, void *user);
void np_edge_reader_free(NpEdgeReader *reader);

/* Reads about `bytes` more. False at the end, where waiting edges are left to the caller. */
bool np_edge_reader_feed(NpEdgeReader *reader, uint64_t bytes);

/* An edge's tag is its offset, as its cursor counts, and then the number of its type. */
#define NP_EDGE_TYPE_BITS 16

static inline uint64_t np_edge_offset(const NpEdge *edge)
{
    return edge->tag >> NP_EDGE_TYPE_BITS;
}

NpExecution np_edge_reader_execution(const NpEdgeReader *reader, const NpEdge *start,
                                     uint64_t end_ticks);

/* A label such as "task 5 of stream 2", for messages. The caller frees it. */
char *np_task_id_label(uint32_t stream, uint32_t task);
