#include "base/log.h"
#include "base/text.h"
#include "base/wait.h"
#include "capture/write/folder-limit.h"
#include "cli/command.h"
#include "cli/processes.h"
#include "recorder/keep.h"

#include <stdio.h>

#define FLUSH_PATIENCE_NS (2 * NP_NS_PER_S)

static void flush_all(GPtrArray *recorders)
{
    g_autofree uint32_t *requests = g_new(uint32_t, recorders->len);
    for (guint i = 0; i < recorders->len; i++)
        requests[i] = np_recorder_ask_for_flush(recorders->pdata[i]);
    int64_t deadline_ns = np_now_ns() + FLUSH_PATIENCE_NS;
    for (guint i = 0; i < recorders->len; i++) {
        NpRecorder *recorder = recorders->pdata[i];
        if (!np_recorder_wait_for_flush(recorder, requests[i], deadline_ns))
            np_log("process %d is stopped, or its device does not answer, so its snapshot lacks "
                   "what the device still holds",
                   (int)recorder->pid);
    }
}

static int save_all(GPtrArray *recorders, const char *output)
{
    NpSnapshotRequest request = {NP_TRIGGER_COMMAND, "'npuprof snapshot' asked",
                                 .may_be_deleted = !output};
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%d_%H%M%S");
    g_autofree char *incident = g_strdup_printf(NP_INCIDENT_PREFIX "%s_%03d", stamp,
                                                g_date_time_get_microsecond(now) / 1000);
    /* All are taken before any is written, so that the ranks' windows end together. */
    g_autofree NpSnapshot **snapshots = g_new(NpSnapshot *, recorders->len);
    g_autofree GError **errors = g_new0(GError *, recorders->len);
    for (guint i = 0; i < recorders->len; i++)
        snapshots[i] = np_snapshot_take(recorders->pdata[i], &request, &errors[i]);

    guint saved = 0;
    for (guint i = 0; i < recorders->len; i++) {
        g_autofree char *path = NULL;
        if (snapshots[i])
            path = output ? np_snapshot_save(snapshots[i], output, &errors[i])
                          : np_snapshot_keep(&snapshots[i], recorders->pdata[i], &request, incident,
                                             &errors[i]);
        g_autofree char *printable = path ? np_text_printable(path) : NULL;
        if (path)
            puts(printable);
        else
            np_log("%s", errors[i]->message);
        saved += path != NULL;
        g_clear_error(&errors[i]);
        g_clear_pointer(&snapshots[i], np_snapshot_free);
    }
    return saved == recorders->len ? NP_EXIT_OK : saved ? NP_EXIT_INCOMPLETE : NP_EXIT_FAILED;
}

static bool has_recorder(pid_t process, const GPtrArray *recorders)
{
    g_autoptr(GArray) family = np_process_family(process);
    for (guint i = 0; i < recorders->len; i++)
        if (np_processes_hold(family, ((const NpRecorder *)recorders->pdata[i])->pid))
            return true;
    return false;
}

/* For each named process without a recorder, prints why it has none. */
static bool all_have_recorders(const NpProcessList *list, const GPtrArray *recorders)
{
    bool all = true;
    for (guint i = 0; i < list->named->len; i++) {
        pid_t process = g_array_index(list->named, pid_t, i);
        g_autoptr(GError) error = NULL;
        if (has_recorder(process, recorders))
            continue;
        all = false;
        if (!np_process_check(process, &error))
            np_log("%s", error->message);
        else
            np_log("no recorder runs in process %d or its descendants", (int)process);
    }
    return all;
}

static int run(int argc, char **argv)
{
    g_autofree char *output = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Save them here for good, and not under the limit of the job's output folder", "DIR"},
        {NULL},
    };
    g_autoptr(GOptionContext) options = np_command_options(&np_command_snapshot, entries);
    g_autoptr(GError) error = NULL;
    if (!np_refuse_conflicts(entries, argc, argv, &error) ||
        !g_option_context_parse(options, &argc, &argv, &error))
        return np_command_fail(&np_command_snapshot, error);
    if (argc < 2)
        return np_command_misused(&np_command_snapshot, "name the processes, or say 'all'");
    if (output && !*output)
        return np_command_misused(&np_command_snapshot, "-o needs a folder");
    g_autoptr(NpProcessList) list = np_process_list_parse(argv + 1, argc - 1, &error);
    if (!list)
        return np_command_fail(&np_command_snapshot, error);

    g_autoptr(GArray) processes = np_process_list_find(list);
    g_autoptr(GPtrArray) recorders = np_recorders_find(processes);
    bool all = all_have_recorders(list, recorders);
    if (recorders->len == 0) {
        np_log("there is nothing to save: a recorder runs from a program's first device on, if its "
               "INI files set [recorder] keep");
        return NP_EXIT_FAILED;
    }
    flush_all(recorders);
    int status = save_all(recorders, output);
    return status == NP_EXIT_OK && !all ? NP_EXIT_INCOMPLETE : status;
}

const NpCommand np_command_snapshot = {
    .name = "snapshot",
    .arguments = NP_PROCESSES_ARGUMENTS,
    .summary = "Save the last seconds that running flight recorders hold",
    .example = "npuprof snapshot 4242 -o stall",
    .run = run,
};
