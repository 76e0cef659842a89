#include "collect/channel.h"

#include "base/guest.h"
#include "base/wait.h"
#include "collect/pump.h"
#include "driver/driver.h"
#include "driver/event-group.h"

enum {
    /* Where the host pulls the data, one flush moves at most 512 KiB. Less than half is the end. */
    FLUSH_BACKLOG = 256 << 10,
    FLUSH_SMALL_ROUNDS = 3,
    FLUSH_ROUNDS_MAX = 4096,
};

/* The AI CPU looks for its event group for only 100 ms, so that must be made without delay. */
#define PENDING_GROUP_NS (10 * NP_NS_PER_MS)

typedef enum {
    AWAITED,
    RUNNING,
    REFUSED
} State;

typedef struct {
    uint32_t device;
    npuprof_channel spec; /* Its name and block are owned. */
    State state;
    bool flush_fails; /* Asking again would only wait for another time-out. */
    GPtrArray *uses;
    NpEventGroup group;
    /* The driver was asked for it since `group` was made, in case it appeared just before that. */
    bool looked_for;
} Channel;

struct NpChannelUse {
    Channel *channel;
    NpChannelUser user;
};

/* Guards all that follows, and keeps a stop from overlapping a flush. The pump never takes it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GPtrArray *channels; /* NULL while the pump is off. */

/* The thread that looks for awaited channels. It runs from the first of them to the last close. */
static struct {
    pthread_t thread;
    bool runs;
    uintptr_t generation; /* A thread ends when this is no longer its own. */
    int64_t awaited_since_ns;
} watcher;
NP_STATIC_CONDITION(watcher_woken);

G_GNUC_PRINTF(3, 4)
static void complain(const Channel *channel, const NpChannelUser *only, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *sentence = g_strdup_printf("device %u, channel %u (%s): %s", channel->device,
                                                channel->spec.id, channel->spec.name, cause);
    if (only)
        only->problem(only->data, sentence);
    for (guint i = 0; !only && i < channel->uses->len; i++) {
        const NpChannelUse *use = channel->uses->pdata[i];
        use->user.problem(use->user.data, sentence);
    }
}

static NpAudience audience_of(const Channel *channel)
{
    NpAudience audience = 0;
    for (guint i = 0; i < channel->uses->len; i++)
        audience |= ((NpChannelUse *)channel->uses->pdata[i])->user.audience;
    return audience;
}

static void update_audience(const Channel *channel)
{
    if (channel->state == RUNNING)
        np_pump_set_audience(channel->device, channel->spec.id, audience_of(channel));
}

static void start(Channel *channel)
{
    const npuprof_channel *spec = &channel->spec;
    if (!np_pump_add(channel->device, spec)) {
        channel->state = REFUSED;
        complain(channel, NULL, "cannot start: out of memory");
        return;
    }
    /* Data may arrive before the start returns. */
    channel->state = RUNNING;
    update_audience(channel);
    struct prof_start_para para = {spec->type, spec->period_ms, 1, (void *)spec->block,
                                   spec->block_size};
    int result = np_driver(NULL)->prof_drv_start(channel->device, spec->id, &para);
    if (result == 0 && channel->group.state == NP_GROUP_FAILED)
        complain(
            channel, NULL,
            "cannot make the event group %s, without which the AI CPU reports nothing: %s (%d)",
            channel->group.name, np_driver_strerror(channel->group.failure),
            channel->group.failure);
    if (result == 0)
        return;
    np_pump_remove(channel->device, spec->id);
    channel->state = REFUSED;
    complain(channel, NULL, "cannot start: %s (%d)", np_driver_strerror(result), result);
}

/* Lets go of the lock while the device is asked, which may take a minute. */
static void start_listed(uint64_t devices)
{
    for (; devices; devices &= devices - 1) {
        uint32_t device = (uint32_t)__builtin_ctzll(devices);
        bool listed[PROF_CHANNEL_MAX];
        pthread_mutex_unlock(&lock);
        np_driver_channels(device, listed, NULL);
        pthread_mutex_lock(&lock);
        for (guint i = 0; channels && i < channels->len; i++) {
            Channel *channel = channels->pdata[i];
            if (channel->state == AWAITED && channel->device == device && listed[channel->spec.id])
                start(channel);
        }
    }
}

