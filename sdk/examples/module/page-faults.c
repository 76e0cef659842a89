/*
 * An example module. At each START and STOP it records how many page faults the program has had,
 * and it turns these records into a table, which every export then holds.
 */
#include <npuprof/module.h>
#include <npuprof/reader.h>
#include <string.h>
#include <sys/resource.h>

#define STREAM "page_faults.data"

enum {
    MODULE_ID = 1000
};

typedef struct {
    uint64_t time;
    int64_t command;
    int64_t minor, major;
} Sample;

/* Recording, in the profiled program. */

static const npuprof_host *host;
static npuprof_output output;
static int whose; /* Whose faults to count: RUSAGE_SELF or RUSAGE_CHILDREN. */

static const char *start(const npuprof_host *given)
{
    host = given;
    bool of_children = strcmp(host->setting("collect.faults_of"), "children") == 0;
    whose = of_children ? RUSAGE_CHILDREN : RUSAGE_SELF;
    output = host->open_output(NPUPROF_HOST, STREAM, sizeof(Sample));
    return NULL;
}

static int32_t on_command(uint32_t kind, void *data, uint32_t size)
{
    const struct MsprofCommandHandle *command = data;
    if (kind != PROF_CTRL_SWITCH || size != sizeof *command)
        return 0;
    struct rusage usage;
    if ((command->type == PROF_COMMANDHANDLE_TYPE_START ||
         command->type == PROF_COMMANDHANDLE_TYPE_STOP) &&
        getrusage(whose, &usage) == 0) {
        Sample sample = {host->now(), command->type, usage.ru_minflt, usage.ru_majflt};
        host->write(output, &sample, sizeof sample);
    }
    return 0;
}

static const npuprof_module module = {
    .size = sizeof module,
    .id = MODULE_ID,
    .start = start,
    .command = on_command,
};

/* Reading, in `npuprof export`. */

static const npuprof_column columns[] = {
    NPUPROF_TIME_COLUMN,
    NPUPROF_COLUMN("command", TEXT, NONE, NONE),
    NPUPROF_COLUMN("minor", INTEGER, COUNT, MEASURE),
    NPUPROF_COLUMN("major", INTEGER, COUNT, MEASURE),
};

/* No view names this table, so it gets a CSV file, a database table and counter tracks. */
static const npuprof_table tables[] = {{NPUPROF_TABLE("page_faults", columns)}};

static const char *feed(npuprof_reading *reading, const void *record, size_t size)
{
    Sample sample;
    memcpy(&sample, record, size);
    bool is_start = sample.command == PROF_COMMANDHANDLE_TYPE_START;
    if (!is_start && sample.command != PROF_COMMANDHANDLE_TYPE_STOP)
        return "a sample has an impossible command";
    const npuprof_cell cells[] = {
        npuprof_integer(reading->unix_ns(reading, NPUPROF_CLOCK_HOST_TICKS, sample.time)),
        npuprof_text(reading, is_start ? "start" : "stop"),
        npuprof_integer(sample.minor),
        npuprof_integer(sample.major),
    };
    reading->add_row(reading, 0, cells);
    return NULL;
}

static const npuprof_reader reader = {
    .size = sizeof reader,
    .stream = STREAM,
    .record_size = sizeof(Sample),
    NPUPROF_TABLES(tables),
    .feed = feed,
};

static const npuprof_reader *const readers[] = {&reader, NULL};
static const npuprof_table_ops table_ops = {sizeof table_ops, readers};

const npuprof_plugin npuprof_plugin_descriptor = {
    .abi_version = NPUPROF_ABI_VERSION,
    .size = sizeof(npuprof_plugin),
    .name = "page-faults",
    .module = &module,
    .tables = &table_ops,
};
