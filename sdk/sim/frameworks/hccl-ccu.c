#include "hccl-ccu.h"

#include <npuprof/bytes.h>

/* Places in a record, of which the payload is what follows the header. */
enum {
    HEADER_SIZE = 24,
    RECORD_SIZE = 256,
    NO_REDUCTION = 255
};

bool sim_ccu_is_chosen(const SimStream *stream)
{
    const char *mode = g_getenv("HCCL_OP_EXPANSION_MODE");
    return stream->context->chip->has_ccu && mode && g_str_has_prefix(mode, "CCU");
}

static void report(uint8_t *record, uint32_t type, uint16_t instruction)
{
    npuprof_put_u16(record, 66, instruction);
    sim_report_additional(false, MSPROF_REPORT_HCCL_NODE_LEVEL, type, 0, record + HEADER_SIZE,
                          RECORD_SIZE - HEADER_SIZE);
}

/* The three records begin alike. A channel or a rank that is not used is all ones. */
static void describe(const SimCcuCollective *collective, const SimTask *task)
{
    uint8_t record[RECORD_SIZE] = {0};
    npuprof_put_u64(record, 32, sim_hash("CcuKernel"));
    npuprof_put_u64(record, 40, sim_hash(collective->group));
    npuprof_put_u32(record, 48, collective->rank);
    npuprof_put_u32(record, 52, collective->ranks);
    npuprof_put_u32(record, 60, task->id);
    npuprof_put_u16(record, 56, task->stream);
    report(record, SIM_CCU_TASK_INFO, 0);

    /* The other two records have the stream two bytes later. */
    npuprof_put_u16(record, 56, 0);
    npuprof_put_u16(record, 58, task->stream);
    memset(record + 80, 0xff, 96);
    for (size_t i = 0; i < NPUPROF_SIM_CCU_CHANNELS; i++) {
        npuprof_put_u16(record, 80 + 2 * i, NPUPROF_SIM_CCU_FIRST_CHANNEL + i);
        npuprof_put_u32(record, 112 + 4 * i, i);
    }
    npuprof_put_u32(record, 76, (1U << NPUPROF_SIM_CCU_CHANNELS) - 1);
    report(record, SIM_CCU_WAIT_SIGNAL_INFO, NPUPROF_SIM_CCU_WAIT);

    record[69] = collective->reduces ? 0 : NO_REDUCTION;
    record[70] = record[71] = collective->reduces ? collective->data_type : NO_REDUCTION;
    npuprof_put_u64(record, 72, collective->bytes);
    report(record, SIM_CCU_GROUP_INFO, NPUPROF_SIM_CCU_LOOP);
}

bool sim_ccu_run(SimStream *stream, const SimCcuCollective *collective, bool described)
{
    SimWork work = {{NPUPROF_SIM_TASK_CCU, .duration = collective->duration}};
    if (sim_stream_submit(stream, &work) != RT_ERROR_NONE)
        return false;
    if (described)
        describe(collective, &work.task);
    return true;
}
