/* Runs the simulator's sample programs with a plugin, and knows which kernels the device ran. */
#pragma once

#include "conformance/check.h"

typedef struct {
    char *name; /* The kernel's name, which the samples also use as their operator's type. */
    uint64_t duration_ns;
    uint64_t cycles;         /* Over all cores; 0 on the AI CPU. */
    uint64_t further_cycles; /* The part of those on the kinds of core that [cores] adds. */
    uint64_t start_ns;       /* It serves only to put the kernels in order. */
} NpJobKernel;

/* An empty array of NpJobKernel, which owns the names. */
GArray *np_job_kernels_new(void);

typedef struct {
    const NpPlugin *plugin;
    const char *soc;
    char *folder;      /* Temporary. The programs run in it. */
    GStrv environment; /* Our environment, with settings that name the plugin's folder. */
    /* That environment with our libraries and the simulator, as `npuprof env` sets it. */
    GStrv simulated;

    /* The results of the latest run. */
    char *messages;       /* What it wrote to stderr. */
    char *results;        /* What it wrote to stdout. */
    GArray *kernels;      /* NpJobKernel, in the order of their launches. */
    GHashTable *produced; /* The bytes that each started channel produced, by its id. */
} NpJob;

/* For a module, `soc` is "": the simulator's default. */
NpJob *np_job_new(const NpChecker *checker, const NpPlugin *plugin, const char *soc,
                  GError **error);
void np_job_free(NpJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpJob, np_job_free)

/*
 * Runs a program of the installed tree, such as "bin/npuprof". A failure carries the program's
 * messages. What the device ran stays as it was if the program does not use the simulator.
 */
gboolean np_job_run(NpJob *job, char **environment, const char *const *argv, GError **error);

/* The first path in the job's folder that matches a shell pattern. */
char *np_job_find_file(const NpJob *job, const char *pattern, GError **error);

/* The chip's first stream with that role, or NULL. */
const npuprof_stream *np_job_stream(const NpJob *job, npuprof_stream_role role);

/* Whether `seen` has the kernels that the device ran, with their times. `where` names its origin.
 */
gboolean np_job_compare(const NpJob *job, const GArray *seen, const char *where, GError **error);

/* Whether a measured duration is the true one, within what the clocks can tell. */
bool np_job_agrees(const NpJob *job, double measured_ns, double true_ns);
