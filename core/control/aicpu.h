/*
 * An AI CPU scheduler that runs inside the program, and so reports to us and not to a channel.
 * Any thread. The control lock is not taken, since the runtime's callback may wait for the caller.
 */
#pragma once

#include "collect/file-capture.h"

#include <npuprof/compat/devprof_pub.h>

/* Takes the scheduler's feature word, and sends START or STOP to its callbacks. */
void np_aicpu_configure(const struct AicpuStartPara *para);

bool np_aicpu_has_feature(uint64_t feature);

/* Appends whole records to the device's aicpu.data. False unless it and a capture have started. */
bool np_aicpu_report(const void *records, size_t size);

/* The running capture, or NULL before it stops. */
void np_aicpu_set_capture(NpFileCapture *capture);
