/* The records that describe a node's operators, gathered by call and name. */
#include "analysis/host.h"
#include "capture/read/stream.h"

enum {
    NAME = 24,
    MAX_TENSORS = 5,
    MAX_CONTEXTS = 55
};

/* Any operator of a call but its first. */
typedef struct {
    uint32_t call;
    NpName name;
    uint32_t operator_plus_one;
} OtherRow;

/* An operator that one record is about to add to. */
typedef struct {
    NpPlace place;
    NpName name;
    uint32_t *slot;
    NpOperator value;
} Edit;

void np_host_open_operators(NpHost *host)
{
    host->operators = np_row_set(sizeof(NpOperator), sizeof(NpOperator));
    host->other_operators = np_row_set(sizeof(OtherRow), offsetof(OtherRow, operator_plus_one));
}

static NpOperator operator_in(const NpHost *host, uint32_t slot)
{
    return slot ? *(NpOperator *)np_row_set_row(&host->operators, slot - 1) : (NpOperator){0};
}

static NpName name_in_call(const NpHost *host, uint32_t thread, uint32_t call, NpName name)
{
    return name == np_host_call(host, thread, call)->item ? NP_NO_NAME : name;
}

NpOperator np_host_operator(const NpHost *host, uint32_t thread, uint32_t call, NpName name)
{
    NpOperator found = operator_in(host, host->call_operators[call]);
    if (name != NP_NONE && found.name != name_in_call(host, thread, call, name)) {
        const OtherRow *row = np_row_set_lookup(&host->other_operators, &(OtherRow){call, name});
        found = operator_in(host, row ? row->operator_plus_one : 0);
        found.name = name;
    }
    if (found.name == NP_NO_NAME)
        found.name = np_host_call(host, thread, call)->item;
    return found;
}

/* Returns why the record is damaged. Without a slot, it belongs to no node call. */
static const char *begin_edit(NpHost *host, const uint8_t *record, Edit *edit)
{
    edit->slot = NULL;
    if (!np_host_place(host, record, &edit->place))
        return NP_BAD_TIME;
    uint32_t call = edit->place.nest.node;
    if (!np_host_matched(host, call))
        return NULL;
    edit->name = np_dictionary_name(&host->dictionary, npuprof_u64(record, NAME));
    NpName name = name_in_call(host, edit->place.thread, call, edit->name);
    edit->slot = &host->call_operators[call];
    if (*edit->slot && operator_in(host, *edit->slot).name != name) {
        OtherRow *row = np_row_set_get(&host->other_operators, &(OtherRow){call, edit->name});
        edit->slot = &row->operator_plus_one;
    }
    edit->value = operator_in(host, *edit->slot);
    edit->value.name = name;
    return NULL;
}

static const char *end_edit(NpHost *host, const Edit *edit)
{
    *edit->slot = np_row_set_add(&host->operators, &edit->value) + 1;
    return NULL;
}

static const char *read_basic_info(const uint8_t *record, size_t size G_GNUC_UNUSED, void *user)
{
    NpHost *host = user;
    Edit edit;
    const char *fault = begin_edit(host, record, &edit);
    if (!edit.slot)
        return fault;
    host->has_descriptions = true;
    edit.value.described = true;
    edit.value.is_static = host->reads_static;
    edit.value.task_type = npuprof_u32(record, 32);
    edit.value.op_type = np_dictionary_name(&host->dictionary, npuprof_u64(record, 36));
    edit.value.blocks = npuprof_u16(record, 44);
    edit.value.mix_ratio = npuprof_u16(record, 46);
    edit.value.hf32 = npuprof_u32(record, 48) & 1;
    return end_edit(host, &edit);
}

static const char *read_attributes(const uint8_t *record, size_t size G_GNUC_UNUSED, void *user)
{
    NpHost *host = user;
    Edit edit;
    const char *fault = begin_edit(host, record, &edit);
    if (!edit.slot)
        return fault;
    edit.value.attributes = np_dictionary_label(&host->dictionary, npuprof_u64(record, 36));
    return end_edit(host, &edit);
}

