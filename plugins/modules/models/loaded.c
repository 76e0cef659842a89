/*
 * The models that a small executor has loaded, which it reports as model_exeom records.
 *
 * Layout: analysis/msparser/v5/v5_exeom_bean.py in Ascend/msprof.
 */
#include "readers.h"

static const char *feed(npuprof_reading *reading, const void *bytes, G_GNUC_UNUSED size_t size)
{
    struct MsprofExeomLoadInfo model;
    RecordOrigin origin;
    if (!read_additional(reading, bytes, &origin, &model, sizeof model))
        return BAD_TIME;
    const npuprof_cell cells[] = {
        npuprof_integer(origin.time_ns),
        npuprof_integer(origin.thread),
        npuprof_integer(model.modelId),
        reading->text_of_hash(reading, model.modelName),
    };
    reading->add_row(reading, 0, cells);
    return NULL;
}

static const npuprof_column columns[] = {
    NPUPROF_TIME_COLUMN,
    NPUPROF_COLUMN("thread", INTEGER, NONE, LANE),
    NPUPROF_COLUMN("model", INTEGER, NONE, NONE),
    NPUPROF_COLUMN("name", TEXT, NONE, NAME),
};
static const npuprof_table tables[] = {{NPUPROF_TABLE("loaded_models", columns)}};

const npuprof_reader loaded_model_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "*.additional.model_exeom",
    NPUPROF_TABLES(tables),
    .measure = measure_additional,
    .feed = feed,
};
