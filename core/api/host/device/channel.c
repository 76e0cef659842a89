#include "channel.h"

#include <npuprof/hal.h>
#include <npuprof/symbols.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    RECORD_SIZE = sizeof(struct MsprofAdditionalInfo),
    BACKLOG_RECORDS = 16384,
    BLOCK_RECORDS = 2047, /* The most that the driver takes at once. */
    PATIENCE_MS = 1000,
    STOP_RELEASE_ONLY = 2, /* The second call of a stop in two stages. */
};

typedef struct {
    __typeof__(halProfSampleRegister) *halProfSampleRegister;
    __typeof__(halProfSampleRegisterEx) *halProfSampleRegisterEx;
    __typeof__(halProfSampleDataReport) *halProfSampleDataReport;
    __typeof__(halProfQueryAvailBufLen) *halProfQueryAvailBufLen;
    __typeof__(halEschedQueryInfo) *halEschedQueryInfo;
    __typeof__(halEschedSubmitEvent) *halEschedSubmitEvent;
} Driver;

static const npuprof_symbol symbols[] = {
    NPUPROF_REQUIRED(Driver, halProfSampleRegister),
    NPUPROF_OPTIONAL(Driver, halProfSampleRegisterEx),
    NPUPROF_REQUIRED(Driver, halProfSampleDataReport),
    NPUPROF_REQUIRED(Driver, halProfQueryAvailBufLen),
    NPUPROF_OPTIONAL(Driver, halEschedQueryInfo),
    NPUPROF_OPTIONAL(Driver, halEschedSubmitEvent),
};

/* Where the host pulls the data, the driver hands over a ring. Its positions count records. */
typedef struct {
    uint32_t size;
    uint32_t reserved;
    struct MsprofAdditionalInfo *records;
    /* The driver's position in the ring. Acquired before its records are overwritten. */
    _Atomic uint32_t *read;
    _Atomic uint32_t *written; /* Released after the records are copied. */
} SharedRing;

typedef struct {
    Driver driver;
    uint32_t device, id;
    ChannelEvents events;
    bool running;
    bool stalled; /* The last wait was in vain, so the next does not wait. */
    SharedRing ring;
    struct MsprofAdditionalInfo *backlog; /* A ring of BACKLOG_RECORDS. */
    size_t first, count;
} Channel;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards these; no event runs under it. */
static Channel channels[MSPROF_MAX_DEV_NUM];
static Channel *last_offered;

