/*
 * An MC2 kernel works together with an AI CPU kernel, launched just before it on another stream,
 * and with its peers on other devices. A replay must repeat all of that.
 */
#pragma once

#include "operator/operands.h"
#include "operator/runtime.h"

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

typedef struct NpCompanion NpCompanion;

/* Keeps a copy of the calling thread's AI CPU launch, if it is half of an MC2 kernel. */
void np_companion_remember(const NpCall *launch);

/* The calling thread's last one, which it then forgets; or NULL. */
NpCompanion *np_companion_take(void);
void np_companion_free(NpCompanion *companion);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpCompanion, np_companion_free)

bool np_companion_belongs_to(const NpCompanion *companion, const char *kernel);

/* Empty for NULL. */
NpArguments np_companion_arguments(const NpCompanion *companion);

/* Meets the other ranks, if there is a communicator, and launches it after what `stream` holds. */
gboolean np_companion_launch(NpCompanion *companion, void *communicator, void *stream,
                             GError **error);
gboolean np_companion_wait(NpCompanion *companion, uint64_t limit_ms, GError **error);
