#include "recorder/incident.h"

#include "base/error.h"
#include "capture/write/files.h"
#include "capture/write/folder-limit.h"

#include <errno.h>
#include <stdio.h>

enum {
    FILE_SIZE_MAX = 4096
};

void np_incident_free(NpIncident *incident)
{
    g_free(incident->name);
    g_free(incident->trigger);
    g_free(incident->reason);
    g_free(incident);
}

static char *prefix_of(const NpRecorder *recorder)
{
    return g_strdup_printf(NP_INCIDENT_PREFIX "%08x_", recorder->ring->state->job);
}

static char *next_name(const NpRecorder *recorder)
{
    g_autofree char *prefix = prefix_of(recorder);
    return g_strdup_printf("%s%04u", prefix, recorder->ring->state->next_incident);
}

char *np_incident_late_name(const NpRecorder *recorder)
{
    g_autofree char *name = next_name(recorder);
    return g_strconcat(name, "_late", NULL);
}

void np_incidents_skip_earlier(NpRecorder *recorder)
{
    uint32_t *next = &recorder->ring->state->next_incident;
    if (*next)
        return;
    g_autofree char *prefix = prefix_of(recorder);
    g_autoptr(GDir) listing = g_dir_open(recorder->output, 0, NULL);
    *next = 1;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        guint64 number;
        if (g_str_has_prefix(name, prefix) &&
            g_ascii_string_to_unsigned(name + strlen(prefix), 10, 0, G_MAXINT32, &number, NULL))
            *next = MAX(*next, (uint32_t)number + 1);
    }
}

NpIncident *np_incident_find(NpRecorder *recorder)
{
    g_autofree char *name = next_name(recorder);
    g_autofree char *path = g_build_filename(recorder->output, name, NP_INCIDENT_FILE, NULL);
    g_autofree char *text = np_file_read_small(path, FILE_SIZE_MAX, NULL);
    if (!text)
        return NULL;
    recorder->ring->state->next_incident++;
    size_t length = strcspn(text, "\n");
    NpIncident *incident = g_new(NpIncident, 1);
    *incident = (NpIncident){g_steal_pointer(&name), g_strndup(text, length),
                             g_strstrip(g_strdup(text + length))};
    return incident;
}

/* Renaming fails where the folder has anything in it, so of several ranks only one succeeds. */
static gboolean try_to_make(const NpRecorder *recorder, const char *text, GError **error)
{
    g_autofree char *draft = np_make_draft_folder(recorder->output, error);
    if (!draft)
        return FALSE;
    g_autofree char *file = g_build_filename(draft, NP_INCIDENT_FILE, NULL);
    g_autofree char *name = next_name(recorder);
    g_autofree char *path = g_build_filename(recorder->output, name, NULL);
    gboolean exists = np_file_write_at(file, 0, text, strlen(text), error) &&
                      (rename(draft, path) == 0 || errno == ENOTEMPTY || errno == EEXIST ||
                       np_fail_errno(error, "cannot make %s", path));
    np_remove_tree(draft);
    return exists;
}

NpIncident *np_incident_open(NpRecorder *recorder, const char *trigger, const char *reason,
                             GError **error)
{
    g_autofree char *text =
        g_strdup_printf("%s\nin rank %d, %s\n", trigger, recorder->rank, reason);
    if (recorder->rank < 0) {
        g_free(text);
        text = g_strdup_printf("%s\n%s\n", trigger, reason);
    }
    for (;; recorder->ring->state->next_incident++) { /* Past what is left of a deleted one. */
        if (!try_to_make(recorder, text, error))
            return NULL;
        NpIncident *incident = np_incident_find(recorder);
        if (incident)
            return incident;
    }
}
