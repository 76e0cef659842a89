/* npuprof-recorder RING: the watcher that a job starts for its ring. Its stdin holds the claim. */
#include "base/log.h"
#include "recorder/incident.h"
#include "recorder/watcher.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* The job's devices, sockets and pipes must close when it ends. */
static void close_inherited_descriptors(void)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(int));
    GDir *listing = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_array_append_vals(numbers, &(int){(int)g_ascii_strtoll(name, NULL, 10)}, 1);
    g_clear_pointer(&listing, g_dir_close);
    for (guint i = 0; i < numbers->len; i++)
        if (g_array_index(numbers, int, i) > STDERR_FILENO)
            close(g_array_index(numbers, int, i));
}

/* A scheduler signals all of a job's processes, and that is when the last snapshot is due. */
static void outlast_signals(void)
{
    static const int ignored[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
        signal(ignored[i], SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

int main(int argc, char **argv)
{
    outlast_signals();
    close_inherited_descriptors();
    if (argc != 2 || chdir("/") != 0) {
        np_log("this program is started by a job that has recorder.keep set");
        return EXIT_FAILURE;
    }
    g_autoptr(GError) error = NULL;
    static NpRecorder *recorder; /* A thread may use it until the process ends. */
    recorder = np_recorder_open(argv[1], &error);
    if (!recorder) {
        np_log("%s", error->message);
        return EXIT_FAILURE;
    }
    np_incidents_skip_earlier(recorder);
    np_watch_orphans();
    np_watch(recorder);
    return EXIT_SUCCESS;
}
