/*
 * When the pipes of the watched cores were busy. A word has the core's cycles since the word
 * before, a value and a kind. Four words in a row give the time and the block.
 *
 * Layout: profiling_bean/biu_perf/biu_perf_bean.py and msparser/biu_perf/biu_perf_chip6_parser.py,
 * under analysis/ in Ascend/msprof.
 */
#include "readers.h"

#include <stdlib.h>

#define END_OF_BUFFER 0xefffffff
#define PADDING 0xdddddddd

enum {
    PIPE_COUNT = 7, /* A word whose kind is below this is a checkpoint on that pipe. */
    KIND_STAMP = 14,
    KIND_BUSY = 15,
    WORD_SIZE = 4,
    STAMP_WORDS = 4,
};

typedef struct {
    double mhz;
    npuprof_cell group, core, pipes[PIPE_COUNT];
    int64_t first_track;

    int64_t stamp_ns; /* 0 before the first stamp, and after a gap. */
    uint64_t cycles;  /* The cycles since that stamp. */
    int64_t block;
    int64_t busy_since_ns[PIPE_COUNT]; /* 0 where it is idle. */
} Pipes;

/* The stream is named as instr.biu_perf_group2_aiv0. */
static bool open_pipes(npuprof_reading *reading)
{
    static const char *const names[PIPE_COUNT] = {"SU",   "VEC",  "CUBE", "MTE1",
                                                  "MTE2", "MTE3", "FIXP"};
    Pipes *pipes = reading->state;
    const char *mhz = reading->metadata(reading, "aic_frequency");
    char *core;
    int64_t group = strtol(reading->stream + strlen("instr.biu_perf_group"), &core, 10) & 0xff;
    core += *core == '_';
    pipes->mhz = mhz ? (double)strtoul(mhz, NULL, 10) : 0;
    pipes->group = npuprof_integer(group);
    pipes->core = npuprof_text(reading, core);
    pipes->first_track =
        (3 * group + (strchr(core, 'v') != NULL) + (strchr(core, '1') != NULL)) * PIPE_COUNT;
    for (size_t pipe = 0; pipe < PIPE_COUNT; pipe++)
        pipes->pipes[pipe] = npuprof_text(reading, names[pipe]);
    return pipes->mhz > 0;
}

static size_t measure_words(npuprof_reading *reading, const void *bytes, size_t available)
{
    (void)reading;
    if (available < WORD_SIZE)
        return 0;
    uint32_t word = npuprof_u32(bytes, 0);
    return word >> 28 == KIND_STAMP && word != END_OF_BUFFER ? STAMP_WORDS * WORD_SIZE : WORD_SIZE;
}

static const char *read_stamp(npuprof_reading *reading, const void *words)
{
    Pipes *pipes = reading->state;
    uint64_t tick = 0;
    for (size_t i = 0; i < STAMP_WORDS; i++) {
        if (npuprof_u32(words, WORD_SIZE * i) >> 28 != KIND_STAMP)
            return "a time stamp has fewer than four words";
        tick |= (uint64_t)npuprof_u16(words, WORD_SIZE * i) << 16 * i;
    }
    pipes->stamp_ns = ns_of_tick(reading, tick);
    pipes->cycles = 0;
    pipes->block = npuprof_u8(words, 2) | npuprof_u8(words, WORD_SIZE + 2) << 8;
    return NULL;
}

static void add_span(npuprof_reading *reading, size_t pipe, int64_t start_ns, int64_t end_ns,
                     npuprof_cell checkpoint)
{
    const Pipes *pipes = reading->state;
    const npuprof_cell cells[] = {
        npuprof_integer(start_ns),
        npuprof_integer(end_ns),
        reading->device,
        pipes->group,
        pipes->core,
        npuprof_integer(pipes->block),
        pipes->pipes[pipe],
        checkpoint,
        npuprof_integer(pipes->first_track + (int64_t)pipe),
    };
    if (end_ns >= start_ns)
        reading->add_row(reading, 0, cells);
}

static const char *feed_words(npuprof_reading *reading, const void *record, size_t size)
{
    Pipes *pipes = reading->state;
    uint32_t word = npuprof_u32(record, 0), kind = word >> 28, value = word >> 16 & 0xfff;
    if (size > WORD_SIZE)
        return read_stamp(reading, record);
    if (word == END_OF_BUFFER || word == PADDING || !pipes->stamp_ns)
        return NULL;
    pipes->cycles += word & 0xffff;
    int64_t ns =
        (int64_t)((uint64_t)pipes->stamp_ns + (uint64_t)((double)pipes->cycles * 1e3 / pipes->mhz));
    if (kind < PIPE_COUNT)
        add_span(reading, kind, ns, ns, npuprof_integer(value));
    for (size_t pipe = 0; kind == KIND_BUSY && pipe < PIPE_COUNT; pipe++) {
        int64_t *since_ns = &pipes->busy_since_ns[pipe];
        bool busy = value >> pipe & 1;
        if (*since_ns && !busy)
            add_span(reading, pipe, *since_ns, ns, npuprof_unknown());
        if (!*since_ns || !busy)
            *since_ns = busy ? ns : 0;
    }
    return NULL;
}

static void forget_time(npuprof_reading *reading)
{
    Pipes *pipes = reading->state;
    pipes->stamp_ns = 0;
    memset(pipes->busy_since_ns, 0, sizeof pipes->busy_since_ns);
}

static const npuprof_column columns[] = {
    SPAN_COLUMNS,
    NUMBER_COLUMN("core_group"),
    TEXT_COLUMN("core"),
    NUMBER_COLUMN("block"),
    NPUPROF_COLUMN("pipe", TEXT, NONE, NAME),
    NUMBER_COLUMN("checkpoint"),
    NPUPROF_COLUMN("track", INTEGER, NONE, LANE),
};
static const npuprof_table tables[] = {{NPUPROF_TABLE("pipe_spans", columns)}};
static const npuprof_field arguments[] = {{"Core Type", "core"},
                                          {"Block Id", "block"},
                                          {"Checkpoint", "checkpoint", .when = "checkpoint?"}};
static const npuprof_view views[] = {
    {NPUPROF_WHOLE_TABLE(CSV, "pipe_spans", "biu_perf")},
    {NPUPROF_WHOLE_TABLE(DATABASE, "pipe_spans", "BIU_PERF")},
    {DEVICE_SLICES("pipe_spans", "pipe", arguments, "Biu Perf", LAYER_PIPES), .track = "track",
     .track_name = "'Group{core_group}-{core} {pipe}'"},
};

const npuprof_reader pipe_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "instr.biu_perf_group*",
    .state_size = sizeof(Pipes),
    NPUPROF_TABLES(tables),
    NPUPROF_VIEWS(views),
    .open = open_pipes,
    .measure = measure_words,
    .feed = feed_words,
    .gap = forget_time,
};
