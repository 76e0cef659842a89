/*
 * The records of the CCU, the unit that runs collectives: what each die's did, and what the host
 * asked of it. ccu.c joins them.
 *
 * Layouts: profiling_bean/hardware/ccu_bean.py and msparser/add_info/ccu_add_info_bean.py, under
 * analysis/ in Ascend/msprof.
 */
#include "ccu.h"
#include "readers.h"

/* The streams are named "ccu0..." and "ccu1...". */
static npuprof_cell die_of(const npuprof_reading *reading)
{
    return npuprof_integer(reading->stream[strlen("ccu")] == '1');
}

/* A wait has a start, and for each rank a delay in units of 4 ticks. A loop has a start and an end.
 */
static const char *feed_instruction(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    uint64_t wait_tick = npuprof_u64(record, 32);
    uint64_t start_tick = wait_tick ? wait_tick : npuprof_u64(record, 50);
    uint64_t end_tick = wait_tick ? wait_tick : npuprof_u64(record, 42);
    if (!start_tick || end_tick < start_tick)
        return "a CCU instruction has no start, or ends before it";
    int64_t start_ns = ns_of_tick(reading, start_tick);
    npuprof_cell cells[CCU_INSTRUCTION_WIDTH] = {
        [CCU_END_NS] = npuprof_integer(ns_of_tick(reading, end_tick)),
        [CCU_START_NS] = npuprof_integer(start_ns),
        [CCU_DEVICE] = reading->device,
        [CCU_DIE] = die_of(reading),
        [CCU_TASK_ID] = npuprof_integer(npuprof_u32(record, 60)),
        [CCU_INSTRUCTION] = npuprof_integer(npuprof_u16(record, wait_tick ? 40 : 58)),
        [CCU_IS_WAIT] = npuprof_integer(wait_tick != 0),
    };
    for (size_t rank = 0; wait_tick && rank < CCU_RANKS; rank++) {
        uint64_t delay = npuprof_u16(record, 2 * (CCU_RANKS - 1 - rank));
        int64_t ns = ns_of_tick(reading, wait_tick + 4 * delay);
        cells[CCU_RANK_END_NS + rank] = npuprof_integer(ns);
        if (ns > cells[CCU_END_NS].integer)
            cells[CCU_END_NS] = npuprof_integer(ns);
    }
    reading->add_row(reading, 0, cells);
    return NULL;
}

#define RANK_COLUMN(key) NPUPROF_COLUMN(key, INTEGER, UNIX_NS, NONE)

static const npuprof_column instruction_columns[CCU_INSTRUCTION_WIDTH] = {
    NPUPROF_COLUMN("end_ns", INTEGER, UNIX_NS, END),
    NPUPROF_COLUMN("start_ns", INTEGER, UNIX_NS, START),
    NPUPROF_DEVICE_COLUMN,
    NUMBER_COLUMN("die"),
    NUMBER_COLUMN("task_id"),
    NUMBER_COLUMN("instruction"),
    NUMBER_COLUMN("is_wait"),
    CCU_SIXTEEN(RANK_COLUMN, "rank_"),
};
static const npuprof_table instruction_tables[] = {
    {NPUPROF_TABLE("_ccu_instructions", instruction_columns)}};

const npuprof_reader ccu_instruction_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "ccu[01].instr",
    .record_size = 64,
    NPUPROF_TABLES(instruction_tables),
    .feed = feed_instruction,
};

/* Each channel has a time, and the mean, least and greatest ticks that a packet took. */

/*
 * Each 256 bytes hold twelve channels. The last eight lie in two blocks of 128 bytes, each of which
 * begins with 24 unused bytes.
 */
static size_t channel_offset(size_t channel)
{
    const size_t size = 20, last_group = 120;
    if (channel < last_group)
        return 256 * (channel / 12) + size * (channel % 12);
    return 2584 + 128 * ((channel - last_group) / 4) + size * (channel % 4);
}

typedef struct {
    bool has_records, has_used_channel;
} ChannelState;

