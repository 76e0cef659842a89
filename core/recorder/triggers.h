/*
 * The triggers that read a ring's records: a slow step, and a device that has work and finishes
 * nothing. They decode only the marks of steps, and a task log only once it has fallen silent.
 */
#pragma once

#include "recorder/recorders.h"

typedef struct NpTriggers NpTriggers;

/* The recorder must outlive them. */
NpTriggers *np_triggers_new(NpRecorder *recorder);
void np_triggers_free(NpTriggers *triggers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpTriggers, np_triggers_free)

/* Reads what is new. `now_ns` is of CLOCK_MONOTONIC. */
void np_triggers_update(NpTriggers *triggers, int64_t now_ns);

/* Each returns what it saw as a sentence, or NULL. It tells of a step or a hang only once. */
char *np_triggers_take_slow_step(NpTriggers *triggers);
char *np_triggers_take_hang(NpTriggers *triggers);
