/* A module with a table and a counter track. Its stream has lines of "NS DEGREES TASK". */
#include <npuprof/module.h>
#include <npuprof/tables.h>
#include <stdlib.h>
#include <string.h>

static void read_weather(npuprof_reading *reading)
{
    static const char *const columns[] = {"Time", "Degrees", "Operator", "Host", NULL};
    static const npuprof_v1_table table = {"weather", columns};
    static const npuprof_track track = {"Weather", 20, "Die", "Degrees"};
    for (const char *line; (line = reading->read_line(reading));) {
        char *rest = NULL;
        int64_t time =
            reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_ELAPSED, strtoull(line, &rest, 10));
        if (rest == line) {
            reading->damaged(reading, strlen(line) + 1, "no time");
            continue;
        }
        double degrees = strtod(rest, &rest);
        const npuprof_v1_cell cells[] = {
            npuprof_cell_time(time),
            npuprof_cell_real(degrees, 1),
            npuprof_cell_text(reading->operator_name(reading, 1, strtoul(rest, NULL, 10), 0)),
            npuprof_cell_text(reading->metadata(reading, "hostname")),
        };
        reading->row(reading, &table, time, cells);
        reading->sample(reading, &track, time, degrees);
    }
}

static const npuprof_stream_reader reader = {"weather.data", read_weather};
static const npuprof_table_ops tables = {sizeof tables, &reader, 1};
static const npuprof_module module = {.size = sizeof module, .id = 200};

const npuprof_plugin npuprof_plugin_descriptor = {
    .abi_version = NPUPROF_ABI_VERSION,
    .size = sizeof(npuprof_plugin),
    .name = "weather",
    .module = &module,
    .tables = &tables,
};
