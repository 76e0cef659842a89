#include "cli/command.h"
#include "cli/launch.h"

#include <stdio.h>

static void print_variable(GStrv environment, const char *name)
{
    g_autofree char *value = g_shell_quote(g_environ_getenv(environment, name));
    printf("export %s=%s\n", name, value);
}

static int run(int argc, char **argv)
{
    g_autofree char *sim_soc = NULL;
    gboolean parse_only = FALSE;
    const GOptionEntry entries[] = {
        {"sim", 0, 0, G_OPTION_ARG_STRING, &sim_soc, "Load the simulator too, as this chip", "SOC"},
        {"parse-only", 0, 0, G_OPTION_ARG_NONE, &parse_only,
         "Leave collection to CANN: only msprof's exports and torch_npu's parser become ours"},
        {NULL},
    };
    g_autoptr(GOptionContext) options = np_command_options(&np_command_env, entries);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(options, &argc, &argv, &error))
        return np_command_fail(&np_command_env, error);
    if (argc > 1)
        return np_command_misused(&np_command_env, "'%s' is not an option", argv[1]);
    if (parse_only && sim_soc)
        return np_command_misused(&np_command_env,
                                  "--sim needs our collector, which --parse-only leaves out");

    g_autoptr(NpSettings) settings = sim_soc ? np_settings_load(NULL, &error) : NULL;
    if (error)
        return np_command_fail(&np_command_env, error);

    g_auto(GStrv) environment = np_launch_hook_python(np_launch_environment(sim_soc, settings));
    environment = np_launch_prepend(environment, "PATH", NP_MSPROF_FOLDER);
    environment =
        g_environ_setenv(environment, NP_PARSE_VARIABLE, parse_only ? NP_PARSE_ONLY : "on", TRUE);
    if (!parse_only) {
        print_variable(environment, "LD_LIBRARY_PATH");
        print_variable(environment, "LD_PRELOAD");
        print_variable(environment, "MSTX_INJECTION_PATH");
    }
    if (sim_soc)
        print_variable(environment, "NPUPROF_SIM_SOC");
    if (sim_soc && g_environ_getenv(environment, NP_MODELS_VARIABLE))
        print_variable(environment, NP_MODELS_VARIABLE);
    print_variable(environment, "PATH");
    print_variable(environment, "PYTHONPATH");
    print_variable(environment, NP_PARSE_VARIABLE);
    return NP_EXIT_OK;
}

const NpCommand np_command_env = {
    .name = "env",
    .arguments = "",
    .summary = "Print the shell variables that put npuprof in the place of the vendor's tools",
    .example = "eval \"$(npuprof env)\"",
    .run = run,
};
