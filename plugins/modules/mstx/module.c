/*
 * Filters a program's marks and ranges, of mstx and of aclprof, and writes msproftx records.
 *
 * Layout (MsprofTxInfo): pkg_inc/profiling/prof_common.h in hicann/runtime.
 */
#include <npuprof/module.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    EXTENDED = 1,
    PIECE_SIZE = MAX_MESSAGE_LEN - 1
};

typedef enum {
    UNDECIDED,
    WANTED,
    UNWANTED
} Decision;

/* A call may outlast its capture, so what it reads is atomic or locked. No atomic orders others. */
static const npuprof_host *_Atomic host;
/* The host of the capture before, or else the same as `host`. */
static const npuprof_host *_Atomic earlier_host;
static _Atomic uint64_t started_at;
static _Atomic uint32_t process_id;
static _Atomic uint8_t decisions[NPUPROF_MARK_DOMAIN_MAX]; /* By domain. Written under the lock. */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool capturing; /* Under the lock: the settings may be read. */

static bool lists(const char *list, const char *name)
{
    size_t length = strlen(name);
    for (const char *item = list; item; item = strchr(item, ',') ? strchr(item, ',') + 1 : NULL)
        if (strcspn(item, ",") == length && !strncmp(item, name, length))
            return true;
    return false;
}

static bool passes_filter(const char *domain)
{
    const char *include = host->setting("collect.mstx_domain_include");
    return (!*include || lists(include, domain)) &&
           !lists(host->setting("collect.mstx_domain_exclude"), domain);
}

static bool is_wanted(const npuprof_mark_domain *domain)
{
    _Atomic uint8_t *decision = &decisions[domain->index];
    if (*decision == UNDECIDED) {
        pthread_mutex_lock(&lock);
        if (capturing)
            *decision = passes_filter(domain->name) ? WANTED : UNWANTED;
        pthread_mutex_unlock(&lock);
    }
    return *decision == WANTED;
}

static void report_info(const npuprof_host *receiver, const struct MsprofTxInfo *info)
{
    struct MsprofAdditionalInfo record = {.magicNumber = MSPROF_REPORT_DATA_MAGIC_NUM,
                                          .level = MSPROF_REPORT_TX_LEVEL,
                                          .dataLen = sizeof *info};
    memcpy(record.data, info, sizeof *info);
    receiver->report_additional(true, &record);
}

static void on_stamp(const struct MsprofStampInfo *stamp)
{
    report_info(host, &(struct MsprofTxInfo){
                          .infoType = stamp->eventType == NPUPROF_STAMP_STREAM_MARK ? EXTENDED : 0,
                          .value.stampInfo = *stamp,
                      });
}

/* A long message goes out in numbered pieces, which readers join by the mark's id. */
static void report(const npuprof_mark *mark)
{
    struct MsprofTxInfo info = {
        .infoType = EXTENDED,
        .value.stampInfo =
            {
                .processId = process_id,
                .threadId = mark->thread,
                .eventType =
                    mark->kind == NPUPROF_MARK_INSTANT ? NPUPROF_STAMP_MARK : NPUPROF_STAMP_RANGE,
                .startTime = mark->start_time,
                .endTime = mark->time,
                .markId = mark->id,
                .domain = mark->domain->hash,
            },
    };
    /* A range that began under the flight recorder goes to it, and not to a later capture. */
    const npuprof_host *receiver = mark->start_time < started_at ? earlier_host : host;
    for (size_t done = 0; done < mark->length; done += PIECE_SIZE, info.res0++) {
        strncpy(info.value.stampInfo.message, mark->message + done, PIECE_SIZE);
        report_info(receiver, &info);
    }
}

static bool on_mark(const npuprof_mark *mark)
{
    /* Text that is empty, or that the vendor's exports would leave to run as a formula. */
    bool refused = strchr("=+-@", mark->message[0]);
    if (refused || mark->length > (size_t)PIECE_SIZE * UINT16_MAX || !is_wanted(mark->domain))
        return false;
    if (mark->kind != NPUPROF_MARK_START)
        report(mark);
    return true;
}

static const char *start(const npuprof_host *given)
{
    pthread_mutex_lock(&lock);
    earlier_host = host ? host : given;
    started_at = given->now();
    host = given;
    process_id = (uint32_t)getpid();
    capturing = true;
    for (size_t i = 0; i < NPUPROF_MARK_DOMAIN_MAX; i++)
        atomic_store_explicit(&decisions[i], UNDECIDED, memory_order_relaxed);
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* The decisions stay, so that no mark is lost while the module passes to another capture. */
static void stop(void)
{
    pthread_mutex_lock(&lock);
    capturing = false;
    pthread_mutex_unlock(&lock);
}

static const npuprof_module module = {
    .size = sizeof module,
    .id = NPUPROF_MODULE_PROFILING,
    .start = start,
    .stop = stop,
    .mark = on_mark,
    .stamp = on_stamp,
};

const npuprof_plugin npuprof_plugin_descriptor = {
    .abi_version = NPUPROF_ABI_VERSION,
    .size = sizeof(npuprof_plugin),
    .name = "mstx",
    .module = &module,
};
