#include "cli/command.h"

#include "base/error.h"
#include "base/paths.h"
#include "capture/read/capture.h"
#include "cli/launch.h"

/* Each capture gets a process of its own, with the simulator as the machine that recorded it. */
static int play(const char *capture, const char *output, GError **error)
{
    g_autofree char *player = np_installed_path("lib/npuprof/sim/play-capture");
    g_autofree char *path = g_canonicalize_filename(capture, NULL);
    g_auto(GStrv) environment =
        np_launch_prepend(np_launch_environment(NULL, NULL), "LD_LIBRARY_PATH", "lib/npuprof/sim");
    g_autoptr(NpSettings) deployed = np_settings_load(NULL, error);
    if (!deployed)
        return -1;
    environment = np_launch_add_models(environment, deployed);
    environment = g_environ_unsetenv(environment, "PROFILER_SAMPLECONFIG");
    environment = g_environ_unsetenv(environment, "PROFILING_MODE");
    char *const argv[] = {player, path, (char *)output, NULL};
    return np_launch_run(argv, environment, error);
}

static int play_all(const char *path, const char *output, GError **error)
{
    g_autoptr(GPtrArray) captures = np_capture_find(path, error);
    if (!captures)
        return -1;
    if (captures->len == 0) {
        np_fail(error, NP_ERROR_INVALID,
                "%s holds no capture: name a PROF_* folder, or one above it", path);
        return -1;
    }
    g_autoptr(NpSettings) settings = np_settings_new();
    if (!np_settings_set(settings, "output.dir", output, "-o", error) ||
        !np_launch_prepare_output(settings, error))
        return -1;

    int status = NP_EXIT_OK;
    for (guint i = 0; i < captures->len; i++) {
        int played = play(captures->pdata[i], np_settings_text(settings, "output.dir"), error);
        if (played != NP_EXIT_OK && played != NP_EXIT_INCOMPLETE)
            return played;
        status = MAX(status, played);
    }
    return status;
}

static int run(int argc, char **argv)
{
    g_autofree char *output = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Record the new capture in DIR", "DIR"},
        {NULL},
    };
    g_autoptr(GOptionContext) options = np_command_options(&np_command_replay, entries);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(options, &argc, &argv, &error))
        return np_command_misused(&np_command_replay, "%s", error->message);
    if (argc != 2 || !output)
        return np_command_misused(&np_command_replay, "name one capture, and a folder with -o");
    int status = play_all(argv[1], output, &error);
    return status < 0 ? np_command_fail(&np_command_replay, error) : status;
}

const NpCommand np_command_replay = {
    .name = "replay",
    .arguments = "CAPTURE -o DIR",
    .summary = "Play a capture back through the collector and the simulated driver",
    .example = "npuprof replay train/PROF_000001_* -o again",
    .run = run,
};
