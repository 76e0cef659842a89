/* The live consumers' containers and their join, against plain models. */
#include "base/clock.h"
#include "base/fifo.h"
#include "live/history.h"
#include "live/join.h"
#include "live/subscription/outlet.h"
#include "support/support.h"

#include <fcntl.h>
#include <unistd.h>

static bool is_even(void *value)
{
    return *(uint64_t *)value % 2 == 0;
}

static void test_map(void)
{
    enum {
        KEYS = 300,
        LIMIT = 140
    };
    NpMap map = NP_MAP(uint64_t, LIMIT);
    uint64_t model[KEYS] = {0};
    for (uint64_t step = 1; step < 30000; step++) {
        uint32_t key = g_test_rand_int_range(0, KEYS);
        uint64_t *value = np_map_find(&map, np_map_key(key % 3, key));
        g_assert_cmpuint(value ? *value : 0, ==, model[key]);
        if (value) {
            np_map_remove(&map, value);
            model[key] = 0;
        } else if ((value = np_map_put(&map, np_map_key(key % 3, key)))) {
            g_assert_cmpuint(*value, ==, 0);
            *value = model[key] = step;
        } else {
            g_assert_cmpuint(map.count, ==, LIMIT);
        }
        if (step % 1000 == 0) {
            np_map_filter(&map, is_even);
            for (size_t i = 0; i < KEYS; i++)
                model[i] *= is_even(&model[i]);
        }
    }
    np_map_clear(&map);
}

static void test_fifo(void)
{
    NpFifo fifo = {0};
    uint8_t pushed = 0, popped = 0, bytes[700];
    for (size_t limit = 1; limit < 20000; limit++) {
        size_t size = g_test_rand_int_range(1, sizeof bytes), before = fifo.size;
        if (g_test_rand_int_range(0, 5) < 3) {
            for (size_t i = 0; i < size; i++)
                bytes[i] = (uint8_t)(pushed + i);
            g_assert_cmpint(np_fifo_push(&fifo, bytes, size, limit), ==, before + size <= limit);
            pushed += fifo.size - before;
        } else if (np_fifo_pop(&fifo, bytes, size)) {
            for (size_t i = 0; i < size; i++)
                g_assert_cmpuint(bytes[i], ==, popped++);
        } else {
            g_assert_cmpuint(before, <, size);
        }
    }
    np_fifo_clear(&fifo);
}

static void add_node(NpHistory *history, uint64_t begin, uint64_t end, bool lasting)
{
    NpPastReport node = {begin, end, 1, NP_PAST_NODE, lasting, .node = {.name = begin}};
    g_assert_true(np_history_add(history, &node));
}

static void test_history(void)
{
    NpHistory history = NP_HISTORY;
    for (uint64_t time = 20; time < 420; time += 4) /* Inner calls are reported first. */
        add_node(&history, time, time + 2, true);
    add_node(&history, 10, 500, true);
    const uint64_t latest = 600000;
    for (uint64_t time = 1000; time <= latest; time++)
        add_node(&history, time, time, false);
    g_assert_cmpuint(np_history_around(&history, 1, NP_PAST_NODE, 21)->node.name, ==, 20);
    g_assert_cmpuint(np_history_around(&history, 1, NP_PAST_NODE, 450)->node.name, ==, 10);
    g_assert_null(np_history_around(&history, 2, NP_PAST_NODE, 450));
    g_assert_null(np_history_around(&history, 1, NP_PAST_NODE, 1000));
    NpPastReport recent = {latest - 100000, latest - 1, 1};
    g_assert_cmpuint(np_history_first_in(&history, NP_PAST_NODE, &recent)->begin, ==, recent.begin);
    g_assert_cmpuint(np_history_last_in(&history, NP_PAST_NODE, &recent)->begin, ==, recent.end);
    np_history_clear(&history);
}

/* In these tests a task's number is its launch's name, its host time and its start tick. */
static struct {
    uint64_t last, runs, lost;
    int64_t round;
} outcome;

static bool take_run(const NpLiveDevice *device, const NpLiveRun *run, bool overdue)
{
    (void)device, (void)overdue;
    g_assert_cmpuint(run->launch.name, ==, run->start_tick);
    g_assert_cmpuint(run->end_tick, ==, run->start_tick);
    g_assert_cmpuint(run->start_tick, >, outcome.last);
    outcome.last = run->start_tick;
    outcome.runs++;
    return true;
}