static const char *read_tensors(const uint8_t *record, size_t size G_GNUC_UNUSED, void *user)
{
    NpHost *host = user;
    uint32_t count = npuprof_u32(record, 32);
    if (count > MAX_TENSORS)
        return "it lists more tensors than it can hold";
    Edit edit;
    const char *fault = begin_edit(host, record, &edit);
    if (!edit.slot)
        return fault;
    NpThreadState *state = &host->thread_states[edit.place.thread];
    bool starts_anew = state->tensor_call == edit.place.nest.node &&
                       state->tensor_name == edit.name &&
                       state->tensor_time_ns != edit.place.time_ns;
    edit.value.tensors =
        np_host_add_tensors(host, starts_anew ? 0 : edit.value.tensors, record + 36, count);
    state->tensor_call = edit.place.nest.node;
    state->tensor_name = edit.name;
    state->tensor_time_ns = edit.place.time_ns;
    return end_edit(host, &edit);
}

static const char *read_contexts(const uint8_t *record, size_t size G_GNUC_UNUSED, void *user)
{
    NpHost *host = user;
    uint32_t count = npuprof_u32(record, 32);
    NpPlace place;
    if (count > MAX_CONTEXTS)
        return "it lists more contexts than it can hold";
    if (!np_host_place(host, record, &place))
        return NP_BAD_TIME;
    /* Every subtask of a communication launch is its own, so their range adds nothing. */
    if (npuprof_u16(record, NP_RECORD_LEVEL) == NP_LEVEL_COMMUNICATION ||
        !np_host_matched(host, place.nest.node))
        return NULL;
    NpName name = np_dictionary_name(&host->dictionary, npuprof_u64(record, NAME));
    for (uint32_t i = 0; i < count; i++)
        np_links_add(host->contexts, (NpLink){place.nest.node, npuprof_u32(record, 36 + 4 * i),
                                              place.time_ns, name});
    return NULL;
}

static const char *read_captured_operator(const uint8_t *record, size_t size, void *user)
{
    const size_t tensors = 88;
    NpHost *host = user;
    NpPlace place;
    if (size < tensors || npuprof_u32(record, 84) > (size - tensors) / NP_TENSOR_SIZE)
        return "it lists more tensors than it holds";
    if (!np_host_place(host, record, &place))
        return NP_BAD_TIME;
    NpOperator value = {
        .name = np_dictionary_name(&host->dictionary, npuprof_u64(record, 48)),
        .op_type = np_dictionary_name(&host->dictionary, npuprof_u64(record, 56)),
        .attributes = np_dictionary_label(&host->dictionary, npuprof_u64(record, 64)),
        .tensors = np_host_add_tensors(host, 0, record + tensors, npuprof_u32(record, 84)),
        .task_type = npuprof_u32(record, 40),
        .model = npuprof_u32(record, 24),
        .blocks = npuprof_u16(record, 44),
        .mix_ratio = npuprof_u16(record, 46),
        .described = true,
        .is_static = host->reads_static,
        .hf32 = npuprof_u32(record, 80) & 1,
        .captured = true,
    };
    np_links_add(host->captured_operators,
                 (NpLink){np_stream_key(npuprof_u32(record, 28), npuprof_u32(record, 32)),
                          npuprof_u32(record, 36), place.time_ns,
                          np_row_set_add(&host->operators, &value)});
    return NULL;
}

static const char *read_captured_stream(const uint8_t *record, size_t size G_GNUC_UNUSED,
                                        void *user)
{
    NpHost *host = user;
    NpPlace place;
    if (!np_host_place(host, record, &place))
        return NP_BAD_TIME;
    bool destroyed = npuprof_u16(record, 24) == 1;
    np_links_add(host->captured_streams,
                 (NpLink){np_stream_key(npuprof_u16(record, 32), npuprof_u16(record, 26)), 0,
                          place.time_ns, destroyed ? NP_NONE : npuprof_u16(record, 30)});
    return NULL;
}

void np_host_read_operators(NpHost *host)
{
    host->call_operators = g_new0(uint32_t, host->profile->call_count);
    np_host_read_records(host, "compact.node_basic_info", read_basic_info, host);
    host->lost_descriptions = np_stream_has_losses(np_host_stream(host, "compact.node_basic_info"));
    np_host_read_records(host, "compact.node_attr_info", read_attributes, host);
    np_host_read_records(host, "additional.tensor_info", read_tensors, host);
    np_host_read_records(host, "additional.context_id_info", read_contexts, host);
    np_host_read_records(host, "additional.capture_op_info", read_captured_operator, host);
    np_host_read_records(host, "variable.capture_op_info", read_captured_operator, host);
    np_host_read_records(host, "compact.capture_stream_info", read_captured_stream, host);
    np_links_sort(host->contexts);
    np_links_sort(host->captured_operators);
    np_links_sort(host->captured_streams);
}
