#include "output/progress.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static const char full_bar[] = "##############################";
#define BAR_WIDTH ((int)sizeof full_bar - 1)

struct NpProgress {
    gboolean visible;
    const char *verb;
    unsigned captures;
    pthread_mutex_t lock; /* Guards the two below and the line. Only stdio's is taken under it. */
    double done;
    int drawn_percent;
};

NpProgress *np_progress_new(const char *verb, unsigned captures)
{
    NpProgress *progress = g_new0(NpProgress, 1);
    progress->visible = verb && isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    progress->verb = verb;
    progress->captures = captures;
    progress->drawn_percent = -1;
    pthread_mutex_init(&progress->lock, NULL);
    return progress;
}

void np_progress_add(NpProgress *progress, double amount)
{
    if (!progress->visible)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->done += amount;
    int percent = (int)MIN(100 * progress->done / progress->captures + 0.5, 100);
    if (percent != progress->drawn_percent) {
        fprintf(stderr, "\r%s [%-*.*s] %3d%%", progress->verb, BAR_WIDTH, percent * BAR_WIDTH / 100,
                full_bar, percent);
        progress->drawn_percent = percent;
    }
    pthread_mutex_unlock(&progress->lock);
}

void np_progress_free(NpProgress *progress)
{
    if (progress->drawn_percent >= 0)
        fputs("\r\033[K", stderr);
    pthread_mutex_destroy(&progress->lock);
    g_free(progress);
}