/* A process on a device has one channel, whatever id the driver's calls give that device. */
static Channel *channel_called(uint32_t device)
{
    pthread_mutex_lock(&lock);
    bool offered = device < MSPROF_MAX_DEV_NUM && channels[device].backlog;
    Channel *channel = offered ? &channels[device] : last_offered;
    pthread_mutex_unlock(&lock);
    return channel;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t put_in_shared_ring(const Channel *channel, const struct MsprofAdditionalInfo *records,
                                 size_t count)
{
    const SharedRing *ring = &channel->ring;
    uint32_t capacity = ring->size / RECORD_SIZE;
    uint32_t read = atomic_load_explicit(ring->read, memory_order_acquire);
    uint32_t written = atomic_load_explicit(ring->written, memory_order_relaxed);
    if (read >= capacity || written >= capacity)
        return 0;
    /* One place stays empty, since equal positions mean that there is nothing to read. */
    count = smaller(count, smaller((read + capacity - written - 1) % capacity, capacity - written));
    memcpy(ring->records + written, records, count * RECORD_SIZE);
    atomic_store_explicit(ring->written, (written + count) % capacity, memory_order_release);
    return count;
}

static size_t give_to_driver(const Channel *channel, struct MsprofAdditionalInfo *records,
                             size_t count)
{
    uint32_t room = 0;
    if (channel->driver.halProfQueryAvailBufLen(channel->device, channel->id, &room))
        return 0;
    count = smaller(count, smaller(room / RECORD_SIZE, BLOCK_RECORDS));
    struct prof_data_report_para block = {records, (uint32_t)count * RECORD_SIZE};
    return count &&
                   !channel->driver.halProfSampleDataReport(channel->device, channel->id, 0, &block)
               ? count
               : 0;
}

static void drain(Channel *channel)
{
    while (channel->running && channel->count) {
        struct MsprofAdditionalInfo *records = channel->backlog + channel->first;
        size_t count = smaller(channel->count, BACKLOG_RECORDS - channel->first);
        count = channel->ring.records ? put_in_shared_ring(channel, records, count)
                                      : give_to_driver(channel, records, count);
        if (!count)
            return;
        channel->stalled = false;
        channel->count -= count;
        channel->first = channel->count ? (channel->first + count) % BACKLOG_RECORDS : 0;
    }
}

/* Waits until at most `limit` records are kept. The lock is let go meanwhile. */
static bool drain_to(Channel *channel, size_t limit)
{
    drain(channel);
    for (int idle_ms = 0; channel->count > limit && channel->running && !channel->stalled;) {
        pthread_mutex_unlock(&lock);
        usleep(1000);
        pthread_mutex_lock(&lock);
        size_t before = channel->count;
        drain(channel);
        idle_ms = channel->count < before ? 0 : idle_ms + 1;
        channel->stalled = idle_ms == PATIENCE_MS;
    }
    return channel->count <= limit;
}

bool channel_send(uint32_t device, const void *records, size_t size)
{
    Channel *channel = &channels[device];
    size_t count = size / RECORD_SIZE;
    pthread_mutex_lock(&lock);
    bool room = channel->backlog && drain_to(channel, BACKLOG_RECORDS - count);
    for (size_t i = 0; room && i < count; i++)
        memcpy(&channel->backlog[(channel->first + channel->count++) % BACKLOG_RECORDS],
               (const char *)records + i * RECORD_SIZE, RECORD_SIZE);
    drain(channel);
    pthread_mutex_unlock(&lock);
    return room;
}

static int on_start(struct prof_sample_start_para *para)
{
    Channel *channel = channel_called(para->dev_id);
    SharedRing ring = {0};
    if (para->is_support_host_move) {
        if (!para->out_data || para->out_data_max_len < sizeof ring)
            return PROF_ERROR;
        memcpy(&ring, para->out_data, sizeof ring);
        if (!ring.records || !ring.read || !ring.written)
            return PROF_ERROR;
    }
    pthread_mutex_lock(&lock);
    channel->ring = ring;
    channel->running = true;
    channel->stalled = false;
    pthread_mutex_unlock(&lock);
    channel->events.started(channel->device);
    return PROF_OK;
}

static int on_tick(struct prof_sample_para *para)
{
    Channel *channel = channel_called(para->dev_id);
    para->report_len = 0;
    pthread_mutex_lock(&lock);
    drain(channel);
    pthread_mutex_unlock(&lock);
    return PROF_OK;
}

static int on_stop(struct prof_sample_stop_para *para)
{
    if (para->release_flag == STOP_RELEASE_ONLY)
        return PROF_OK;
    Channel *channel = channel_called(para->dev_id);
    channel->events.stopping(channel->device);
    pthread_mutex_lock(&lock);
    bool complete = drain_to(channel, 0);
    channel->running = false;
    channel->first = channel->count = 0;
    pthread_mutex_unlock(&lock);
    return complete ? PROF_OK : PROF_ERROR;
}

/* The host's collector waits for this. One that makes its group later looks at the list then. */
static void tell_host(const Driver *driver, const struct AicpuStartPara *para)
{
    if (!driver->halEschedQueryInfo || !driver->halEschedSubmitEvent)
        return;
    struct esched_query_gid_input usual = {(int)para->hostPid, PROF_AICPU_GROUP};
    struct esched_query_gid_input custom = {(int)para->hostPid, PROF_CUS_AICPU_GROUP};
    struct event_summary event = {.pid = usual.pid,
                                  .event_id = EVENT_USR_START,
                                  .msg_len = 1,
                                  .msg = "1",
                                  .dst_engine = CCPU_HOST};
    struct esched_buffer in = {para->channelId == PROF_CHANNEL_CUS_AICPU ? &custom : &usual,
                               sizeof usual};
    struct esched_buffer out = {&event.grp_id, sizeof event.grp_id};
    if (!driver->halEschedQueryInfo(para->devId, QUERY_TYPE_REMOTE_GRP_ID, &in, &out) ||
        !driver->halEschedQueryInfo(para->devId, QUERY_TYPE_LOCAL_GRP_ID, &in, &out))
        driver->halEschedSubmitEvent(para->devId, &event);
}

static bool register_with(const Driver *driver, const struct AicpuStartPara *para)
{
    struct prof_sample_register_para callbacks = {1, on_start, on_tick, NULL, on_stop};
    /* Only a driver whose host pulls the data has the second form, and it may refuse the first. */
    bool plain = !driver->halProfSampleRegister(para->devId, para->channelId, &callbacks);
    bool pulled = driver->halProfSampleRegisterEx &&
                  !driver->halProfSampleRegisterEx(para->devId, para->channelId, &callbacks);
    return plain || pulled;
}

bool channel_offer(const struct AicpuStartPara *para, ChannelEvents events)
{
    Driver driver;
    void *library = dlopen("libascend_hal.so", RTLD_NOW);
    if (!library ||
        npuprof_symbols_resolve(library, symbols, sizeof symbols / sizeof *symbols, &driver))
        return false;

    pthread_mutex_lock(&lock);
    Channel *channel = last_offered = &channels[para->devId];
    channel->driver = driver;
    channel->device = para->devId;
    channel->id = para->channelId;
    channel->events = events;
    if (!channel->backlog)
        channel->backlog = calloc(BACKLOG_RECORDS, RECORD_SIZE);
    bool ready = channel->backlog;
    pthread_mutex_unlock(&lock);

    if (!ready || !register_with(&driver, para))
        return false;
    tell_host(&driver, para);
    return true;
}
