#include "analysis-tables.h"

#define NUMBER(key, type, unit) NPUPROF_COLUMN(key, type, unit, NONE)
#define COLLECTIVE_COLUMNS                                                                         \
    NUMBER("start_ns", INTEGER, UNIX_NS), NPUPROF_DEVICE_COLUMN,                                   \
        NPUPROF_COLUMN("name", TEXT, NONE, NAME), NUMBER("group_hash", UNSIGNED, NONE)

static const npuprof_column communication_columns[COMMUNICATION_WIDTH] = {
    COLLECTIVE_COLUMNS,
    NUMBER("part", INTEGER, NONE),
    NUMBER("elapsed_ns", REAL, NS),
    NUMBER("transit_ns", REAL, NS),
    NUMBER("wait_ns", REAL, NS),
    NUMBER("synchronization_ns", REAL, NS),
    NUMBER("wait_ratio", REAL, RATIO),
    NUMBER("synchronization_ratio", REAL, RATIO),
    NPUPROF_COLUMN("transport", TEXT, NONE, NONE),
    NUMBER("bytes", REAL, BYTES),
    NUMBER("gb_per_s", REAL, NONE),
    NUMBER("large_ratio", REAL, RATIO),
    NUMBER("size_bytes", REAL, BYTES),
    NUMBER("size_count", INTEGER, COUNT),
    NUMBER("size_ns", REAL, NS),
    NUMBER("is_stored", INTEGER, NONE),
};
static const npuprof_column matrix_columns[MATRIX_WIDTH] = {
    COLLECTIVE_COLUMNS,
    NUMBER("local_rank", INTEGER, NONE),
    NUMBER("remote_rank", INTEGER, NONE),
    NPUPROF_COLUMN("transport", TEXT, NONE, NONE),
    NUMBER("bytes", REAL, BYTES),
    NUMBER("transit_ns", REAL, NS),
    NUMBER("gb_per_s", REAL, NONE),
};

const npuprof_table hccl_analysis_tables[] = {
    [COMMUNICATION_TABLE] = {NPUPROF_TABLE("_communication", communication_columns)},
    [MATRIX_TABLE] = {NPUPROF_TABLE("_communication_matrix", matrix_columns)},
};

/* Here a megabyte is a million bytes, so one division gives both megabytes and milliseconds. */
#define MILLIONS(value) "(" value ") / 1e6", NPUPROF_STYLE_SHORTEST
#define IDLE "elapsed_ns - transit_ns - wait_ns"

static const npuprof_field times_json[] = {
    {"Start Timestamp(us)", "start_ns | 0", NPUPROF_STYLE_DURATION},
    {"Elapse Time(ms)", MILLIONS("elapsed_ns")},
    {"Transit Time(ms)", MILLIONS("transit_ns")},
    {"Wait Time(ms)", MILLIONS("wait_ns")},
    {"Synchronization Time(ms)", MILLIONS("synchronization_ns")},
    {"Idle Time(ms)", MILLIONS(IDLE)},
    {"Wait Time Ratio", "wait_ratio"},
    {"Synchronization Time Ratio", "synchronization_ratio"},
};
static const npuprof_field class_json[] = {
    {"Transit Size(MB)", MILLIONS("bytes")},
    {"Transit Time(ms)", MILLIONS("transit_ns")},
    {"Bandwidth(GB/s)", "gb_per_s"},
    {"Large Packet Ratio", "large_ratio"},
};
static const npuprof_field size_json[] = {{"", "size_count"}, {"", MILLIONS("size_ns")}};
static const npuprof_field link_json[] = {
    {"Transport Type", "transport"},
    {"Transit Size(MB)", MILLIONS("bytes")},
    {"Transit Time(ms)", MILLIONS("transit_ns")},
    {"Bandwidth(GB/s)", "gb_per_s"},
};

static const npuprof_field times_table[] = {
    {"hccl_op_name TEXT", "name"},
    {"group_name TEXT", "group_hash"},
    {"start_timestamp NUMERIC", "start_ns / 1000"},
    {"elapse_time NUMERIC", MILLIONS("elapsed_ns")},
    {"transit_time NUMERIC", MILLIONS("transit_ns")},
    {"wait_time NUMERIC", MILLIONS("wait_ns")},
    {"synchronization_time NUMERIC", MILLIONS("synchronization_ns")},
    {"idle_time NUMERIC", MILLIONS(IDLE)},
};
static const npuprof_field bandwidth_table[] = {
    {"hccl_op_name TEXT", "name"},
    {"group_name TEXT", "group_hash"},
    {"transport_type TEXT", "transport"},
    {"transit_size NUMERIC", MILLIONS("bytes")},
    {"transit_time NUMERIC", MILLIONS("transit_ns")},
    {"bandwidth NUMERIC", "gb_per_s"},
    {"large_packet_ratio NUMERIC", "large_ratio"},
    {"package_size NUMERIC", "size_bytes / 1e6 | 0"},
    {"count NUMERIC", "size_count | 0"},
    {"total_duration NUMERIC", "size_ns / 1e6 | 0"},
};
static const npuprof_field matrix_table[] = {
    {"hccl_op_name TEXT", "name"},
    {"group_name TEXT", "group_hash"},
    {"src_rank TEXT", "local_rank"},
    {"dst_rank TEXT", "remote_rank"},
    {"transport_type TEXT", "transport"},
    {"transit_size NUMERIC", MILLIONS("bytes")},
    {"transit_time NUMERIC", MILLIONS("transit_ns")},
    {"bandwidth NUMERIC", "gb_per_s"},
};

#define IN_ANALYZE(name)                                                                           \
    sizeof(npuprof_file), name, "analyze", NPUPROF_FILE_UNSTAMPED | NPUPROF_FILE_ANALYSIS
static const npuprof_file communication = {IN_ANALYZE("communication")};
static const npuprof_file matrix = {IN_ANALYZE("communication_matrix")};
static const npuprof_file database = {IN_ANALYZE("communication_analyzer")};

#define COLLECTIVE "'{name}@{group_hash}' if name? | 'Total HCCL Operators'"
#define CLASS COLLECTIVE " > 'Communication Bandwidth Info' > transport"
#define SIZES CLASS " > 'Size Distribution'"
#define EMPTY_OBJECT(table, path) sizeof(npuprof_view), NPUPROF_VIEW_JSON, table, path

const npuprof_view hccl_analysis_views[] = {
    {NPUPROF_VIEW(JSON, "_communication", COLLECTIVE " > 'Communication Time Info'", times_json),
     "part=0", &communication},
    {NPUPROF_VIEW(JSON, "_communication", CLASS, class_json), "part=1", &communication},
    {EMPTY_OBJECT("_communication", SIZES), .where = "part=1", &communication},
    {NPUPROF_VIEW(JSON, "_communication", SIZES " > size_bytes / 1e6", size_json), "part=2",
     &communication},
    {EMPTY_OBJECT("_communication_matrix", COLLECTIVE), .where = "!local_rank?", &matrix},
    {NPUPROF_VIEW(JSON, "_communication_matrix", COLLECTIVE " > '{local_rank}-{remote_rank}'",
                  link_json),
     "local_rank?", &matrix},
    {NPUPROF_VIEW(DATABASE, "_communication", "CommAnalyzerTime", times_table), "name? part=0",
     &database},
    {NPUPROF_VIEW(DATABASE, "_communication", "CommAnalyzerBandwidth", bandwidth_table),
     "name? is_stored", &database},
    {NPUPROF_VIEW(DATABASE, "_communication_matrix", "CommAnalyzerMatrix", matrix_table),
     "name? local_rank?", &database},
};
