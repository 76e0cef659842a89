/* The client of a program that waits with PROFILING_MODE=dynamic or [collect] dynamic = on. */
#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/flags.h"
#include "cli/launch.h"
#include "cli/summary.h"
#include "config/vendor.h"
#include "ownership/attach-protocol.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define REPLY_TIMEOUT_S 60

typedef struct {
    long pid;
    int socket;
} Target;

static gboolean explain_absence(const Target *target, const char *path, GError **error)
{
    if (errno != ENOENT && errno != ECONNREFUSED)
        return np_fail_errno(error, "cannot connect to %s", path);
    if (kill((pid_t)target->pid, 0) == 0)
        return np_fail(error, NP_ERROR_FAILED,
                       "process %ld does not listen on %s: start it with PROFILING_MODE=dynamic "
                       "and the variables of 'npuprof env', and let it initialise",
                       target->pid, path);
    return np_fail(error, NP_ERROR_FAILED,
                   errno == EPERM ? "process %ld is another user's, and only they can attach to it"
                                  : "there is no process %ld",
                   target->pid);
}

static gboolean connect_to(Target *target, GError **error)
{
    struct sockaddr_un address;
    if (!np_attach_address(target->pid, &address, error))
        return FALSE;
    target->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (target->socket < 0)
        return np_fail_errno(error, "cannot make a socket");
    struct timeval patience = {.tv_sec = REPLY_TIMEOUT_S};
    setsockopt(target->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(target->socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    return connect(target->socket, (struct sockaddr *)&address, sizeof address) == 0 ||
           explain_absence(target, address.sun_path, error);
}

/* The reply's NpAttachStatus; or -1 without one, and then errno is EAGAIN for a time-out. */
static int exchange(const Target *target, const void *request, size_t size, int reply_type)
{
    NpAttachMessage reply;
    errno = 0;
    if (send(target->socket, request, size, MSG_NOSIGNAL) != (ssize_t)size ||
        TEMP_FAILURE_RETRY(recv(target->socket, &reply, sizeof reply, MSG_WAITALL)) != sizeof reply)
        return -1;
    return reply.type == reply_type ? reply.status : -1;
}

static int ask(const Target *target, NpAttachType type)
{
    return exchange(target, &(NpAttachMessage){.type = type}, sizeof(NpAttachMessage), type + 1);
}

static gboolean check(const Target *target, const char *action, int status, GError **error)
{
    const char *cause = "it refused; its own messages say why";
    if (status == NP_ATTACH_OK)
        return TRUE;
    if (status < 0)
        cause = errno == EAGAIN ? "it gave no answer for " G_STRINGIFY(REPLY_TIMEOUT_S) " s"
                                : "it has ended, or is busy with another client";
    else if (status == NP_ATTACH_ALREADY_STARTED)
        cause = "it is being profiled already";
    else if (status == NP_ATTACH_NO_DEVICE)
        cause = "it has no device open; try again once it has";
    return np_fail(error, NP_ERROR_FAILED, "cannot %s process %ld: %s", action, target->pid, cause);
}

static gboolean greet(const Target *target, const NpSettings *settings, GError **error)
{
    NpAttachHello hello = {0};
    g_autofree char *parameters = np_settings_to_parameter_text(settings);
    hello.length = g_strlcpy(hello.parameters, parameters, sizeof hello.parameters);
    if (hello.length >= sizeof hello.parameters)
        return np_fail(error, NP_ERROR_FAILED,
                       "the settings exceed the %zu bytes that can be sent; use a shorter path",
                       sizeof hello.parameters);
    return check(target, "attach to", exchange(target, &hello, sizeof hello, NP_ATTACH_HELLO_REPLY),
                 error);
}

/* Returns when the time is up (0 is never), the user interrupts, or the program hangs up. */
static void wait_for_end(const Target *target, int64_t seconds, int interrupts)
{
    if (seconds)
        np_log("profiling process %ld for %d s; Ctrl-C stops sooner", target->pid,
               (int)MIN(seconds, INT_MAX));
    else
        np_log("profiling process %ld; Ctrl-C stops", target->pid);
    struct pollfd sources[] = {{target->socket, POLLIN}, {interrupts, POLLIN}};
    struct timespec duration = np_timespec(seconds * NP_NS_PER_S);
    TEMP_FAILURE_RETRY(ppoll(sources, G_N_ELEMENTS(sources), seconds ? &duration : NULL, NULL));
}

/* A program that has ended, or that stopped by its own clock, has nothing left to stop. */
static gboolean stop(const Target *target, GError **error)
{
    int status = ask(target, NP_ATTACH_STOP);
    if (status < 0 && errno != EAGAIN) {
        np_log("process %ld has ended", target->pid);
        return TRUE;
    }
    if (status != NP_ATTACH_NOT_STARTED && !check(target, "stop profiling", status, error))
        return FALSE;
    ask(target, NP_ATTACH_QUIT);
    return TRUE;
}

static gboolean profile(const Target *target, const NpSettings *settings, GError **error)
{
    if (!greet(target, settings, error))
        return FALSE;
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    int interrupts = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    gboolean started = check(target, "start profiling", ask(target, NP_ATTACH_START), error);
    if (started)
        wait_for_end(target, np_settings_number(settings, "collect.duration"), interrupts);
    /* The signal is spent; a second one ends us. */
    struct signalfd_siginfo spent;
    while (read(interrupts, &spent, sizeof spent) > 0)
        continue;
    close(interrupts);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started && stop(target, error);
}

/* It is the program that writes there, so a folder that root makes must be the program's user's. */
static gboolean prepare_output(const Target *target, NpSettings *settings, GError **error)
{
    g_autofree char *process = g_strdup_printf("/proc/%ld", target->pid);
    G_GNUC_UNUSED g_auto(NpFileIdentity) own = np_act_as_owner(process);
    return np_launch_prepare_output(settings, error);
}

static int attach(Target *target, NpSettings *settings)
{
    g_autoptr(GError) error = NULL;
    gboolean ok = connect_to(target, &error) && prepare_output(target, settings, &error) &&
                  profile(target, settings, &error);
    if (target->socket >= 0)
        close(target->socket);
    /* A program that ends hangs up before it has finished its capture. */
    g_auto(GStrv) captures = np_launch_find_captures(settings, ok ? REPLY_TIMEOUT_S : 0);
    if (!ok)
        return np_command_fail(&np_command_attach, error);
    if (*captures)
        return np_summarize(settings, captures, NP_FORMAT_SUMMARY);
    g_autofree char *folder = np_settings_output_dir(settings);
    np_log("process %ld announced no capture in %s; its own messages may say why", target->pid,
           folder);
    return NP_EXIT_FAILED;
}

static int run(int argc, char **argv)
{
    g_autoptr(GOptionContext) options = np_command_options(&np_command_attach, NULL);
    g_autoptr(NpFlags) flags = np_flags_new(options);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(options, &argc, &argv, &error))
        return np_command_fail(&np_command_attach, error);
    gint64 pid = 0;
    if (argc != 2 || !g_ascii_string_to_signed(argv[1], 10, 1, G_MAXINT32, &pid, NULL))
        return np_command_misused(&np_command_attach, "give the id of one process");
    g_autoptr(NpSettings) settings = np_flags_settings(flags, &error);
    if (!settings)
        return np_command_fail(&np_command_attach, error);
    if (g_strcmp0(np_settings_origin(settings, "collect.delay"), NP_FLAG_ORIGIN) == 0)
        return np_command_misused(&np_command_attach, "attach starts at once, and has no --delay");
    np_settings_set(settings, "collect.delay", "0", "npuprof", NULL);
    return attach(&(Target){.pid = pid, .socket = -1}, settings);
}

const NpCommand np_command_attach = {
    .name = "attach",
    .arguments = "PID",
    .summary = "Start and stop a capture in a running program",
    .example = "npuprof attach 4242 --duration 10 -o prof",
    .run = run,
};
