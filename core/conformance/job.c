#include "conformance/job.h"

#include "base/error.h"
#include "base/paths.h"
#include "capture/write/files.h"
#include "plugin/plugin.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <glob.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define RESULTS_FILE "stdout"
#define MESSAGES_FILE "stderr"
#define LOG_FILE "simulator.log"
#define JOB_SECONDS 30
/* Ids of 16 bits wrap during the job, and longer ones outgrow 16 bits. */
#define FIRST_TASK_ID "65520"

static void kernel_clear(void *data)
{
    g_free(((NpJobKernel *)data)->name);
}

GArray *np_job_kernels_new(void)
{
    GArray *kernels = g_array_new(FALSE, FALSE, sizeof(NpJobKernel));
    g_array_set_clear_func(kernels, kernel_clear);
    return kernels;
}

/* The user's own knobs of the simulator, such as its faults, must not decide the outcome. */
static GStrv prepare_environment(GStrv environment, const char *folder)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "NPUPROF_SIM_") && !g_str_equal(*name, "NPUPROF_SIM_SOC") &&
            !g_str_equal(*name, "NPUPROF_SIM_MODELS"))
            environment = g_environ_unsetenv(environment, *name);
    g_autofree char *config = g_build_filename(folder, "settings.ini", NULL);
    environment = g_environ_setenv(environment, "NPUPROF_CONFIG", config, TRUE);
    environment = g_environ_setenv(environment, "NPUPROF_SIM_FIRST_TASK", FIRST_TASK_ID, TRUE);
    environment = g_environ_setenv(environment, "NPUPROF_SIM_COUNTERS", "ids", TRUE);
    return g_environ_setenv(environment, "NPUPROF_SIM_LOG", LOG_FILE, TRUE);
}

NpJob *np_job_new(const NpChecker *checker, const NpPlugin *plugin, const char *soc, GError **error)
{
    g_autoptr(NpJob) job = g_new(NpJob, 1);
    *job = (NpJob){plugin, soc, g_dir_make_tmp("npuprof-check-XXXXXX", error),
                   .kernels = np_job_kernels_new(), .produced = g_hash_table_new(NULL, NULL)};
    if (!job->folder)
        return NULL;
    g_autofree char *plugins = g_path_get_dirname(np_plugin_manifest_path(plugin));
    g_autofree char *text = g_strdup_printf("[plugins]\npath = \"%s\"\n", plugins);
    g_autofree char *config = g_build_filename(job->folder, "settings.ini", NULL);
    g_autoptr(NpSettings) settings =
        g_file_set_contents(config, text, -1, error) ? np_settings_load(config, error) : NULL;
    if (!settings)
        return NULL;
    g_autoptr(NpRegistry) registry = np_registry_new(plugins);
    const NpPlugin *chosen = np_registry_find_soc(registry, soc, NP_NO_CHIP_ID, NULL, NULL);
    if (np_plugin_kind(plugin) == NP_PLUGIN_SOC && chosen != plugin) {
        np_fail(error, NP_ERROR_INVALID,
                "%s goes to %s: [soc] patterns must match the samples' [job] soc", soc,
                chosen ? np_plugin_name(chosen) : "no plugin");
        return NULL;
    }
    job->environment = prepare_environment(g_get_environ(), job->folder);
    job->simulated = prepare_environment(checker->simulate(soc, settings), job->folder);
    return g_steal_pointer(&job);
}

void np_job_free(NpJob *job)
{
    if (job->folder)
        np_remove_tree(job->folder);
    g_free(job->folder);
    g_strfreev(job->environment);
    g_strfreev(job->simulated);
    g_free(job->messages);
    g_free(job->results);
    g_array_unref(job->kernels);
    g_hash_table_unref(job->produced);
    g_free(job);
}

/* The text after " KEY=" in a line of the simulator's log. */
static const char *value_of(const char *line, const char *key)
{
    const char *found = strstr(line, key);
    return found ? found + strlen(key) : "";
}

static uint64_t number_of(const char *line, const char *key)
{
    return g_ascii_strtoull(value_of(line, key), NULL, 10);
}

static void take_log(NpJob *job)
{
    g_autofree char *path = g_build_filename(job->folder, LOG_FILE, NULL);
    g_autofree char *log = NULL;
    if (!g_file_get_contents(path, &log, NULL, NULL))
        return;
    g_remove(path);
    g_array_set_size(job->kernels, 0);
    g_hash_table_remove_all(job->produced);
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "kernel ")) {
            const char *name = value_of(*line, " name=");
            NpJobKernel kernel = {g_strndup(name, strcspn(name, " ")), number_of(*line, " ns="),
                                  number_of(*line, " cycles=")};
            g_array_append_val(job->kernels, kernel);
        } else if (g_str_has_prefix(*line, "stop ")) {
            g_hash_table_insert(job->produced, GSIZE_TO_POINTER(number_of(*line, " channel=")),
                                GSIZE_TO_POINTER(number_of(*line, " produced=")));
        }
    }
}

