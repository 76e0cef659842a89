/* Starts and stops captures in the processes of a running job. */
#include "cli/attach/attach.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "cli/attach/client.h"
#include "cli/attach/console.h"
#include "cli/command.h"
#include "cli/flags.h"
#include "cli/launch.h"
#include "cli/summary.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

typedef struct {
    const NpProcessList *processes;
    NpSettings *settings;
    NpConsole console;
    NpAttachClient *client; /* NULL between captures. */
    gint64 deadline_us; /* When the capture ends, on the monotonic clock; 0 without --duration. */
    int interrupts;     /* A signalfd. It gets the signals only while they are blocked. */
    sigset_t signals, usual_mask;
    int status;
} Attachment;

/* A failure outweighs an incomplete capture. */
static void note_status(Attachment *attachment, int status)
{
    if (status != NP_EXIT_OK && attachment->status != NP_EXIT_FAILED)
        attachment->status = status;
}

/* It is the program that writes there, so a folder that root makes must be the program's user's. */
static gboolean prepare_output(const NpAttachClient *client, NpSettings *settings, GError **error)
{
    g_autofree char *process =
        g_strdup_printf("/proc/%d", g_array_index(client->targets, NpAttachTarget, 0).pid);
    G_GNUC_UNUSED g_auto(NpFileIdentity) own = np_act_as_owner(process);
    return np_launch_prepare_output(settings, error);
}

/* The processes are looked for anew each time, since a job's workers come and go. */
static void start_capture(Attachment *attachment)
{
    if (attachment->client) {
        np_log("profiling has started already");
        return;
    }
    g_autoptr(NpAttachClient) client = np_attach_connect(attachment->processes);
    g_autoptr(GError) error = NULL;
    if (client->targets->len && !prepare_output(client, attachment->settings, &error)) {
        note_status(attachment, np_command_fail(&np_command_attach, error));
        return;
    }
    pthread_sigmask(SIG_BLOCK, &attachment->signals, NULL);
    np_attach_start(client, attachment->settings);
    if (!client->targets->len) {
        note_status(attachment, NP_EXIT_FAILED);
        return;
    }
    int seconds = (int)MIN(np_settings_number(attachment->settings, "collect.duration"), INT_MAX);
    g_autofree char *whom = np_attach_describe(client);
    if (seconds)
        np_log("profiling %s for %d s; Ctrl-C stops sooner", whom, seconds);
    else
        np_log("profiling %s; type stop, start or quit, or press Ctrl-C", whom);
    attachment->deadline_us = seconds ? g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND : 0;
    attachment->client = g_steal_pointer(&client);
}

/* Returns whether an interrupt came while they were blocked. The next one ends this process. */
static bool release_signals(const Attachment *attachment)
{
    bool interrupted = false;
    struct signalfd_siginfo spent;
    while (read(attachment->interrupts, &spent, sizeof spent) > 0)
        interrupted = true;
    pthread_sigmask(SIG_SETMASK, &attachment->usual_mask, NULL);
    return interrupted;
}

static void stop_capture(Attachment *attachment)
{
    g_autoptr(NpAttachClient) client = g_steal_pointer(&attachment->client);
    if (!client)
        return;
    attachment->deadline_us = 0;
    np_attach_stop(client);
    /* A program that ends hangs up before it has finished its capture. */
    g_auto(GStrv) captures =
        np_launch_find_captures(attachment->settings, NP_ATTACH_REPLY_TIMEOUT_S);
    if (*captures) {
        note_status(attachment, np_summarize(attachment->settings, captures, NP_FORMAT_SUMMARY));
        note_status(attachment, client->failed ? NP_EXIT_INCOMPLETE : NP_EXIT_OK);
        return;
    }
    g_autofree char *folder = np_settings_output_dir(attachment->settings);
    np_log("the job announced no capture in %s; its own messages may say why", folder);
    note_status(attachment, NP_EXIT_FAILED);
}

static void add_source(GArray *sources, int fd)
{
    g_array_append_vals(sources, &(struct pollfd){fd, POLLIN}, 1);
}