static void count_lost(uint64_t count)
{
    outcome.lost += count;
}

static NpLiveJoin *new_join(void)
{
    static const NpLiveJoinOps ops = {.run = take_run, .lost = count_lost};
    static NpLiveDevice device;
    static const npuprof_traits traits;
    device.host_ticks = np_timebase(0, 0, NP_NS_PER_S);
    memset(&outcome, 0, sizeof outcome);
    outcome.round = 1;
    return np_join_new(&device, &traits, &ops);
}

static void launch(NpLiveJoin *join, uint64_t number, uint32_t task, bool repeats)
{
    np_join_add_launch(join, &(NpLiveLaunch){.time = number,
                                             .name = number,
                                             .task = task,
                                             .traits = NP_TYPE_KERNEL,
                                             .repeats = repeats,
                                             .wanted = true});
}

/* `edges` has bit 0 for the start and bit 1 for the end. */
static void execute(NpLiveJoin *join, uint64_t number, uint32_t task, unsigned edges)
{
    npuprof_event event = {
        .task = task & UINT16_MAX, .context = NPUPROF_NO_CONTEXT, .tick = number};
    for (event.kind = NPUPROF_EVENT_TASK_START; event.kind <= NPUPROF_EVENT_TASK_END; event.kind++)
        np_join_add_events(join,
                           edges >> event.kind & 1 ? &event : &(npuprof_event){NPUPROF_EVENT_GAP},
                           1, outcome.round);
}

/* Ids wrap, either side runs ahead, and records are lost singly and for more than a lap. */
static void test_join(void)
{
    enum {
        TASKS = 300000,
        HOLE = 100000,
        HOLE_END = 170000
    };
    NpLiveJoin *join = new_join();
    uint64_t launched = 0, executed = 0, damaged = 0;
    while (executed < TASKS) {
        for (int n = g_test_rand_int_range(0, 2000); n && launched < MIN(executed + 20000, TASKS);
             n--, launched++)
            launch(join, launched + 1, (uint32_t)launched, false);
        for (int n = g_test_rand_int_range(0, 2000); n && executed < MIN(launched + 2000, TASKS);
             n--, executed++) {
            bool strikes = executed < TASKS - 1 && g_test_rand_int_range(0, 1000) == 0;
            unsigned edges = executed >= HOLE && executed < HOLE_END ? 0
                             : strikes                               ? executed / 65536 % 2
                                                                     : 3;
            damaged += edges != 3;
            execute(join, executed + 1, (uint32_t)executed, edges);
        }
        np_join_settle(join, outcome.round++, false);
        /* A round reads all that the host had recorded before it. */
        for (; launched < executed; launched++)
            launch(join, launched + 1, (uint32_t)launched, false);
    }
    np_join_settle(join, outcome.round, true);
    g_assert_cmpuint(outcome.runs, ==, TASKS - damaged);
    g_assert_cmpuint(outcome.lost, ==, damaged);
    np_join_free(join);
}

static void test_graph_id_reused(void)
{
    NpLiveJoin *join = new_join();
    launch(join, 10, 7, true);
    launch(join, 20, 7, false);
    execute(join, 10, 7, 3);
    execute(join, 20, 7, 3);
    np_join_settle(join, 2, true);
    g_assert_cmpuint(outcome.runs, ==, 2);
    g_assert_cmpuint(outcome.lost, ==, 0);
    np_join_free(join);
}

/* The id's next launch is nearer in time to the replay than the graph's own launch. */
static void test_replay_just_before_reuse(void)
{
    NpLiveJoin *join = new_join();
    np_join_add_launch(join, &(NpLiveLaunch){.time = 1, .name = 1000, .task = 7, .repeats = true});
    launch(join, 1001, 7, false);
    execute(join, 1000, 7, 3);
    execute(join, 1001, 7, 3);
    g_assert_cmpuint(outcome.runs, ==, 2);
    np_join_free(join);
}

