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
    const GOptionEntry entries[] = {
        {"sim", 0, 0, G_OPTION_ARG_STRING, &sim_soc, "Load the simulator too, as this chip", "SOC"},
        {NULL},
    };
    g_autoptr(GOptionContext) options = np_command_options(&np_command_env, entries);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(options, &argc, &argv, &error))
        return np_command_fail(&np_command_env, error);
    if (argc > 1)
        return np_command_misused(&np_command_env, "'%s' is not an option", argv[1]);

    g_auto(GStrv) environment = np_launch_environment(sim_soc);
    print_variable(environment, "LD_LIBRARY_PATH");
    print_variable(environment, "LD_PRELOAD");
    print_variable(environment, "MSTX_INJECTION_PATH");
    if (sim_soc)
        print_variable(environment, "NPUPROF_SIM_SOC");
    return NP_EXIT_OK;
}

const NpCommand np_command_env = {
    .name = "env",
    .arguments = "",
    .summary = "Print the shell variables that load our libraries",
    .example = "eval \"$(npuprof env)\"",
    .run = run,
};
