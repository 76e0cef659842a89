#include "replay/recording.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/guest.h"
#include "capture/write/files.h"
#include "collect/drain.h"
#include "operator/dump.h"

#include <fcntl.h>
#include <npuprof/hal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILES_MAX 8
#define FILE_SIZE_MAX ((long)64 << 20)
#define READER_PAUSE_NS (50 * NP_NS_PER_MS)

/* The opening callback fills the routes. Then the reader owns all, until it has been joined. */
struct NpRecording {
    npuprof_dump dump; /* First, so that the plugin's calls find the rest. */
    NpRecordingOptions options;
    NpDeviceTask *task;
    pthread_t reader;
    atomic_bool stopping;  /* It guards no other data: joining the thread does that. */
    char *_Atomic problem; /* The first. Stored by any thread, read after the task has stopped. */

    FILE *routes[PROF_CHANNEL_MAX];
    NpPassFile files[FILES_MAX + 1];
    size_t file_count;

    bool is_instruction[PROF_CHANNEL_MAX];
    char *instruction_name;
    uint32_t parts; /* How many instruction files there may be. */
};

static void note_problem(void *data, const char *sentence)
{
    NpRecording *recording = data;
    char *none = NULL;
    char *copy = g_strdup(sentence);
    if (!atomic_compare_exchange_strong(&recording->problem, &none, copy))
        g_free(copy);
}

static void add_route(void *data, G_GNUC_UNUSED uint32_t device, const npuprof_channel *channel)
{
    NpRecording *recording = data;
    if (channel->id >= PROF_CHANNEL_MAX || recording->routes[channel->id])
        return;
    if (channel->flags & NPUPROF_CHANNEL_INSTR) {
        recording->is_instruction[channel->id] = true;
        if (!recording->instruction_name)
            recording->instruction_name = g_path_get_basename(channel->name);
    } else if (recording->file_count < FILES_MAX) {
        NpPassFile *file = &recording->files[recording->file_count++];
        file->name = g_path_get_basename(channel->name);
        recording->routes[channel->id] = open_memstream(&file->bytes, &file->size);
    }
}

static char *part_path(const NpRecording *recording, uint32_t part)
{
    return g_strdup_printf("%s/%s.%u", recording->options.dump, recording->instruction_name, part);
}

static bool write_sparse(int fd, uint64_t offset, const char *bytes, size_t size,
                         uint64_t file_size)
{
    struct stat status;
    if (fstat(fd, &status) != 0 ||
        ((uint64_t)status.st_size < file_size && ftruncate(fd, (off_t)file_size) != 0))
        return false;
    return np_write_all_at(fd, offset, bytes, size);
}

static const char *write_part(npuprof_dump *dump, uint32_t part, uint64_t offset, const void *bytes,
                              size_t size, uint64_t file_size)
{
    NpRecording *recording = (NpRecording *)dump;
    g_autofree char *path = part_path(recording, part);
    if (!np_dump_may_reach(MAX(file_size, offset + size)))
        return g_strerror(errno);
    NpFd file = np_fd_adopt(open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, NP_FILE_MODE));
    if (file.number < 0)
        return g_strerror(errno);
    recording->parts = MAX(recording->parts, part + 1);
    const char *failure =
        write_sparse(file.number, offset, bytes, size, file_size) ? NULL : g_strerror(errno);
    return np_fd_close(&file) || failure ? failure : g_strerror(errno);
}

static const char *keep_in_memory(FILE *route, const void *bytes, size_t size)
{
    if (route && ftell(route) > FILE_SIZE_MAX - (long)size)
        return g_strerror(EFBIG);
    return route && fwrite(bytes, 1, size, route) == size ? NULL : g_strerror(ENOMEM);
}

