/* The prompt of --dynamic=on. Each start runs one `npuprof attach`, which stop interrupts. */
#include "base/log.h"
#include "base/paths.h"
#include "base/strv.h"
#include "cli/command.h"
#include "cli/launch.h"
#include "cli/msprof/msprof.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

typedef struct {
    GStrv command;
    pid_t attach; /* 0 while nothing is collected. */
    gboolean failed;
} Prompt;

static void reap(Prompt *prompt, int options)
{
    int status = 0;
    if (!prompt->attach || waitpid(prompt->attach, &status, options) == 0)
        return;
    prompt->attach = 0;
    prompt->failed |= !WIFEXITED(status) || (WEXITSTATUS(status) != NP_EXIT_OK &&
                                             WEXITSTATUS(status) != NP_EXIT_INCOMPLETE);
}

static void start(Prompt *prompt)
{
    if (prompt->attach) {
        np_log("profiling has started already");
        return;
    }
    /* A stop that follows at once stays pending until `attach` is ready for it. */
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    g_auto(GStrv) environment = g_get_environ();
    g_autoptr(GError) error = NULL;
    if (np_launch_spawn(&prompt->attach, prompt->command, environment, &blocked, &error))
        return;
    np_log("%s", error->message);
    prompt->attach = 0;
    prompt->failed = TRUE;
}

static void stop(Prompt *prompt)
{
    if (prompt->attach)
        kill(prompt->attach, SIGTERM);
    reap(prompt, 0);
}

static gboolean read_word(char *word, int size)
{
    fputs("(msprof) ", stdout);
    fflush(stdout);
    if (!fgets(word, size, stdin))
        return FALSE;
    g_strstrip(word);
    return !g_str_equal(word, "quit") && !g_str_equal(word, "q");
}

gboolean np_msprof_prompt(const char *key, const GPtrArray *flags)
{
    g_autoptr(GPtrArray) words = np_strv_new();
    g_ptr_array_add(words, np_installed_path("bin/npuprof"));
    np_strv_add(words, "attach", key);
    for (guint i = 0; i < flags->len; i++)
        if (!g_str_has_prefix(flags->pdata[i], "--environment="))
            np_strv_add(words, flags->pdata[i]);
    g_auto(GStrv) command = np_strv_end(words);

    Prompt prompt = {command};
    for (char word[256]; read_word(word, sizeof word);) {
        reap(&prompt, WNOHANG);
        if (g_str_equal(word, "start"))
            start(&prompt);
        else if (g_str_equal(word, "stop"))
            stop(&prompt);
        else if (*word)
            puts("The commands are start, stop and quit.");
    }
    stop(&prompt);
    return !prompt.failed;
}
