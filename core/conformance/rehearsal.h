/* Runs a plugin's channel task with no driver, and keeps what the plugin did. */
#pragma once

#include "config/settings.h"

#include <npuprof/channels.h>
#include <npuprof/hal.h>

typedef struct {
    npuprof_channel channel; /* Its pointers are to the other members. */
    char name[128];
    uint8_t block[PROF_USER_DATA_MAX];
} NpRehearsedStart;

typedef struct {
    npuprof_task task; /* First, so that a service finds its rehearsal. */

    /* The conditions of the run, which the caller may change beforehand. */
    npuprof_device device;
    NpSettings *settings;
    bool unlisted[PROF_CHANNEL_MAX];
    unsigned failing_start; /* Which start is to fail, from 1; 0 for none. */

    /* The outcome. */
    GPtrArray *starts;     /* NpRehearsedStart, in order, the failing one included. */
    GHashTable *described; /* Key -> value */
    GString *complaints;   /* One line for each complaint. */
    char *fault;           /* The first rule that the plugin broke, or NULL. */
    bool running[PROF_CHANNEL_MAX];
} NpRehearsal;

/* A new rehearsal with the default settings, on a device that lists every channel. */
NpRehearsal *np_rehearsal_new(void);
void np_rehearsal_free(NpRehearsal *rehearsal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpRehearsal, np_rehearsal_free)

/* Starts the task, and stops it if that worked. FALSE when the plugin broke a rule. */
gboolean np_rehearsal_run(NpRehearsal *rehearsal, const npuprof_channel_ops *ops, GError **error);