/* In the child. A group of its own lets a job that hangs be ended with all that it has started. */
static void prepare_child(G_GNUC_UNUSED void *data)
{
    const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC;
    setpgid(0, 0);
    dup2(open(RESULTS_FILE, flags, 0600), STDOUT_FILENO);
    dup2(open(MESSAGES_FILE, flags, 0600), STDERR_FILENO);
}

static gboolean read_back(const NpJob *job, const char *name, char **text, GError **error)
{
    g_autofree char *path = g_build_filename(job->folder, name, NULL);
    g_clear_pointer(text, g_free);
    return g_file_get_contents(path, text, NULL, error);
}

static bool ends_in_time(GPid child, int *status)
{
    int64_t deadline = g_get_monotonic_time() + JOB_SECONDS * G_TIME_SPAN_SECOND;
    while (waitpid(child, status, WNOHANG) == 0) {
        if (g_get_monotonic_time() > deadline) {
            kill(-child, SIGKILL);
            waitpid(child, status, 0);
            return false;
        }
        g_usleep(2000);
    }
    return true;
}

gboolean np_job_run(NpJob *job, char **environment, const char *const *argv, GError **error)
{
    g_auto(GStrv) command = g_strdupv((char **)argv);
    g_free(command[0]);
    command[0] = np_installed_path(argv[0]);
    GPid child;
    int status = 0;
    if (!g_spawn_async(job->folder, command, environment, G_SPAWN_DO_NOT_REAP_CHILD, prepare_child,
                       NULL, &child, error))
        return FALSE;
    if (!ends_in_time(child, &status))
        return np_fail(error, NP_ERROR_FAILED, "'%s %s' hangs: it has not ended after %d s",
                       strrchr(argv[0], '/') + 1, argv[1], JOB_SECONDS);
    if (!read_back(job, MESSAGES_FILE, &job->messages, error) ||
        !read_back(job, RESULTS_FILE, &job->results, error))
        return FALSE;
    take_log(job);
    if (status == 0)
        return TRUE;
    g_autofree char *said = g_strdelimit(g_strstrip(g_strdup(job->messages)), "\n", ' ');
    return np_fail(error, NP_ERROR_FAILED, "'%s %s' ended with %s %d: %.1500s",
                   strrchr(argv[0], '/') + 1, argv[1], WIFEXITED(status) ? "status" : "signal",
                   WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), said);
}

char *np_job_find_file(const NpJob *job, const char *pattern, GError **error)
{
    g_autofree char *whole = g_build_filename(job->folder, pattern, NULL);
    glob_t found = {0};
    char *path = glob(whole, 0, NULL, &found) == 0 ? g_strdup(found.gl_pathv[0]) : NULL;
    globfree(&found);
    if (!path)
        np_fail(error, NP_ERROR_FAILED, "there is no %s", pattern);
    return path;
}

const npuprof_stream *np_job_stream(const NpJob *job, npuprof_stream_role role)
{
    const npuprof_decoder *decoder = np_plugin_decoder(job->plugin);
    for (size_t i = 0; i < decoder->stream_count; i++)
        if (decoder->streams[i].role == role)
            return &decoder->streams[i];
    return NULL;
}

bool np_job_agrees(const NpJob *job, double measured_ns, double true_ns)
{
    /* Each end is rounded to a tick, and a mixed kernel's subtask lies a tick inside its task. */
    const double ticks = 4, clock_error = 0.02;
    uint32_t khz = np_plugin_counter_khz(job->plugin, job->soc) ?: 10000;
    return fabs(measured_ns - true_ns) <= ticks * 1e6 / khz + clock_error * true_ns;
}

gboolean np_job_compare(const NpJob *job, const GArray *seen, const char *where, GError **error)
{
    for (guint i = 0; i < job->kernels->len; i++) {
        const NpJobKernel *ran = &g_array_index(job->kernels, NpJobKernel, i);
        const NpJobKernel *got = i < seen->len ? &g_array_index(seen, NpJobKernel, i) : NULL;
        if (!got || !g_str_equal(got->name, ran->name))
            return np_fail(error, NP_ERROR_INVALID,
                           "%s has %u of the %u kernels that the device ran; number %u should be "
                           "%s, and is %s",
                           where, seen->len, job->kernels->len, i + 1, ran->name,
                           got ? got->name : "missing");
        if (!np_job_agrees(job, (double)got->duration_ns, (double)ran->duration_ns))
            return np_fail(error, NP_ERROR_INVALID,
                           "%s gives %s a duration of %" PRIu64 " ns, but it ran for %" PRIu64,
                           where, ran->name, got->duration_ns, ran->duration_ns);
    }
    return (seen->len == job->kernels->len && seen->len) ||
           np_fail(error, NP_ERROR_INVALID, "%s has %u kernels, but the device ran %u", where,
                   seen->len, job->kernels->len);
}
