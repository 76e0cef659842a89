/* What the subcommands share. Results go to stdout; progress and messages to stderr. */
#pragma once

#include <glib.h>

typedef enum {
    NP_EXIT_OK = 0,
    NP_EXIT_FAILED = 1,
    NP_EXIT_USAGE = 2,
    NP_EXIT_INCOMPLETE = 3, /* The output is written, but the capture is incomplete or damaged. */
} NpExitStatus;

typedef struct {
    const char *name;
    const char *arguments; /* As in the usage line. */
    const char *summary;
    const char *example;
    int (*run)(int argc, char **argv); /* argv[0] is the subcommand's name. */
} NpCommand;

extern const NpCommand np_command_record;
extern const NpCommand np_command_attach;
extern const NpCommand np_command_snapshot;
extern const NpCommand np_command_top;
extern const NpCommand np_command_op;
extern const NpCommand np_command_export;
extern const NpCommand np_command_report;
extern const NpCommand np_command_diff;
extern const NpCommand np_command_query;
extern const NpCommand np_command_recover;
extern const NpCommand np_command_replay;
extern const NpCommand np_command_demo;
extern const NpCommand np_command_config;
extern const NpCommand np_command_plugins;
extern const NpCommand np_command_doctor;
extern const NpCommand np_command_env;

/* A parser whose --help shows the command's summary and example. The caller frees it. */
GOptionContext *np_command_options(const NpCommand *command, const GOptionEntry *entries);

/*
 * Fails if a flag that takes one value is given different ones, of which the parser would silently
 * take the last. Call it before parsing. `entries` may be NULL.
 */
gboolean np_refuse_conflicts(const GOptionEntry *entries, int argc, char **argv, GError **error);

/* Prints the error and returns its exit status. Wrong usage also points to --help. */
int np_command_fail(const NpCommand *command, const GError *error);

/* Prints a complaint about the command line and returns NP_EXIT_USAGE. */
int np_command_misused(const NpCommand *command, const char *format, ...) G_GNUC_PRINTF(2, 3);
