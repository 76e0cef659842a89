/* A plugin with only a table and a counter track. Its stream has lines of "NS DEGREES TASK". */
#include <npuprof/plugin.h>
#include <npuprof/reader.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_TASKS = 16
};

/* It takes `tasks` for their names, and is fed its stream when it has them all. */
typedef struct {
    int tasks, table;
    size_t columns[2];
    npuprof_cell names[MOST_TASKS];
} Weather;

static const npuprof_field csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"Time", "time_ns", NPUPROF_STYLE_TIME},
    {"Degrees", "degrees", NPUPROF_STYLE_ROUNDED, 1},
    {"Operator", "name"},
    {"Host", "host"},
};
static const npuprof_field series[] = {{"Degrees", "degrees"}};
static const npuprof_view views[] = {
    {NPUPROF_VIEW(CSV, "weather", "weather", csv)},
    {NPUPROF_VIEW(COUNTER, "weather", "'Die'", series), .process = "'Weather'", .layer = 20,
     .device = "device", .start = "time_ns"},
};

/* The table is declared here, and from columns of a later SDK, which have grown. */
static bool open_weather(npuprof_reading *reading)
{
    const struct {
        npuprof_column column;
        const char *later_member;
    } columns[] = {
        {NPUPROF_TIME_COLUMN, "x"},
        {NPUPROF_DEVICE_COLUMN, "x"},
        {NPUPROF_COLUMN("degrees", REAL, NONE, MEASURE), "x"},
        {NPUPROF_COLUMN("name", TEXT, NONE, NONE), "x"},
        {NPUPROF_COLUMN("host", TEXT, NONE, NONE), "x"},
    };
    Weather *weather = reading->state;
    weather->table = reading->declare(
        reading, &(npuprof_table){sizeof(npuprof_table), "weather", &columns->column,
                                  sizeof columns / sizeof *columns, sizeof *columns});
    weather->tasks = reading->input(reading, "tasks", (const char *[]){"task_id", "name", NULL},
                                    weather->columns);
    for (size_t i = 0; i < MOST_TASKS; i++)
        weather->names[i] = npuprof_unknown();
    return true;
}

static void take_tasks(npuprof_reading *reading, int64_t until_ns)
{
    (void)until_ns;
    Weather *weather = reading->state;
    npuprof_rows tasks = reading->rows(reading, weather->tasks);
    for (size_t i = 0; i < tasks.count; i++) {
        uint64_t id = npuprof_row_at(tasks, i)[weather->columns[0]].integer;
        if (id < MOST_TASKS && !npuprof_is_known(weather->names[id]))
            weather->names[id] = npuprof_row_at(tasks, i)[weather->columns[1]];
    }
}

static const char *feed_line(npuprof_reading *reading, const void *line, size_t size)
{
    (void)size;
    const Weather *weather = reading->state;
    char *rest = NULL;
    int64_t time =
        reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_ELAPSED, strtoull(line, &rest, 10));
    if (rest == line)
        return "no time";
    double degrees = strtod(rest, &rest);
    const npuprof_cell cells[] = {
        npuprof_integer(time),
        reading->device,
        npuprof_real(degrees),
        weather->names[strtoul(rest, NULL, 10) % MOST_TASKS],
        npuprof_text(reading, reading->metadata(reading, "hostname")),
    };
    reading->add_row(reading, weather->table, cells);
    return NULL;
}

static const npuprof_reader reader = {
    .size = sizeof reader,
    .stream = "weather.data",
    .flags = NPUPROF_READER_LINES,
    .state_size = sizeof(Weather),
    NPUPROF_VIEWS(views),
    .open = open_weather,
    .feed = feed_line,
    .take = take_tasks,
};

static const npuprof_reader *const readers[] = {&reader, NULL};
static const npuprof_table_ops tables = {sizeof tables, readers};

const npuprof_plugin npuprof_plugin_descriptor = {
    .abi_version = NPUPROF_ABI_VERSION,
    .size = sizeof(npuprof_plugin),
    .name = "weather",
    .tables = &tables,
};
