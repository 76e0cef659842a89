#include "capture/write/recover.h"
#include "base/log.h"
#include "base/text.h"
#include "capture/read/capture.h"
#include "cli/command.h"

#include <stdio.h>

static const struct {
    const char *text;
    NpExitStatus status;
} outcomes[] = {
    [NP_RECOVER_NOT_NEEDED] = {"needs no recovery", NP_EXIT_OK},
    [NP_RECOVER_DONE] = {"recovered", NP_EXIT_OK},
    [NP_RECOVER_POOL_LOST] = {"repaired, but its last records are missing: its recording pool is "
                              "not here (if the job ran elsewhere, recover it there)",
                              NP_EXIT_INCOMPLETE},
};

static int recover_one(const char *capture)
{
    g_autoptr(GError) error = NULL;
    NpRecoverResult result = np_recover(capture, &error);
    if (result == NP_RECOVER_FAILED)
        return np_command_fail(&np_command_recover, error);
    g_autofree char *printable = np_text_printable(capture);
    printf("%s: %s\n", printable, outcomes[result].text);
    return outcomes[result].status;
}

static int run(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) options = np_command_options(&np_command_recover, NULL);
    if (!g_option_context_parse(options, &argc, &argv, &error))
        return np_command_fail(&np_command_recover, error);
    if (argc != 2)
        return np_command_misused(&np_command_recover, "name one capture, or a folder of captures");

    g_autoptr(GPtrArray) captures = np_capture_find(argv[1], &error);
    if (!captures)
        return np_command_fail(&np_command_recover, error);
    if (captures->len == 0) {
        np_log("%s holds no capture; name a PROF_* folder, or a folder above some", argv[1]);
        return NP_EXIT_FAILED;
    }
    int status = NP_EXIT_OK;
    for (guint i = 0; i < captures->len; i++) {
        int result = recover_one(captures->pdata[i]);
        if (result != NP_EXIT_OK && status != NP_EXIT_FAILED)
            status = result;
    }
    return status;
}

const NpCommand np_command_recover = {
    .name = "recover",
    .arguments = "CAPTURE",
    .summary = "Finish what a killed job left, so that the vendor's tools read it too",
    .example = "npuprof recover profiles/",
    .run = run,
};