/* A capture stops by itself when its time is up, or when its last process has ended. */
static NpConsoleCommand await_command(Attachment *attachment)
{
    enum {
        CONSOLE,
        INTERRUPTS,
        FIRST_TARGET
    };
    NpAttachClient *client = attachment->client;
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
    add_source(sources, attachment->console.fd);
    add_source(sources, attachment->interrupts);
    for (guint i = 0; client && i < client->targets->len; i++)
        add_source(sources, g_array_index(client->targets, NpAttachTarget, i).socket);
    struct pollfd *polled = (struct pollfd *)sources->data;
    gint64 rest_us = attachment->deadline_us - g_get_monotonic_time();
    struct timespec rest = np_timespec(rest_us * NP_NS_PER_US);
    if (attachment->deadline_us && rest_us <= 0)
        return NP_CONSOLE_STOP;
    ppoll(polled, sources->len, attachment->deadline_us ? &rest : NULL, NULL);

    if (polled[INTERRUPTS].revents)
        return NP_CONSOLE_QUIT;
    for (guint i = sources->len; client && i-- > FIRST_TARGET;) {
        if (!polled[i].revents)
            continue;
        np_log("process %d has ended",
               g_array_index(client->targets, NpAttachTarget, i - FIRST_TARGET).pid);
        np_attach_forget(client, i - FIRST_TARGET);
    }
    if (client && !client->targets->len)
        return NP_CONSOLE_STOP;
    return polled[CONSOLE].revents ? np_console_read(&attachment->console) : NP_CONSOLE_NOTHING;
}

/* An input that is closed or empty from the start, as under srun or mpirun, ends nothing. */
static bool goes_on(const Attachment *attachment)
{
    return attachment->console.in_charge ? attachment->console.fd >= 0 : attachment->client != NULL;
}

static int obey(Attachment *attachment)
{
    sigemptyset(&attachment->signals);
    sigaddset(&attachment->signals, SIGINT);
    sigaddset(&attachment->signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, NULL, &attachment->usual_mask);
    attachment->interrupts = signalfd(-1, &attachment->signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (!attachment->console.in_charge)
        start_capture(attachment);
    np_console_prompt(&attachment->console);
    while (goes_on(attachment)) {
        pthread_sigmask(SIG_BLOCK, &attachment->signals, NULL);
        NpConsoleCommand command = await_command(attachment);
        if (command == NP_CONSOLE_QUIT ||
            (command == NP_CONSOLE_STOP && release_signals(attachment)))
            break;
        if (command == NP_CONSOLE_START)
            start_capture(attachment);
        else if (command == NP_CONSOLE_STOP)
            stop_capture(attachment);
        if (command != NP_CONSOLE_NOTHING)
            np_console_prompt(&attachment->console);
    }
    release_signals(attachment);
    stop_capture(attachment);
    close(attachment->interrupts);
    return attachment->status;
}

int np_attach_run_with_prompt(int argc, char **argv, const char *prompt)
{
    gboolean waits = prompt != NULL;
    const GOptionEntry entries[] = {
        {"wait", 0, 0, G_OPTION_ARG_NONE, &waits,
         "Collect nothing until 'start' comes on standard input"},
        {NULL},
    };
    g_autoptr(GOptionContext) options = np_command_options(&np_command_attach, NULL);
    g_autoptr(NpFlags) flags = np_flags_new(options, entries, argv);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(options, &argc, &argv, &error))
        return np_command_fail(&np_command_attach, error);
    NpConsole console = np_console(waits, prompt);
    if (argc < 2)
        return np_command_misused(&np_command_attach,
                                  "give the ids of processes or of their launcher, or 'all'");
    g_autoptr(NpProcessList) processes = np_process_list_parse(argv + 1, argc - 1, &error);
    g_autoptr(NpSettings) settings = processes ? np_flags_settings(flags, &error) : NULL;
    if (!settings)
        return np_command_fail(&np_command_attach, error);
    if (g_strcmp0(np_settings_origin(settings, "collect.delay"), NP_FLAG_ORIGIN) == 0)
        return np_command_misused(&np_command_attach, "attach starts at once, and has no --delay");
    np_settings_set(settings, "collect.delay", "0", "npuprof", NULL);
    return obey(&(Attachment){processes, settings, console});
}

static int run(int argc, char **argv)
{
    return np_attach_run_with_prompt(argc, argv, NULL);
}

const NpCommand np_command_attach = {
    .name = "attach",
    .arguments = NP_PROCESSES_ARGUMENTS,
    .summary = "Start and stop captures in a running job",
    .example = "npuprof attach 4242 --duration 10 -o prof",
    .run = run,
};
