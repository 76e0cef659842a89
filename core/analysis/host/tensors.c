#include "analysis/host/tensors.h"

#include <npuprof/bytes.h>
#include <npuprof/compat/prof_records.h>

#include "analysis/enums.h"

/* The cache starts again beyond this, since junk after a tensor's last dimension can vary. */
#define MAX_CACHED_BYTES ((size_t)8 << 20)

typedef struct MsrofTensorData Tensor;

typedef struct {
    const Tensor *tensors; /* In the cache, they follow this struct. */
    size_t size;
    NpTensorLists lists;
} Entry;

struct NpTensorTexts {
    NpNames *names;
    GHashTable *entries;
    size_t cached_bytes;
};

/* This runs for every launch, and unlike in np_hash_bytes no product waits for the one before. */
static guint hash_entry(const void *key)
{
    const Entry *entry = key;
    const char *bytes = (const char *)entry->tensors;
    uint64_t sum = npuprof_u32(bytes, entry->size - sizeof(uint32_t));
    uint64_t factor = UINT64_C(0x9E3779B97F4A7C15);
    for (size_t at = 0; at + sizeof sum <= entry->size; at += sizeof sum) {
        unsigned __int128 product = (unsigned __int128)npuprof_u64(bytes, at) * factor;
        sum += (uint64_t)product ^ (uint64_t)(product >> 64);
        factor += UINT64_C(0xBF58476D1CE4E5B8);
    }
    return (guint)(sum ^ sum >> 32);
}

static gboolean entries_equal(const void *first, const void *second)
{
    const Entry *a = first, *b = second;
    return a->size == b->size && memcmp(a->tensors, b->tensors, a->size) == 0;
}

NpTensorTexts *np_tensor_texts_new(NpNames *names)
{
    NpTensorTexts *texts = g_new(NpTensorTexts, 1);
    *texts = (NpTensorTexts){names, g_hash_table_new_full(hash_entry, entries_equal, g_free, NULL)};
    return texts;
}

void np_tensor_texts_free(NpTensorTexts *texts)
{
    g_hash_table_unref(texts->entries);
    g_free(texts);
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
    for (size_t i = 0; i < MSPROF_GE_TENSOR_DATA_SHAPE_LEN && tensor->shape[i]; i++) {
        if (i > 0)
            g_string_append_c(text, ',');
        append_number(text, tensor->shape[i]);
    }
}

static void append_data_type(GString *text, const Tensor *tensor)
{
    append_enum(text, NP_ENUM_DATA_TYPE, tensor->dataType);
}

static void append_format(GString *text, const Tensor *tensor)
{
    bool undefined = tensor->format == UINT32_MAX;
    uint32_t variant = tensor->format >> 8 & 0xFFFF;
    append_enum(text, NP_ENUM_FORMAT, undefined ? tensor->format : tensor->format & 0xFF);
    if (variant && !undefined)
        append_number(g_string_append_c(text, ':'), variant);
}

static const struct {
    enum MsprofGeTensorType role;
    void (*append)(GString *text, const Tensor *tensor);
} lists[NP_TENSOR_LISTS] = {
    [NP_INPUT_SHAPES] = {MSPROF_GE_TENSOR_TYPE_INPUT, append_shape},
    [NP_INPUT_DATA_TYPES] = {MSPROF_GE_TENSOR_TYPE_INPUT, append_data_type},
    [NP_INPUT_FORMATS] = {MSPROF_GE_TENSOR_TYPE_INPUT, append_format},
    [NP_OUTPUT_SHAPES] = {MSPROF_GE_TENSOR_TYPE_OUTPUT, append_shape},
    [NP_OUTPUT_DATA_TYPES] = {MSPROF_GE_TENSOR_TYPE_OUTPUT, append_data_type},
    [NP_OUTPUT_FORMATS] = {MSPROF_GE_TENSOR_TYPE_OUTPUT, append_format},
};

static NpTensorLists name_lists(NpNames *names, const Tensor *tensors, size_t count)
{
    NpTensorLists named = {0};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t list = 0; list < NP_TENSOR_LISTS; list++) {
        g_string_truncate(text, 0);
        for (const Tensor *tensor = tensors; tensor < tensors + count; tensor++) {
            if (tensor->tensorType == lists[list].role) {
                lists[list].append(text, tensor);
                g_string_append_c(text, ';');
            }
        }
        if (text->len > 0)
            named.lists[list] = np_names_add_bytes(names, text->str, text->len - 1);
    }
    return named;
}

NpTensorLists np_tensor_texts_find(NpTensorTexts *texts, const void *tensors, size_t count)
{
    size_t size = count * sizeof(Tensor);
    if (count == 0)
        return (NpTensorLists){0};
    Entry *entry = g_hash_table_lookup(texts->entries, &(Entry){tensors, size});
    if (entry)
        return entry->lists;
    if (texts->cached_bytes > MAX_CACHED_BYTES) {
        g_hash_table_remove_all(texts->entries);
        texts->cached_bytes = 0;
    }
    entry = g_malloc(sizeof *entry + size);
    *entry =
        (Entry){memcpy(entry + 1, tensors, size), size, name_lists(texts->names, tensors, count)};
    g_hash_table_add(texts->entries, entry);
    texts->cached_bytes += sizeof *entry + size;
    return entry->lists;
}