/* A task from before the consumer's time must not take the launch of its id's next user. */
static void test_stream_reused(void)
{
    NpLiveJoin *join = new_join();
    execute(join, 10, 7, 3);
    np_join_settle(join, 2, true);
    np_join_add_launch(join, &(NpLiveLaunch){.traits = NP_TYPE_FLIP});
    launch(join, 20, 7, false);
    np_join_settle(join, 3, true);
    execute(join, 20, 7, 3);
    g_assert_cmpuint(outcome.runs, ==, 1);
    np_join_free(join);
}

/* The end of one replay and the start of the next are missing: what is left is no run. */
static void test_replays_not_merged(void)
{
    NpLiveJoin *join = new_join();
    launch(join, 10, 7, true);
    const npuprof_event events[] = {
        {NPUPROF_EVENT_TASK_START, .task = 7, .context = NPUPROF_NO_CONTEXT, .tick = 10},
        {NPUPROF_EVENT_GAP, .gap = {2}},
        {NPUPROF_EVENT_TASK_END, .task = 7, .context = NPUPROF_NO_CONTEXT, .tick = 30},
    };
    np_join_add_events(join, events, G_N_ELEMENTS(events), 1);
    np_join_settle(join, 2, true);
    g_assert_cmpuint(outcome.runs, ==, 0);
    g_assert_cmpuint(outcome.lost, ==, 2);
    np_join_free(join);
}

#define OUTLET_BOUND ((64 << 20) / sizeof(NpOpRecord))

/* Gives how many records came, which must be numbered in order. */
static void *read_records(void *fd)
{
    size_t count = 0;
    NpOpRecord some[256];
    for (ssize_t size; (size = read(*(int *)fd, some, sizeof some)) > 0;)
        for (size_t i = 0; i < size / sizeof *some; i++)
            g_assert_cmpuint(some[i].start, ==, count++);
    return GSIZE_TO_POINTER(count);
}

static void add_records(NpOutlet *outlet, size_t count, bool waits)
{
    for (size_t i = 0; i < count; i++) {
        if (waits) {
            np_outlet_wake(outlet);
            np_outlets_wait_for_room();
        }
        np_outlet_add(outlet, &(NpOpRecord){.start = i});
    }
}

static void *dawdle_and_read(void *fd)
{
    g_usleep(200000);
    return read_records(fd);
}

static void test_outlet_bound(gconstpointer reader_stalls)
{
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, 0);
        g_test_trap_assert_passed();
        g_test_trap_assert_stderr(reader_stalls ? "*lost 1000 records*too far behind*" : "");
        return;
    }
    int ends[2];
    g_assert_no_errno(pipe(ends));
    /* With the pipe full from the start, it is exact how many records fit. */
    static char filler[1 << 20];
    int capacity = fcntl(ends[1], F_GETPIPE_SZ);
    g_assert_cmpint(capacity, <=, sizeof filler);
    if (reader_stalls)
        g_assert_cmpint(write(ends[1], filler, capacity), ==, capacity);
    NpOutlet *outlet = np_outlet_open(ends[1]);
    close(ends[1]);
    size_t total = OUTLET_BOUND + 1000;
    GThread *reader = reader_stalls ? NULL : g_thread_new(NULL, dawdle_and_read, ends);
    add_records(outlet, total, !reader_stalls);
    if (reader_stalls) {
        np_outlets_wait_for_room(); /* It gives up. */
        g_assert_cmpint(read(ends[0], filler, capacity), ==, capacity);
        reader = g_thread_new(NULL, read_records, ends);
    }
    np_outlet_close(outlet);
    g_assert_cmpuint(GPOINTER_TO_SIZE(g_thread_join(reader)), ==,
                     reader_stalls ? OUTLET_BOUND : total);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/live/map", test_map);
    g_test_add_func("/live/fifo", test_fifo);
    g_test_add_func("/live/history", test_history);
    g_test_add_func("/live/join", test_join);
    g_test_add_func("/live/graph-id-reused", test_graph_id_reused);
    g_test_add_func("/live/replay-just-before-reuse", test_replay_just_before_reuse);
    g_test_add_func("/live/stream-reused", test_stream_reused);
    g_test_add_func("/live/replays-not-merged", test_replays_not_merged);
    g_test_add_data_func("/live/slow-reader", NULL, test_outlet_bound);
    g_test_add_data_func("/live/stalled-reader", "", test_outlet_bound);
    return g_test_run();
}
