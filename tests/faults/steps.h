/* Tests that are shell scripts around steps-job.c. */
#pragma once

#include <glib.h>

typedef enum {
    NEEDS_NOTHING,
    NEEDS_MOUNTS,    /* It runs in a mount namespace, where /dev/shm is as small as in Docker. */
    NEEDS_ROOT,      /* `as_user COMMAND` runs as another user, with a copy of the installation. */
    NEEDS_OWN_TABLE, /* The kernel must give a thread its own descriptor table. */
} StepsNeed;

/*
 * The script passes if every command succeeds. It has $JOB and these functions:
 *   record ARGUMENT...    records on the simulator into the folder p
 *   exits N COMMAND...    succeeds if the command's status is N
 *   kernels N             succeeds if an export of p has N kernels
 *   await COMMAND...      repeats the command until it succeeds
 *   ready N               succeeds if N jobs have come to their step "wait"
 */
typedef struct {
    const char *name;
    const char *script;
    StepsNeed need;
    const char *emulator_limit; /* Why the case cannot run under QEMU, or NULL. */
} StepsCase;

void steps_add_cases(const char *group, const StepsCase *cases, size_t count);
