#include "analysis/device/reader.h"

#include "base/sort.h"

/* A batch waits for the counters of its tasks, but only until this many later ones are made. */
#define PATIENCE_BATCHES 64

NpTaskReader *np_task_reader_new(const NpDeviceOutline *outline, const NpPass *pass, NpNames *names)
{
    NpTaskReader *reader = g_new(NpTaskReader, 1);
    *reader = (NpTaskReader){
        .outline = outline,
        .log = np_task_log_new(&outline->input, pass, names),
        .logs = g_ptr_array_new_with_free_func((GDestroyNotify)np_task_log_free),
        .ai_cpu_kernels = np_event_queue_new(&outline->input, pass, NPUPROF_STREAM_AICPU,
                                             NPUPROF_EVENT_AICPU_KERNEL),
        .batch_counter = np_batch_counter(outline->flips),
        .batches = g_ptr_array_new_with_free_func(np_device_batch_free),
        .until_ns = INT64_MIN,
    };
    g_ptr_array_add(reader->logs, reader->log);
    for (NpDeviceInput input = outline->input; np_device_input_next_log(&input);)
        g_ptr_array_add(reader->logs, np_task_log_new(&input, pass, names));
    return reader;
}

void np_task_reader_free(NpTaskReader *reader)
{
    g_clear_pointer(&reader->counters, np_counter_reader_free);
    g_ptr_array_unref(reader->logs);
    np_event_queue_free(reader->ai_cpu_kernels);
    np_batch_counter_clear(&reader->batch_counter);
    g_ptr_array_unref(reader->batches);
    g_free(reader);
}

static void assign_batches_and_parents(NpTaskReader *reader, NpDeviceBatch *batch)
{
    for (uint32_t i = 0; i < batch->count; i++) {
        NpExecution *execution = &batch->executions[i];
        NpTaskKey key = execution->key;
        execution->batch = np_batch_counter_next(&reader->batch_counter, key, execution->start_ns);
        if (key.context == NP_NONE)
            continue;
        key.context = NP_NONE;
        NpExecution *parent =
            np_find_execution(reader->batches, key, execution->start_ns).execution;
        if (parent && execution->start_ns <= parent->end_ns)
            parent->is_parent = true;
    }
}

/* It goes into the batch of its task, where the join can name it. */
static void add_ai_cpu_kernel(NpTaskReader *reader, NpDeviceBatch *latest,
                              const NpTimedEvent *timed)
{
    const NpDeviceInput *input = &reader->outline->input;
    const npuprof_event *event = &timed->event;
    NpTimebase durations = np_timebase(0, 0, input->folder->device_hz);
    NpAiCpuRun run = {
        .due_ns = timed->time_ns,
        .span = {timed->time_ns, np_timebase_ns(&input->clock, event->aicpu.end_tick)},
        .compute_ns = event->aicpu.compute_us * NP_NS_PER_US,
        .copy_ns = event->aicpu.copy_us * NP_NS_PER_US,
        .dispatch_ns = event->aicpu.dispatch_us * NP_NS_PER_US,
        .total_ns = np_timebase_ns(&durations, event->aicpu.total_ticks),
        .stream = event->stream,
        .task = event->task,
        .execution = NP_NONE,
    };
    NpFoundExecution found = np_find_execution(
        reader->batches, np_task_key(input->decoder->traits, run.stream, run.task),
        run.span.end_ns);
    if (found.execution && found.execution->end_ns >= run.span.start_ns) {
        run.execution = (uint32_t)(found.execution - found.batch->executions);
        run.due_ns = MAX(run.due_ns, found.execution->start_ns);
        latest = found.batch;
    }
    g_array_append_val(latest->ai_cpu_runs, run);
}

static GArray *take_executions(const NpTaskReader *reader)
{
    NpTaskLog *first = reader->log;
    GArray *executions = np_task_log_take(first, reader->until_ns);
    for (guint i = 1; i < reader->logs->len; i++) {
        NpTaskLog *log = reader->logs->pdata[i];
        g_autoptr(GArray) more = np_task_log_take(log, reader->until_ns);
        g_array_append_vals(executions, more->data, more->len);
        np_sort_array(executions, np_is_earlier);
        if (reader->until_ns == NP_END_OF_TIME) {
            g_array_append_vals(first->unfinished, log->unfinished->data, log->unfinished->len);
            first->last_seen_ns = MAX(first->last_seen_ns, log->last_seen_ns);
        }
    }
    return executions;
}

static void make_batch(NpTaskReader *reader)
{
    const NpDeviceOutline *outline = reader->outline;
    if (outline->columns && !reader->counters)
        reader->counters =
            np_counter_reader_new(reader->log, reader->batches, outline->counter_order);
    int64_t until_ns = np_event_queue_horizon(reader->ai_cpu_kernels);
    for (guint i = 0; i < reader->logs->len; i++) {
        NpTaskLog *log = reader->logs->pdata[i];
        while (log->until_ns <= reader->until_ns)
            np_task_log_read(log);
        until_ns = MIN(until_ns, log->until_ns);
    }
    reader->until_ns = MAX(reader->until_ns, until_ns);
    NpDeviceBatch *batch = np_device_batch_new(take_executions(reader), reader->until_ns);
    g_ptr_array_add(reader->batches, batch);
    assign_batches_and_parents(reader, batch);
    for (const NpTimedEvent *timed;
         (timed = np_event_queue_take(reader->ai_cpu_kernels, reader->until_ns));)
        add_ai_cpu_kernel(reader, batch, timed);
    if (reader->counters)
        np_counter_reader_catch_up(reader->counters);
}

/* Counters are only nearly in order, so a whole batch must lie between its tasks' ends and them. */
static bool first_is_complete(const NpTaskReader *reader)
{
    const GPtrArray *batches = reader->batches;
    if (batches->len < 2 || batches->len > PATIENCE_BATCHES)
        return batches->len > PATIENCE_BATCHES;
    const NpDeviceBatch *first = batches->pdata[0];
    int64_t until_ns = ((NpDeviceBatch *)batches->pdata[batches->len - 2])->until_ns;
    for (uint32_t i = first->count; i-- > 0;)
        if (first->executions[i].end_ns >= until_ns && !first->executions[i].is_long)
            return false;
    return true;
}

void *np_task_reader_next(void *self)
{
    NpTaskReader *reader = self;
    while (reader->until_ns != NP_END_OF_TIME && !first_is_complete(reader))
        make_batch(reader);
    if (reader->batches->len == 0)
        return NULL;
    NpDeviceBatch *batch = g_ptr_array_steal_index(reader->batches, 0);
    np_key_index_clear(&batch->index);
    np_sort_array(batch->ai_cpu_runs, np_is_earlier);
    batch->logged_from_ns = np_task_log_complete_from(reader->log);
    if (reader->counters)
        np_counter_reader_complete(reader->counters, batch);
    return batch;
}

void np_task_reader_account(NpTaskReader *reader)
{
    for (guint i = 0; i < reader->logs->len; i++)
        np_task_log_account(reader->logs->pdata[i]);
    if (reader->counters)
        np_counter_reader_account(reader->counters);
}
