/* The subscriber, and its switches. */
#include "api/mspti/callbacks.h"

#include "base/guest.h"
#include "base/log.h"
#include "bus/lock.h"
#include "driver/real.h"
#include "live/activity/activity.h"
#include "live/activity/python.h"

#include <npuprof/symbols.h>
#include <stdlib.h>
#include <string.h>

#define ID_LIMIT 64
#define CALLBACK_PATIENCE_MS 1000

struct msptiSubscriber_st {
    _Atomic msptiCallbackFunc callback;
    void *_Atomic userdata;
};

/* They take turns, so that a stale handle is refused and a late caller sees a matching pair. */
static struct msptiSubscriber_st subscribers[64];
static size_t subscriptions;

/* Written under the control lock. Storing it publishes the subscriber's fields to its readers. */
static _Atomic msptiSubscriberHandle current;
/* A bit for each callback id. They guard no other data. */
static _Atomic uint64_t switches[MSPTI_CB_DOMAIN_SIZE];

static _Thread_local bool in_callback;
static atomic_uint calling; /* Threads that may have read `current`, and have not returned since. */

/* Whether aclrtMalloc, looked up through `handle`, is this library's or is forwarded to it. */
static bool leads_here(void *handle)
{
    void *found = handle ? npuprof_symbol_find(handle, "aclrtMalloc") : NULL;
    if (handle)
        dlclose(handle);
    dlerror();
    Dl_info theirs, ours;
    return found && dladdr(found, &theirs) && dladdr(subscribers, &ours) &&
           (theirs.dli_fbase == ours.dli_fbase ||
            g_str_has_suffix(theirs.dli_fname, "/libpreload-mspti-by-name.so"));
}

bool calls_are_interposed(void)
{
    /* The preloaded library may be CANN's. Linking ours ahead of the runtime does as well. */
    const char *preload = getenv("LD_PRELOAD");
    return (preload && strstr(preload, "libmspti.so") &&
            leads_here(dlopen("libmspti.so", RTLD_LAZY | RTLD_NOLOAD))) ||
           leads_here(dlopen(NULL, RTLD_LAZY));
}

static void warn_of_foreign_collector(void)
{
    if (!np_real_lookup("libprofapi.so", "npuprof_preloaded") &&
        !np_real_lookup("libprofapi.so", "np_gate"))
        np_log("the program has loaded another libprofapi.so, so MSPTI sees no marks, calls or "
               "kernels; start it with the variables from `npuprof env`");
}

static void clear_switches(void)
{
    for (size_t i = 0; i < MSPTI_CB_DOMAIN_SIZE; i++)
        switches[i] = 0;
}

msptiResult msptiSubscribe(msptiSubscriberHandle *subscriber, msptiCallbackFunc callback,
                           void *userdata)
{
    NP_KEEP_ERRNO;
    if (!subscriber)
        return MSPTI_ERROR_INVALID_PARAMETER;
    if (np_in_forked_child())
        return MSPTI_ERROR_INNER;
    warn_of_foreign_collector();

    NP_CONTROL_SCOPE;
    if (current)
        return MSPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    if (!np_activity_set_subscribed(true))
        return MSPTI_ERROR_INNER;
    msptiSubscriberHandle handle = &subscribers[subscriptions++ % G_N_ELEMENTS(subscribers)];
    handle->callback = callback;
    handle->userdata = userdata;
    current = *subscriber = handle;
    return MSPTI_SUCCESS;
}

static msptiResult unsubscribe(msptiSubscriberHandle subscriber)
{
    NP_CONTROL_SCOPE;
    if (!current)
        return MSPTI_SUCCESS;
    if (subscriber != current)
        return MSPTI_ERROR_INVALID_PARAMETER;
    clear_switches();
    current = NULL;
    np_activity_set_subscribed(false);
    return MSPTI_SUCCESS;
}

/* The client may free its data next. The limit is for a callback that needs the caller's lock. */
static void await_callbacks(void)
{
    for (int waited = 0; calling > in_callback && !current && waited < CALLBACK_PATIENCE_MS;
         waited++)
        g_usleep(1000);
}

msptiResult msptiUnsubscribe(msptiSubscriberHandle subscriber)
{
    NP_KEEP_ERRNO;
    if (np_in_forked_child())
        return MSPTI_SUCCESS;
    msptiResult result = unsubscribe(subscriber);
    np_activity_await_detached(); /* Outside the control lock, which the callback may need. */
    await_callbacks();
    return result;
}

/* `ids` is 0 for an id that is out of range. */
static msptiResult set_switches(uint32_t enable, msptiSubscriberHandle subscriber,
                                msptiCallbackDomain domain, uint64_t ids)
{
    NP_KEEP_ERRNO;
    if (np_in_forked_child())
        return MSPTI_SUCCESS;
    if (!calls_are_interposed())
        return MSPTI_ERROR_WITHOUT_LD_PRELOAD;
    NP_CONTROL_SCOPE;
    if (!current)
        return MSPTI_SUCCESS;
    if (subscriber != current || !ids ||
        (domain != MSPTI_CB_DOMAIN_RUNTIME && domain != MSPTI_CB_DOMAIN_HCCL))
        return MSPTI_ERROR_INVALID_PARAMETER;
    switches[domain] = enable ? switches[domain] | ids : switches[domain] & ~ids;
    return MSPTI_SUCCESS;
}

msptiResult msptiEnableCallback(uint32_t enable, msptiSubscriberHandle subscriber,
                                msptiCallbackDomain domain, msptiCallbackId cbid)
{
    return set_switches(enable, subscriber, domain, cbid < ID_LIMIT ? UINT64_C(1) << cbid : 0);
}

msptiResult msptiEnableDomain(uint32_t enable, msptiSubscriberHandle subscriber,
                              msptiCallbackDomain domain)
{
    return set_switches(enable, subscriber, domain, UINT64_MAX);
}

bool callback_is_enabled(msptiCallbackDomain domain, msptiCallbackId id)
{
    return (atomic_load_explicit(&switches[domain], memory_order_relaxed) >> id & 1) &&
           !in_callback && !np_in_forked_child() && !np_python_has_ended();
}

void callback_invoke(msptiCallbackDomain domain, msptiCallbackId id, const msptiCallbackData *data)
{
    if (!callback_is_enabled(domain, id))
        return;
    calling++;
    msptiSubscriberHandle subscriber = current;
    msptiCallbackFunc callback = subscriber ? subscriber->callback : NULL;
    in_callback = true;
    if (callback && switches[domain] >> id & 1)
        callback(subscriber->userdata, domain, id, data);
    in_callback = false;
    calling--;
}
