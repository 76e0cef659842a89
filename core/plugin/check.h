/* The conformance kit: what a plugin's author runs before shipping it. It needs no device. */
#pragma once

#include "plugin/registry.h"

typedef enum {
    NP_CHECK_PASSED,
    NP_CHECK_FAILED,
    NP_CHECK_SKIPPED,
} NpCheckOutcome;

typedef struct {
    /* Called for each check. `detail` says what was covered, or what is wrong. */
    void (*report)(NpCheckOutcome outcome, const char *check, const char *detail, void *data);
    void *data;
    unsigned failures;
} NpChecker;

/* Runs every check that applies to the plugin. */
void np_check_plugin(NpChecker *checker, NpPlugin *plugin);

/* Its parts, for a loaded SoC plugin. */
void np_check_channels(NpChecker *checker, const NpPlugin *plugin);
void np_check_metrics(NpChecker *checker, const NpPlugin *plugin);
void np_check_stream(NpChecker *checker, const NpPlugin *plugin, const npuprof_stream *stream);

/* Reports a failure if there is an error; otherwise a pass, with the detail. */
void np_check_conclude(NpChecker *checker, const char *check, const GError *error,
                       const char *format, ...) G_GNUC_PRINTF(4, 5);
