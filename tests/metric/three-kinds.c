/*
 * A chip with a third kind of core. It is the plugin that BASE_PLUGIN names, except that the
 * records of vector cores are said to be of side 2. With THIRD_KIND=beside they stay, and side 2
 * repeats each record of the cube cores. With THIRD_KIND=no-blocks, only whole tasks are counted.
 */
#include <dlfcn.h>
#include <npuprof/decoder.h>
#include <npuprof/plugin.h>
#include <stdlib.h>
#include <string.h>

__attribute__((visibility("default")))
npuprof_plugin descriptor __asm__("npuprof_plugin_descriptor");

static const npuprof_decoder *base;

typedef struct {
    npuprof_decoding callers, own;
    void *state;
} Decoding;

static void deliver(void *user, const npuprof_event *events, size_t count)
{
    const npuprof_decoding *callers = user;
    const char *mode = getenv("THIRD_KIND") ?: "";
    for (size_t i = 0; i < count; i++) {
        npuprof_event event = events[i];
        bool counts =
            event.kind == NPUPROF_EVENT_TASK_COUNTERS || event.kind == NPUPROF_EVENT_BLOCK_COUNTERS;
        if (counts && !*mode)
            event.counters.side *= 2;
        if (counts && strcmp(mode, "no-blocks") == 0)
            event.kind = NPUPROF_EVENT_TASK_COUNTERS;
        callers->deliver(callers->user, &event, 1);
        /* The ticks of the kit's samples are smaller than any device's. */
        if (counts && strcmp(mode, "beside") == 0 && event.counters.side == NPUPROF_SIDE_CUBE &&
            event.tick >> 32) {
            event.counters.side = 2;
            event.counters.leading = false;
            callers->deliver(callers->user, &event, 1);
        }
    }
}

static void *open_stream(const npuprof_stream *stream, const npuprof_decoding *callers)
{
    Decoding *decoding = malloc(sizeof *decoding);
    if (!decoding)
        return NULL;
    *decoding = (Decoding){*callers, *callers};
    decoding->own.deliver = deliver;
    decoding->own.user = &decoding->callers;
    decoding->state = base->open(stream, &decoding->own);
    return decoding;
}

static void feed(void *decoding, const void *bytes, size_t size)
{
    base->feed(((Decoding *)decoding)->state, bytes, size);
}

static void finish(void *decoding)
{
    base->finish(((Decoding *)decoding)->state);
}

static void close_stream(void *decoding)
{
    base->close(((Decoding *)decoding)->state);
    free(decoding);
}

__attribute__((constructor)) static void describe(void)
{
    static npuprof_decoder decoder;
    descriptor = *(const npuprof_plugin *)dlsym(dlopen(getenv("BASE_PLUGIN"), RTLD_NOW),
                                                "npuprof_plugin_descriptor");
    base = descriptor.decoder;
    decoder = *base;
    decoder.open = open_stream;
    decoder.feed = feed;
    decoder.finish = finish;
    decoder.close = close_stream;
    descriptor.decoder = &decoder;
}
