#include "measure.h"

#include <pthread.h>

enum {
    PAUSE_US = 15000
};

typedef struct {
    pthread_t thread;
    Calls calls;
    size_t count;
    pthread_barrier_t *ready;
    int64_t cpu_ns;
} Caller;

static void *run_caller(void *data)
{
    Caller *caller = data;
    pthread_barrier_wait(caller->ready);
    int64_t start = bench_thread_cpu_ns();
    caller->calls(caller->count);
    caller->cpu_ns = bench_thread_cpu_ns() - start;
    return NULL;
}

double measure_round(Calls calls, int threads, size_t count)
{
    pthread_barrier_t ready;
    pthread_barrier_init(&ready, NULL, threads);
    g_autofree Caller *callers = g_new(Caller, threads);
    for (int i = 0; i < threads; i++) {
        callers[i] = (Caller){.calls = calls, .count = count, .ready = &ready};
        g_assert_cmpint(pthread_create(&callers[i].thread, NULL, run_caller, &callers[i]), ==, 0);
    }
    int64_t cpu_ns = 0;
    for (int i = 0; i < threads; i++) {
        pthread_join(callers[i].thread, NULL);
        cpu_ns += callers[i].cpu_ns;
    }
    pthread_barrier_destroy(&ready);
    return (double)cpu_ns / (double)(count * threads);
}

double measure_burst(Calls calls, int threads)
{
    double costs[BURSTS];
    for (int i = 0; i < BURSTS; i++) {
        g_usleep(PAUSE_US);
        costs[i] = measure_round(calls, threads, BURST_CALLS);
    }
    return bench_median(costs, BURSTS);
}
