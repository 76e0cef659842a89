#include "export/timeline/deflater.h"

#include <zlib.h>

#include "base/parallel.h"
#include "base/queue.h"
#include "export/timeline/protobuf.h"

/* The field of TracePacket that holds deflated packets. */
#define PACKET_COMPRESSED 50
#define RUNS_IN_FLIGHT 4

struct NpDeflater {
    NpOutput *output; /* It and the stream are the thread's until that is joined. */
    z_stream stream;
    NpQueue full, empty; /* GString. The deflater itself in `full` ends the thread. */
    pthread_t thread;
    bool has_thread;
};

static GString *write_run(NpDeflater *deflater, GString *packets)
{
    z_stream *stream = &deflater->stream;
    size_t room = deflateBound(stream, packets->len);
    g_autofree Bytef *deflated = g_malloc(room);
    deflateReset(stream);
    stream->next_in = (Bytef *)packets->str;
    stream->avail_in = (uInt)packets->len;
    stream->next_out = deflated;
    stream->avail_out = (uInt)room;
    if (deflate(stream, Z_FINISH) != Z_STREAM_END)
        np_output_folder_fail(deflater->output->folder, deflater->output->name, "zlib failed");

    size_t packet = np_proto_begin(g_string_truncate(packets, 0), NP_TRACE_PACKET);
    np_proto_bytes(packets, PACKET_COMPRESSED, deflated, stream->total_out);
    np_proto_end(packets, packet);
    np_output_bytes(deflater->output, packets->str, packets->len);
    return g_string_truncate(packets, 0);
}

static void *work(void *self)
{
    NpDeflater *deflater = self;
    for (void *run; (run = np_queue_pop(&deflater->full, true)) != deflater;)
        np_queue_push(&deflater->empty, write_run(deflater, run));
    return NULL;
}

NpDeflater *np_deflater_new(NpOutput *output)
{
    NpDeflater *deflater = g_new(NpDeflater, 1);
    *deflater = (NpDeflater){output};
    deflateInit(&deflater->stream, Z_BEST_SPEED); /* A failure shows when it is used. */
    for (int i = 0; i < RUNS_IN_FLIGHT; i++)
        np_queue_push(&deflater->empty, g_string_new(NULL));
    deflater->has_thread = np_worker_start(&deflater->thread, "npuprof-deflate", work, deflater);
    return deflater;
}

GString *np_deflater_add(NpDeflater *deflater, GString *packets)
{
    if (!deflater->has_thread)
        return write_run(deflater, packets);
    np_queue_push(&deflater->full, packets);
    return np_queue_pop(&deflater->empty, true);
}

void np_deflater_close(NpDeflater *deflater)
{
    if (deflater->has_thread) {
        np_queue_push(&deflater->full, deflater);
        pthread_join(deflater->thread, NULL);
    }
    np_output_close(deflater->output);
    deflateEnd(&deflater->stream);
    for (GString *run; (run = np_queue_pop(&deflater->empty, false));)
        g_string_free(run, TRUE);
    g_free(deflater);
}
