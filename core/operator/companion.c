#include "operator/companion.h"

#include "plugin/vendor-names.h"

#include <pthread.h>
#include <string.h>

#define OFFSET_PAIR_SIZE (2 * sizeof(uint32_t))

struct NpCompanion {
    NpCall launch; /* It points into this struct. */
    char *name;
    NpAicpuArguments arguments;
    void *event;
};

static pthread_key_t last_launch;

static void make_key(void)
{
    pthread_key_create(&last_launch, (void (*)(void *))np_companion_free);
}

NpCompanion *np_companion_take(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    NpCompanion *companion = pthread_getspecific(last_launch);
    if (companion)
        pthread_setspecific(last_launch, NULL);
    return companion;
}

static void *copy_of(const void *bytes, size_t size, bool *failed)
{
    if (!bytes || !size)
        return NULL;
    void *copy = g_try_malloc(size);
    *failed |= !copy;
    return copy ? memcpy(copy, bytes, size) : NULL;
}

void np_companion_remember(const NpCall *launch)
{
    const char *name = (const char *)launch->arguments[NP_AICPU_NAME];
    const NpAicpuArguments *given = (const NpAicpuArguments *)launch->arguments[NP_AICPU_ARGUMENTS];
    if (!name || !given || !np_name_means(name, NP_MEANS_FUSED_HALF))
        return;
    NpCompanion *earlier = np_companion_take();
    if (earlier)
        np_companion_free(earlier);
    g_autoptr(NpCompanion) companion = g_new(NpCompanion, 1);
    *companion = (NpCompanion){*launch, g_strdup(name), *given, NULL};

    bool failed = false;
    NpAicpuArguments *own = &companion->arguments;
    own->bytes = copy_of(own->bytes, own->size, &failed);
    own->host_inputs = copy_of(own->host_inputs, own->host_input_count * OFFSET_PAIR_SIZE, &failed);
    own->kernel_offsets =
        copy_of(own->kernel_offsets, own->kernel_offset_count * OFFSET_PAIR_SIZE, &failed);
    companion->launch.arguments[NP_AICPU_NAME] = (uintptr_t)companion->name;
    companion->launch.arguments[NP_AICPU_ARGUMENTS] = (uintptr_t)own;
    if (!failed)
        pthread_setspecific(last_launch, g_steal_pointer(&companion));
}

void np_companion_free(NpCompanion *companion)
{
    np_rt_event_free(companion->event);
    g_free(companion->arguments.bytes);
    g_free(companion->arguments.host_inputs);
    g_free(companion->arguments.kernel_offsets);
    g_free(companion->name);
    g_free(companion);
}

bool np_companion_belongs_to(const NpCompanion *companion, const char *kernel)
{
    g_autofree char *operator_name =
        g_strndup(companion->name,
                  strlen(companion->name) - np_name_match(companion->name, NP_MEANS_FUSED_HALF));
    return strstr(kernel, operator_name);
}

NpArguments np_companion_arguments(const NpCompanion *companion)
{
    if (!companion || !companion->arguments.bytes)
        return (NpArguments){0};
    return (NpArguments){companion->arguments.bytes, companion->arguments.size};
}

static void *stream_of(const NpCompanion *companion)
{
    return (void *)companion->launch.arguments[NP_AICPU_STREAM];
}

gboolean np_companion_launch(NpCompanion *companion, void *communicator, void *stream,
                             GError **error)
{
    g_clear_pointer(&companion->event, np_rt_event_free);
    return (!communicator || np_rt_barrier(communicator, stream, error)) &&
           np_rt_chain(stream, stream_of(companion), &companion->event, error) &&
           np_rt_check(np_call_make(&companion->launch), "the launch on the AI CPU", error);
}

gboolean np_companion_wait(NpCompanion *companion, uint64_t limit_ms, GError **error)
{
    return np_rt_wait(stream_of(companion), limit_ms, error);
}
