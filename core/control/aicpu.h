/*
 * An AI CPU scheduler that runs inside the program, and so reports to us and not to a channel.
 * Any thread. The control lock is not taken, since the runtime's callback may wait for the caller.
 */
#pragma once

#include <npuprof/compat/devprof_pub.h>
#include <npuprof/module.h>

/* Takes the bits of what the scheduler is to report, and sends START or STOP to its callbacks. */
void np_aicpu_configure(const struct AicpuStartPara *para);

bool np_aicpu_has_feature(uint64_t feature);

/* Appends whole records to the module's output. False unless both it and the module have started.
 */
bool np_aicpu_report(const void *records, size_t size);

/* The running module's npuprof_module.open_aicpu_output, and the service that writes there. */
typedef struct {
    npuprof_output (*open)(uint32_t device);
    void (*write)(npuprof_output output, const void *bytes, size_t size);
} NpAicpuSink;

/* Sets where reports go. Set a zeroed sink before the module stops. */
void np_aicpu_set_sink(NpAicpuSink sink);
