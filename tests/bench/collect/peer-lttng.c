#include "peer-lttng.h"

#include "measure.h"

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "peer-lttng-events.h"

#include <sys/wait.h>

#define SESSION "npuprof-bench"

enum {
    TRIES = 200,
    RETRY_US = 50000
};

static void trace(size_t count)
{
    Record record = RECORD;
    for (size_t i = 0; i < count; i++) {
        record.begin = record.end = i;
        lttng_ust_tracepoint(npuprof_bench, call, (const uint8_t *)&record);
    }
}

static bool lttng(const char *arguments)
{
    g_autofree char *line = g_strconcat("lttng --no-sessiond ", arguments, NULL);
    g_auto(GStrv) argv = NULL;
    return g_shell_parse_argv(line, NULL, &argv, NULL) &&
           bench_run(NULL, (const char *const *)argv).status == 0;
}

static bool start_tracing(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *create = g_strdup_printf("create " SESSION " --output '%s'", folder);
    for (int tries = 0; !lttng(create); g_usleep(RETRY_US))
        if (++tries == TRIES)
            return false;
    /* Buffers that hold a whole burst, since an event that is discarded is cheap. */
    if (!lttng("enable-channel -u -s " SESSION " --subbuf-size 4M --num-subbuf 8 bench") ||
        !lttng("enable-event -u -s " SESSION " -c bench npuprof_bench:call") ||
        !lttng("start " SESSION))
        return false;
    for (int tries = 0; !lttng_ust_tracepoint_enabled(npuprof_bench, call); g_usleep(RETRY_US))
        if (++tries == TRIES)
            return false;
    return true;
}

bool measure_lttng(LttngCosts *costs)
{
    costs->off = measure_round(trace, 1, SUSTAINED_CALLS);
    /* Where the machine's daemon runs already, ours ends at once and that one serves. */
    const char *daemon[] = {"lttng-sessiond", "--no-kernel", "--quiet", NULL};
    GPid pid;
    if (!g_spawn_async(NULL, (char **)daemon, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                       NULL, NULL, &pid, NULL)) {
        g_printerr("lttng-sessiond is not installed, so LTTng is left out\n");
        return false;
    }
    bool tracing = start_tracing();
    if (tracing) {
        costs->burst[0] = measure_burst(trace, 1);
        costs->burst[1] = measure_burst(trace, 2);
        costs->sustained = measure_round(trace, 1, SUSTAINED_CALLS);
    } else {
        g_printerr("no LTTng session could be started, so LTTng is left out\n");
    }
    lttng("destroy " SESSION);
    kill(pid, SIGTERM);
    waitpid(pid, NULL, 0);
    return tracing;
}
