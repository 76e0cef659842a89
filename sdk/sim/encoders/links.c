/* Channels that a timer drives: the links, the network, the video engines and the scheduler's CPU.
 */
#include <glib.h>
#include <inttypes.h>
#include <npuprof/sim/encoders.h>

/* A text channel names its columns before its first line. */
static GString *begin_text(const npuprof_sim_channel *channel, const char *heading)
{
    GString *text = g_string_new(NULL);
    if (channel->samples == 1)
        g_string_printf(text, "%s\n", heading);
    return text;
}

static void begin_line(GString *text, const npuprof_sim_channel *channel, uint64_t now)
{
    uint64_t ns = npuprof_sim_monotonic(channel, now);
    g_string_append_printf(text, "%" PRIu64 ":%09" PRIu64, ns / NPUPROF_SIM_S, ns % NPUPROF_SIM_S);
}

static void emit_text(npuprof_sim_channel *channel, GString *text)
{
    npuprof_sim_emit(channel, text->str, text->len);
    g_string_free(text, TRUE);
}

/* A running total that has grown steadily since a while before the channel started. */
static uint64_t total(const npuprof_sim_channel *channel, uint64_t now, uint64_t per_ms)
{
    return (uint64_t)((double)(NPUPROF_SIM_S + now - channel->started) / NPUPROF_SIM_MS *
                      (double)per_ms);
}

static void sample_hccs(npuprof_sim_channel *channel, uint64_t now)
{
    GString *text = begin_text(channel, "time_stamp(s):time_stamp(ns) send_amount receive_amount");
    begin_line(text, channel, now);
    g_string_append_printf(text, " %" PRIu64 " %" PRIu64 "\n", total(channel, now, 8 << 20),
                           total(channel, now, 4 << 20));
    emit_text(channel, text);
}

static void sample_network(npuprof_sim_channel *channel, uint64_t now)
{
    const uint64_t packet_size = 1024, speed_mbits = 200000;
    GString *text = begin_text(channel, "time bandwidth rxPacket/s rxByte/s rxPackets rxBytes "
                                        "rxErrors rxDropped txPacket/s txByte/s txPackets txBytes "
                                        "txErrors txDropped funcId");
    begin_line(text, channel, now);
    g_string_append_printf(text, " %" PRIu64, speed_mbits);
    for (uint64_t way = 1; way <= 2; way++) {
        uint64_t per_ms = way * channel->argument;
        uint64_t packets = total(channel, now, per_ms);
        const uint64_t figures[] = {per_ms * 1000, per_ms * 1000 * packet_size,
                                    packets,       packets * packet_size,
                                    packets / 100, packets / 50};
        for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
            g_string_append_printf(text, " %" PRIu64, figures[i]);
    }
    g_string_append(text, " 0\n");
    emit_text(channel, text);
}

/* Seven figures, each as its least, greatest and mean. The host sends no non-posted request. */
static void sample_pcie(npuprof_sim_channel *channel, uint64_t now)
{
    enum {
        IDLE_FIGURE = 5
    };
    uint8_t record[96] = {0};
    npuprof_put_u64(record, 0, npuprof_sim_monotonic(channel, now));
    npuprof_put_u32(record, 8, channel->device);
    for (size_t figure = 0; figure < 7; figure++) {
        uint32_t mean = figure == IDLE_FIGURE ? 0 : 500 * (figure + 1) + channel->samples % 8;
        const uint32_t values[] = {mean ? mean / 2 : 0xfffff, 2 * mean, mean};
        memcpy(record + 12 + figure * sizeof values, values, sizeof values);
    }
    npuprof_sim_emit(channel, record, sizeof record);
}

/* A video decoder and an image scaler, of the one unit. */
static void sample_dvpp(npuprof_sim_channel *channel, uint64_t now)
{
    static const struct {
        unsigned type;
        uint64_t percent;
    } engines[] = {{0, 25}, {4, 50}};
    GString *text =
        begin_text(channel, "timestamp dvpp_id engine_type engine_id all_time all_frame "
                            "all_utilization proc_time proc_frame proc_utilization "
                            "last_time last_frame");
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++) {
        begin_line(text, channel, now);
        g_string_append_printf(text, " 0 %u 0 %" PRIu64 " %" PRIu64 " %" PRIu64 "%% 0 0 0%% 0 0\n",
                               engines[i].type, total(channel, now, 10 * engines[i].percent),
                               total(channel, now, 1), engines[i].percent);
    }
    emit_text(channel, text);
}

/* The request has a period, a count and that many events. The firmware is in one of three places.
 */
static void sample_scheduler_cpu(npuprof_sim_channel *channel, uint64_t now)
{
    uint8_t record[304] = {0xab, 0xab, 0xab, 0xab};
    npuprof_put_u64(record, 176, 0x20001000 + 0x40 * (channel->samples % 3));
    npuprof_put_u64(record, 184, npuprof_sim_ticks(channel, now));
    for (size_t i = 0; i < MIN(npuprof_u32(channel->request, 4), 7); i++) {
        npuprof_put_u64(record, 192 + 16 * i, npuprof_u32(channel->request, 8 + 4 * i));
        npuprof_put_u64(record, 200 + 16 * i, 100000 * (i + 1) + channel->samples);
    }
    npuprof_sim_emit(channel, record, sizeof record);
}

const npuprof_sim_encoder npuprof_sim_hccs = {.sample = sample_hccs};
const npuprof_sim_encoder npuprof_sim_network = {.sample = sample_network};
const npuprof_sim_encoder npuprof_sim_pcie = {.sample = sample_pcie};
const npuprof_sim_encoder npuprof_sim_dvpp = {.sample = sample_dvpp};
const npuprof_sim_encoder npuprof_sim_scheduler_cpu = {.sample = sample_scheduler_cpu};
