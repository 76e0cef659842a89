/* One recorded item, as it lies in the pool. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The vendor's id for the host, where a device id is expected. */
#define NP_HOST_DEVICE 64

typedef enum {
    /* Host reports, as the caller gave them. */
    NP_ENTRY_API,        /* 40 bytes: a call or an event. */
    NP_ENTRY_COMPACT,    /* 64 bytes. */
    NP_ENTRY_ADDITIONAL, /* 256 bytes. */
    NP_ENTRY_VARIABLE,   /* A longer additional record. */
    /* Lines of the two dictionaries. */
    NP_ENTRY_NAME,
    NP_ENTRY_TYPE_NAME,
    /* The payload is an NpStreamData. */
    NP_ENTRY_STREAM,
    /* The payload is an NpFilePiece. */
    NP_ENTRY_FILE_PIECE,
    /* From here on, a live consumer's own kinds. Only their audience reads them. */
    NP_ENTRY_PRIVATE = 32,
} NpEntryKind;

/* One bit for each consumer. */
typedef uint16_t NpAudience;

/* Entries are 8-byte aligned, and the payload follows. */
typedef struct {
    uint32_t size; /* The payload's size in bytes. */
    uint8_t kind;
    uint8_t aging;
    NpAudience audience; /* The consumers that wanted it when it was recorded. */
} NpEntry;

/* Whole records of a driver channel, or of a stream that a module added. */
typedef struct {
    uint32_t device;
    uint32_t channel;
    uint8_t bytes[];
} NpStreamData;

/* Some bytes of a file that a process on the device writes, and sends through a channel. */
typedef struct {
    uint32_t device;
    uint32_t channel;
    char name[64];
    uint8_t bytes[];
} NpFilePiece;

static inline size_t np_entry_extent(size_t payload_size)
{
    return sizeof(NpEntry) + ((payload_size + 7) & ~(size_t)7);
}

static inline const void *np_entry_payload(const NpEntry *entry)
{
    return entry + 1;
}

static inline const NpEntry *np_entry_next(const NpEntry *entry)
{
    return (const NpEntry *)((const char *)entry + np_entry_extent(entry->size));
}
