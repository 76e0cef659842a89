/* CANN's summaries under torch_npu's names, as far as the profiler's settings call for them. */
#include "outputs.h"

#define LIKE(summary, title)                                                                       \
    sizeof(npuprof_view), NPUPROF_VIEW_CSV, NULL, (title), .like = (summary), .file = &passed_file

#define STEP_ID                                                                                    \
    {                                                                                              \
        "Step Id", "step | ''"                                                                     \
    }

/* The fields from the second on are for a capture without steps. */
static const npuprof_field full_kernel[] = {
    STEP_ID,
    {"Name", "@Op Name"},
    {"Type", "@OP Type"},
    {"Accelerator Core", "@Task Type"},
    {"Start Time(us)", "@Task Start Time(us)"},
    {"Duration(us)", "@Task Duration(us)"},
    {"Wait Time(us)", "@Task Wait Time(us)"},
};

/* Level 0 records too little for the other columns. */
static const npuprof_field brief_kernel[] = {
    STEP_ID,
    NPUPROF_DEVICE_FIELD,
    {"Name", "name"},
    {"Type", "type"},
    {"Accelerator Core", "task_type"},
    {"Start Time(us)", "start_ns", NPUPROF_STYLE_TIME},
    {"Duration(us)", "duration_ns", NPUPROF_STYLE_DURATION, .zeros = NPUPROF_ZEROS_ALL},
    {"Wait Time(us)", "wait_ns", NPUPROF_STYLE_DURATION, .zeros = NPUPROF_ZEROS_NONE},
    {"Block Num", "blocks | 0"},
    {"Mix Block Num", "mix_blocks | 0", .when = "$mixed_kernels"},
    {"Input Shapes", "input_shapes", NPUPROF_STYLE_QUOTED},
    {"Input Data Types", "input_data_types"},
    {"Input Formats", "input_formats"},
    {"Output Shapes", "output_shapes", NPUPROF_STYLE_QUOTED},
    {"Output Data Types", "output_data_types"},
    {"Output Formats", "output_formats"},
};

static const npuprof_view full_kernels = {LIKE("op_summary", "kernel_details"),
                                          NPUPROF_FIELDS(full_kernel)};
static const npuprof_view brief_kernels = {
    NPUPROF_VIEW(CSV, "operators", "kernel_details", brief_kernel), .file = &passed_file};

static const npuprof_view from_level_0[] = {{LIKE("task_time", "task_time")}};
static const npuprof_view from_level_1[] = {{LIKE("op_statistic", "op_statistic")},
                                            {LIKE("api_statistic", "api_statistic")}};
static const npuprof_view from_level_2[] = {{LIKE("aicpu", "data_preprocess")}};
static const npuprof_view with_l2_cache[] = {{LIKE("l2_cache", "l2_cache")},
                                             {LIKE("soc_pmu", "soc_pmu")}};
static const npuprof_view with_system_io[] = {{LIKE("nic", "nic")}, {LIKE("roce", "roce")}};
static const npuprof_view with_interconnection[] = {{LIKE("pcie", "pcie")}, {LIKE("hccs", "hccs")}};

/* Tools wait for this file. The core gives files their names only once all are whole. */
static const npuprof_file done_file = OUTPUT_FILE("analyse", NPUPROF_FILE_MARKS_THE_END, "done");
static const npuprof_view done = {sizeof done, NPUPROF_VIEW_TEXT, "framework_steps", .where = "0",
                                  .file = &done_file};

static void add_views(npuprof_reading *reading, bool wanted, const npuprof_view *views,
                      size_t count)
{
    for (size_t i = 0; wanted && i < count; i++)
        reading->add_view(reading, &views[i]);
}
#define ADD_VIEWS(wanted, views) add_views(reading, (wanted), (views), G_N_ELEMENTS(views))

static bool open_passed(npuprof_reading *reading)
{
    const Profile *profile = reading->survey;
    const Settings *settings = &profile->settings;
    npuprof_view *kernels = reading->state;
    *kernels = settings->level == LEVEL_0 ? brief_kernels : full_kernels;
    if (profile->steps->len == 0) {
        kernels->fields++;
        kernels->field_count--;
    }
    add_views(reading, settings->level >= LEVEL_0, kernels, 1);
    ADD_VIEWS(settings->level >= LEVEL_0, from_level_0);
    ADD_VIEWS(settings->level >= LEVEL_1, from_level_1);
    ADD_VIEWS(settings->level >= LEVEL_2, from_level_2);
    ADD_VIEWS(settings->l2_cache, with_l2_cache);
    ADD_VIEWS(settings->system_io, with_system_io);
    ADD_VIEWS(settings->interconnection, with_interconnection);
    reading->add_view(reading, &done);
    return true;
}

const npuprof_reader passed_reader = {
    .size = sizeof(npuprof_reader),
    .state_size = sizeof(npuprof_view),
    .open = open_passed,
};
