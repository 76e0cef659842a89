/* Who listens to the switch bus, and in which order. Any thread. */
#pragma once

#include "config/settings.h"

#include <npuprof/compat/aprof_pub.h>

typedef enum {
    NP_TO_ALL,       /* All except the newcomers and the program's AI CPU callbacks. */
    NP_TO_NEWCOMERS, /* The late callbacks that np_callbacks_admit has just admitted. */
    NP_TO_AICPU,     /* The program's AI CPU callbacks, which get no other commands. */
} NpRecipients;

/*
 * Adds a program's callback; a repeated pair is ignored. While the bus is live, it waits to be
 * admitted and `*late` is set. False when memory is short.
 */
bool np_callbacks_add(uint32_t module, ProfCommandHandle function, bool *late);

/* Sets whether a callback that is added from now on has missed a command that still matters. */
void np_callbacks_set_live(bool live);

/* Makes the waiting callbacks the newcomers, and earlier ones ordinary. False if none waited. */
bool np_callbacks_admit(void);

/* Adds a plugin's callback for the length of one capture. False when there are too many. */
bool np_callbacks_add_plugin(uint32_t module, ProfCommandHandle function);
void np_callbacks_remove_plugin(ProfCommandHandle function);

/* From now on, modules that these settings switch off get no command. They are copied. */
void np_callbacks_set_filter(const NpSettings *settings);

/* The process is ending, and most libraries are gone: only the runtime and plugins get commands. */
void np_callbacks_note_exit(void);

/* The first callbacks that answered a command with an error. */
typedef struct {
    size_t count;
    struct {
        uint32_t module;
        int32_t code;
    } items[16];
} NpRefusals;

/*
 * Calls the recipients on this thread, each with its own copy of the command. The table lock is not
 * held meanwhile.
 */
NpRefusals np_callbacks_deliver(const struct MsprofCommandHandle *command, NpRecipients recipients);
