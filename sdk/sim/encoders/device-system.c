/* The system sampler on the device: blocks of text from its /proc, cut into named packets. */
#include "../driver/channel.h"

#include <inttypes.h>
#include <npuprof/sim/encoders.h>

enum {
    PACKET_SIZE = 1216,
    PIECE_SIZE = 1032,
    CPU_COUNT = 8,
    PID = 3100,
};

/* Each CPU's ticks in a sample: user, nice, system, idle, waiting, interrupts, soft interrupts. */
static void append_cpu_line(GString *text, const char *label, uint64_t samples)
{
    static const unsigned ticks[] = {4, 0, 1, 4, 0, 1, 0, 0, 0, 0};
    g_string_append(text, label);
    for (size_t i = 0; i < G_N_ELEMENTS(ticks); i++)
        g_string_append_printf(text, " %" PRIu64, ticks[i] * samples);
    g_string_append_c(text, '\n');
}

static void append_cpus(GString *text, uint64_t samples)
{
    append_cpu_line(text, "cpu ", CPU_COUNT * samples);
    for (unsigned cpu = 0; cpu < CPU_COUNT; cpu++) {
        g_autofree char *label = g_strdup_printf("cpu%u", cpu);
        append_cpu_line(text, label, samples);
    }
    g_string_append(text, "intr 1");
    /* The line is long, so that a block takes several packets. */
    for (unsigned line = 0; line < 600; line++)
        g_string_append(text, " 0");
    g_string_append(text, "\nctxt 1\n");
}

static void append_memory(GString *text, uint64_t samples)
{
    g_string_append_printf(text,
                           "MemTotal:       24000000 kB\nMemFree:        %" PRIu64 " kB\n"
                           "Buffers:               0 kB\nCached:           500000 kB\n"
                           "SwapCached:            0 kB\nShmem:            300000 kB\n"
                           "CommitLimit:    12000000 kB\nCommitted_AS:     900000 kB\n"
                           "HugePages_Total:     120\nHugePages_Free:       60\n",
                           21000000 - 1024 * (samples % 8));
}

static void append_process(GString *text, uint64_t samples)
{
    g_string_append_printf(
        text,
        "ProcessName:aicpu_scheduler\n%d (aicpu_scheduler) S 1 1 1 0 -1 0 0 0 0 0 "
        "%" PRIu64 " %" PRIu64 " 0 0 20 0\n",
        PID, 16 * samples, 4 * samples);
    append_cpu_line(text, "cpu ", CPU_COUNT * samples);
}

static void append_process_memory(GString *text, uint64_t samples)
{
    g_string_append_printf(text,
                           "ProcessName:aicpu_scheduler\n90000 %" PRIu64 " 3000 10 0 8000 0\n",
                           12000 + samples % 8);
}

static void emit_packets(npuprof_sim_channel *channel, const char *name, const GString *text)
{
    for (size_t done = 0; done < text->len; done += PIECE_SIZE) {
        uint8_t packet[PACKET_SIZE] = {0x5a, 0x5a, 0x5a, 0x5a};
        size_t size = MIN(text->len - done, PIECE_SIZE);
        npuprof_put_u32(packet, 12, PACKET_SIZE - 16);
        npuprof_put_u64(packet, 24, size);
        memcpy(packet + 40, text->str + done, size);
        g_strlcpy((char *)packet + 1072, name, 64);
        npuprof_sim_emit(channel, packet, sizeof packet);
    }
}

static void sample(npuprof_sim_channel *channel, uint64_t now)
{
    /* A name ends with a tag, and "null" is none. */
    static const struct {
        const char *name;
        void (*append)(GString *text, uint64_t samples);
        bool of_process;
    } files[] = {
        {"SystemCpuUsage.data.null", append_cpus},
        {"Memory.data.null", append_memory},
        {"3100-CpuUsage.data.null", append_process, true},
        {"3100-Memory.data.null", append_process_memory, true},
    };
    const SimDevice *device = sim_device(channel->device);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        if (!(files[i].of_process ? device->samples_processes : device->samples_system))
            continue;
        g_string_printf(text, "TimeStamp:%" PRIu64 "\nIndex:%" PRIu64 "\nDataLen:0\n",
                        npuprof_sim_monotonic(channel, now), channel->samples - 1);
        files[i].append(text, 1000 + channel->samples);
        g_string_append_c(text, '\n');
        emit_packets(channel, files[i].name, text);
    }
}

const npuprof_sim_encoder npuprof_sim_device_system = {.sample = sample};
