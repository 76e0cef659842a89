/*
 * An MC2 kernel works together with an AI CPU kernel, launched just before it on another stream,
 * and with its peers on other devices. A replay must repeat all of that.
 */
#pragma once

#include "replay/operands.h"
#include "replay/runtime.h"

/* The layout of the runtime's rtAicpuArgsEx_t. */
typedef struct {
    void *bytes;
    void *host_inputs, *kernel_offsets; /* Arrays of two u32. */
    uint32_t size;
    uint16_t host_input_count, kernel_offset_count;
    uint32_t rest[4];
} NpAicpuArguments;

/* The places of the parameters of rtAicpuKernelLaunchExWithArgs. */
enum {
    NP_AICPU_NAME = 1,
    NP_AICPU_ARGUMENTS = 3,
    NP_AICPU_STREAM = 5,
};

typedef struct NpAicpuHalf NpAicpuHalf;

/* Keeps a copy of the calling thread's AI CPU launch, if it is half of an MC2 kernel. */
void np_aicpu_half_remember(const NpCall *launch);

/* Takes the half that the calling thread remembered last; or NULL. */
NpAicpuHalf *np_aicpu_half_take(void);
void np_aicpu_half_free(NpAicpuHalf *half);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpAicpuHalf, np_aicpu_half_free)

bool np_aicpu_half_belongs_to(const NpAicpuHalf *half, const char *kernel);

/* The half's arguments, which are empty if `half` is NULL. */
NpArguments np_aicpu_half_arguments(const NpAicpuHalf *half);

/*
 * Waits at a barrier for the other ranks, if there is a communicator, and launches the half after
 * what `stream` holds.
 */
gboolean np_aicpu_half_launch(NpAicpuHalf *half, void *communicator, void *stream, GError **error);
gboolean np_aicpu_half_wait(NpAicpuHalf *half, uint64_t limit_ms, GError **error);
