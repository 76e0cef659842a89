/* Watches the running recorders. */
#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/report-flags.h"
#include "cli/top/forms.h"
#include "cli/top/watch.h"
#include "config/settings.h"
#include "output/print.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define USUAL_INTERVAL_NS (2 * NP_NS_PER_S)
#define LONGEST_S 86400
/* Without --interval, a pause lasts this many times the CPU time of the refresh before it. */
#define PAUSE_FACTOR 19
#define CLEAR_SCREEN "\033[H\033[J"

typedef struct {
    gboolean once, json;
    char *metrics_file, *config;
    double interval_s, window_s; /* 0 unless given. */
} Request;

static void request_clear(Request *request)
{
    g_free(request->metrics_file);
    g_free(request->config);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

/* A service that keeps the file would only fill its log with tables. */
static bool prints(const Request *request)
{
    return !request->metrics_file || request->json || request->once || isatty(STDOUT_FILENO);
}

static gboolean print_frame(const Request *request, const NpTopFrame *frame, GError **error)
{
    if (request->json)
        return np_print_json_line(&np_top_frame_schema, frame, error);
    bool redraws = isatty(STDOUT_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    g_autofree char *screen = np_top_screen(frame);
    g_autofree char *text = request->once ? g_strdup(screen)
                            : redraws     ? g_strconcat(CLEAR_SCREEN, screen, NULL)
                                          : g_strconcat(screen, "\n", NULL);
    return np_print(text, error);
}

/* GLib writes a file beside it, whose name does not end in .prom, and renames that. */
static gboolean write_metrics(const char *path, const NpTopFrame *frame, GError **error)
{
    g_autofree char *text = np_top_metrics(frame);
    g_autoptr(GError) fault = NULL;
    return g_file_set_contents(path, text, -1, &fault) ||
           np_fail(error, NP_ERROR_FAILED, "cannot write %s: %s", path, fault->message);
}

static int block_interrupts(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    struct sigaction on_hangup;
    if (sigaction(SIGHUP, NULL, &on_hangup) == 0 && on_hangup.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP); /* Under nohup it stays ignored. */
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

/* False if the user has interrupted, or the reader of the output has left. */
static bool pause_after(const Request *request, int64_t cpu_ns, int interrupts)
{
    struct pollfd sources[] = {{interrupts, POLLIN}, {prints(request) ? STDOUT_FILENO : -1}};
    struct timespec pause =
        np_timespec(request->interval_s ? (int64_t)(request->interval_s * NP_NS_PER_S)
                                        : MAX(USUAL_INTERVAL_NS, PAUSE_FACTOR * cpu_ns));
    return ppoll(sources, G_N_ELEMENTS(sources), &pause, NULL) <= 0;
}

static bool has_ended(const NpProcessList *processes)
{
    g_autoptr(GArray) alive = processes->named->len ? np_process_list_find(processes) : NULL;
    return alive && !alive->len;
}

/* Signals wait for the end of a refresh, which has scratch files to remove. */
static int keep_watching(const Request *request, NpTopWatch *watch, const NpProcessList *processes)
{
    int interrupts = block_interrupts();
    bool has_written = false, has_failed = false;
    g_autoptr(GError) error = NULL;
    for (bool goes_on = true; goes_on;) {
        int64_t cpu_ns = np_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
        g_autoptr(NpTopFrame) frame = np_top_watch_refresh(watch);
        g_autoptr(GError) fault = NULL;
        if (request->metrics_file)
            has_written |=
                write_metrics(request->metrics_file, frame, has_written ? &fault : &error);
        /* A disk that is full for a while must not end the monitoring. */
        if (fault && !has_failed)
            np_log("%s", fault->message);
        has_failed = fault != NULL;
        if (error || (prints(request) && !print_frame(request, frame, &error)))
            break;
        if (request->once && processes->named->len && !frame->ranks->len)
            np_fail(&error, NP_ERROR_FAILED, "none of these processes has a running recorder");
        cpu_ns = np_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns;
        goes_on = !request->once && (frame->ranks->len || !has_ended(processes)) &&
                  pause_after(request, cpu_ns, interrupts);
    }
    /* If the file stayed, node_exporter would serve its last figures for ever. */
    if (has_written && !request->once)
        unlink(request->metrics_file);
    close(interrupts);
    return error ? np_command_fail(&np_command_top, error) : NP_EXIT_OK;
}

static gboolean check(const Request *request, const NpProcessList *processes, GError **error)
{
    if (!(request->interval_s >= 0 && request->interval_s <= LONGEST_S && request->window_s >= 0 &&
          request->window_s <= LONGEST_S))
        return np_fail(error, NP_ERROR_USAGE,
                       "--interval and --window take seconds, up to " G_STRINGIFY(LONGEST_S));
    if (!np_check_file_flag("--prometheus", request->metrics_file, error))
        return FALSE;
    for (guint i = 0; i < processes->named->len; i++) {
        g_autoptr(GError) fault = NULL;
        if (np_process_check(g_array_index(processes->named, pid_t, i), &fault))
            continue;
        if (i + 1 == processes->named->len && has_ended(processes))
            return np_fail(error, NP_ERROR_FAILED, "%s", fault->message);
        np_log("%s", fault->message);
    }
    return TRUE;
}

static int run(int argc, char **argv)
{
    g_auto(Request) request = {0};
    const GOptionEntry entries[] = {
        {"once", 0, 0, G_OPTION_ARG_NONE, &request.once, "Refresh once, and end"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &request.json, "Print each refresh as a line of JSON"},
        {"prometheus", 0, 0, G_OPTION_ARG_FILENAME, &request.metrics_file,
         "Keep this file for node_exporter's textfile collector", "FILE"},
        {"interval", 0, 0, G_OPTION_ARG_DOUBLE, &request.interval_s,
         "Pause this long between refreshes (2, or more to stay within 5% of a core)", "SECONDS"},
        {"window", 0, 0, G_OPTION_ARG_DOUBLE, &request.window_s,
         "Measure over this long (2, or three steps if that is more)", "SECONDS"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &request.config, "Settings, for the plugins' path",
         "INI"},
        {NULL},
    };
    g_autoptr(GOptionContext) options = np_command_options(&np_command_top, entries);
    g_autoptr(GError) error = NULL;
    if (!np_refuse_conflicts(entries, argc, argv, &error) ||
        !g_option_context_parse(options, &argc, &argv, &error))
        return np_command_fail(&np_command_top, error);
    g_autoptr(NpProcessList) processes = np_process_list_parse(argv + 1, argc - 1, &error);
    g_autoptr(NpSettings) settings = processes && check(&request, processes, &error)
                                         ? np_settings_load(request.config, &error)
                                         : NULL;
    if (!settings)
        return np_command_fail(&np_command_top, error);
    g_autoptr(NpTopWatch) watch =
        np_top_watch_new(processes, settings, (int64_t)(request.window_s * NP_NS_PER_S));
    return keep_watching(&request, watch, processes);
}

const NpCommand np_command_top = {
    .name = "top",
    .arguments = "[PID...]",
    .summary = "Watch the ranks of running jobs that have a recorder",
    .example = "npuprof top --prometheus /var/lib/node_exporter/npuprof.prom",
    .run = run,
};
