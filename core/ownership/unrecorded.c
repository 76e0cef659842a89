#include "ownership/unrecorded.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/guest.h"
#include "capture/write/account.h"
#include "collect/record.h"

#include <fcntl.h>
#include <limits.h>
#include <npuprof/compat/prof_records.h>
#include <stdio.h>
#include <unistd.h>

static atomic_bool watched;
static char list_path[PATH_MAX]; /* Written only while the child has one thread. */

/* A child that goes on with its parent's device opens none, but the runtime reports its tasks. */
static void see_report(NpEntryKind kind, bool aging G_GNUC_UNUSED, const void *record,
                       uint32_t size G_GNUC_UNUSED)
{
    const struct MsprofCompactInfo *report = record;
    if (kind == NP_ENTRY_COMPACT && report->level == MSPROF_REPORT_RUNTIME_LEVEL && watched)
        np_unrecorded_name();
}

static NpTap tap = {.see = see_report};

void np_unrecorded_watch(const char *capture)
{
    if (*capture)
        snprintf(list_path, sizeof list_path, "%s/" NP_UNRECORDED_FILE, capture);
    watched = true;
    np_tap_add(&tap);
}

void np_unrecorded_cancel(void)
{
    watched = false;
    np_tap_remove(&tap);
}

void np_unrecorded_name(void)
{
    NP_KEEP_ERRNO;
    if (!atomic_exchange(&watched, false))
        return;
    char line[512];
    int length = snprintf(line, sizeof line, "npuprof: " NP_UNRECORDED_SENTENCE "\n", getpid());
    np_write_to_stderr(line, length);

    /* One appending write, because the parent's other children do the same. */
    int fd = *list_path ? open(list_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW,
                               NP_FILE_MODE)
                        : -1;
    if (fd < 0)
        return;
    np_write_without_signal(fd, line, snprintf(line, sizeof line, "%d\n", getpid()));
    close(fd);
}
