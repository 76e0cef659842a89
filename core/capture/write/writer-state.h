/*
 * The writer's state, kept in the pool: which stream each entry belongs to, and the checkpoint
 * that says how far the writer has come. The writer and recovery route entries by the same code.
 */
#pragma once

#include "capture/write/account.h"
#include "capture/write/entry.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Small chunks are for reporting threads; large ones for the pump and oversized records. */
#define NP_SMALL_CHUNKS 384
#define NP_SMALL_CHUNK_SIZE (16 * 1024)
#define NP_LARGE_CHUNKS 16
#define NP_LARGE_CHUNK_SIZE (128 * 1024)
#define NP_CHUNKS (NP_SMALL_CHUNKS + NP_LARGE_CHUNKS)

#define NP_STREAMS_MAX 2048
#define NP_ROUTE_BITS 13

/* The first streams of every capture. */
enum {
    NP_STREAM_NAMES,
    NP_STREAM_TYPE_NAMES,
    NP_STREAM_NONE = NP_STREAMS_MAX
};

typedef struct {
    char name[108]; /* As in NpAccountStream. */
    uint32_t record_size;
    /* Counts of bytes. They guard no other data. */
    _Atomic uint64_t skipped; /* Dropped from the pool while the writer was stalled. */
    _Atomic uint64_t aged_out;
} NpWriterStream;

typedef struct {
    uint32_t slice;
    uint64_t size;      /* The size of that slice. */
    uint64_t written;   /* The bytes written to all slices, including those since deleted. */
    uint64_t unwritten; /* The bytes that the disk refused. */
} NpStreamPosition;

/* The files up to `streams` hold exactly the entries up to `chunks`. */
typedef struct {
    struct {
        uint64_t sequence;
        uint32_t taken;
    } chunks[NP_CHUNKS];
    uint32_t stream_count;
    NpStreamPosition streams[NP_STREAMS_MAX];
} NpCheckpoint;

typedef struct {
    _Atomic uint64_t key;    /* 0: free. Released after `stream` is stored. */
    _Atomic uint32_t stream; /* Changes when the type gets its name. Released like `key`. */
} NpRoute;

typedef struct {
    /* Also in the unfinished mark; 0: no capture. Stored after what recovery needs with it. */
    _Atomic uint64_t token;
    char capture[PATH_MAX];
    NpAudience audience;
    uint32_t muted_kinds; /* A bit for each NpEntryKind that is accepted, but not wanted. */
    /* These flags guard no other data. */
    atomic_bool warming_up;
    atomic_bool names_missing; /* The dictionaries must be written again. */
    atomic_bool stopped;       /* The job ended the capture, but the disk may not have let it. */
    /* When the writer last ran. */
    int64_t unix_ns, monotonic_raw_ns;

    _Atomic uint32_t stream_count; /* Released after the new stream is filled in. */
    uint32_t route_count;
    NpWriterStream streams[NP_STREAMS_MAX];
    NpRoute routes[1 << NP_ROUTE_BITS];

    /* A checkpoint is written to the other copy, and this store commits it. */
    _Atomic uint32_t current;
    NpCheckpoint checkpoints[2];
} NpWriterState;

/* Any thread may route, and add streams. */
typedef struct {
    NpWriterState *state;
    const char *(*type_name)(void *data, uint16_t level, uint32_t type); /* NULL if unknown. */
    void *data;
} NpRouter;

/* Empties the state, except for the two dictionaries' streams. */
void np_writer_state_reset(NpWriterState *state);

/* Routes a channel to host/data/NAME or device_<d>/data/NAME.<d>. False if there is no room. */
bool np_writer_state_add_channel(NpWriterState *state, uint32_t device, uint32_t channel,
                                 const char *name, uint32_t record_size);

/* The stream that an entry goes to, or NP_STREAM_NONE if the capture does not want it. */
uint32_t np_router_stream(const NpRouter *router, const NpEntry *entry, const void *payload);

/* How much of the payload's start is not for the file. */
static inline uint32_t np_entry_preamble(const NpEntry *entry)
{
    if (entry->kind == NP_ENTRY_FILE_PIECE)
        return sizeof(NpFilePiece);
    return entry->kind == NP_ENTRY_STREAM ? sizeof(NpStreamData) : 0;
}

void np_writer_state_commit(NpWriterState *state, const NpCheckpoint *checkpoint);

/* Replaces the account's streams with the counts at the last checkpoint, in the state's order. */
void np_writer_state_settle(const NpWriterState *state, NpAccount *account);
