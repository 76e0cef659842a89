/*
 * How the ranks of a job take their snapshots together, with nothing between them but the output
 * folder. An incident is a subfolder that is named after the job and numbered. The first rank whose
 * trigger fires makes it, and the others join when they see it. That gets the snapshot of a rank
 * whose host hangs, and whose own device is merely idle.
 */
#pragma once

#include "recorder/recorders.h"

typedef struct {
    char *name; /* The name of its folder. */
    char *trigger, *reason;
} NpIncident;

void np_incident_free(NpIncident *incident);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpIncident, np_incident_free)

/* Passes over the incidents that the folder has already, unless an earlier watcher has done so. */
void np_incidents_skip_earlier(NpRecorder *recorder);

/* The job's next incident, if another rank has made it. Either call moves on to the one after. */
NpIncident *np_incident_find(NpRecorder *recorder);

/* Makes the next incident, or finds that another rank has just done so. */
NpIncident *np_incident_open(NpRecorder *recorder, const char *trigger, const char *reason,
                             GError **error);

/*
 * The name of an incident for a job whose watcher died with it. No rank that runs now takes this
 * for an incident to join.
 */
char *np_incident_late_name(const NpRecorder *recorder);
