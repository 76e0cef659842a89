#include "export/timeline/canvas.h"

/* The vendor packs a pid from the program's, the layer and the device; 31 is the host. */
#define PIDS_PER_PROGRAM 1024
#define PIDS_PER_LAYER 32
#define HOST_SLOT 31

typedef struct {
    uint64_t key; /* First, for g_int64_hash. */
    NpTraceProcess process;
} ProcessEntry;

static guint hash_track(const void *key)
{
    const NpTraceTrack *track = key;
    return (guint)track->process->pid * 2654435761U + track->tid;
}

static gboolean same_track(const void *left, const void *right)
{
    const NpTraceTrack *a = left, *b = right;
    return a->process == b->process && a->tid == b->tid;
}

NpCanvas *np_canvas_new(NpTrace *trace, const NpProfile *profile)
{
    NpCanvas *canvas = g_new0(NpCanvas, 1);
    canvas->trace = trace;
    canvas->profile = profile;
    canvas->processes = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    canvas->tracks = g_hash_table_new_full(hash_track, same_track, g_free, NULL);
    canvas->names = g_string_chunk_new(1024);
    canvas->text = g_string_new(NULL);
    return canvas;
}

void np_canvas_free(NpCanvas *canvas)
{
    canvas->trace->close(canvas->trace);
    g_hash_table_unref(canvas->tracks);
    g_hash_table_unref(canvas->processes);
    g_string_chunk_free(canvas->names);
    g_string_free(canvas->text, TRUE);
    g_free(canvas);
}

static uint64_t pack_pid(uint32_t program, unsigned layer, int device)
{
    /* A device past the vendor's 31 continues as if under the next pid, and meets no other. */
    uint64_t page = device == NP_HOST_FOLDER ? 0 : (unsigned)device / HOST_SLOT;
    uint64_t slot = device == NP_HOST_FOLDER ? HOST_SLOT : (unsigned)device % HOST_SLOT;
    return (program + page) * PIDS_PER_PROGRAM + (uint64_t)layer * PIDS_PER_LAYER + slot;
}

const NpTraceProcess *np_canvas_process(NpCanvas *canvas, unsigned layer, int device,
                                        const char *name)
{
    uint64_t pid = pack_pid(canvas->profile->capture->pid, layer, device);
    ProcessEntry *entry = g_hash_table_lookup(canvas->processes, &pid);
    if (entry)
        return &entry->process;
    g_autofree char *label =
        device == NP_HOST_FOLDER ? g_strdup("CPU") : g_strdup_printf("NPU %d", device);
    entry = g_new(ProcessEntry, 1);
    entry->key = pid;
    entry->process = (NpTraceProcess){pid, layer, g_string_chunk_insert(canvas->names, name),
                                      g_string_chunk_insert(canvas->names, label)};
    g_hash_table_add(canvas->processes, entry);
    canvas->trace->add_process(canvas->trace, &entry->process);
    return &entry->process;
}

const NpTraceTrack *np_canvas_track(NpCanvas *canvas, const NpTraceProcess *process, uint32_t tid,
                                    const char *name_format, ...)
{
    NpTraceTrack key = {.process = process, .tid = tid};
    NpTraceTrack *track = g_hash_table_lookup(canvas->tracks, &key);
    if (track)
        return track;
    va_list arguments;
    va_start(arguments, name_format);
    g_autofree char *name = g_strdup_vprintf(name_format, arguments);
    va_end(arguments);
    track = g_memdup(&key, sizeof key);
    track->name = g_string_chunk_insert(canvas->names, name);
    track->number = g_hash_table_size(canvas->tracks);
    g_hash_table_add(canvas->tracks, track);
    canvas->trace->add_track(canvas->trace, track);
    return track;
}

const char *np_canvas_printf(NpCanvas *canvas, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_vprintf(canvas->text, format, arguments);
    va_end(arguments);
    return canvas->text->str;
}
