#include "recorder/file-writes.h"

#include "base/wait.h"

#define PERIOD_NS NP_NS_PER_S
/* One write of a large tensor is counted only when it has ended. */
#define RECENT_NS (10 * NP_NS_PER_S)

enum {
    LEAST_BYTES = 1 << 20,
    /* The process writes each record to the ring, and perhaps to a capture beside it. */
    COPIES_OF_RECORDS = 2
};

static uint64_t written_by_process(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/io", (int)pid);
    g_autofree char *text = NULL;
    const char *line = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, "wchar:") : NULL;
    return line ? g_ascii_strtoull(line + strlen("wchar:"), NULL, 10) : 0;
}

static uint64_t written_to_ring(const NpRing *ring)
{
    g_autofree NpCheckpoint *checkpoint = g_new(NpCheckpoint, 1);
    np_ring_read_checkpoint(ring, checkpoint);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < checkpoint->stream_count; i++)
        bytes += checkpoint->streams[i].written;
    return bytes;
}

void np_file_writes_update(NpFileWrites *earlier, const NpRecorder *recorder)
{
    if (np_now_ns() - earlier->time_ns < PERIOD_NS)
        return;
    NpFileWrites now = {np_now_ns(), written_by_process(recorder->pid)};
    now.ring_bytes = written_to_ring(recorder->ring);
    uint64_t ours = COPIES_OF_RECORDS * (now.ring_bytes - earlier->ring_bytes);
    if (earlier->time_ns && now.process_bytes >= earlier->process_bytes + ours + LEAST_BYTES)
        recorder->ring->state->wrote_files_ns = now.time_ns;
    *earlier = now;
}

bool np_recorder_writes_files(const NpRecorder *recorder)
{
    int64_t wrote_ns = recorder->ring->state->wrote_files_ns;
    return wrote_ns > 0 && np_now_ns() - wrote_ns < RECENT_NS;
}
