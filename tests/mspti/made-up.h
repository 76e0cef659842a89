/* Reports and 910B task logs made by hand, for orders and volumes that no job would give. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TASK_LOG_CHANNEL 50

typedef struct {
    uint8_t bytes[64];
} LogRecord;

/* Starts the log's sequence numbers again, and registers the names that the reports use. */
void made_up_reset(void);

void made_up_launch(uint32_t device, uint16_t stream, uint32_t task, uint64_t name);
void made_up_call(uint16_t level, uint32_t type, uint64_t item);

/* The next record of the log. One that is not passed on leaves a gap. */
LogRecord made_up_edge(uint16_t stream, uint32_t task, bool is_end, uint64_t tick);
