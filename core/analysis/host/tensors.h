/* Lists of tensors as text. A job uses the same few lists again and again, so these are cached. */
#pragma once

#include "table/names.h"

enum {
    NP_INPUT_SHAPES,
    NP_INPUT_DATA_TYPES,
    NP_INPUT_FORMATS,
    NP_OUTPUT_SHAPES,
    NP_OUTPUT_DATA_TYPES,
    NP_OUTPUT_FORMATS,
    NP_TENSOR_LISTS,
};

/* An operator's tensors as texts, with ';' between tensors and ',' between dimensions. */
typedef struct {
    NpName lists[NP_TENSOR_LISTS];
} NpTensorLists;

/* One thread at a time. */
typedef struct NpTensorTexts NpTensorTexts;

NpTensorTexts *np_tensor_texts_new(NpNames *names);
void np_tensor_texts_free(NpTensorTexts *texts);

/* `tensors` are MsrofTensorData. */
NpTensorLists np_tensor_texts_find(NpTensorTexts *texts, const void *tensors, size_t count);
