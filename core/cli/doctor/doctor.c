#include "base/strv.h"
#include "cli/command.h"
#include "cli/doctor/checks.h"
#include "plugin/vocabulary.h"
#include "report/terminal/screen.h"

static NpSettings *check_settings(const char *config_file)
{
    g_autoptr(GError) error = NULL;
    NpSettings *settings = np_vocabulary_load_settings(config_file, &error);
    if (settings)
        return settings;
    np_finding(NP_PROBLEM, "settings", "correct the file; until then, nothing is profiled", "%s",
               error->message);
    return np_settings_new();
}

/* What `record` prints of real kernels is the part of the self-check that only a job can give. */
static int record_program(const char *config_file, char **program)
{
    g_autoptr(GPtrArray) words = np_strv_new();
    np_strv_add(words, "record", "-o", "npuprof-self-check");
    if (config_file)
        np_strv_add(words, "--config", config_file);
    np_strv_add(words, "--");
    np_strv_addv(words, (const char **)program);
    g_auto(GStrv) owned = np_strv_end(words);
    /* The parser rearranges the array that it is given. */
    g_autofree char **argv = g_memdup(owned, (g_strv_length(owned) + 1) * sizeof *owned);
    return np_command_record.run((int)g_strv_length(argv), argv);
}

static int run(int argc, char **argv)
{
    g_autofree char *config_file = NULL;
    g_auto(GStrv) program = NULL;
    gboolean self_check = FALSE;
    const GOptionEntry entries[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &config_file, "Read this INI file last", "INI"},
        {"self-check", 0, 0, G_OPTION_ARG_NONE, &self_check,
         "Also measure the clocks, run the channels, and profile PROGRAM if one is given"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &program},
        {0},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) options = np_command_options(&np_command_doctor, entries);
    if (!g_option_context_parse(options, &argc, &argv, &error))
        return np_command_fail(&np_command_doctor, error);
    if (program && !self_check)
        return np_command_misused(&np_command_doctor, "a program needs --self-check");

    g_autoptr(NpSettings) settings = check_settings(config_file);
    np_check_machine(settings);
    np_check_devices(settings, self_check);
    unsigned problems = np_finding_count(NP_PROBLEM), warnings = np_finding_count(NP_WARNING);
    g_autofree char *sum =
        g_strdup_printf("\n%u problem%s, %u warning%s\n", problems, problems == 1 ? "" : "s",
                        warnings, warnings == 1 ? "" : "s");
    if (!np_print(sum, &error))
        return np_command_fail(&np_command_doctor, error);
    int status = program ? record_program(config_file, program) : NP_EXIT_OK;
    return problems ? NP_EXIT_FAILED : status;
}

const NpCommand np_command_doctor = {
    .name = "doctor",
    .arguments = "[-- PROGRAM ...]",
    .summary = "Check the driver, the chip, the libraries and the disk",
    .example = "npuprof doctor --self-check -- python3 train.py > self-check.txt 2>&1",
    .run = run,
};
