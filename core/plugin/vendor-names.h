/*
 * What the names of the vendor's operators, tasks and calls stand for. Manifests give the names, in
 * [names]; the core knows only the meanings. They hold for the whole process, from when a registry
 * has found their manifest, even if its module is switched off. Any thread.
 */
#pragma once

#include "config/manifest.h"

#include <stdbool.h>

typedef enum {
    NP_MEANS_STEP,              /* A call that marks a step of a model. */
    NP_MEANS_MODEL_LOAD,        /* A call that loads a model. */
    NP_MEANS_EVENT_CALL,        /* A call that records an event, or makes a stream wait for one. */
    NP_MEANS_INPUT_OPERATOR,    /* It reads the input queue, which only the AI CPU can. */
    NP_MEANS_VECTOR_COLLECTIVE, /* A kernel that runs a collective on the vector cores. */
    NP_MEANS_AI_CPU_COLLECTIVE, /* A kernel in which the AI CPU expands a collective. */
    NP_MEANS_AI_CPU_GROUP,      /* A call whose group the AI CPU numbers by itself. */
    NP_MEANS_BARE_COLLECTIVE,   /* A collective with a node call of its own, and no operator. */
    NP_MEANS_GROUP_SETUP,       /* A kernel that only sets a group up. */
    NP_MEANS_FUSED_HALF,        /* The AI CPU's half of an operator that also communicates. */
    NP_MEANS_NOTIFY_WAIT,       /* A task of a collective that waits for another rank. */
    NP_MEANS_POINT_TO_POINT,    /* A send or a receive, in any letter case. */
    NP_MEANING_COUNT
} NpVendorMeaning;

/* The length of the part of `name` that gives it that meaning; 0 if it does not have it. */
size_t np_name_match(const char *name, NpVendorMeaning meaning);

static inline bool np_name_means(const char *name, NpVendorMeaning meaning)
{
    return np_name_match(name, meaning) > 0;
}

/* For the registry: takes a manifest's [names]. The error names the file and the line. */
gboolean np_vendor_names_learn(const NpManifest *manifest, GError **error);
