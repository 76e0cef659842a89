/* How each step used each device: step_trace_time.csv, and StepTraceTime in analysis.db. */
#include "outputs.h"
#include "steps.h"

/* The values of `share` in the core's table `overlap`, and the time of receives. */
typedef enum {
    COMPUTING,
    COMMUNICATION,
    NOT_OVERLAPPED,
    FREE,
    RECEIVING,
    SHARE_COUNT,
} Share;

typedef struct {
    int64_t start_ns, end_ns;
} Span;

typedef struct {
    bool has_events;
    int64_t sums[SHARE_COUNT];
    Span all;  /* From its first event to its last. */
    Span busy; /* From its first event that is not free time to its last. */
} Usage;

typedef struct {
    int overlap, collectives;
    size_t overlap_columns[4], collective_columns[4];
    Usage *usage[MAX_DEVICES]; /* For each step; or one, if there are no steps. */
} StepTimes;

static void widen(Span *span, Span by)
{
    *span = (Span){MIN(span->start_ns, by.start_ns), MAX(span->end_ns, by.end_ns)};
}

/* As in torch_npu, an event counts whole in the step where it starts. */
static void add_event(npuprof_reading *reading, const npuprof_cell *row, const size_t *columns,
                      Share share)
{
    const Profile *profile = reading->survey;
    StepTimes *times = reading->state;
    Span span = {row[columns[0]].integer, row[columns[1]].integer};
    int64_t device = row[columns[2]].integer;
    int32_t step = profile->steps->len ? step_on_device(profile, device, span.start_ns) : 0;
    if (step == NONE || device < 0 || device >= MAX_DEVICES)
        return;
    if (!times->usage[device])
        times->usage[device] = g_new0(Usage, MAX(profile->steps->len, 1));
    Usage *usage = &times->usage[device][step];
    if (!usage->has_events)
        *usage = (Usage){true, .all = span, .busy = {INT64_MAX, INT64_MIN}};
    usage->sums[share] += CLAMP(span.end_ns - span.start_ns, 0, INT64_C(1) << 50);
    widen(&usage->all, span);
    if (share != FREE)
        widen(&usage->busy, span);
}

static void take(npuprof_reading *reading, G_GNUC_UNUSED int64_t until_ns)
{
    const StepTimes *times = reading->state;
    npuprof_rows rows = reading->rows(reading, times->overlap);
    for (size_t i = 0; i < rows.count; i++) {
        const npuprof_cell *row = npuprof_row_at(rows, i);
        uint64_t share = (uint64_t)row[times->overlap_columns[3]].integer;
        if (share <= FREE)
            add_event(reading, row, times->overlap_columns, (Share)share);
    }
    rows = reading->rows(reading, times->collectives);
    for (size_t i = 0; i < rows.count; i++) {
        const npuprof_cell *row = npuprof_row_at(rows, i);
        const char *name = reading->text_of(reading, row[times->collective_columns[3]]);
        if (name && g_str_has_prefix(name, "hcom_receive"))
            add_event(reading, row, times->collective_columns, RECEIVING);
    }
}

static void add_usage(npuprof_reading *reading, size_t device, int32_t step, const Usage *usage)
{
    const Profile *profile = reading->survey;
    int64_t host_ns = profile->first_operator_ns;
    if (step != NONE) {
        const npuprof_framework_step *whole =
            &g_array_index(profile->device_steps[device], npuprof_framework_step, step);
        /* A window that cuts a step would give figures that only seem to be the step's. */
        if (!npuprof_keeps_time(reading, whole->start_ns) ||
            !npuprof_keeps_time(reading, whole->end_ns))
            return;
        host_ns = whole->host_start_ns;
    }
    bool is_busy = usage->busy.start_ns != INT64_MAX;
    const npuprof_cell cells[] = {
        {(int64_t)device},
        step_cell(profile, step),
        {usage->sums[COMPUTING]},
        {usage->sums[COMMUNICATION]},
        {usage->sums[NOT_OVERLAPPED]},
        {usage->sums[FREE]},
        {usage->sums[RECEIVING]},
        {usage->all.end_ns - usage->all.start_ns},
        {is_busy ? usage->busy.end_ns - usage->busy.start_ns : 0},
        {is_busy && host_ns != NPUPROF_UNKNOWN ? usage->busy.start_ns - host_ns : NPUPROF_UNKNOWN},
    };
    reading->add_row(reading, 0, cells);
}