typedef struct {
    uint64_t awaited;     /* The devices that have an awaited channel, as bits. */
    uint64_t announced;   /* Those of them that have sent an event, or are due their first look. */
    uint64_t unannounced; /* Those of them that will send no event. */
    bool has_pending_group;
} Survey;

static Survey survey_awaited(void)
{
    Survey survey = {0};
    for (guint i = 0; channels && i < channels->len; i++) {
        Channel *channel = channels->pdata[i];
        if (channel->state != AWAITED)
            continue;
        uint64_t device = UINT64_C(1) << channel->device;
        survey.awaited |= device;
        if (np_event_group_poll(&channel->group) || !channel->looked_for)
            survey.announced |= device;
        channel->looked_for = true;
        if (channel->group.state != NP_GROUP_OPEN)
            survey.unannounced |= device;
        survey.has_pending_group |= channel->group.state == NP_GROUP_PENDING;
    }
    return survey;
}

void np_channels_start_listed(void)
{
    pthread_mutex_lock(&lock);
    start_listed(survey_awaited().awaited);
    pthread_mutex_unlock(&lock);
}

/* It looks less often as a channel stays away. The device keeps its records meanwhile. */
static void *watch(void *generation)
{
    pthread_mutex_lock(&lock);
    for (int64_t next_listing_ns = 0; watcher.generation == (uintptr_t)generation;) {
        int64_t now = np_now_ns();
        int64_t pause_ns =
            CLAMP((now - watcher.awaited_since_ns) / 20, 2 * NP_NS_PER_MS, 200 * NP_NS_PER_MS);
        Survey survey = survey_awaited();
        uint64_t devices = survey.announced;
        if (now >= next_listing_ns) {
            devices |= survey.unannounced;
            next_listing_ns = now + 2 * pause_ns;
        }
        if (devices)
            start_listed(devices);
        if (!survey.awaited)
            pause_ns = 3600 * NP_NS_PER_S;
        else if (survey.has_pending_group)
            pause_ns = MIN(pause_ns, PENDING_GROUP_NS);
        if (watcher.generation == (uintptr_t)generation)
            np_wait_until(&watcher_woken, &lock, np_now_ns() + pause_ns);
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* Without a thread, awaited channels still start at a flush or at the stop. */
static void wake_watcher(void)
{
    watcher.awaited_since_ns = np_now_ns();
    if (!watcher.runs)
        watcher.runs =
            np_thread_start(&watcher.thread, "npuprof-watch", watch, (void *)watcher.generation);
    pthread_cond_broadcast(&watcher_woken);
}

/* Unlocks, and ends the watcher if no channel is left. */
static void unlock_after_change(void)
{
    bool ends = watcher.runs && !channels;
    pthread_t thread = watcher.thread;
    if (ends) {
        watcher.runs = false;
        watcher.generation++;
        pthread_cond_broadcast(&watcher_woken);
    }
    pthread_mutex_unlock(&lock);
    if (ends)
        pthread_join(thread, NULL);
}

static void flush(Channel *channel)
{
    const NpDriver *driver = np_driver(NULL);
    uint64_t bytes = np_pump_drain(channel->device, channel->spec.id).bytes;
    if (!(channel->spec.flags & NPUPROF_CHANNEL_FLUSH) || !driver->halProfDataFlush)
        return;
    for (int round = 0, small = 0;
         !channel->flush_fails && round < FLUSH_ROUNDS_MAX && small < FLUSH_SMALL_ROUNDS; round++) {
        uint32_t pending = 0;
        int result = driver->halProfDataFlush(channel->device, channel->spec.id, &pending);
        channel->flush_fails = result != 0;
        if (result != 0 && result != DRV_ERROR_NOT_SUPPORT && result != PROF_NOT_SUPPORT)
            complain(channel, NULL, "cannot flush, so its last data may be missing: %s (%d)",
                     np_driver_strerror(result), result);
        uint64_t before = bytes;
        bytes = np_pump_drain(channel->device, channel->spec.id).bytes;
        if (bytes == before)
            return;
        small += bytes - before < FLUSH_BACKLOG;
    }
}

static void stop(Channel *channel)
{
    int result = np_driver(NULL)->prof_stop(channel->device, channel->spec.id);
    if (result != 0)
        complain(channel, NULL, "did not stop cleanly: %s (%d)", np_driver_strerror(result),
                 result);
    uint32_t torn = np_pump_drain(channel->device, channel->spec.id).torn;
    if (torn)
        complain(channel, NULL, "its last record ends after %u of %u bytes", torn,
                 channel->spec.record_size);
    np_pump_remove(channel->device, channel->spec.id);
    channel->state = REFUSED;
}

static Channel *find(uint32_t device, uint32_t id)
{
    for (guint i = 0; i < channels->len; i++) {
        Channel *channel = channels->pdata[i];
        if (channel->device == device && channel->spec.id == id)
            return channel;
    }
    return NULL;
}

static Channel *add(uint32_t device, const npuprof_channel *spec)
{
    Channel *channel = g_new(Channel, 1);
    *channel = (Channel){device,
                         *spec,
                         AWAITED,
                         false,
                         g_ptr_array_new_with_free_func(g_free),
                         np_event_group_open(device, spec->id)};
    channel->spec.name = g_strdup(spec->name);
    channel->spec.block = g_memdup(spec->block, spec->block_size);
    g_ptr_array_add(channels, channel);
    return channel;
}

static void end_use(NpChannelUse *use)
{
    Channel *channel = use->channel;
    g_ptr_array_remove(channel->uses, use);
    update_audience(channel);
    if (channel->uses->len > 0)
        return;
    g_ptr_array_remove(channels, channel);
    np_event_group_close(&channel->group);
    g_ptr_array_unref(channel->uses);
    g_free((char *)channel->spec.name);
    g_free((void *)channel->spec.block);
    g_free(channel);
    if (channels->len == 0) {
        np_pump_stop();
        g_clear_pointer(&channels, g_ptr_array_unref);
    }
}

static bool can_join(const Channel *channel, const npuprof_channel *spec)
{
    const npuprof_channel *running = &channel->spec;
    return (spec->flags & running->flags & NPUPROF_CHANNEL_SHARED) ||
           (running->block_size == spec->block_size &&
            (spec->block_size == 0 || memcmp(running->block, spec->block, spec->block_size) == 0));
}

static NpChannelUse *open_channel(uint32_t device, const npuprof_channel *spec, bool listed,
                                  NpChannelUser user)
{
    g_autoptr(GError) error = NULL;
    if (!channels && !np_pump_start(&error)) {
        user.problem(user.data, error->message);
        return NULL;
    }
    channels = channels ?: g_ptr_array_new();
    Channel *channel = find(device, spec->id) ?: add(device, spec);
    if (!can_join(channel, spec)) {
        complain(channel, &user, "another consumer in this process runs it with other settings");
        return NULL;
    }
    /* What the device holds was produced before this use began. */
    if (channel->state == RUNNING)
        flush(channel);

    NpChannelUse *use = g_memdup(&(NpChannelUse){channel, user}, sizeof *use);
    g_ptr_array_add(channel->uses, use);
    update_audience(channel);
    if (channel->state != RUNNING && listed)
        start(channel);
    if (channel->state == AWAITED)
        wake_watcher();
    if (channel->state != REFUSED || !listed)
        return use;
    end_use(use);
    return NULL;
}

NpChannelUse *np_channel_open(uint32_t device, const npuprof_channel *spec, bool listed,
                              NpChannelUser user)
{
    pthread_mutex_lock(&lock);
    NpChannelUse *use = open_channel(device, spec, listed, user);
    unlock_after_change();
    return use;
}

void np_channel_flush(NpChannelUse *use)
{
    pthread_mutex_lock(&lock);
    if (use->channel->state == RUNNING)
        flush(use->channel);
    pthread_mutex_unlock(&lock);
}

void np_channels_flush(NpAudience audience)
{
    pthread_mutex_lock(&lock);
    for (guint i = 0; channels && i < channels->len; i++) {
        Channel *channel = channels->pdata[i];
        if (channel->state == RUNNING && audience_of(channel) & audience)
            flush(channel);
    }
    pthread_mutex_unlock(&lock);
}

void np_channel_close(NpChannelUse *use)
{
    pthread_mutex_lock(&lock);
    Channel *channel = use->channel;
    if (channel->state == RUNNING) {
        flush(channel);
        int failure = np_pump_drain(channel->device, channel->spec.id).read_error;
        if (failure)
            complain(channel, &use->user, "a read failed: %s (%d)", np_driver_strerror(failure),
                     failure);
        if (channel->uses->len == 1)
            stop(channel);
    }
    end_use(use);
    unlock_after_change();
}
