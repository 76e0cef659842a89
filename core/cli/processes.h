/* The processes that attach, snapshot and top work on: those named, and their descendants. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* How a command's --help describes its list of processes. */
#define NP_PROCESSES_ARGUMENTS "PID... | all"

typedef struct {
    GArray *named; /* Holds pid_t, without repeats. Empty for "all". */
} NpProcessList;

/*
 * Takes process ids, apart or joined by commas or white space, or the word "all", which stands for
 * every process of this user. No words mean "all" too. Anything else is NP_ERROR_USAGE.
 */
NpProcessList *np_process_list_parse(char *const *words, int count, GError **error);
void np_process_list_free(NpProcessList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpProcessList, np_process_list_free)

/*
 * The live processes that the list stands for now, as pid_t in rising order. They are only this
 * user's, or anyone's for root. A launcher may be another user's, as Slurm's is.
 */
GArray *np_process_list_find(const NpProcessList *list);

/* Like np_process_list_find(), for one process and its descendants. */
GArray *np_process_family(pid_t process);

/* Whether the result of either function holds the process. */
gboolean np_processes_hold(const GArray *processes, pid_t process);

/* Fails, saying why, if the process does not exist or has nothing of this user's under it. */
gboolean np_process_check(pid_t process, GError **error);

/* A variable of the environment that the process started with, or NULL. The caller frees it. */
char *np_process_variable(pid_t process, const char *name);
