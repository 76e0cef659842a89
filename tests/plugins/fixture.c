/* A small chip plugin, built once for each DEFECT_*. */
#include <npuprof/chip/records.h>
#include <npuprof/chip/rows.h>
#include <npuprof/replay.h>

#define UNUSED __attribute__((unused))

static const npuprof_channel first = {50, .flags = NPUPROF_CHANNEL_FLUSH, .name = "stars_soc.data",
                                      .record_size = 64};
static const npuprof_channel second = {1, .name = "hbm.data"};

void function_that_nothing_defines(void);

static const char *start(npuprof_task *task)
{
#ifdef DEFECT_UNRESOLVED
    function_that_nothing_defines();
#endif
    if (task->open(task, &first) == NPUPROF_FAILED)
        return "the driver refuses";
    if (task->open(task, &second) != NPUPROF_FAILED)
        return NULL;
    task->close(task, first.id);
    return "the driver refuses";
}

UNUSED static void stop(npuprof_task *task)
{
    task->close(task, first.id);
    task->close(task, second.id);
}

static const char *init(UNUSED const npuprof_services *services)
{
#ifdef DEFECT_DECLINES
    return "the moon is down";
#else
    static int calls;
    return calls++ ? "init was called twice" : NULL;
#endif
}

#ifdef DEFECT_NO_STOP
static const npuprof_channel_ops collect = {sizeof collect, start};
#else
static const npuprof_channel_ops collect = {sizeof collect, start, stop};
#endif

static const npuprof_traits traits = {sizeof traits, "Fixture"};
static const npuprof_stream stream = {"stars_soc.data", 50, NPUPROF_STREAM_TASK_LOG, 64,
                                      &npuprof_stars_task_log};

#ifdef DEFECT_OLDEST
/* The first version's layouts, written out, each followed by what must not be read as a member. */
#define POISON ((void *)8)

static const struct {
    size_t size;
    const void *traits, *streams;
    size_t stream_count;
    void *(*open)(const npuprof_stream *, const npuprof_decoding *);
    void (*feed)(void *, const void *, size_t);
    void (*finish)(void *);
    void (*close)(void *);
    void *beyond;
} decoder = {64,
             &traits,
             &stream,
             1,
             npuprof_records_open,
             npuprof_records_feed,
             npuprof_records_finish,
             npuprof_records_close,
             POISON};

__attribute__((visibility("default"))) const struct {
    uint32_t abi_version, size;
    const char *name;
    const char *(*init)(const npuprof_services *);
    const void *collect, *decoder, *module;
    void *beyond[3];
} oldest __asm__("npuprof_plugin_descriptor") = {
    2, 48, NAME, init, &collect, &decoder, NULL, {POISON, POISON, POISON}};
#else
#ifdef DEFECT_NEWEST
/* Arrays from a later SDK, whose elements have a further member. */
#define GROWN(type)                                                                                \
    const struct {                                                                                 \
        type known;                                                                                \
        const char *later;                                                                         \
    }

static GROWN(npuprof_stream) streams[] = {{{"first.data", 1, 0, 64}, "x"},
                                          {{"second.data", 2, 0, 64}, "x"}};
static const npuprof_decoder later_decoder = {sizeof later_decoder,
                                              &traits,
                                              &streams->known,
                                              2,
                                              npuprof_records_open,
                                              npuprof_records_feed,
                                              npuprof_records_finish,
                                              npuprof_records_close,
                                              .stream_size = sizeof *streams};
#endif

UNUSED static const npuprof_decoder decoder = {sizeof decoder,
                                               &traits,
                                               &stream,
                                               1,
                                               npuprof_records_open,
                                               npuprof_records_feed,
                                               npuprof_records_finish,
                                               npuprof_records_close,
                                               npuprof_records_stamp};

#ifdef DEFECT_NO_DESCRIPTOR
#define npuprof_plugin_descriptor misspelled_descriptor
#endif

const npuprof_plugin npuprof_plugin_descriptor = {
#if defined DEFECT_TOO_NEW
    .abi_version = NPUPROF_ABI_VERSION + 1,
#elif defined DEFECT_TOO_OLD
    .abi_version = 1,
#else
    .abi_version = NPUPROF_ABI_VERSION,
#endif
#ifdef DEFECT_TOO_SHORT
    .size = offsetof(npuprof_plugin, decoder),
#else
    .size = sizeof(npuprof_plugin),
#endif
#ifdef DEFECT_MISNAMED
    .name = "another",
#else
    .name = NAME,
#endif
    .init = init,
    .collect = &collect,
#if defined DEFECT_NEWEST
    .decoder = &later_decoder,
#elif !defined DEFECT_NO_DECODER
    .decoder = &decoder,
#endif
};
#endif
