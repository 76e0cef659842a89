/* Lists of tensors, stored as chains with shared beginnings and turned into text once. */
#include "analysis/enums.h"
#include "analysis/host.h"

#define MAX_DIMENSIONS 8

enum {
    INPUT,
    OUTPUT
};

typedef struct {
    uint32_t previous; /* Row plus one, or 0. */
    uint32_t role;
    uint32_t format;
    uint32_t data_type;
    uint32_t dimensions[MAX_DIMENSIONS];
} Tensor;

typedef struct {
    uint32_t chain;
    bool named;
    NpTensors inputs;
    NpTensors outputs;
} TextRow;

void np_host_open_tensors(NpHost *host)
{
    host->tensors = np_row_set(sizeof(Tensor), sizeof(Tensor));
    host->tensor_texts = np_row_set(sizeof(TextRow), sizeof(uint32_t));
}

uint32_t np_host_add_tensors(NpHost *host, uint32_t chain, const uint8_t *tensors, size_t count)
{
    for (; count > 0; count--, tensors += NP_TENSOR_SIZE) {
        Tensor tensor = {chain, npuprof_u32(tensors, 0), npuprof_u32(tensors, 4),
                         npuprof_u32(tensors, 8)};
        for (size_t i = 0; i < MAX_DIMENSIONS && npuprof_u32(tensors, 12 + 4 * i); i++)
            tensor.dimensions[i] = npuprof_u32(tensors, 12 + 4 * i);
        chain = np_row_set_add(&host->tensors, &tensor) + 1;
    }
    return chain;
}

static void append_number(GString *text, uint32_t number)
{
    char digits[10];
    size_t at = sizeof digits;
    do
        digits[--at] = (char)('0' + number % 10);
    while (number /= 10);
    g_string_append_len(text, digits + at, (gssize)(sizeof digits - at));
}

static void append_enum(GString *text, NpEnum set, uint32_t value)
{
    const char *name = np_enum_name(set, value);
    if (name)
        g_string_append(text, name);
    else
        append_number(text, value);
}

static void append_shape(GString *text, const Tensor *tensor)
{
    for (size_t i = 0; i < MAX_DIMENSIONS && tensor->dimensions[i]; i++) {
        if (i > 0)
            g_string_append_c(text, ',');
        append_number(text, tensor->dimensions[i]);
    }
}

static void append_data_type(GString *text, const Tensor *tensor)
{
    append_enum(text, NP_ENUM_DATA_TYPE, tensor->data_type);
}

static void append_format(GString *text, const Tensor *tensor)
{
    bool undefined = tensor->format == UINT32_MAX;
    uint32_t variant = tensor->format >> 8 & 0xFFFF;
    append_enum(text, NP_ENUM_FORMAT, undefined ? tensor->format : tensor->format & 0xFF);
    if (variant && !undefined)
        append_number(g_string_append_c(text, ':'), variant);
}

static NpName name_list(NpNames *names, const GPtrArray *backwards, uint32_t role,
                        void (*append)(GString *, const Tensor *))
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = backwards->len; i-- > 0;) {
        const Tensor *tensor = backwards->pdata[i];
        if (tensor->role == role) {
            append(text, tensor);
            g_string_append_c(text, ';');
        }
    }
    return text->len ? np_names_add_bytes(names, text->str, text->len - 1) : NP_NO_NAME;
}

static NpTensors name_role(NpNames *names, const GPtrArray *backwards, uint32_t role)
{
    NpTensors lists;
    lists.shapes = name_list(names, backwards, role, append_shape);
    lists.data_types = name_list(names, backwards, role, append_data_type);
    lists.formats = name_list(names, backwards, role, append_format);
    return lists;
}

void np_host_name_tensors(NpHost *host, uint32_t chain, NpTaskInfo *info)
{
    TextRow *row = np_row_set_get(&host->tensor_texts, &chain);
    if (!row->named) {
        g_autoptr(GPtrArray) backwards = g_ptr_array_new();
        while (chain) {
            Tensor *tensor = np_row_set_row(&host->tensors, chain - 1);
            g_ptr_array_add(backwards, tensor);
            chain = tensor->previous;
        }
        row->inputs = name_role(host->profile->names, backwards, INPUT);
        row->outputs = name_role(host->profile->names, backwards, OUTPUT);
        row->named = true;
    }
    info->inputs = row->inputs;
    info->outputs = row->outputs;
}