static const char *feed_channels(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    const double packet_bytes = 4096;
    const uint64_t many_ticks = UINT64_C(1) << 30;
    ChannelState *state = reading->state;
    state->has_records = true;
    for (size_t channel = 0; channel < CCU_CHANNELS; channel++) {
        const uint8_t *fields = (const uint8_t *)record + channel_offset(channel);
        uint64_t tick = npuprof_u64(fields, 0);
        if (!tick)
            continue;
        state->has_used_channel = true;
        int64_t ns = ns_of_tick(reading, tick);
        double ticks_per_s =
            (double)many_ticks * 1e9 /
            ((double)((uint64_t)ns_of_tick(reading, tick + many_ticks) - (uint64_t)ns));
        const npuprof_cell cells[] = {
            npuprof_integer(ns),
            reading->device,
            die_of(reading),
            npuprof_integer((int64_t)channel),
            npuprof_integer(npuprof_u32(fields, 8)),
            npuprof_real(packet_bytes * ticks_per_s / npuprof_u32(fields, 12)),
            npuprof_real(packet_bytes * ticks_per_s / npuprof_u32(fields, 16)),
            npuprof_real(packet_bytes * ticks_per_s / npuprof_u32(fields, 8)),
        };
        reading->add_row(reading, 0, cells);
    }
    return NULL;
}

/* An unused channel is all zeros, so a zeroed file cannot be told from an idle die. */
static void finish_channels(npuprof_reading *reading)
{
    const ChannelState *state = reading->state;
    if (state->has_records && !state->has_used_channel)
        reading->note(reading, "every channel is zero: the die used none, or the file was zeroed");
}

static const npuprof_column channel_columns[] = {
    NPUPROF_TIME_COLUMN,
    NPUPROF_DEVICE_COLUMN,
    NUMBER_COLUMN("die"),
    NPUPROF_COLUMN("channel", INTEGER, NONE, LANE),
    NUMBER_COLUMN("mean_delay_ticks"),
    NPUPROF_COLUMN("greatest_bandwidth", REAL, BYTES_PER_S, NONE),
    NPUPROF_COLUMN("least_bandwidth", REAL, BYTES_PER_S, NONE),
    NPUPROF_COLUMN("bandwidth", REAL, BYTES_PER_S, MEASURE),
};
static const npuprof_table channel_tables[] = {{NPUPROF_TABLE("ccu_channels", channel_columns)}};
static const npuprof_field channel_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"Channel Id", "channel"},
    {"Timestamp(us)", "time_ns", NPUPROF_STYLE_TIME},
    {"Max Bandwidth(MB/s)", "greatest_bandwidth / 1048576"},
    {"Min Bandwidth(MB/s)", "least_bandwidth / 1048576"},
    {"Avg Bandwidth(MB/s)", "bandwidth / 1048576"},
    {"Die Id", "die"},
};
static const npuprof_view channel_views[] = {
    {NPUPROF_VIEW(CSV, "ccu_channels", "ccu_channel", channel_csv)},
    {NPUPROF_WHOLE_TABLE(DATABASE, "ccu_channels", "CCU_CHANNEL")},
};

const npuprof_reader ccu_channel_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "ccu[01].stat",
    .record_size = 2816,
    .state_size = sizeof(ChannelState),
    NPUPROF_TABLES(channel_tables),
    NPUPROF_VIEWS(channel_views),
    .feed = feed_channels,
    .finish = finish_channels,
};

/* The host's records. They name a task and one of its instructions, but not the device. */

static size_t measure_host_record(npuprof_reading *reading, const void *bytes, size_t available)
{
    (void)reading;
    if (available < sizeof(uint16_t))
        return 0;
    return npuprof_u16(bytes, 0) == 0x5a5a ? 256 : NPUPROF_NO_RECORD;
}

static int64_t host_time(npuprof_reading *reading, const void *record)
{
    return reading->unix_ns(reading, NPUPROF_CLOCK_HOST_TICKS, npuprof_u64(record, 16));
}

static const char *feed_launch(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    const npuprof_cell cells[] = {
        npuprof_integer(host_time(reading, record)),
        reading->text_of_hash(reading, npuprof_u64(record, 32)),
        reading->text_of_hash(reading, npuprof_u64(record, 40)),
        npuprof_integer(npuprof_u32(record, 48)),
        npuprof_integer(npuprof_u32(record, 52)),
        npuprof_integer(npuprof_u32(record, 60)),
        npuprof_integer(npuprof_u8(record, 64)),
        npuprof_integer(npuprof_u8(record, 65)),
        npuprof_integer(npuprof_u16(record, 66)),
    };
    reading->add_row(reading, 0, cells);
    return NULL;
}

