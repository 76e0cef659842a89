#include "derive/session.h"

#include <npuprof/compat/prof_records.h>

#include "analysis/enums.h"
#include "derive/overlap.h"
#include "plugin/registry.h"

/* The vendor's number for a value that the runtime did not give. */
#define INVALID 65535

/* CANN's components, by the ids that its logs and memory records use. */
// clang-format off
static const NpEnumEntry modules[] = {
    {0, "SLOG"}, {1, "IDEDD"}, {2, "SCC"}, {3, "HCCL"}, {4, "FMK"}, {5, "CCU"}, {6, "DVPP"},
    {7, "RUNTIME"}, {8, "CCE"}, {9, "HDC"}, {10, "DRV"}, {11, "NET"}, {22, "DEVMM"}, {23, "KERNEL"},
    {24, "LIBMEDIA"}, {25, "CCECPU"}, {27, "ROS"}, {28, "HCCP"}, {29, "ROCE"}, {30, "TEFUSION"},
    {31, "PROFILING"}, {32, "DP"}, {33, "APP"}, {34, "TS"}, {35, "TSDUMP"}, {36, "AICPU"},
    {37, "LP"}, {38, "TDT"}, {39, "FE"}, {40, "MD"}, {41, "MB"}, {42, "ME"}, {43, "IMU"},
    {44, "IMP"}, {45, "GE"}, {47, "CAMERA"}, {48, "ASCENDCL"}, {49, "TEEOS"}, {50, "ISP"},
    {51, "SIS"}, {52, "HSM"}, {53, "DSS"}, {54, "PROCMGR"}, {55, "BBOX"}, {56, "AIVECTOR"},
    {57, "TBE"}, {58, "FV"}, {60, "TUNE"}, {61, "HSS"}, {62, "FFTS"}, {63, "OP"}, {64, "UDF"},
    {65, "HICAID"}, {66, "TSYNC"}, {67, "AUDIO"}, {68, "TPRT"}, {69, "ASCENDCKERNEL"}, {70, "ASYS"},
    {71, "ATRACE"}, {72, "RTC"}, {73, "SYSMONITOR"}, {74, "AMP"}, {75, "ADETECT"}, {76, "MBUFF"},
    {77, "CUSTOM"}, {0},
};
// clang-format on

static const NpEnumEntry levels[] = {
    {MSPROF_REPORT_RUNTIME_LEVEL, "runtime"}, {MSPROF_REPORT_HCCL_NODE_LEVEL, "communication"},
    {MSPROF_REPORT_NODE_LEVEL, "node"},       {MSPROF_REPORT_MODEL_LEVEL, "model"},
    {MSPROF_REPORT_ACL_LEVEL, "acl"},         {0}};

static const NpEnumEntry shares[] = {{NP_SHARE_COMPUTING, "COMPUTE"},
                                     {NP_SHARE_COMMUNICATION, "COMMUNICATION"},
                                     {NP_SHARE_EXPOSED, "COMM_NOT_OVERLAP_COMP"},
                                     {NP_SHARE_FREE, "FREE"},
                                     {INVALID, "RESERVE"},
                                     {0}};

/* These take the place of the last values of each of HCCL's enumerations. */
static const NpEnumEntry hccl_ending[] = {
    {255, "RESERVED"}, {INVALID - 1, "N/A"}, {INVALID, "INVALID_TYPE"}, {0}};

static const npuprof_column session_columns[] = {
    {"start_ns", NPUPROF_TYPE_INTEGER, NPUPROF_UNIT_UNIX_NS},
    {"end_ns", NPUPROF_TYPE_INTEGER, NPUPROF_UNIT_UNIX_NS},
    {"host_uid", NPUPROF_TYPE_TEXT},
    {"host_name", NPUPROF_TYPE_TEXT},
};
static const npuprof_column device_columns[] = {
    {"device", NPUPROF_TYPE_INTEGER, NPUPROF_UNIT_NONE, NPUPROF_ROLE_DEVICE},
    {"product", NPUPROF_TYPE_TEXT},
    {"tasks", NPUPROF_TYPE_INTEGER, NPUPROF_UNIT_COUNT},
};
static const npuprof_column metadata_columns[] = {{"name", NPUPROF_TYPE_TEXT},
                                                  {"value", NPUPROF_TYPE_TEXT}};
/* `enumeration` is the key of the columns that hold its numbers. */
static const npuprof_column enumeration_columns[] = {
    {"enumeration", NPUPROF_TYPE_TEXT}, {"id", NPUPROF_TYPE_INTEGER}, {"name", NPUPROF_TYPE_TEXT}};

enum {
    SESSION,
    DEVICES,
    METADATA,
    ENUMERATIONS,
    TABLE_COUNT
};

static const npuprof_table tables[TABLE_COUNT] = {
    [SESSION] = {NPUPROF_TABLE("session", session_columns)},
    [DEVICES] = {NPUPROF_TABLE("devices", device_columns)},
    [METADATA] = {NPUPROF_TABLE("metadata", metadata_columns)},
    [ENUMERATIONS] = {NPUPROF_TABLE("enumerations", enumeration_columns)},
};

