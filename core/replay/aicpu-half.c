#include "replay/aicpu-half.h"

#include "plugin/vendor-names.h"

#include <pthread.h>
#include <string.h>

#define OFFSET_PAIR_SIZE (2 * sizeof(uint32_t))

struct NpAicpuHalf {
    NpCall launch; /* It points into this struct. */
    char *name;
    NpAicpuArguments arguments;
    void *event;
};

static pthread_key_t last_launch;

static void make_key(void)
{
    pthread_key_create(&last_launch, (void (*)(void *))np_aicpu_half_free);
}

NpAicpuHalf *np_aicpu_half_take(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    NpAicpuHalf *half = pthread_getspecific(last_launch);
    if (half)
        pthread_setspecific(last_launch, NULL);
    return half;
}

static void *copy_of(const void *bytes, size_t size, bool *failed)
{
    if (!bytes || !size)
        return NULL;
    void *copy = g_try_malloc(size);
    *failed |= !copy;
    return copy ? memcpy(copy, bytes, size) : NULL;
}

void np_aicpu_half_remember(const NpCall *launch)
{
    const char *name = (const char *)launch->arguments[NP_AICPU_NAME];
    const NpAicpuArguments *given = (const NpAicpuArguments *)launch->arguments[NP_AICPU_ARGUMENTS];
    if (!name || !given || !np_name_means(name, NP_MEANS_FUSED_HALF))
        return;
    NpAicpuHalf *earlier = np_aicpu_half_take();
    if (earlier)
        np_aicpu_half_free(earlier);
    g_autoptr(NpAicpuHalf) half = g_new(NpAicpuHalf, 1);
    *half = (NpAicpuHalf){*launch, g_strdup(name), *given, NULL};

    bool failed = false;
    NpAicpuArguments *own = &half->arguments;
    own->bytes = copy_of(own->bytes, own->size, &failed);
    own->host_inputs = copy_of(own->host_inputs, own->host_input_count * OFFSET_PAIR_SIZE, &failed);
    own->kernel_offsets =
        copy_of(own->kernel_offsets, own->kernel_offset_count * OFFSET_PAIR_SIZE, &failed);
    half->launch.arguments[NP_AICPU_NAME] = (uintptr_t)half->name;
    half->launch.arguments[NP_AICPU_ARGUMENTS] = (uintptr_t)own;
    if (!failed)
        pthread_setspecific(last_launch, g_steal_pointer(&half));
}

void np_aicpu_half_free(NpAicpuHalf *half)
{
    np_rt_event_free(half->event);
    g_free(half->arguments.bytes);
    g_free(half->arguments.host_inputs);
    g_free(half->arguments.kernel_offsets);
    g_free(half->name);
    g_free(half);
}

bool np_aicpu_half_belongs_to(const NpAicpuHalf *half, const char *kernel)
{
    g_autofree char *operator_name =
        g_strndup(half->name, strlen(half->name) - np_name_match(half->name, NP_MEANS_FUSED_HALF));
    return strstr(kernel, operator_name);
}

NpArguments np_aicpu_half_arguments(const NpAicpuHalf *half)
{
    if (!half || !half->arguments.bytes)
        return (NpArguments){0};
    return (NpArguments){half->arguments.bytes, half->arguments.size};
}

static void *stream_of(const NpAicpuHalf *half)
{
    return (void *)half->launch.arguments[NP_AICPU_STREAM];
}

gboolean np_aicpu_half_launch(NpAicpuHalf *half, void *communicator, void *stream, GError **error)
{
    g_clear_pointer(&half->event, np_rt_event_free);
    return (!communicator || np_rt_barrier(communicator, stream, error)) &&
           np_rt_chain(stream, stream_of(half), &half->event, error) &&
           np_rt_check(np_call_make(&half->launch), "the launch on the AI CPU", error);
}

gboolean np_aicpu_half_wait(NpAicpuHalf *half, uint64_t limit_ms, GError **error)
{
    return np_rt_wait(stream_of(half), limit_ms, error);
}
