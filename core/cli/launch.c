#include "cli/launch.h"

#include "base/error.h"
#include "base/file.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/strv.h"
#include "capture/write/recover.h"
#include "capture/write/unfinished.h"
#include "config/trust.h"
#include "config/vendor.h"
#include "plugin/registry.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define HIGHEST_PID (1 << 22)

char **np_launch_parse(GOptionContext *options, int argc, char **argv, GError **error)
{
    g_option_context_set_strict_posix(options, TRUE);
    if (!g_option_context_parse(options, &argc, &argv, error))
        return NULL;
    argv[argc] = NULL;
    char **program = argv + 1 + (g_strcmp0(argv[1], "--") == 0);
    if (*program)
        return program;
    np_fail(error, NP_ERROR_USAGE, "name the program to run, after --");
    return NULL;
}

gboolean np_launch_is_interpreter(const char *program)
{
    g_autofree char *name = g_path_get_basename(program);
    return g_str_equal(name, "bash") || g_str_equal(name, "sh") || g_str_has_prefix(name, "python");
}

GStrv np_launch_application(const char *command, GError **error)
{
    GStrv words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, NULL)) {
        np_fail(error, NP_ERROR_USAGE, "--application is empty, or has an unclosed quote");
        return NULL;
    }
    if (!strchr(words[0], '/') && !np_launch_is_interpreter(words[0]) &&
        g_file_test(words[0], G_FILE_TEST_IS_REGULAR) && access(words[0], X_OK) == 0) {
        g_autofree char *bare = words[0];
        words[0] = g_strconcat("./", bare, NULL);
    }
    return words;
}

static GStrv put_first(GStrv environment, const char *variable, const char *first)
{
    const char *old = g_environ_getenv(environment, variable);
    g_auto(GStrv) items = g_strsplit(old ? old : "", ":", -1);
    g_autoptr(GString) list = g_string_new(first);
    for (char **item = items; *item; item++)
        if (!g_str_equal(*item, first))
            g_string_append_printf(list, ":%s", *item);
    return g_environ_setenv(environment, variable, list->str, TRUE);
}

GStrv np_launch_prepend(GStrv environment, const char *variable, const char *installed_path)
{
    g_autofree char *path = np_installed_path(installed_path);
    return put_first(environment, variable, path);
}

GStrv np_launch_preload(GStrv environment, const char *library)
{
    g_autofree char *folder = np_installed_path("lib/npuprof/preload");
    g_autofree char *path = g_build_filename(folder, library, NULL);
    if (!strchr(path, ' '))
        return put_first(environment, "LD_PRELOAD", path);
    /* The loader splits LD_PRELOAD at spaces, but not its search path. */
    return put_first(put_first(environment, "LD_LIBRARY_PATH", folder), "LD_PRELOAD", library);
}

GStrv np_launch_add_models(GStrv environment, const NpSettings *settings)
{
    g_autoptr(GString) models = g_string_new(NULL);
    g_autofree char *installed = np_installed_path("lib/npuprof/plugins/");
    NpRegistry *registry = np_registry_shared(np_settings_text(settings, "plugins.path"));
    for (NpPlugin *const *plugin = np_registry_all(registry); *plugin; plugin++) {
        g_autoptr(GError) error = NULL;
        if (np_plugin_kind(*plugin) != NP_PLUGIN_SOC)
            continue;
        g_autofree char *model = np_plugin_file(*plugin, NP_MODEL_SUFFIX);
        if (g_str_has_prefix(model, installed) || !g_file_test(model, G_FILE_TEST_EXISTS))
            continue;
        if (np_check_trusted(model, &error))
            g_string_append_printf(models, "%s%s", models->len ? ":" : "", model);
        else
            np_log("a chip's model is skipped: %s", error->message);
    }
    return models->len ? g_environ_setenv(environment, NP_MODELS_VARIABLE, models->str, TRUE)
                       : g_environ_unsetenv(environment, NP_MODELS_VARIABLE);
}

GStrv np_launch_environment(const char *sim_soc, const NpSettings *settings)
{
    GStrv environment = g_get_environ();
    if (sim_soc) {
        environment = np_launch_prepend(environment, "LD_LIBRARY_PATH", "lib/npuprof/sim");
        if (g_strcmp0(g_getenv("NPUPROF_SIM_CANN"), "9.2") == 0)
            environment =
                np_launch_prepend(environment, "LD_LIBRARY_PATH", "lib/npuprof/sim/cann-9.2");
        environment = g_environ_setenv(environment, "NPUPROF_SIM_SOC", sim_soc, TRUE);
        environment = np_launch_add_models(environment, settings);
    }
    /* The search path alone would lose to a job script that sources set_env.sh, and to DT_RPATH. */
    environment = np_launch_preload(environment, "libpreload-mspti.so");
    environment = np_launch_preload(environment, "libpreload-msprofiler.so");
    environment = np_launch_preload(environment, "libpreload-profapi.so");
    g_autofree char *marks = np_installed_path("lib/npuprof/compat/libprofapi.so");
    environment = g_environ_setenv(environment, "MSTX_INJECTION_PATH", marks, TRUE);
    return np_launch_prepend(environment, "LD_LIBRARY_PATH", "lib/npuprof/compat");
}

GStrv np_launch_hook_python(GStrv environment)
{
    return np_launch_prepend(environment, "PYTHONPATH", "lib/npuprof/python");
}