static const npuprof_column launch_columns[] = {
    NPUPROF_TIME_COLUMN,   TEXT_COLUMN("name"),      TEXT_COLUMN("group_name"),
    NUMBER_COLUMN("rank"), NUMBER_COLUMN("ranks"),   NUMBER_COLUMN("task_id"),
    NUMBER_COLUMN("die"),  NUMBER_COLUMN("mission"), NUMBER_COLUMN("instruction"),
};
static const npuprof_table launch_tables[] = {{NPUPROF_TABLE("ccu_launches", launch_columns)}};
static const npuprof_view launch_views[] = {
    {NPUPROF_WHOLE_TABLE(DATABASE, "ccu_launches", "CCU_LAUNCH")}};

const npuprof_reader ccu_launch_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "*aging.additional.ccu_task_info",
    NPUPROF_TABLES(launch_tables),
    NPUPROF_VIEWS(launch_views),
    .measure = measure_host_record,
    .feed = feed_launch,
};

/*
 * A request has no time of its own, so that a window keeps those made before it. A graph's are in
 * the stream that does not age, and serve every replay.
 */
static void add_request(npuprof_reading *reading, const void *record, npuprof_cell *cells)
{
    cells[CCU_REQUEST_TASK_ID] = npuprof_integer(npuprof_u32(record, 60));
    cells[CCU_REQUEST_INSTRUCTION] = npuprof_integer(npuprof_u16(record, 66));
    cells[CCU_REQUEST_THREAD] = npuprof_integer(npuprof_u32(record, 8));
    cells[CCU_REQUEST_LASTS] = npuprof_integer(reading->stream[0] == 'u');
    reading->add_row(reading, 0, cells);
    /* The host may report after the launch, so the stream is read that much ahead of the device. */
    const uint64_t lead_ns = 100000000;
    reading->advance(reading, (int64_t)((uint64_t)host_time(reading, record) - lead_ns));
}

static const char *feed_wait(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    uint64_t channels[2] = {0};
    for (size_t i = 0; i < CCU_RANKS; i++) {
        uint16_t channel = npuprof_u16(record, 80 + 2 * i);
        if (channel < CCU_CHANNELS)
            channels[channel / 64] |= UINT64_C(1) << channel % 64;
    }
    npuprof_cell cells[CCU_REQUEST_WIDTH] = {
        [CCU_REQUEST_VALUE] = npuprof_integer(npuprof_u32(record, 76)),
        [CCU_REQUEST_DETAILS] = npuprof_integer((int64_t)channels[0]),
        npuprof_integer((int64_t)channels[1]),
    };
    add_request(reading, record, cells);
    return NULL;
}

static const char *feed_group(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    npuprof_cell cells[CCU_REQUEST_WIDTH] = {
        [CCU_REQUEST_VALUE] = npuprof_integer((int64_t)npuprof_u64(record, 72)),
        [CCU_REQUEST_DETAILS] = npuprof_integer(npuprof_u8(record, 69)),
        npuprof_integer(npuprof_u8(record, 70)),
        npuprof_integer(npuprof_u8(record, 71)),
    };
    add_request(reading, record, cells);
    return NULL;
}

static const npuprof_column request_columns[CCU_REQUEST_WIDTH] = {CCU_REQUEST_KEYS(NUMBER_COLUMN)};
static const npuprof_table wait_tables[] = {{NPUPROF_TABLE("_ccu_waits", request_columns)}};
static const npuprof_table group_tables[] = {{NPUPROF_TABLE("_ccu_groups", request_columns)}};

const npuprof_reader ccu_wait_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "*aging.additional.ccu_wait_signal_info",
    NPUPROF_TABLES(wait_tables),
    .measure = measure_host_record,
    .feed = feed_wait,
};

const npuprof_reader ccu_group_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "*aging.additional.ccu_group_info",
    NPUPROF_TABLES(group_tables),
    .measure = measure_host_record,
    .feed = feed_group,
};
