#include "report/digest-sink.h"

#include "report/findings/rules.h"

/* The digest's parts, in the order in which they finish. */
static const NpDigestPart *const parts[] = {
    &np_part_origin,    &np_part_steps,  &np_part_time,  &np_part_collectives,
    &np_part_operators, &np_part_calls,  &np_part_links, &np_part_unfinished,
    &np_part_framework, &np_part_memory, &np_part_hints, &np_part_findings,
};

typedef struct {
    NpDigesting digesting;
    NpDigestReceiver *receive;
    void *user;
    void *states[G_N_ELEMENTS(parts)];
} Sink;

static bool start(void *self, NpPipeline *pipeline G_GNUC_UNUSED)
{
    Sink *sink = self;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        sink->states[i] = parts[i]->start ? parts[i]->start(&sink->digesting) : NULL;
    return true;
}

static void take(void *self, const NpChunk *chunk, void *prepared G_GNUC_UNUSED)
{
    Sink *sink = self;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i]->take)
            parts[i]->take(sink->states[i], &sink->digesting, chunk);
    }
    if (chunk->until_ns != NP_END_OF_TIME)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        parts[i]->finish(sink->states[i], &sink->digesting);
    np_record_settle(&np_digest_schema, sink->digesting.digest);
    sink->receive(g_steal_pointer(&sink->digesting.digest), sink->digesting.reading, sink->user);
}

static void free_sink(void *self)
{
    Sink *sink = self;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (sink->states[i])
            parts[i]->free(sink->states[i]);
    }
    np_digest_free(sink->digesting.digest);
    g_free(sink);
}

void np_pipeline_add_digest(NpPipeline *pipeline, const NpReading *reading, NpDigestRequest request,
                            NpDigestReceiver *receive, void *user)
{
    static const NpNodeOps ops = {.start = start, .take = take, .free = free_sink};
    NpDigest *digest = np_record_new(&np_digest_schema);
    for (uint32_t d = 0; d < reading->device_count; d++) {
        NpDeviceDigest *device = np_list_add(digest->devices, &np_device_digest_schema);
        device->id = reading->devices[d].id;
    }
    Sink *sink = g_new(Sink, 1);
    *sink =
        (Sink){{pipeline, reading, np_pipeline_names(pipeline), digest, request}, receive, user};
    np_pipeline_add(pipeline, &ops, sink);
}
