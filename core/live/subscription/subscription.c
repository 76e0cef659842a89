#include "live/subscription/subscription.h"

#include "base/guest.h"
#include "base/log.h"
#include "bus/devices.h"
#include "collect/descriptions.h"
#include "control/acl-codes.h"
#include "control/lifecycle.h"
#include "control/thread-id.h"
#include "live/subscription/operators.h"
#include "live/subscription/outlet.h"
#include "ownership/acl-control.h"

#include <inttypes.h>
#include <npuprof/compat/acl/acl_prof.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct Subscription {
    struct Subscription *next;
    NpSubscriptionTarget subject;
    uint32_t thread; /* 0 unless the subject is one. */
    uint32_t device;
    NpSubscriptionConfig config;
    int fd;
    NpOutlet *outlet; /* Shared by those with one descriptor. */
} Subscription;

/* Changed under the control lock and this one, which comes after the feed's. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Subscription *subscriptions;

static NpBusClient bus = {.cache_flag = 1};
static NpLifecycle lifecycle;

static bool takes(const Subscription *subscription, const NpOpRecord *record, uint32_t graph)
{
    if (subscription->device != record->device)
        return false;
    if (subscription->subject.form == NP_SUBSCRIBE_THREAD)
        return subscription->thread == record->thread;
    return subscription->subject.id ==
           (subscription->subject.form == NP_SUBSCRIBE_GRAPH ? graph : record->model);
}

static void add_record(const NpOpRecord *record, uint32_t graph)
{
    pthread_mutex_lock(&lock);
    for (const Subscription *each = subscriptions; each; each = each->next) {
        if (!takes(each, record, graph))
            continue;
        NpOpRecord own = *record;
        if (each->subject.form == NP_SUBSCRIBE_GRAPH)
            own.model = graph;
        np_outlet_add(each->outlet, &own);
    }
    pthread_mutex_unlock(&lock);
}

static void wake_outlets(void)
{
    pthread_mutex_lock(&lock);
    for (const Subscription *each = subscriptions; each; each = each->next)
        np_outlet_wake(each->outlet);
    pthread_mutex_unlock(&lock);
}

static Subscription **find(NpSubscriptionTarget subject)
{
    bool by_thread = subject.form == NP_SUBSCRIBE_THREAD;
    uint32_t thread = by_thread ? np_current_thread_id() : 0;
    Subscription **link = &subscriptions;
    while (*link && ((*link)->subject.id != subject.id || (*link)->thread != thread))
        link = &(*link)->next;
    return link;
}

/* A subscription on the device other than `except`, which may be NULL. */
static const Subscription *any_on_device(uint32_t device, const Subscription *except)
{
    const Subscription *each = subscriptions;
    while (each && (each->device != device || each == except))
        each = each->next;
    return each;
}

static NpOutlet *outlet_of(int fd)
{
    for (const Subscription *each = subscriptions; each; each = each->next)
        if (each->fd == fd)
            return each->outlet;
    return NULL;
}

static void switch_on(uint32_t device, const NpSubscriptionConfig *config)
{
    uint64_t bits = PROF_MODEL_LOAD_MASK | PROF_OP_DETAIL_MASK;
    if (config->time)
        bits |= PROF_TASK_TIME_MASK | PROF_TASK_TIME_L1_MASK | PROF_RUNTIME_TRACE_MASK;
    if (config->metrics != ACL_AICORE_NONE)
        bits |= PROF_AICORE_METRICS_MASK;
    if (!np_operators_recall_graphs())
        np_log(NP_DESCRIPTIONS_MISSING);
    np_bus_start(&bus, NP_DEVICE_SET(device), bits);
}

static bool open_device(uint32_t device, const NpSubscriptionConfig *config)
{
    return np_feed_open_device(&np_operators_feed, device, np_acl_metrics_name(config->metrics));
}

/* A subscription outlasts a reset of its device. */
static void watch_device(NpLifecycle *self G_GNUC_UNUSED, uint32_t device, bool open)
{
    const Subscription *subscription = any_on_device(device, NULL);
    bool is_read = np_operators_feed.devices & NP_DEVICE_SET(device);
    if (!open)
        np_feed_close_device(&np_operators_feed, device);
    else if (subscription && !is_read && open_device(device, &subscription->config))
        switch_on(device, &subscription->config);
}

static void gather(void)
{
    np_feed_drain_devices(&np_operators_feed);
    np_feed_flush(&np_operators_feed);
}

static void stop(void)
{
    np_lifecycle_stop(&lifecycle);
    uint64_t lost = np_operators_stop();
    if (lost)
        np_log("subscriptions lost %" PRIu64 " operators whose device records are missing", lost);
}

