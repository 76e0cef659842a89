/* The msptiActivity* functions. In a forked child they succeed and do nothing. */
#include "live/activity/activity.h"
#include "api/mspti/callbacks.h"
#include "base/guest.h"

#include <dlfcn.h>

#define NEEDS_INTERPOSERS (NP_KIND(HCCL) | NP_KIND(MEMORY) | NP_KIND(MEMSET) | NP_KIND(MEMCPY))

static bool is_kind(msptiActivityKind kind)
{
    return kind > MSPTI_ACTIVITY_KIND_INVALID && kind < MSPTI_ACTIVITY_KIND_COUNT;
}

/* The flush at exit may call it after the program has closed its library. */
static void keep_loaded(void *function)
{
    Dl_info object;
    if (dladdr(function, &object) && !dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD))
        dlerror(); /* The function is in the program itself, so the error means nothing. */
}

msptiResult msptiActivityRegisterCallbacks(msptiBuffersCallbackRequestFunc funcBufferRequested,
                                           msptiBuffersCallbackCompleteFunc funcBufferCompleted)
{
    NP_KEEP_ERRNO;
    if (!funcBufferRequested || !funcBufferCompleted)
        return MSPTI_ERROR_INVALID_PARAMETER;
    if (!np_in_forked_child()) {
        keep_loaded(funcBufferCompleted);
        np_activity_set_client(funcBufferRequested, funcBufferCompleted);
    }
    return MSPTI_SUCCESS;
}

static msptiResult set_kind(msptiActivityKind kind, bool enabled)
{
    NP_KEEP_ERRNO;
    if (!is_kind(kind))
        return MSPTI_ERROR_INVALID_PARAMETER;
    if (np_in_forked_child())
        return MSPTI_SUCCESS;
    if (enabled && (NEEDS_INTERPOSERS >> kind & 1) && !calls_are_interposed())
        return MSPTI_ERROR_WITHOUT_LD_PRELOAD;
    return np_activity_set_kind(kind, enabled) ? MSPTI_SUCCESS : MSPTI_ERROR_INNER;
}

msptiResult msptiActivityEnable(msptiActivityKind kind)
{
    return set_kind(kind, true);
}

msptiResult msptiActivityDisable(msptiActivityKind kind)
{
    return set_kind(kind, false);
}

bool msptiActivityIsEnabled(msptiActivityKind kind)
{
    return is_kind(kind) && !np_in_forked_child() && np_activity_is_enabled(kind);
}

static msptiResult set_domain(const char *name, bool enabled)
{
    NP_KEEP_ERRNO;
    bool valid = name && (np_in_forked_child() || np_activity_set_domain(name, enabled));
    return valid ? MSPTI_SUCCESS : MSPTI_ERROR_INVALID_PARAMETER;
}

msptiResult msptiActivityEnableMarkerDomain(const char *name)
{
    return set_domain(name, true);
}

msptiResult msptiActivityDisableMarkerDomain(const char *name)
{
    return set_domain(name, false);
}

msptiResult msptiActivityFlushAll(uint32_t flag)
{
    NP_KEEP_ERRNO;
    (void)flag;
    return np_in_forked_child() || np_activity_flush() ? MSPTI_SUCCESS : MSPTI_ERROR_INNER;
}

msptiResult msptiActivityFlushPeriod(uint32_t time)
{
    if (!np_in_forked_child())
        np_activity_set_flush_period(time);
    return MSPTI_SUCCESS;
}

msptiResult msptiActivityPushExternalCorrelationId(msptiExternalCorrelationKind kind, uint64_t id)
{
    NP_KEEP_ERRNO;
    return np_activity_push_external(kind, id) ? MSPTI_SUCCESS : MSPTI_ERROR_INNER;
}

msptiResult msptiActivityPopExternalCorrelationId(msptiExternalCorrelationKind kind,
                                                  uint64_t *lastId)
{
    uint64_t unwanted;
    return np_activity_pop_external(kind, lastId ? lastId : &unwanted) ? MSPTI_SUCCESS
                                                                       : MSPTI_ERROR_QUEUE_EMPTY;
}

msptiResult msptiActivityGetNumDroppedRecords(size_t *dropped)
{
    if (!dropped)
        return MSPTI_ERROR_INVALID_PARAMETER;
    *dropped = np_activity_lost();
    return MSPTI_SUCCESS;
}
