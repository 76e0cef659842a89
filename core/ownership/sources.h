/*
 * Decides which source of settings gets the file capture. The environment beats the program, and
 * the program beats the INI files; otherwise the first to ask keeps it. All under the control
 * lock. Results are MsprofErrorCode values, and every failure is logged.
 */
#pragma once

#include "config/settings.h"
#include "ownership/session.h"

/* What the program hands over with MsprofInit or MsprofStart. */
typedef struct {
    /* One of the functions of config/vendor.h; NULL when the program has no settings. */
    gboolean (*apply)(NpSettings *settings, const char *text, size_t size, GError **error);
    const char *text;
    size_t size;
    const char *output; /* These two replace the values in `text`, unless NULL or empty. */
    const char *job_id;
    bool pure_cpu;
} NpProgramSettings;

int32_t np_sources_init(const NpProgramSettings *program);
int32_t np_sources_notify_device(uint32_t device, bool open);

/* Ends the capture, whoever asked for it, and all waiting. */
void np_sources_finalize(void);

/* Who has the capture, or will have it after a delay. */
NpAsker np_sources_asker(void);

/* Whether the environment says that captures come from attaching alone. */
bool np_sources_attach_only(void);

/*
 * The first says whether a new request may have the capture. The second ends what an INI file
 * began, to make way.
 */
bool np_sources_would_yield(void);
void np_sources_yield(void);

/*
 * Like np_sources_yield, for an asker that wants the capture only for a while. When it has stopped,
 * what the INI files began goes on, in a new capture.
 */
void np_sources_lend(void);
void np_sources_take_back(void);

/* The INI files' settings; or NULL, with one message for each different fault. */
NpSettings *np_sources_load(void);
