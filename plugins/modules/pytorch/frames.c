/* Replays each thread's Python calls and returns into frames. */
#include <string.h>

#include "profile.h"

/* Between a module's class and its address. */
#define MODULE_MARK "######"

/* What the frames of one name have in common. */
typedef struct {
    Text name, module;
    uint32_t instance;
} Callee;

typedef struct {
    GArray *open;          /* Frame */
    GHashTable *callees;   /* Text -> Callee */
    GHashTable *instances; /* Class -> how many of its modules this thread has met. */
    int64_t events;
    int64_t last_ns;
} Thread;

static Thread *thread_of(GHashTable *threads, uint32_t id)
{
    Thread *thread = g_hash_table_lookup(threads, GUINT_TO_POINTER(id));
    if (thread)
        return thread;
    thread = g_new(Thread, 1);
    *thread = (Thread){g_array_new(FALSE, FALSE, sizeof(Frame)),
                       g_hash_table_new_full(NULL, NULL, NULL, g_free),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_hash_table_insert(threads, GUINT_TO_POINTER(id), thread);
    return thread;
}

static const Callee *callee_of(npuprof_reading *reading, const Thread *thread, Text name)
{
    Callee *callee = g_hash_table_lookup(thread->callees, GUINT_TO_POINTER(name));
    if (callee)
        return callee;
    callee = g_new(Callee, 1);
    *callee = (Callee){name};
    g_hash_table_insert(thread->callees, GUINT_TO_POINTER(name), callee);
    const char *text = reading->text_of(reading, text_cell(name));
    const char *mark = text ? strstr(text, MODULE_MARK) : NULL;
    if (!mark)
        return callee;
    char *class = g_strndup(text, (size_t)(mark - text));
    callee->instance = GPOINTER_TO_UINT(g_hash_table_lookup(thread->instances, class));
    g_autofree char *title = g_strdup_printf("nn.Module: %s_%u", class, callee->instance);
    callee->name = text_in(npuprof_text(reading, title));
    callee->module = text_in(npuprof_text(reading, strchr(title, ' ') + 1));
    g_hash_table_insert(thread->instances, class, GUINT_TO_POINTER(callee->instance + 1));
    return callee;
}

static Text name_of(const Profile *profile, const PythonEvent *event)
{
    Text found = GPOINTER_TO_UINT(
        event->is_named ? g_hash_table_lookup(profile->module_calls, GSIZE_TO_POINTER(event->order))
                        : g_hash_table_lookup(profile->frame_names, GSIZE_TO_POINTER(event->key)));
    return found || !event->is_named ? found : (Text)event->key;
}

static void close_frame(const Profile *profile, const Thread *thread)
{
    Frame *frame = &g_array_index(thread->open, Frame, thread->open->len - 1);
    frame->end_ns = thread->last_ns;
    sorter_add(profile->sorted[FRAMES], frame);
    g_array_set_size(thread->open, thread->open->len - 1);
}

static void replay(npuprof_reading *reading, const Profile *profile, Sorter *events)
{
    g_autoptr(GHashTable) threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    int64_t order = 0;
    for (const PythonEvent *event = sorter_rewind(events); event; event = sorter_next(events)) {
        Thread *thread = thread_of(threads, event->thread);
        guint depth = thread->open->len;
        thread->last_ns = event->time_ns;
        if (!event->is_return) {
            const Callee *callee = callee_of(reading, thread, name_of(profile, event));
            const Frame frame = {
                .start_ns = event->time_ns,
                .order = order++,
                .id = thread->events,
                .parent = depth ? g_array_index(thread->open, Frame, depth - 1).id : 0,
                .thread = event->thread,
                .name = callee->name,
                .module = callee->module,
                .instance = callee->instance,
            };
            g_array_append_val(thread->open, frame);
        } else if (depth) {
            close_frame(profile, thread);
        }
        thread->events++;
    }

    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, threads);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        const Thread *thread = value;
        while (thread->open->len)
            close_frame(profile, thread);
        g_array_unref(thread->open);
        g_hash_table_unref(thread->callees);
        g_hash_table_unref(thread->instances);
    }
}

void replay_frames(npuprof_reading *reading, Profile *profile)
{
    replay(reading, profile, profile->sorted[PYTHON_EVENTS]);
    replay(reading, profile, profile->sorted[OLD_PYTHON_EVENTS]);
}
