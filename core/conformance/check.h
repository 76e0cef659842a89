/* The conformance kit: what a plugin's author runs before shipping it. It needs no device. */
#pragma once

#include "config/settings.h"
#include "conformance/samples.h"

typedef enum {
    NP_CHECK_PASSED,
    NP_CHECK_FAILED,
    NP_CHECK_SKIPPED,
} NpCheckOutcome;

typedef struct {
    /* Called before each check, which may crash or hang in the plugin's code. */
    void (*begin)(const char *check);
    /* Called for each check. `detail` says what was covered, or what is wrong. */
    void (*report)(NpCheckOutcome outcome, const char *check, const char *detail, void *data);
    void *data;
    /* The environment in which a program runs on the simulator, as that SoC. */
    GStrv (*simulate)(const char *soc, const NpSettings *settings);
    unsigned failures, skips;
} NpChecker;

/* Runs every check that applies to the plugin. */
void np_check_plugin(NpChecker *checker, NpPlugin *plugin);

/* The part of np_check_plugin for any loaded plugin. */
void np_check_manifest(NpChecker *checker, const NpPlugin *plugin);

/* The parts of np_check_plugin, for a loaded SoC plugin. */
void np_check_channels(NpChecker *checker, const NpPlugin *plugin);
void np_check_metrics(NpChecker *checker, const NpPlugin *plugin);
void np_check_stream(NpChecker *checker, const NpPlugin *plugin, const npuprof_stream *stream);
gboolean np_check_samples(const NpPlugin *plugin, const NpSamples *samples, GError **error);
/* These are skipped after a failure, so `samples` may then be NULL. */
void np_check_jobs(NpChecker *checker, const NpPlugin *plugin, const NpSamples *samples);

/* The part of np_check_plugin for a loaded module. */
void np_check_module_job(NpChecker *checker, const NpPlugin *plugin);

/* Whether an earlier stream differs only in its role, and so is decoded alike. */
bool np_stream_repeats(const npuprof_decoder *decoder, const npuprof_stream *stream);

void np_check_skip(NpChecker *checker, const char *check, const char *reason);

/* Reports a failure if there is an error; otherwise a pass, with the detail. */
void np_check_conclude(NpChecker *checker, const char *check, const GError *error,
                       const char *format, ...) G_GNUC_PRINTF(4, 5);
