/* Cuts a stream into records for one reader: by a fixed size, by lines, or as the reader measures.
 */
#pragma once

#include <npuprof/reader.h>

#include "capture/read/capture.h"

typedef struct NpFramer NpFramer;

/*
 * It works on its own copy of the stream's list of slices, and keeps its findings to itself until
 * np_framer_account, since the core may be reading the same stream on another thread.
 */
NpFramer *np_framer_new(const NpStream *stream, const npuprof_reader *reader,
                        npuprof_reading *reading, size_t record_size);
void np_framer_free(NpFramer *framer);

/* Leaves out the records that lie well outside the reading's window, where their times allow. */
void np_framer_seek_window(NpFramer *framer);

/* Feeds the reader about 64 KiB. False when the stream has ended. */
bool np_framer_read(NpFramer *framer);

/* From within `feed`: the record counts as damaged, as if `feed` had returned `cause`. */
void np_framer_reject(NpFramer *framer, const char *cause);

/* From within `feed`: the record counts as neither kept nor damaged. */
void np_framer_leave_undecoded(NpFramer *framer);

/* Adds what it found to the stream's counts, unless another has decoded the stream. */
void np_framer_account(const NpFramer *framer, NpStream *stream);
