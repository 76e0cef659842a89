#include "base/parallel.h"

#include <glib.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Each thread has a few chunks in memory, and beyond this many the disk is the limit. */
#define MAX_THREADS 16

/* A capture keeps its names and what is in flight, and has work for about four threads. */
#define MAX_CAPTURES 4

typedef struct {
    const char *name;
    void *(*run)(void *);
    void *argument;
} Worker;

static void *run_worker(void *data)
{
    Worker worker = *(Worker *)data;
    free(data);
    pthread_setname_np(pthread_self(), worker.name);
    char spare[NP_SIGNAL_STACK_BYTES];
    stack_t previous;
    sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, &previous);
    void *result = worker.run(worker.argument);
    sigaltstack(&previous, NULL);
    return result;
}

bool np_worker_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    Worker *worker = malloc(sizeof *worker);
    if (!worker)
        return false;
    *worker = (Worker){name, run, argument};
    if (pthread_create(thread, NULL, run_worker, worker) == 0)
        return true;
    free(worker);
    return false;
}

typedef struct {
    atomic_size_t next; /* Only hands out numbers. Create and join order the jobs' data. */
    size_t count;
    void (*run)(size_t job, void *user);
    void *user;
} Jobs;

static void *work(void *argument)
{
    Jobs *jobs = argument;
    for (size_t job; (job = atomic_fetch_add(&jobs->next, 1)) < jobs->count;)
        jobs->run(job, jobs->user);
    return NULL;
}

void np_run_jobs(size_t count, unsigned threads, void (*run)(size_t job, void *user), void *user)
{
    Jobs jobs = {.count = count, .run = run, .user = user};
    pthread_t helpers[MAX_THREADS];
    size_t wanted = MIN(count, MIN(threads, MAX_THREADS));
    size_t started = 0;
    while (started + 1 < wanted && np_worker_start(&helpers[started], "npuprof-jobs", work, &jobs))
        started++;
    work(&jobs);
    for (size_t i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
}

unsigned np_useful_threads(void)
{
    /* A launcher often binds each rank to a few of the machine's cores. */
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return MAX_THREADS;
    return MIN((unsigned)CPU_COUNT(&allowed), MAX_THREADS);
}

unsigned np_captures_at_once(size_t count, unsigned threads)
{
    return (unsigned)CLAMP(MIN(count, threads), 1, MAX_CAPTURES);
}
