/* Values that several formats derive from a profile in the same way. */
#pragma once

#include "analysis/enums.h"
#include "analysis/model.h"
#include "plugin/registry.h"

/* A damaged time can be anything, and must not overflow. */
static inline int64_t np_elapsed(int64_t start_ns, int64_t end_ns)
{
    return (int64_t)((uint64_t)end_ns - (uint64_t)start_ns);
}

/* -1 for what no known call launched. */
static inline int64_t np_connection_id(uint32_t call)
{
    return call == NP_NONE ? -1 : (int64_t)call;
}

/* Marks are numbered above all calls. Plain ones have no id, and share the first number. */
static inline uint64_t np_mark_connection_id(const NpMark *mark)
{
    return UINT64_C(4000000000) + (mark->extended ? mark->id + 1 : 0);
}

typedef struct {
    char text[16];
} NpEnumText;

/* A value's name, or its number written into `room`. */
static inline const char *np_enum_text(NpEnum set, uint32_t value, NpEnumText *room)
{
    const char *name = np_enum_name(set, value);
    if (name)
        return name;
    g_snprintf(room->text, sizeof room->text, "%u", value);
    return room->text;
}

/* The family's name, as the chip's plugin gives it; NULL without one. */
static inline const char *np_product_name(const NpProfile *profile)
{
    return profile->plugin ? np_plugin_decoder(profile->plugin)->traits->product : NULL;
}
