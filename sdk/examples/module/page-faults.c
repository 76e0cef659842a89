/*
 * An example module. At each START and STOP it records how many page faults the program has had,
 * and it turns these records into page_faults_<stamp>.csv.
 */
#include <npuprof/module.h>
#include <npuprof/tables.h>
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

static bool start(const npuprof_host *given)
{
    host = given;
    output = host->open_output(NPUPROF_HOST, STREAM, sizeof(Sample));
    return true;
}

static int32_t on_command(uint32_t kind, void *data, uint32_t size)
{
    const struct MsprofCommandHandle *command = data;
    if (kind != PROF_CTRL_SWITCH || size != sizeof *command)
        return 0;
    struct rusage usage;
    if ((command->type == PROF_COMMANDHANDLE_TYPE_START ||
         command->type == PROF_COMMANDHANDLE_TYPE_STOP) &&
        getrusage(RUSAGE_SELF, &usage) == 0) {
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

static const npuprof_v1_table table = {
    "page_faults",
    (const char *const[]){"Timestamp(us)", "Command", "Minor", "Major", NULL},
};

static void read_samples(npuprof_reading *reading)
{
    Sample sample;
    size_t size;
    while ((size = reading->read(reading, &sample, sizeof sample)) == sizeof sample) {
        int64_t time = reading->unix_ns(reading, NPUPROF_CLOCK_HOST_TICKS, sample.time);
        npuprof_v1_cell cells[] = {
            npuprof_cell_time(time),
            npuprof_cell_text(sample.command == PROF_COMMANDHANDLE_TYPE_START ? "start" : "stop"),
            npuprof_cell_integer(sample.minor),
            npuprof_cell_integer(sample.major),
        };
        reading->row(reading, &table, time, cells);
    }
    if (size)
        reading->damaged(reading, size, "the last record is cut short");
}

static const npuprof_stream_reader reader = {STREAM, read_samples};
static const npuprof_table_ops tables = {sizeof tables, &reader, 1};

const npuprof_plugin npuprof_plugin_descriptor = {
    .abi_version = NPUPROF_ABI_VERSION,
    .size = sizeof(npuprof_plugin),
    .name = "page-faults",
    .module = &module,
    .tables = &tables,
};