typedef struct {
    const NpReading *reading;
    NpNames *names;
    NpTableId first;
    NpChunk *chunk;
    int64_t task_counts[]; /* The number of tasks so far, for each device. */
} Session;

static npuprof_cell text(const Session *session, const char *value)
{
    /* Here "N/A" is a text like any other: the enumerations have it. */
    return value ? npuprof_integer(np_names_add(session->names, value)) : npuprof_unknown();
}

static void add_row(const Session *session, unsigned table, const npuprof_cell *cells)
{
    memcpy(np_chunk_add_row(session->chunk, session->first + table), cells,
           tables[table].column_count * sizeof *cells);
}

static void add_metadata(const Session *session, const char *name, const char *value)
{
    add_row(session, METADATA, (npuprof_cell[]){text(session, name), text(session, value)});
}

static void add_entries(const Session *session, const char *key, const NpEnumEntry *entries,
                        uint32_t below)
{
    for (; entries->name; entries++) {
        if (entries->value < below)
            add_row(session, ENUMERATIONS,
                    (npuprof_cell[]){text(session, key), npuprof_integer(entries->value),
                                     text(session, entries->name)});
    }
}

static void add_enumerations(const Session *session)
{
    static const struct {
        const char *key;
        NpEnum set;
    } of_hccl[] = {{"data_type", NP_ENUM_HCCL_DATA_TYPE},
                   {"link", NP_ENUM_HCCL_LINK},
                   {"transport", NP_ENUM_HCCL_TRANSPORT},
                   {"rdma_kind", NP_ENUM_HCCL_RDMA_KIND}};
    add_entries(session, "module", modules, UINT32_MAX);
    add_entries(session, "level", levels, UINT32_MAX);
    add_entries(session, "share", shares, UINT32_MAX);
    add_entries(session, "event", np_enum_entries(NP_ENUM_MARK_EVENT), UINT32_MAX);
    add_entries(session, "copy_direction", np_enum_entries(NP_ENUM_COPY_DIRECTION), UINT32_MAX);
    for (size_t i = 0; i < G_N_ELEMENTS(of_hccl); i++) {
        add_entries(session, of_hccl[i].key, np_enum_entries(of_hccl[i].set), hccl_ending->value);
        add_entries(session, of_hccl[i].key, hccl_ending, UINT32_MAX);
    }
}

static void add_capture(const Session *session)
{
    const NpReading *reading = session->reading;
    const NpCapture *capture = reading->capture;
    add_row(session, SESSION,
            (npuprof_cell[]){{capture->start_ns},
                             {reading->end_ns},
                             text(session, capture->host_uid),
                             text(session, capture->hostname)});
    for (uint32_t d = 0; d < reading->device_count; d++)
        add_row(session, DEVICES,
                (npuprof_cell[]){{reading->devices[d].id},
                                 text(session, np_reading_product(reading)),
                                 {session->task_counts[d]}});
    add_metadata(session, "SCHEMA_VERSION", "1.2.0");
    add_metadata(session, "SCHEMA_VERSION_MAJOR", "1");
    add_metadata(session, "SCHEMA_VERSION_MINOR", "2");
    add_metadata(session, "SCHEMA_VERSION_MICRO", "0");
    if (capture->simulated)
        add_metadata(session, "NPUPROF_SIMULATED", capture->simulated);
    for (guint i = 0; i < capture->completeness->problems->len; i++)
        add_metadata(session, "NPUPROF_INCOMPLETE", capture->completeness->problems->pdata[i]);
}

static void derive(void *self, NpChunk *chunk)
{
    Session *session = self;
    npuprof_rows tasks = np_chunk_rows(chunk, NP_TABLE_TASKS);
    for (uint32_t d = 0; d < session->reading->device_count; d++) {
        for (size_t i = 0; i < tasks.count; i++)
            session->task_counts[d] +=
                npuprof_row_at(tasks, i)[NP_TASK_DEVICE].integer == session->reading->devices[d].id;
    }
    if (chunk->until_ns != NP_END_OF_TIME)
        return;
    session->chunk = chunk;
    add_capture(session);
    add_enumerations(session);
}

static bool start(void *self, NpPipeline *pipeline)
{
    const Session *session = self;
    bool wanted = false;
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        wanted |= np_pipeline_wants(pipeline, session->first + table);
    if (np_pipeline_wants(pipeline, session->first + DEVICES))
        np_pipeline_want(pipeline, NP_TABLE_TASKS);
    return wanted;
}

void np_pipeline_declare_session(NpPipeline *pipeline)
{
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        np_pipeline_declare(pipeline, &tables[table]);
}

void np_pipeline_add_session(NpPipeline *pipeline, const NpReading *reading)
{
    static const NpNodeOps ops = {.start = start, .derive = derive, .free = g_free};
    Session *session = g_malloc0(sizeof *session + reading->device_count * sizeof(int64_t));
    session->reading = reading;
    session->names = np_pipeline_names(pipeline);
    session->first = np_pipeline_find(pipeline, tables[0].name);
    np_pipeline_add(pipeline, &ops, session);
}

const char *np_reading_product(const NpReading *reading)
{
    return reading->plugin ? np_plugin_decoder(reading->plugin)->traits->product : NULL;
}
