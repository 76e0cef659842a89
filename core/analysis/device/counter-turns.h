/*
 * Counter records that have no time go to their key's executions in turn, so a loss shifts them.
 * Where a key's records and executions differ in number, those before the first loss are matched
 * from the front, and those after the last from the back. The rest get no counters.
 */
#pragma once

#include "analysis/device/task-log.h"

typedef struct NpCounterTurns NpCounterTurns;

/* Reads both streams. NULL if they agree, so that every record and execution has its turn. */
NpCounterTurns *np_counter_turns_new(const NpDeviceInput *input, const NpPass *pass,
                                     NpNames *names);
void np_counter_turns_free(NpCounterTurns *turns);

/*
 * Whether this one's place in the order is certain. Call these for every execution and record, in
 * their order.
 */
bool np_counter_turns_next_execution(NpCounterTurns *turns, const NpExecution *execution);
bool np_counter_turns_next_record(NpCounterTurns *turns, NpTaskKey key);

/* How many records have no execution left for them. */
int64_t np_counter_turns_surplus(const NpCounterTurns *turns);
