#include "base/log.h"
#include "base/parallel.h"
#include "base/paths.h"
#include "cli/command.h"
#include "cli/complete.h"
#include "cli/msprof/msprof.h"
#include "output/output.h"

#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static const NpCommand *const commands[] = {
    &np_command_record,
    &np_command_attach,
    &np_command_snapshot,
    &np_command_top,
    &np_command_op,
    &np_command_export,
    &np_command_report,
    &np_command_diff,
    &np_command_query,
    &np_command_recover,
    &np_command_replay,
    &np_command_demo,
    &np_command_config,
    &np_command_plugins,
    &np_command_doctor,
    &np_command_env,
    NULL,
};

static void print_usage(FILE *stream)
{
    fputs("npuprof: a profiler for Ascend NPUs\n\nUsage: npuprof COMMAND [OPTION...]\n\n", stream);
    for (size_t i = 0; commands[i]; i++)
        fprintf(stream, "  %-9s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nStart with 'npuprof report FOLDER', or with 'npuprof demo' if you have no profile.\n"
          "'npuprof help COMMAND' says more.\n",
          stream);
}

static int dispatch(int argc, char **argv)
{
    char help_flag[] = "--help";
    char *help_words[] = {argv[1], help_flag, NULL};
    if (g_str_equal(argv[0], "help") && argc > 1) {
        argv = help_words;
        argc = 2;
    }
    if (g_str_equal(argv[0], "help") || g_str_equal(argv[0], "--help") ||
        g_str_equal(argv[0], "-h")) {
        print_usage(stdout);
        return NP_EXIT_OK;
    }
    if (g_str_equal(argv[0], "--version")) {
        puts("npuprof " NPUPROF_VERSION);
        return NP_EXIT_OK;
    }
    if (g_str_equal(argv[0], "complete")) {
        np_complete(commands, argv + 1);
        return NP_EXIT_OK;
    }
    if (g_str_equal(argv[0], "msprof"))
        return np_msprof_run(argc, argv);
    for (size_t i = 0; commands[i]; i++) {
        if (g_str_equal(argv[0], commands[i]->name)) {
            g_autofree char *name = g_strconcat("npuprof ", argv[0], NULL);
            g_set_prgname(name);
            return commands[i]->run(argc, argv);
        }
    }
    np_log("'%s' is not a command; see 'npuprof --help'", argv[0]);
    return NP_EXIT_USAGE;
}

/* GLib would abort, and leave unfinished outputs behind. Any thread; it allocates nothing. */
static _Noreturn void end_without_memory(void)
{
    np_output_abandon_all();
    fputs("npuprof: out of memory; allow it more, or take fewer captures or devices at a time\n",
          stderr);
    _exit(NP_EXIT_FAILED);
}

static void on_fatal_error(const char *domain, GLogLevelFlags level, const char *message,
                           void *data)
{
    if (strstr(message, "failed to allocate"))
        end_without_memory();
    g_log_default_handler(domain, level, message, data);
}

/*
 * GLib's smallest allocations abort without logging. The handler stays installed, because several
 * threads run out of memory together, and none may die while the first removes the outputs.
 */
static void on_abort(int number G_GNUC_UNUSED, siginfo_t *sent, void *context G_GNUC_UNUSED)
{
    if (errno == ENOMEM && sent->si_pid == getpid())
        end_without_memory();
    signal(SIGABRT, SIG_DFL);
    raise(SIGABRT);
}

/*
 * Before 2.76, GLib allocates to say that an allocation failed. If that fails too, it goes on until
 * the stack overflows.
 */
G_GNUC_UNUSED static void on_bad_address(int number G_GNUC_UNUSED, siginfo_t *sent,
                                         void *context G_GNUC_UNUSED)
{
    bool is_own_fault = sent->si_code > 0;
    if (errno == ENOMEM && is_own_fault)
        end_without_memory();
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
}

/*
 * Readers make and free batches of about a megabyte all the time. Left to itself, malloc hands
 * those back to the kernel and takes them again, and raises its threshold for larger blocks without
 * end.
 */
static void tune_malloc(void)
{
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

static void watch_memory(void)
{
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal_error, NULL);
    struct sigaction action = {.sa_sigaction = on_abort, .sa_flags = SA_SIGINFO};
    sigaction(SIGABRT, &action, NULL);
#ifndef __SANITIZE_ADDRESS__ /* Its own handler says more, and it runs under no memory cap. */
    static char spare[NP_SIGNAL_STACK_BYTES];
    sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
    action =
        (struct sigaction){.sa_sigaction = on_bad_address, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, NULL);
#endif
}

static void on_closed_pipe(int number G_GNUC_UNUSED)
{
}

/* Caught and not ignored, since the programs that we start would inherit its being ignored. */
static void survive_closed_pipes(void)
{
    if (signal(SIGPIPE, on_closed_pipe) == SIG_IGN)
        signal(SIGPIPE, SIG_IGN);
}

static gboolean reader_has_left(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) == 1 && (output.revents & POLLERR);
}

/* The command is PREFIX/bin/npuprof, however it was called. */
static void find_installation(void)
{
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
    if (!command)
        return;
    g_autofree char *prefix = g_canonicalize_filename("../..", command);
    np_set_installed_prefix(prefix);
}

int main(int argc, char **argv)
{
    /* Only the character set: numbers in the outputs never follow the locale. */
    setlocale(LC_CTYPE, "");
    find_installation();
    tune_malloc();
    watch_memory();
    survive_closed_pipes();
    if (argc < 2) {
        print_usage(stderr);
        return NP_EXIT_USAGE;
    }
    int status = dispatch(argc - 1, argv + 1);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !reader_has_left()) {
        np_log("cannot write the result to standard output");
        return NP_EXIT_FAILED;
    }
    return status;
}
