/* The calls that a replay makes into the real runtime. They work on the thread's device. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NP_RUNTIME_LIBRARY "libruntime.so"
#define NP_ACL_LIBRARY "libacl_rt_impl.so"
#define NP_HCCL_LIBRARY "libhccl.so"

/* What the runtime answers to a wrong argument, and we when it lacks a function. */
#define NP_RT_INVALID 107000

/*
 * A call that can be made again. The launch functions take at most twelve words of integers and
 * pointers, which both supported ABIs pass alike and a callee with fewer parameters ignores.
 */
#define NP_CALL_ARGUMENTS 12
typedef struct {
    void *function;
    uintptr_t arguments[NP_CALL_ARGUMENTS];
} NpCall;

int np_call_make(const NpCall *call);

/* Fails, naming `action` and the code, unless `result` is 0. */
gboolean np_rt_check(int result, const char *action, GError **error);

/* Gets the logical id of the thread's device. False if it has none. */
bool np_rt_current_device(uint32_t *device);

/* The runtime's name for the chip, which is valid for good; or "". */
const char *np_rt_soc(void);

void *np_rt_allocate(uint64_t size, GError **error);
void np_rt_free(void *address);

/* Whether a kernel could use the address: device, managed or pinned memory. True when in doubt. */
bool np_rt_device_may_reach(uintptr_t address);

/* Queues a copy within the device. */
gboolean np_rt_copy(void *to, const void *from, uint64_t size, void *stream, GError **error);

/* Reads device memory into a copy on the host, which the caller frees with g_free. */
void *np_rt_read(const void *from, uint64_t size, GError **error);

gboolean np_rt_wait(void *stream, uint64_t limit_ms, GError **error);

/* Waits for every stream of the device, or for `stream` alone where the runtime cannot do that. */
gboolean np_rt_wait_for_device(void *stream, uint64_t limit_ms, GError **error);

/* Makes `follower` wait for what `stream` holds now. Give `*event` to np_rt_event_free. */
gboolean np_rt_chain(void *stream, void *follower, void **event, GError **error);
void np_rt_event_free(void *event);

/* Queues a barrier with the other ranks. */
gboolean np_rt_barrier(void *communicator, void *stream, GError **error);

/* Whether work on the stream goes into a graph instead of running. */
bool np_rt_is_capturing(void *stream);
gboolean np_rt_capture_begin(void *stream, GError **error);
void *np_rt_capture_end(void *stream, GError **error);

/* The call that executes a captured graph. */
NpCall np_rt_graph_call(void *graph, void *stream);
void np_rt_graph_free(void *graph);

/* These give NULL, 0 or false where the runtime does not tell. `function` is a kernel's handle. */
char *np_rt_function_name(const void *function);
uint64_t np_rt_function_address(const void *function);
bool np_rt_parameter_count(const void *function, size_t *count);
bool np_rt_parameter_size(const void *function, size_t index, size_t *size);

/* A kernel's address, found by `stub`, or by binary and key where that is NULL. */
uint64_t np_rt_kernel_address(const void *stub, const void *binary, uint64_t tiling_key);
