/* The stamps and marks of aclprof. Any thread. A false result is the vendor's -1. */
#pragma once

#include <npuprof/module.h>

typedef struct MsprofStampInfo NpStamp;

/* Receives stamps, like npuprof_module.stamp. Without a sink, calls succeed but record nothing. */
typedef void (*NpStampSink)(const NpStamp *stamp);
void np_stamps_set_sink(NpStampSink given);

/* Turning them on frees every stamp of the last capture. */
void np_stamps_enable(bool enable);
bool np_stamps_are_enabled(void);

/* NULL when stamps are off, or all are in use. */
NpStamp *np_stamp_new(void);
void np_stamp_free(NpStamp *stamp);

bool np_stamp_mark(const NpStamp *stamp);

/* Pop ends the calling thread's latest push; if it has none, the process's. */
bool np_stamp_push(const NpStamp *stamp);
bool np_stamp_pop(void);

bool np_stamp_start_range(const NpStamp *stamp, uint32_t *id);
bool np_stamp_stop_range(uint32_t id);

/* A mark on the host and on the stream. The message is shorter than MAX_MESSAGE_LEN. */
bool np_stamp_mark_stream(const char *message, void *stream);
