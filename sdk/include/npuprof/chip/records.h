/*
 * Helpers for a decoder of fixed-size records. They carry a cut record over, find the alignment
 * again after damage, and check sequence numbers. A chip supplies one format for each stream.
 */
#ifndef NPUPROF_CHIP_RECORDS_H
#define NPUPROF_CHIP_RECORDS_H

#include <npuprof/bytes.h>
#include <npuprof/decoder.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NPUPROF_BATCH_EVENTS 128

typedef struct npuprof_batch {
    const npuprof_decoding *decoding;
    uint64_t offset; /* The offset of the current record. */
    size_t count;
    npuprof_event events[NPUPROF_BATCH_EVENTS];
    uint32_t state[4]; /* What a format keeps from one record to the next. Zeros at first. */
} npuprof_batch;

void npuprof_batch_deliver(npuprof_batch *batch);

typedef struct npuprof_ids {
    uint32_t stream, task;
} npuprof_ids;

/* Adds an event without a context. The caller fills the member for its kind. */
static inline npuprof_event *npuprof_emit(npuprof_batch *batch, npuprof_event_kind kind,
                                          npuprof_ids ids, uint64_t tick)
{
    if (batch->count == NPUPROF_BATCH_EVENTS)
        npuprof_batch_deliver(batch);
    npuprof_event *event = &batch->events[batch->count++];
    memset(event, 0, sizeof *event);
    event->kind = kind;
    event->stream = ids.stream;
    event->task = ids.task;
    event->context = NPUPROF_NO_CONTEXT;
    event->tick = tick;
    event->offset = batch->offset;
    return event;
}

/* What npuprof_stream.format points to. Records have at least 4 bytes. */
typedef struct npuprof_format {
    /*
     * A record starts where (first u32 & mark_mask) == mark. With a mask of 0 records have no
     * mark, and are taken to follow each other from the first byte.
     */
    uint32_t mark_mask, mark;
    uint32_t sequence_mask; /* The adjacent bits of that u32 that count records, or 0. */
    /* For the conformance kit, where chance would not find one: a first u32 that gives events. */
    uint32_t example;
    /* Emits the record's events. Returns NULL; or why it is damaged, having emitted nothing. */
    const char *(*decode)(npuprof_batch *batch, const uint8_t *record);
    /* Optional, for the kit too: sets the further fields without which a record gives no event. */
    void (*complete_example)(uint8_t *record);
} npuprof_format;

/* The first members of a format, for the records that hardware and the scheduler write. */
#define NPUPROF_MARK_STARS 0xffff0000, 0x6bd30000, 0x3c0, 0
#define NPUPROF_MARK_HWTS 0xffff0000, 0x6bd30000, 0xf0, 0
#define NPUPROF_MARK_TRACK 0xffff00fe, 0x00280000, 0, 0
#define NPUPROF_MARK_AICPU 0x0000ffff, 0x00005a5a, 0, 0x17705a5a

/* The functions of npuprof_decoder. */
void *npuprof_records_open(const npuprof_stream *stream, const npuprof_decoding *decoding);
void npuprof_records_feed(void *state, const void *bytes, size_t size);
void npuprof_records_finish(void *state);
void npuprof_records_close(void *state);
void npuprof_records_stamp(const npuprof_stream *stream, uint32_t index, void *record);

/* Initialises an npuprof_decoder from the chip's traits and its array of streams. */
// clang-format off
#define NPUPROF_RECORDS_DECODER(traits, streams) \
    {sizeof(npuprof_decoder), &(traits), streams, sizeof(streams) / sizeof *(streams), \
     npuprof_records_open, npuprof_records_feed, npuprof_records_finish, npuprof_records_close, \
     npuprof_records_stamp, sizeof *(streams)}
// clang-format on

/* The formats of the STARS scheduler with 16-bit task ids. */
extern const npuprof_format npuprof_stars_task_log;      /* 64 bytes */
extern const npuprof_format npuprof_stars_counters;      /* 128 bytes; cube and vector apart */
extern const npuprof_format npuprof_stars_core_counters; /* 128 bytes; one kind of core */
extern const npuprof_format npuprof_stars_track;         /* 40 bytes */
extern const npuprof_format npuprof_stars_aicpu;         /* 256 bytes */

/* The clock changes of every chip; 888 bytes. */
extern const npuprof_format npuprof_frequency_format;

/* Building blocks for other formats. Each is a `decode` function with some more arguments. */

/* A chip's task types by number. The name is NULL where there is none. */
#define NPUPROF_TASK_TYPES 64
typedef npuprof_edge npuprof_task_types[NPUPROF_TASK_TYPES];

/* A task's start or end, with its tick at byte 8. */
const char *npuprof_decode_edge(npuprof_batch *batch, const uint8_t *record, bool end,
                                npuprof_ids ids, uint32_t context, const npuprof_task_types types,
                                uint8_t type);

/* The types that 16-bit schedulers number alike, as the first rows of npuprof_task_types. */
// clang-format off
#define NPUPROF_COMMON_TASK_TYPES \
    {"AI_CORE", NPUPROF_TASK_AI_CORE}, {"AI_CPU", NPUPROF_TASK_AI_CPU}, \
    {"AIV_SQE", NPUPROF_TASK_AI_CORE}, {"PLACE_HOLDER_SQE", NPUPROF_TASK_PLACEHOLDER}, \
    {"EVENT_RECORD_SQE"}, {"EVENT_WAIT_SQE"}, {"NOTIFY_RECORD_SQE"}, \
    {"NOTIFY_WAIT_SQE", NPUPROF_TASK_NOTIFY_WAIT}, {"WRITE_VALUE_SQE"}
// clang-format on

/* Reads the stream and the task from the four bytes at `ids`. */
typedef npuprof_ids (*npuprof_id_reader)(const npuprof_batch *batch, const uint8_t *ids);

/* Tags, at byte 1 of a scheduler track record. */
enum {
    NPUPROF_TRACK_KEYPOINT = 10,
    NPUPROF_TRACK_FLIP = 14,
    NPUPROF_TRACK_BLOCKS = 15
};

/* A keypoint, whose ids and point lie in different places on different chips. */
const char *npuprof_decode_keypoint(npuprof_batch *batch, const uint8_t *record, npuprof_ids ids,
                                    uint16_t point);

/* A scheduler track record with 16-bit task ids. `read_ids` serves its block counts. */
const char *npuprof_decode_track(npuprof_batch *batch, const uint8_t *record,
                                 npuprof_id_reader read_ids);

const char *npuprof_decode_aicpu(npuprof_batch *batch, const uint8_t *record,
                                 npuprof_id_reader read_ids);

/*
 * The records in aicpu.data of the collectives that it expands. `read_ids` is NULL where task ids
 * are unique on the device.
 */
const char *npuprof_decode_expansion(npuprof_batch *batch, const uint8_t *record,
                                     npuprof_id_reader read_ids);

#ifdef __cplusplus
}
#endif

#endif
