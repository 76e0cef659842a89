/* The first pass: reads FRAMEWORK/ beside CANN's tasks, and then joins them. */
#include "communication.h"
#include "outputs.h"
#include "steps.h"
#include "texts.h"

static const size_t record_sizes[SORTER_COUNT] = {
    [RANGES] = sizeof(Range),
    [QUEUE_CALLS] = sizeof(QueueCall),
    [PYTHON_EVENTS] = sizeof(PythonEvent),
    [OLD_PYTHON_EVENTS] = sizeof(PythonEvent),
    [COLLECTIONS] = sizeof(Collection),
    [MEMORY_RECORDS] = sizeof(MemoryRecord),
    [TASKS] = sizeof(Task),
    [APP_SAMPLES] = sizeof(MemorySample),
    [GE_SAMPLES] = sizeof(MemorySample),
    [MODULE_SAMPLES] = sizeof(MemorySample),
    [GE_BLOCKS] = sizeof(Block),
    [COLLECTIVE_USAGE] = sizeof(CollectiveRow),
    [COLLECTIVE_LINKS] = sizeof(CollectiveRow),
    [FRAMES] = sizeof(Frame),
    [OPERATORS] = sizeof(Operator),
    [OWNED_TASKS] = sizeof(OwnedTask),
    [BLOCKS] = sizeof(Block),
    [SEQUENCED] = sizeof(Sequenced),
    [GRADIENT_LINKS] = sizeof(GradientLink),
    [USAGE_STEPS] = sizeof(CollectiveStep),
    [LINK_STEPS] = sizeof(CollectiveStep),
};

static bool open_survey(npuprof_reading *reading)
{
    Profile *profile = reading->state;
    read_profiler_info(reading, &profile->settings);
    for (size_t i = 0; i < SORTER_COUNT; i++)
        profile->sorted[i] = sorter_new(record_sizes[i]);
    profile->cann = open_cann_inputs(reading);
    profile->open_marks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    profile->frame_names = g_hash_table_new(NULL, NULL);
    profile->module_calls = g_hash_table_new(NULL, NULL);
    profile->forms = g_array_new(FALSE, TRUE, sizeof(TextForms));
    profile->steps = g_array_new(FALSE, FALSE, sizeof(Step));
    profile->first_operator_ns = NPUPROF_UNKNOWN;
    profile->only_device = reading->device;
    return true;
}

static void finish_survey(npuprof_reading *reading)
{
    static const SorterName served[] = {RANGES, PYTHON_EVENTS, OLD_PYTHON_EVENTS, TASKS, SEQUENCED};
    Profile *profile = reading->state;
    replay_frames(reading, profile);
    join_profile(reading, profile);
    link_gradients(profile);
    finish_steps(reading, profile);
    npuprof_job job = {sizeof job, .pid = profile->pid, .rank = -1};
    /* Without any clock reading, the records keep their own times. */
    if (!reading->begin_ns && profile->first_operator_ns != NPUPROF_UNKNOWN)
        job.start_ns = job.start_monotonic_ns = profile->first_operator_ns;
    reading->describe(reading, &job);
    for (size_t i = 0; i < G_N_ELEMENTS(served); i++) {
        check_sorter(reading, profile->sorted[served[i]]);
        g_clear_pointer(&profile->sorted[served[i]], sorter_free);
    }
}

static void close_survey(npuprof_reading *reading)
{
    Profile *profile = reading->state;
    for (size_t i = 0; i < SORTER_COUNT; i++)
        g_clear_pointer(&profile->sorted[i], sorter_free);
    for (size_t i = 0; i < MAX_DEVICES; i++)
        g_clear_pointer(&profile->device_steps[i], g_array_unref);
    g_free(profile->cann);
    g_hash_table_unref(profile->open_marks);
    g_hash_table_unref(profile->frame_names);
    g_hash_table_unref(profile->module_calls);
    g_array_unref(profile->forms);
    g_array_unref(profile->steps);
}

const npuprof_reader survey_reader = {
    .size = sizeof(npuprof_reader),
    .state_size = sizeof(Profile),
    .open = open_survey,
    .take = take_cann_rows,
    .finish = finish_survey,
    .close = close_survey,
};