static void finish(npuprof_reading *reading)
{
    const Profile *profile = reading->survey;
    const StepTimes *times = reading->state;
    for (size_t device = 0; device < MAX_DEVICES; device++) {
        for (guint i = 0; times->usage[device] && i < MAX(profile->steps->len, 1); i++) {
            if (times->usage[device][i].has_events)
                add_usage(reading, device, profile->steps->len ? (int32_t)i : NONE,
                          &times->usage[device][i]);
        }
    }
}

static void close_times(npuprof_reading *reading)
{
    const StepTimes *times = reading->state;
    for (size_t device = 0; device < MAX_DEVICES; device++)
        g_free(times->usage[device]);
}

#define DURATION(key) NPUPROF_COLUMN(key, INTEGER, NS, NONE)

static const npuprof_column columns[] = {
    NPUPROF_DEVICE_COLUMN,         NPUPROF_COLUMN("step", UNSIGNED, NONE, NONE),
    DURATION("computing_ns"),      DURATION("communication_ns"),
    DURATION("not_overlapped_ns"), DURATION("free_ns"),
    DURATION("receiving_ns"),      DURATION("span_ns"),
    DURATION("busy_span_ns"),      DURATION("preparing_ns"),
};
static const npuprof_table tables[] = {{NPUPROF_TABLE("_step_times", columns)}};

#define OVERLAPPED "communication_ns - not_overlapped_ns"
#define WITHOUT_RECEIVES "not_overlapped_ns - receiving_ns if receiving_ns<not_overlapped_ns | 0"
#define SUM NPUPROF_STYLE_DURATION, .zeros = NPUPROF_ZEROS_NONE
#define US(value) "(" value ") / 1000"

static const npuprof_field csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"Step", "step"},
    {"Computing", "computing_ns", SUM},
    {"Communication(Not Overlapped)", "not_overlapped_ns", SUM},
    {"Overlapped", OVERLAPPED, SUM},
    {"Communication", "communication_ns", SUM},
    {"Free", "free_ns", SUM},
    {"Stage", "span_ns - receiving_ns", SUM},
    {"Bubble", "receiving_ns", SUM},
    {"Communication(Not Overlapped and Exclude Receive)", WITHOUT_RECEIVES, SUM},
    {"Preparing", "preparing_ns | 0", SUM},
};

/* Here torch_npu counts as free only the gaps between a step's own work. */
static const npuprof_field database[] = {
    {"deviceId INTEGER", "device"},
    {"step TEXT", "step"},
    {"computing NUMERIC", US("computing_ns")},
    {"communication_not_overlapped NUMERIC", US("not_overlapped_ns")},
    {"overlapped NUMERIC", US(OVERLAPPED)},
    {"communication NUMERIC", US("communication_ns")},
    {"free NUMERIC", US("busy_span_ns - computing_ns - not_overlapped_ns")},
    {"stage NUMERIC", US("busy_span_ns - receiving_ns")},
    {"bubble NUMERIC", US("receiving_ns")},
    {"communication_not_overlapped_and_exclude_receive NUMERIC", US(WITHOUT_RECEIVES)},
    {"preparing NUMERIC", US("preparing_ns | 0")},
};

static const npuprof_view views[] = {
    {NPUPROF_VIEW(CSV, "_step_times", "step_trace_time", csv), .file = &csv_file},
    {NPUPROF_VIEW(DATABASE, "_step_times", "StepTraceTime", database), .file = &analysis_database},
};

static bool open_times(npuprof_reading *reading)
{
    static const char *const overlap_keys[] = {"start_ns", "end_ns", "device", "share", NULL};
    static const char *const collective_keys[] = {"start_ns", "end_ns", "device", "name", NULL};
    StepTimes *times = reading->state;
    times->overlap = reading->input(reading, "overlap", overlap_keys, times->overlap_columns);
    times->collectives =
        reading->input(reading, "collectives", collective_keys, times->collective_columns);
    if (times->overlap == NPUPROF_NO_TABLE || !reading->has_capture ||
        ((const Profile *)reading->survey)->settings.level == LEVEL_NONE)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        reading->add_view(reading, &views[i]);
    return true;
}

const npuprof_reader step_time_reader = {
    .size = sizeof(npuprof_reader),
    .state_size = sizeof(StepTimes),
    NPUPROF_TABLES(tables),
    .open = open_times,
    .take = take,
    .finish = finish,
    .close = close_times,
};