static void take_data(NpRecording *recording, const NpStreamData *data, size_t size)
{
    const npuprof_channel_ops *replay =
        np_plugin_descriptor(recording->options.device->plugin)->replay;
    if (data->channel >= PROF_CHANNEL_MAX || !recording->task || recording->problem)
        return;
    const char *failure = "the plugin has no write_instr";
    if (!recording->is_instruction[data->channel])
        failure = keep_in_memory(recording->routes[data->channel], data->bytes, size);
    else if (replay->write_instr)
        failure = replay->write_instr(np_device_task_view(recording->task), data->channel,
                                      data->bytes, size, &recording->dump);
    if (!failure)
        return;
    g_autofree char *sentence =
        g_strdup_printf("cannot keep the data of channel %u: %s", data->channel, failure);
    note_problem(recording, sentence);
}

static void take_entry(void *recording, const NpEntry *entry)
{
    if (entry->kind == NP_ENTRY_STREAM)
        take_data(recording, np_entry_payload(entry), entry->size - sizeof(NpStreamData));
}

/* Takes all that is in the pool now. */
static void drain(NpRecording *recording)
{
    np_consumer_drain_entries(recording->options.consumer, take_entry, recording);
}

static void *read_until_stopped(void *data)
{
    NpRecording *recording = data;
    while (!atomic_load_explicit(&recording->stopping, memory_order_relaxed)) {
        np_consumer_wait(recording->options.consumer, NP_FROM_ALL, READER_PAUSE_NS);
        drain(recording);
    }
    return NULL;
}

static void close_routes(NpRecording *recording)
{
    for (size_t channel = 0; channel < PROF_CHANNEL_MAX; channel++)
        g_clear_pointer(&recording->routes[channel], fclose);
}

static NpRecording *recording_new(const NpRecordingOptions *options)
{
    const npuprof_instr_format *format =
        np_plugin_descriptor(options->device->plugin)->instructions;
    NpRecording *recording = g_new0(NpRecording, 1);
    recording->options = *options;
    recording->dump = (npuprof_dump){.size = sizeof recording->dump,
                                     .state = format ? g_malloc0(format->writer_state_size) : NULL,
                                     .file_limit = options->split_bytes,
                                     .write = write_part};
    return recording;
}

NpRecording *np_recording_start(const NpRecordingOptions *options, GError **error)
{
    g_autoptr(NpRecording) recording = recording_new(options);
    g_autoptr(GError) failure = NULL;
    const NpDeviceTaskOptions task_options = {.consumer = options->consumer,
                                              .device = options->device,
                                              .settings = options->settings,
                                              .pass = options->pass,
                                              .data = recording,
                                              .opening = add_route,
                                              .problem = note_problem};
    recording->task = np_device_task_start(&task_options, &failure);
    if (recording->task) {
        if (np_thread_start(&recording->reader, "npuprof-op", read_until_stopped, recording))
            return g_steal_pointer(&recording);
        np_fail_errno(&failure, "cannot start a thread");
        g_clear_pointer(&recording->task, np_device_task_free);
    }
    drain(recording); /* Otherwise the next pass would get this one's bytes. */
    np_fail(error, NP_ERROR_FAILED, "%s",
            recording->problem ? recording->problem : failure->message);
    return NULL;
}

gboolean np_recording_stop(NpRecording *recording, GError **error)
{
    np_device_task_stop(recording->task);
    atomic_store_explicit(&recording->stopping, true, memory_order_relaxed);
    np_consumer_wake(recording->options.consumer);
    pthread_join(recording->reader, NULL);
    drain(recording);
    close_routes(recording);
    return !recording->problem || np_fail(error, NP_ERROR_FAILED, "%s", recording->problem);
}

const NpPassFile *np_recording_files(const NpRecording *recording)
{
    return recording->files;
}

bool np_recording_has_instructions(const NpRecording *recording)
{
    return recording->parts > 0;
}

void np_recording_discard(NpRecording *recording)
{
    for (uint32_t part = 0; part < recording->parts; part++) {
        g_autofree char *path = part_path(recording, part);
        unlink(path);
    }
}

void np_recording_free(NpRecording *recording)
{
    g_clear_pointer(&recording->task, np_device_task_free);
    close_routes(recording);
    for (size_t i = 0; i < recording->file_count; i++) {
        g_free(recording->files[i].name);
        free(recording->files[i].bytes);
    }
    g_free(recording->instruction_name);
    g_free(recording->dump.state);
    g_free(recording->problem);
    g_free(recording);
}
