/*
 * The recording goals. Each benchmark runs several times, in turn on our libraries and on those of
 * the release whose command is in NPUPROF_BENCH_BASELINE. Arguments choose benchmarks by name.
 */
#include "bench/release.h"

#include <math.h>
#include <stdio.h>

enum {
    ROUNDS = 7,
    GOALS_MAX = 16
};

/* A figure counts as held within the noise between two runs of one release. */
#define HOLD 0.95

typedef enum {
    TIMES_LOWER,  /* The baseline's figure is at least `limit` times ours. */
    TIMES_HIGHER, /* Ours is at least `limit` times the baseline's. */
    TIMES_FLOOR,  /* Ours is at most `limit` times the figure that follows it. */
    AT_MOST,
    NO_GOAL,
} Rule;

typedef struct {
    const char *figure, *unit;
    Rule rule;
    double limit;
} Goal;

typedef struct {
    const char *name, *program;
    const char *mode; /* An argument for something that the baseline lacks, or NULL. */
    bool has_cycle_counter;
    Goal goals[GOALS_MAX];
} Benchmark;

static const Benchmark benchmarks[] = {
    {"reporting", "collect/bench-reporting",
     .goals = {{"40 B, 1 thread", "ns", TIMES_FLOOR, 2},
               {"floor of 40 B, 1 thread", "ns", NO_GOAL},
               {"40 B, 2 threads", "ns", TIMES_FLOOR, 2},
               {"floor of 40 B, 2 threads", "ns", NO_GOAL},
               {"256 B, 1 thread", "ns", TIMES_LOWER, 2},
               {"floor of 256 B, 1 thread", "ns", NO_GOAL},
               {"floor of 256 B, out of cache", "ns", NO_GOAL},
               {"256 B, 2 threads", "ns", TIMES_LOWER, 2},
               {"floor of 256 B, 2 threads", "ns", NO_GOAL},
               {"to disk, 40 B", "M/s", TIMES_HIGHER, HOLD},
               {"floor to disk, 40 B", "M/s", NO_GOAL},
               {"to disk, 256 B", "M/s", TIMES_HIGHER, HOLD},
               {"floor to disk, 256 B", "M/s", NO_GOAL}}},
    {"session", "collect/bench-session",
     .goals = {{"first start", "ms", NO_GOAL},
               {"start", "ms", TIMES_LOWER, 2},
               {"stop", "ms", NO_GOAL},
               {"memory added", "MiB", TIMES_LOWER, HOLD},
               {"threads added", "", TIMES_LOWER, 1}}},
    {"mspti", "mspti/bench-mspti", .has_cycle_counter = true,
     .goals = {{"mark, 1 thread", "ns", TIMES_LOWER, HOLD},
               {"mark, 2 threads", "ns", TIMES_LOWER, HOLD},
               {"clock read", "ns", NO_GOAL},
               {"kernels delivered", "M/s", TIMES_HIGHER, HOLD},
               {"peak memory", "MB", TIMES_LOWER, HOLD}}},
    {"slowdown-host-counter", "mspti/bench-slowdown", .has_cycle_counter = true,
     .goals = {{"slowdown", "%", AT_MOST, 1.5}, {"clock reads alone", "%", NO_GOAL}}},
    {"slowdown", "mspti/bench-slowdown",
     .goals = {{"slowdown", "%", AT_MOST, 1.5}, {"clock reads alone", "%", NO_GOAL}}},
    {"recorder-host-counter", "mspti/bench-slowdown", "recorder", .has_cycle_counter = true,
     .goals = {{"slowdown", "%", AT_MOST, 1}}},
    {"recorder", "mspti/bench-slowdown", "recorder", .goals = {{"slowdown", "%", AT_MOST, 1}}},
};

typedef double Figures[GOALS_MAX][ROUNDS];

static void run_round(const Benchmark *benchmark, const char *prefix, Figures figures, int round)
{
    g_autofree char *program = g_test_build_filename(G_TEST_BUILT, benchmark->program, NULL);
    g_autofree char *release = g_strconcat(BENCH_RELEASE_VARIABLE "=", prefix, NULL);
    const char *clock = benchmark->has_cycle_counter ? "NPUPROF_SIM_HOST_COUNTER=1" : NULL;
    g_auto(TestRun) run =
        test_run((const char *[]){release, clock, NULL},
                 (const char *[]){program, benchmark->mode ?: BENCH_FIGURES_ARGUMENT,
                                  benchmark->mode ? BENCH_FIGURES_ARGUMENT : NULL, NULL});
    test_assert_status(run, 0);
    g_autofree char *lines = g_strconcat("\n", run.out, NULL);
    for (size_t i = 0; i < GOALS_MAX && benchmark->goals[i].figure; i++) {
        g_autofree char *label = g_strconcat("\n", benchmark->goals[i].figure, "=", NULL);
        test_assert_contains(lines, label);
        figures[i][round] = g_ascii_strtod(strstr(lines, label) + strlen(label), NULL);
    }
}

static void append_outcome(GString *text, const Goal *goal, double ours, double baseline,
                           double floor)
{
    bool is_limit = goal->rule == TIMES_FLOOR || goal->rule == AT_MOST;
    const double values[] = {[TIMES_LOWER] = baseline / ours,
                             [TIMES_HIGHER] = ours / baseline,
                             [TIMES_FLOOR] = ours / floor,
                             [AT_MOST] = ours,
                             [NO_GOAL] = NAN};
    double value = values[goal->rule];
    if (isnan(value))
        return;
    if (goal->rule != AT_MOST)
        g_string_append_printf(text, "%.2f times %s, ", value, is_limit ? "the floor" : "as good");
    bool is_met = is_limit ? value <= goal->limit : value >= goal->limit;
    g_string_append_printf(text, "goal %g: %s", goal->limit, is_met ? "met" : "MISSED");
}

static void check_goals(const Benchmark *benchmark, const char *baseline_prefix)
{
    Figures ours = {0}, theirs = {0};
    bool has_baseline = baseline_prefix && !benchmark->mode;
    for (int round = 0; round < ROUNDS; round++) {
        run_round(benchmark, TEST_PREFIX, ours, round);
        if (has_baseline)
            run_round(benchmark, baseline_prefix, theirs, round);
    }
    bench_heading(benchmark->name);
    for (size_t i = 0; i < GOALS_MAX && benchmark->goals[i].figure; i++) {
        const Goal *goal = &benchmark->goals[i];
        double median = bench_median(ours[i], ROUNDS);
        double baseline = has_baseline ? bench_median(theirs[i], ROUNDS) : NAN;
        double floor = goal->rule == TIMES_FLOOR ? bench_median(ours[i + 1], ROUNDS) : NAN;
        g_autoptr(GString) beside = g_string_new(NULL);
        g_string_printf(beside, "(%.3g to %.3g)  ", ours[i][0], ours[i][ROUNDS - 1]);
        if (has_baseline)
            g_string_append_printf(beside, "baseline %.3g  ", baseline);
        append_outcome(beside, goal, median, baseline, floor);
        bench_result(goal->figure, median, goal->unit, "%s", beside->str);
    }
}

int main(int argc, char **argv)
{
    bench_init(&argc, &argv);
    const char *command = g_getenv("NPUPROF_BENCH_BASELINE");
    g_autofree char *command_path = command ? g_canonicalize_filename(command, NULL) : NULL;
    g_autofree char *prefix = command ? g_canonicalize_filename("../..", command_path) : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(benchmarks); i++)
        if (argc == 1 || g_strv_contains((const char *const *)argv + 1, benchmarks[i].name))
            check_goals(&benchmarks[i], prefix);
    return 0;
}
