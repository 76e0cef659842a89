/* The vendor's command line, translated into those of our commands. */
#pragma once

#include <glib.h>

typedef enum {
    NP_MSPROF_APPLICATION = 1 << 0,
    NP_MSPROF_ATTACH = 1 << 1,
    NP_MSPROF_SYSTEM = 1 << 2,
    NP_MSPROF_EXPORT = 1 << 3,
    NP_MSPROF_ANALYZE = 1 << 4,
    NP_MSPROF_QUERY = 1 << 5, /* --parse too, since there is no intermediate database to fill. */
} NpMsprofMode;

#define NP_MSPROF_COLLECTING (NP_MSPROF_APPLICATION | NP_MSPROF_ATTACH | NP_MSPROF_SYSTEM)

typedef struct {
    NpMsprofMode mode;
    /* These four point into the command line, and may be NULL. */
    const char *output;
    const char *pid;
    char *const *trailing; /* The program and its arguments. */
    const char *application;
    gboolean only_database;
    GPtrArray *collection; /* Flags for `record` or `attach`. */
    GPtrArray *export;     /* Flags for `export`. */
} NpMsprofRequest;

void np_msprof_request_clear(NpMsprofRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NpMsprofRequest, np_msprof_request_clear)

/*
 * Fails with NP_ERROR_UNSUPPORTED for what the vendor's msprof may serve, and otherwise with
 * NP_ERROR_USAGE. Clear the request in either case.
 */
gboolean np_msprof_parse(char *const *words, NpMsprofRequest *request, GError **error);

void np_msprof_print_help(void);