/* The descriptors and the modules are left alone: the program may have freed their memory. */
static void flush_at_exit(NpLifecycle *self G_GNUC_UNUSED)
{
    if (np_feed_is_running(&np_operators_feed))
        stop();
    for (const Subscription *each = subscriptions; each; each = each->next)
        np_outlet_flush(each->outlet);
}

static NpLifecycle lifecycle = {.device = watch_device, .exit = flush_at_exit};

static bool start(void)
{
    static const NpOperatorSink sink = {add_record, wake_outlets};
    g_autoptr(GError) error = NULL;
    if (!np_operators_start(&sink, &error)) {
        np_log("cannot subscribe: %s", error->message);
        return false;
    }
    np_lifecycle_start(&lifecycle);
    return true;
}

/* Stops what no subscription needs any more. */
static void release(uint32_t device, int fd, NpOutlet *outlet)
{
    if (!any_on_device(device, NULL) && np_feed_is_running(&np_operators_feed)) {
        np_bus_stop(&bus, NP_DEVICE_SET(device), NP_ALL_BITS);
        np_feed_close_device(&np_operators_feed, device);
        if (!subscriptions)
            stop();
    }
    if (outlet_of(fd))
        np_outlet_flush(outlet);
    else
        np_outlet_close(outlet);
}

static int check(NpSubscriptionTarget subject, const NpSubscriptionConfig *config, uint32_t *device)
{
    if (!config || !config->fd || *config->fd < 0)
        return NP_ACL_INVALID_PARAMETER;
    *device = subject.id;
    if (subject.form != NP_SUBSCRIBE_THREAD && !np_model_device(subject.id, device))
        return NP_ACL_INVALID_MODEL;
    bool has_metrics = config->metrics != ACL_AICORE_NONE;
    if (*device >= MSPROF_MAX_DEV_NUM ||
        (has_metrics ? !np_acl_metrics_name(config->metrics) : !config->time))
        return NP_ACL_INVALID_PARAMETER;
    if (*find(subject))
        return NP_ACL_REPEATED_SUBSCRIPTION;
    const Subscription *other = any_on_device(*device, NULL);
    if (other && (other->config.time != config->time || other->config.metrics != config->metrics))
        return NP_ACL_INVALID_CONFIG;
    return NP_ACL_OK;
}

int np_subscribe(NpSubscriptionTarget subject, const NpSubscriptionConfig *config)
{
    uint32_t device;
    int refusal = check(subject, config, &device);
    if (refusal)
        return refusal;
    int fd = *config->fd;
    NpOutlet *outlet = outlet_of(fd) ?: np_outlet_open(fd);
    if (!outlet) {
        np_log("cannot subscribe with descriptor %d: %s", fd, g_strerror(errno));
        return NP_ACL_PROFILING_FAILURE;
    }
    Subscription *added = malloc(sizeof *added);
    if (!added || !(np_feed_is_running(&np_operators_feed) || start()) ||
        !open_device(device, config)) {
        free(added);
        release(device, fd, outlet);
        return NP_ACL_PROFILING_FAILURE;
    }

    bool is_first = !any_on_device(device, NULL);
    if (!is_first)
        gather(); /* Tasks that ran before now must not reach the new subscription. */
    uint32_t thread = subject.form == NP_SUBSCRIBE_THREAD ? np_current_thread_id() : 0;
    *added = (Subscription){subscriptions, subject, thread, device, *config, fd, outlet};
    pthread_mutex_lock(&lock);
    subscriptions = added;
    pthread_mutex_unlock(&lock);
    if (is_first)
        switch_on(device, config);
    return NP_ACL_OK;
}

int np_unsubscribe(NpSubscriptionTarget subject)
{
    Subscription **link = find(subject);
    Subscription *ended = *link;
    if (!ended)
        return NP_ACL_INVALID_MODEL;
    if (any_on_device(ended->device, ended))
        gather();
    else /* A driver may keep the last records until the channel stops. */
        np_feed_close_device(&np_operators_feed, ended->device);
    pthread_mutex_lock(&lock);
    *link = ended->next;
    pthread_mutex_unlock(&lock);
    bool is_unchanged = np_outlet_writes_to(ended->outlet, ended->fd);
    release(ended->device, ended->fd, ended->outlet);
    if (is_unchanged && !outlet_of(ended->fd) && *ended->config.fd == ended->fd) {
        close(ended->fd);
        *ended->config.fd = -1;
    }
    free(ended);
    return NP_ACL_OK;
}
