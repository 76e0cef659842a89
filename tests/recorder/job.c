/*
 * job ACTION...: opens a device through whichever libprofapi.so the loader finds, and then acts.
 * calls, unaging: report calls.  snapshot: asks for one.  childless: fails if it has seen a
 * child. wait: until stdin ends.  ready: says so on stdout.  The others end it: exit=N _exit=N
 * abort kill.
 */
#include "recorder/job.h"

#include <npuprof/compat/prof_api.h>
#include <npuprof/snapshot.h>

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FAILED = 99
};

static void *collector;
static volatile sig_atomic_t children_ended;

#define CALL(function, ...) ((__typeof__(function) *)dlsym(collector, #function))(__VA_ARGS__)

static void count_child(int number)
{
    children_ended += number == SIGCHLD;
}

static void report_calls(int count, bool aging)
{
    for (int i = 0; i < count; i++) {
        struct MsprofApi call = {.magicNumber = MSPROF_REPORT_DATA_MAGIC_NUM,
                                 .level = MSPROF_REPORT_ACL_LEVEL,
                                 .type = 1,
                                 .threadId = 1,
                                 .beginTime = CALL(MsprofSysCycleTime)};
        call.endTime = call.beginTime + 1;
        CALL(MsprofReportApi, aging, &call);
    }
}

static bool act(const char *action)
{
    const char *number = strchr(action, '=');
    int status = number ? (int)strtol(number + 1, NULL, 10) : 0;
    if (!strcmp(action, "calls"))
        report_calls(JOB_CALLS, true);
    else if (!strcmp(action, "unaging"))
        report_calls(JOB_UNAGING_CALLS, false);
    else if (!strcmp(action, "snapshot"))
        return npuprof_snapshot("the loss is NaN");
    else if (!strcmp(action, "childless"))
        return wait(NULL) < 0 && errno == ECHILD && !children_ended;
    else if (!strcmp(action, "ready"))
        return puts("ready") >= 0 && fflush(stdout) == 0;
    else if (!strcmp(action, "wait"))
        return getchar() == EOF;
    else if (number && *action == '_')
        _exit(status);
    else if (number)
        exit(status);
    else
        raise(!strcmp(action, "abort") ? SIGABRT : SIGKILL);
    return true;
}

int main(int argc, char **argv)
{
    signal(SIGCHLD, count_child);
    collector = dlopen("libprofapi.so", RTLD_NOW);
    if (!collector || CALL(MsprofNotifySetDevice, 0, 0, true) != 0)
        return FAILED;
    for (int i = 1; i < argc; i++)
        if (!act(argv[i]))
            return FAILED;
    return 0;
}
