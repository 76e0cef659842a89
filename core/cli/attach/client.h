/* Conversations with the processes that wait with PROFILING_MODE=dynamic or [collect] dynamic. */
#pragma once

#include <stdbool.h>

#include "cli/processes.h"
#include "config/settings.h"

#define NP_ATTACH_REPLY_TIMEOUT_S 60

typedef struct {
    pid_t pid;
    int socket;
} NpAttachTarget;

/* A process that fails at any stage is named in a message and left out. The others go on. */
typedef struct {
    GArray *targets; /* NpAttachTarget */
    bool failed;     /* At least one process has failed. */
} NpAttachClient;

/* Connects to each process of the list that listens. */
NpAttachClient *np_attach_connect(const NpProcessList *list);

/* Hangs up, which stops any capture that still runs. */
void np_attach_client_free(NpAttachClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpAttachClient, np_attach_client_free)

/*
 * Start and stop the captures. All processes are asked before any answer is awaited, so that the
 * ranks' captures cover the same time.
 */
void np_attach_start(NpAttachClient *client, const NpSettings *settings);
void np_attach_stop(NpAttachClient *client);

/* Drops a target that has hung up. */
void np_attach_forget(NpAttachClient *client, guint index);

/* "process 12" or "8 processes". The caller frees it. */
char *np_attach_describe(const NpAttachClient *client);
