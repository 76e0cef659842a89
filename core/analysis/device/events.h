/* The events of a device's streams of one role, as its plugin's decoder gives them, piece by piece.
 */
#pragma once

#include "analysis/pass.h"
#include "analysis/record-clock.h"
#include "plugin/decoding.h"

/* What is needed to decode a device's streams. Any thread may use it. */
typedef struct {
    const NpFolder *folder;
    const npuprof_decoder *decoder;
    bool wide_stream_ids;
    NpTimebase clock;
    NpSpan possible; /* A time outside this cannot be true. */
    NpSpan seen;     /* About when its task log begins and ends; either may be NP_NO_TIME. */
    int64_t window_start_ns; /* Where a snapshot's window starts; else INT64_MIN. */
    size_t task_log;         /* Which format is its task log, of those that a chip may have. */
} NpDeviceInput;

NpDeviceInput np_device_input(const NpCapture *capture, const NpFolder *folder,
                              const npuprof_decoder *decoder, bool wide_stream_ids);

/* Moves on to the device's next task log, as where the AI CPU has its own. False if there is none.
 */
bool np_device_input_next_log(NpDeviceInput *input);

/* The last of the device's streams with that role, or NULL. */
NpStream *np_device_input_stream(const NpDeviceInput *input, npuprof_stream_role role);

/* Converts device ticks to Unix time. False if the time cannot be true. */
static inline bool np_device_input_time(const NpDeviceInput *input, uint64_t ticks,
                                        int64_t *time_ns)
{
    return ticks != 0 &&
           np_record_time_on(&input->clock, input->folder->start_ns, ticks, time_ns) &&
           *time_ns >= input->possible.start_ns && *time_ns <= input->possible.end_ns;
}

/* Receives an event, never damage or a gap. Returns NULL, or why its record is damaged. */
typedef const char *NpEventHandler(const npuprof_event *event, void *user);

typedef struct {
    const NpDeviceInput *input;
    NpStream *stream;          /* The stream being read, or the last one; NULL if there is none. */
    bool after_loss;           /* Set at damage and gaps, for a handler to reset. */
    uint64_t long_loss_offset; /* Where several records were last lost at once. */
    uint64_t first_offset;     /* Events count their offsets from here in the stream. */
    uint64_t fed;              /* The offset of the next byte, counted from `first_offset`. */
    int64_t lost;              /* How many records the stream lacks, by their sequence numbers. */
    bool ended;

    /* The rest is private. */
    NpPass pass;
    npuprof_stream_role role;
    NpEventHandler *handle;
    void *user;
    size_t next_format;
    uint32_t record_size;
    NpDecoding decoding;
    NpWindow window;
    size_t window_fed;
    uint64_t skipped; /* Bytes that held no record. */

} NpEventCursor;

/* Seeks to the start of the pass's span. Damage and gaps go to the account, unless it is quiet. */
NpEventCursor *np_event_cursor_new(const NpDeviceInput *input, const NpPass *pass,
                                   npuprof_stream_role role, NpEventHandler *handle, void *user);

/* Decodes about `bytes` more. False once there are no more. */
bool np_event_cursor_feed(NpEventCursor *cursor, uint64_t bytes);

void np_event_cursor_free(NpEventCursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpEventCursor, np_event_cursor_free)

/* A copy of the pass that leaves no trace in the capture's account. */
static inline NpPass np_quiet_pass(NpPass pass)
{
    pass.quiet = true;
    return pass;
}
