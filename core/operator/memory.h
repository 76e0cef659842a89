/* The program's device memory, and the copy of it from which each pass starts. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Any thread. */
void np_memory_add(void *address, uint64_t size, uint32_t device);
void np_memory_remove(const void *address);
void np_memory_remove_device(uint32_t device);

/* False for an address that is not the start of an allocation. */
bool np_memory_device_of(const void *address, uint32_t *device);

typedef struct NpSnapshot NpSnapshot;

/* Copies every allocation of the device, which must be idle, and waits for that. */
NpSnapshot *np_snapshot_take(uint32_t device, void *stream, uint64_t wait_ms, GError **error);

/* Queues the copies back. */
gboolean np_snapshot_restore(const NpSnapshot *snapshot, void *stream, GError **error);

/* Unless the stream is `idle`, it may still read the copy, which then stays on the device. */
void np_snapshot_free(NpSnapshot *snapshot, bool idle);
