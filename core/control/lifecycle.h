/*
 * What happens to every consumer: devices open and close, the program exits, and it forks. File
 * captures, MSPTI, subscriptions and kernel replay each fill in one NpLifecycle. Any thread.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct NpLifecycle NpLifecycle;

/* A consumer's operations, each of them optional. It must be in static storage. */
struct NpLifecycle {
    /*
     * Tells of a device, under the control lock, between start and stop. It comes at every
     * notification, so `open` may repeat. The runtime begins its work on the device when all
     * consumers have returned.
     */
    void (*device)(NpLifecycle *self, uint32_t device, bool open);
    /*
     * The program is ending. It may come more than once, and is under the control lock: if a start
     * or a stop hangs on another thread, it is left out.
     */
    void (*exit)(NpLifecycle *self);
    /* Called after `exit`, under no lock, so that it may run a client's code. */
    void (*flush)(NpLifecycle *self);
    /* Called in a forked child, within the limits that base/fork.h states. */
    void (*fork)(NpLifecycle *self);
    /* Whether `exit` also comes at _exit and quick_exit, where no client expects to be called. */
    bool ends_at_quick_exit;

    /* The remaining fields are private to lifecycle.c. */
    bool enrolled, started, ever_started;
    NpLifecycle *_Atomic next;
};

/*
 * From now on the consumer hears of exit and fork, for good. Its exit comes before the destructors
 * of what the program has set up so far. It does not take the control lock.
 */
void np_lifecycle_enrol(NpLifecycle *lifecycle);

/*
 * Enrols it, and has it hear of devices: at once of those that are open. After the first start, its
 * exit also comes before the destructors of the runtime and the driver, which are loaded by then.
 */
void np_lifecycle_start(NpLifecycle *lifecycle);
void np_lifecycle_stop(NpLifecycle *lifecycle);

/* Runs `exit` for those that end at a quick exit. See quick-exit.h. */
void np_lifecycle_end_quickly(int status);

/* For `exit`: the status that the process ends with, or that a signal is about to be sent to it. */
#define NP_EXIT_BY_SIGNAL (-1)
int np_lifecycle_exit_status(void);

/* Takes the runtime's notification, and tells the consumers. */
void np_lifecycle_notify_device(uint32_t device, bool open);
