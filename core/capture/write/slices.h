/* Writes a capture's streams as numbered slices, within the storage limit. One thread. */
#pragma once

#include "capture/write/ledger.h"

typedef struct NpSlices NpSlices;

/* The caller frees it. */
char *np_slice_path(const char *capture, const char *stream, uint32_t slice);

/* `limit` is in bytes, for the whole capture; 0 is none. The ledger and path are borrowed. */
NpSlices *np_slices_new(const char *capture, NpLedger *ledger, uint64_t limit);
void np_slices_free(NpSlices *slices);

/* Deletes the oldest aging slices until `size` more bytes fit. Call it only at a checkpoint. */
void np_slices_make_room(NpSlices *slices, size_t size);

/* Appends whole records and advances `position`; or changes nothing. */
gboolean np_slices_append(NpSlices *slices, uint32_t stream, NpStreamPosition *position,
                          const void *bytes, size_t size, GError **error);

/* Marks the stream's last slice as done. */
gboolean np_slices_finish(NpSlices *slices, uint32_t stream, const NpStreamPosition *position,
                          GError **error);

/* Ends the slice and marks it, so that readers do not take the channel's restart for a loss. */
void np_slices_end_run(NpSlices *slices, uint32_t stream, NpStreamPosition *position);
