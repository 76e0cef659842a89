#include "analysis-tables.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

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
    [FURTHER_COMMUNICATION_TABLE] = {NPUPROF_TABLE("_further_communication",
                                                   communication_columns)},
    [FURTHER_MATRIX_TABLE] = {NPUPROF_TABLE("_further_communication_matrix", matrix_columns)},
};

static const npuprof_field times_json[] = {TIMES_JSON_FIELDS};
static const npuprof_field class_json[] = {CLASS_JSON_FIELDS};
static const npuprof_field size_json[] = {SIZE_JSON_FIELDS};
static const npuprof_field link_json[] = {LINK_JSON_FIELDS};
static const npuprof_field times_table[] = {TIMES_TABLE_FIELDS};
static const npuprof_field bandwidth_table[] = {BANDWIDTH_TABLE_FIELDS};
static const npuprof_field matrix_table[] = {MATRIX_TABLE_FIELDS("name")};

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

void add_device_views(npuprof_reading *reading, uint32_t device,
                      DeviceView views[ANALYSIS_VIEW_COUNT])
{
    for (size_t i = 0; i < ANALYSIS_VIEW_COUNT; i++) {
        const npuprof_view *model = &hccl_analysis_views[i];
        DeviceView *own = &views[i];
        bool is_matrix = strcmp(model->table, hccl_analysis_tables[MATRIX_TABLE].name) == 0;
        *own = (DeviceView){*model, *model->file};
        snprintf(own->file_name, sizeof own->file_name, "%s_device_%" PRIu32, model->file->name,
                 device);
        snprintf(own->where, sizeof own->where, "device=%" PRIu32 " %s", device, model->where);
        own->file.name = own->file_name;
        own->view.file = &own->file;
        own->view.where = own->where;
        own->view.table =
            hccl_analysis_tables[is_matrix ? FURTHER_MATRIX_TABLE : FURTHER_COMMUNICATION_TABLE]
                .name;
        reading->add_view(reading, &own->view);
    }
}
