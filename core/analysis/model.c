#include "analysis/model.h"

const NpCall *np_profile_call(const NpProfile *profile, uint32_t number, const NpThread **thread)
{
    uint32_t low = 0;
    for (uint32_t high = profile->thread_count; low + 1 < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (profile->threads[middle].first_call <= number)
            low = middle;
        else
            high = middle;
    }
    const NpThread *owner = &profile->threads[low];
    if (thread)
        *thread = owner;
    return &owner->calls[number - owner->first_call];
}

uint32_t np_profile_logical_stream(const NpProfile *profile, uint32_t stream)
{
    void *logical;
    if (!g_hash_table_lookup_extended(profile->logical_streams, GUINT_TO_POINTER(stream), NULL,
                                      &logical))
        return stream;
    return GPOINTER_TO_UINT(logical);
}