static GStrv take_libraries_out(GStrv environment, const char *variable, const char *separators)
{
    const char *old = g_environ_getenv(environment, variable);
    g_auto(GStrv) items = g_strsplit_set(old ? old : "", separators, -1);
    g_autoptr(GPtrArray) kept = np_strv_new();
    for (char **item = items; *item; item++)
        if (!strstr(*item, "/lib/npuprof/compat") && !strstr(*item, "/lib/npuprof/preload") &&
            !g_str_has_prefix(*item, "libpreload-"))
            np_strv_add(kept, *item);
    g_auto(GStrv) rest = np_strv_end(kept);
    g_autofree char *list = g_strjoinv(":", rest);
    return *list ? g_environ_setenv(environment, variable, list, TRUE)
                 : g_environ_unsetenv(environment, variable);
}

GStrv np_launch_without_libraries(GStrv environment)
{
    environment = take_libraries_out(environment, "LD_PRELOAD", ": ");
    environment = take_libraries_out(environment, "LD_LIBRARY_PATH", ":");
    return take_libraries_out(environment, "MSTX_INJECTION_PATH", ":");
}

gboolean np_launch_spawn(pid_t *child, char *const *argv, char *const *environment,
                         const sigset_t *mask, GError **error)
{
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    fflush(NULL);
    int fault = posix_spawnp(child, argv[0], NULL, &attributes, argv, environment);
    posix_spawnattr_destroy(&attributes);
    errno = fault;
    return !fault || np_fail_errno(error, "cannot run %s", argv[0]);
}

static int wait_passing_signals(pid_t child, const char *name, const sigset_t *signals)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t received;
        int number = sigwaitinfo(signals, &received);
        /* What is typed at the terminal has reached the program already, and would come twice. */
        bool typed = (number == SIGINT || number == SIGQUIT) && received.si_code == SI_KERNEL;
        if (number > 0 && number != SIGCHLD && !typed)
            kill(child, number);
    }
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    np_log("%s was ended by signal %d (%s)", name, WTERMSIG(status), g_strsignal(WTERMSIG(status)));
    return 128 + WTERMSIG(status);
}

int np_launch_run(char *const *argv, char *const *environment, GError **error)
{
    static const int awaited[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(awaited); i++)
        sigaddset(&signals, awaited[i]);
    signal(SIGCHLD, SIG_DFL); /* If it is ignored, the kernel discards the child's status. */
    pthread_sigmask(SIG_BLOCK, &signals, &before);

    pid_t child = 0;
    int status = np_launch_spawn(&child, argv, environment, &before, error)
                     ? wait_passing_signals(child, argv[0], &signals)
                     : -1;
    /* A Ctrl-C that ended the program must not also cost its summary. */
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
        continue;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

gboolean np_launch_prepare_output(NpSettings *settings, GError **error)
{
    g_autofree char *folder = np_settings_output_dir(settings);
    if (g_mkdir_with_parents(folder, NP_FOLDER_MODE) != 0 || access(folder, W_OK | X_OK) != 0)
        return np_fail_errno(error, "cannot write to the output folder %s (-o names another)",
                             folder);
    /* The id is not our pid, since launchers on other hosts may share the folder and the pid. */
    g_autofree char *id = g_strdup_printf("%d", g_random_int_range(HIGHEST_PID + 1, G_MAXINT32));
    return np_settings_set(settings, "output.dir", folder, "npuprof", error) &&
           np_settings_set(settings, "output.launcher_pid", id, "npuprof", error);
}

static void recover_if_needed(const char *capture)
{
    g_autoptr(GError) error = NULL;
    NpRecoverResult result = np_recover(capture, &error);
    if (result == NP_RECOVER_FAILED)
        np_log("%s", error->message);
    else if (result != NP_RECOVER_NOT_NEEDED)
        np_log("recovered %s, which its process did not finish%s", capture,
               result == NP_RECOVER_POOL_LOST ? "; its last records are lost" : "");
}

static bool is_being_written(const char *capture)
{
    g_autoptr(NpUnfinishedCapture) unfinished = np_unfinished_open(capture, NULL);
    return unfinished && unfinished->state == NP_UNFINISHED_RUNNING;
}

void np_launch_await_captures(char *const *captures, int patience_s)
{
    gint64 deadline = g_get_monotonic_time() + patience_s * G_TIME_SPAN_SECOND;
    for (char *const *capture = captures; *capture; capture++) {
        while (is_being_written(*capture) && g_get_monotonic_time() < deadline)
            g_usleep(10 * G_TIME_SPAN_MILLISECOND);
        recover_if_needed(*capture);
    }
}

GStrv np_launch_find_captures(const NpSettings *settings, int patience_s)
{
    GStrv captures = np_settings_take_announced_captures(settings);
    np_launch_await_captures(captures, patience_s);
    return captures;
}

GStrv np_launch_add_settings(GStrv environment, const NpSettings *settings)
{
    g_autofree char *parameters = np_settings_to_parameter_text(settings);
    environment = g_environ_setenv(environment, "PROFILER_SAMPLECONFIG", parameters, TRUE);
    if (np_settings_flag(settings, "collect.dynamic"))
        return g_environ_setenv(environment, "PROFILING_MODE", "dynamic", TRUE);
    if (np_settings_flag(settings, "collect.delay") ||
        np_settings_flag(settings, "collect.duration"))
        return g_environ_setenv(environment, "PROFILING_MODE", "delay_or_duration", TRUE);
    return g_environ_unsetenv(environment, "PROFILING_MODE");
}

int np_launch_record(NpSettings *settings, char *const *argv, char *const *environment,
                     GStrv *captures, GError **error)
{
    if (!np_launch_prepare_output(settings, error))
        return -1;
    g_auto(GStrv) profiled = np_launch_add_settings(g_strdupv((char **)environment), settings);
    int status = np_launch_run(argv, profiled, error);
    if (status >= 0)
        *captures = np_launch_find_captures(settings, NP_STRAGGLER_PATIENCE_S);
    return status;
}
