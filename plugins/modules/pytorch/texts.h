/* What is derived from a text, once for each distinct one. */
#pragma once

#include "profile.h"

typedef enum {
    NAME_IS_STEP = 1 << 0,
    NAME_IS_ALLOCATION = 1 << 1, /* A range around the allocator, which owns no memory itself. */
    NAME_IS_ATEN = 1 << 2,       /* An operator of PyTorch or torch_npu. */
    NAME_IS_EXAMINED = 1 << 3,
} NameKind;

/* A member is 0 until it has been derived. */
struct TextForms {
    uint32_t kind; /* NameKind bits. */
    Text lines, folded;
    Text source;
    bool source_is_sought;
    uint32_t chain; /* For a stack whose frames are in the database: their id, plus 1. */
};

/* Valid until the next call of any function here. */
TextForms *forms_of(Profile *profile, Text text);

/* The NameKind bits of a name. */
uint32_t name_kind(npuprof_reading *reading, Profile *profile, Text name);

/* The number in "ProfilerStep#12". */
bool parse_step_id(const char *name, uint64_t *id);

/* The list with CR LF after each ';', as torch_npu shows lists. */
Text as_lines(npuprof_reading *reading, Profile *profile, Text list);

/* A stack's frames with the outermost first, as flame graphs take them. */
Text as_folded(npuprof_reading *reading, Profile *profile, Text stack);

/* The innermost frame of a stack that is neither PyTorch's nor torch_npu's, or 0. */
Text source_of(npuprof_reading *reading, Profile *profile, Text stack);
