/* The thread that owns a capture's folder. Its callers wait for it only while it makes progress. */
#pragma once

#include "collect/capture-options.h"
#include "collect/consumer.h"

typedef struct NpWriter NpWriter;

/*
 * Starts the thread, to which host reports go once this returns. It fails if the folder cannot be
 * made. `files` are the first to write, as for np_writer_put_file; the writer may change that
 * table.
 */
NpWriter *np_writer_start(const char *capture, const NpFileCaptureOptions *options,
                          GHashTable *files, GError **error);

NpConsumer *np_writer_consumer(NpWriter *writer);

/* These three may be called on any thread, and do not wait. */
bool np_writer_add_channel(NpWriter *writer, uint32_t device, uint32_t channel, const char *name,
                           uint32_t record_size);
/* Queues a file, and takes ownership of both strings. `name` is a path in the capture. */
void np_writer_put_file(NpWriter *writer, char *name, char *text);
void np_writer_add_problem(NpWriter *writer, const char *sentence);

/* Waits until the files and records given so far are written. */
void np_writer_sync(NpWriter *writer);

void np_writer_end_warm_up(NpWriter *writer);

/* Finishes the folder and frees the writer; on a stalled disk, it does so later by itself. */
void np_writer_stop(NpWriter *writer);

/* Before a device's channels start again: ends their slices after what has been recorded. */
void np_writer_reopen_device(NpWriter *writer, uint32_t device);
