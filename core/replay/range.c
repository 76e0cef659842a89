#include "replay/range.h"

#include "base/log.h"
#include "bus/lock.h"
#include "replay/replay.h"
#include "replay/session.h"

#include <pthread.h>

typedef struct {
    const NpReplaySetup *setup;
    void *stream;
    GPtrArray *launches; /* NULL while nothing is captured. */
    NpArgumentSet *arguments;
} Capture;

static _Thread_local Capture capture;

/* The thread that started each open range, by the range's id. Under the table lock. */
static GHashTable *open_ranges(void)
{
    static GHashTable *table;
    if (!table)
        table = g_hash_table_new(NULL, NULL);
    return table;
}

void np_range_note(const NpOpRequest *request, const npuprof_mark *mark)
{
    NP_TABLES_SCOPE;
    const char *const *wanted = (const char *const *)request->range_names;
    if (mark->kind == NPUPROF_MARK_END)
        g_hash_table_remove(open_ranges(), GSIZE_TO_POINTER(mark->id));
    else if (!wanted || g_strv_contains(wanted, mark->message))
        g_hash_table_insert(open_ranges(), GSIZE_TO_POINTER(mark->id), (void *)pthread_self());
}

static gboolean is_own(G_GNUC_UNUSED void *id, void *thread, G_GNUC_UNUSED void *data)
{
    return pthread_equal((pthread_t)thread, pthread_self());
}

bool np_range_is_open(void)
{
    NP_TABLES_SCOPE;
    return g_hash_table_find(open_ranges(), is_own, NULL);
}

bool np_range_capture(const NpReplaySetup *setup, void *stream, NpSelectedLaunch *selected)
{
    g_autoptr(GError) error = NULL;
    if (!np_rt_capture_begin(stream, &error)) {
        np_log("%s is replayed alone: %s", selected->facts.name, error->message);
        return false;
    }
    capture = (Capture){setup, stream,
                        g_ptr_array_new_with_free_func((GDestroyNotify)np_selected_launch_free),
                        np_argument_set_new()};
    np_range_add(selected);
    return true;
}

bool np_range_captures(uint32_t device, const void *stream)
{
    return capture.launches && capture.setup->device.facts.id == device && capture.stream == stream;
}

void np_range_add(NpSelectedLaunch *selected)
{
    g_ptr_array_add(capture.launches, selected);
}

void np_range_add_arguments(const NpArguments *arguments, const void *function)
{
    np_argument_set_add(capture.arguments, arguments, function);
}

static NpReplayWork work_of(const Capture *captured, unsigned first)
{
    return (NpReplayWork){.setup = captured->setup,
                          .stream = captured->stream,
                          .launches = (NpSelectedLaunch *const *)captured->launches->pdata + first,
                          .launch_count = captured->launches->len - first,
                          .arguments = captured->arguments};
}

static unsigned count_profiled(const NpReplayWork *work)
{
    unsigned count = 0;
    for (size_t i = 0; i < work->launch_count; i++)
        count += work->launches[i] != NULL;
    return count;
}

void np_range_drop_last(void)
{
    const NpReplayWork last = work_of(&capture, capture.launches->len - 1);
    unsigned profiled = count_profiled(&last);
    np_replay_abandon(&last, "the runtime refused the launch");
    g_ptr_array_remove_index(capture.launches, capture.launches->len - 1);
    np_op_replay_done(profiled);
}

static void replay_and_run(const NpReplayWork *work, void *graph)
{
    g_autoptr(GError) error = NULL;
    uint32_t device = work->setup->device.facts.id;
    bool alone = np_op_gate_close(device, &error);
    if (!alone)
        np_replay_abandon(work, error->message);
    int result =
        alone && count_profiled(work) ? np_replay(work, &work->call) : np_call_make(&work->call);
    if (alone)
        np_op_gate_leave(device);
    if (result != 0)
        np_log("the kernels of a range did not run for the program (runtime error %d)", result);
    if (np_rt_wait(work->stream, work->setup->request->wait_ms, NULL))
        np_rt_graph_free(graph);
}

void np_range_finish(void)
{
    if (!capture.launches)
        return;
    g_autoptr(GError) error = NULL;
    NpReplayWork work = work_of(&capture, 0);
    GPtrArray *launches = g_steal_pointer(&capture.launches);
    NpArgumentSet *arguments = g_steal_pointer(&capture.arguments);
    void *graph = np_rt_capture_end(work.stream, &error);
    if (error) {
        np_log("the kernels of a range did not run for the program: %s", error->message);
        np_replay_abandon(&work, error->message);
    } else {
        work.call = np_rt_graph_call(graph, work.stream);
        replay_and_run(&work, graph);
    }
    np_op_replay_done(count_profiled(&work));
    g_ptr_array_unref(launches);
    np_argument_set_free(arguments);
}
