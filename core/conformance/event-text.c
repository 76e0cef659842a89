#include "conformance/event-text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *const kinds[] = {
    [NPUPROF_EVENT_TASK_START] = "task_start",
    [NPUPROF_EVENT_TASK_END] = "task_end",
    [NPUPROF_EVENT_TASK_COUNTERS] = "task_counters",
    [NPUPROF_EVENT_BLOCK_COUNTERS] = "block_counters",
    [NPUPROF_EVENT_KEYPOINT] = "keypoint",
    [NPUPROF_EVENT_FLIP] = "flip",
    [NPUPROF_EVENT_BLOCK_COUNT] = "block_count",
    [NPUPROF_EVENT_FREQUENCY] = "frequency",
    [NPUPROF_EVENT_AICPU_KERNEL] = "aicpu_kernel",
    [NPUPROF_EVENT_DAMAGE] = "damage",
    [NPUPROF_EVENT_GAP] = "gap",
    [NPUPROF_EVENT_COLLECTIVE] = "collective",
    [NPUPROF_EVENT_COLLECTIVE_EDGE] = "collective_edge",
    [NPUPROF_EVENT_COLLECTIVE_TASK] = "collective_task",
};

static const char *const classes[] = {
    [NPUPROF_TASK_OTHER] = "other",         [NPUPROF_TASK_AI_CORE] = "ai_core",
    [NPUPROF_TASK_AI_CPU] = "ai_cpu",       [NPUPROF_TASK_PLACEHOLDER] = "placeholder",
    [NPUPROF_TASK_COPY] = "copy",           [NPUPROF_TASK_NOTIFY_WAIT] = "notify_wait",
    [NPUPROF_TASK_CONDITION] = "condition",
};

#define NAME_IN(names, number) ((number) < G_N_ELEMENTS(names) ? (names)[number] : "unknown")

static void add_number(GString *text, const char *name, uint64_t value)
{
    if (value)
        g_string_append_printf(text, " %s=%" PRIu64, name, value);
}

#define ADD(owner, member) add_number(text, #member, (owner).member)

static void add_counters(GString *text, const NpKeptEvent *kept)
{
    const npuprof_counters counters = kept->event.counters;
    ADD(counters, start_tick);
    ADD(counters, cycles);
    ADD(counters, side);
    ADD(counters, core);
    ADD(counters, block);
    ADD(counters, sub_block);
    ADD(counters, leading);
    ADD(counters, overflow);
    size_t count = NPUPROF_MAX_COUNTERS;
    while (count && !kept->counters[count - 1])
        count--;
    for (size_t slot = 0; slot < count; slot++)
        g_string_append_printf(text, "%s%" PRIu64, slot ? "," : " values=", kept->counters[slot]);
}

static void add_members(GString *text, const NpKeptEvent *kept)
{
    const npuprof_event *event = &kept->event;
    switch (event->kind) {
    case NPUPROF_EVENT_TASK_START:
    case NPUPROF_EVENT_TASK_END:
        g_string_append_printf(text, " type=%s class=%s", event->edge.type_name ?: "(null)",
                               NAME_IN(classes, event->edge.task_class));
        break;
    case NPUPROF_EVENT_TASK_COUNTERS:
    case NPUPROF_EVENT_BLOCK_COUNTERS:
        add_counters(text, kept);
        break;
    case NPUPROF_EVENT_KEYPOINT:
        ADD(event->keypoint, index);
        ADD(event->keypoint, model);
        ADD(event->keypoint, point);
        break;
    case NPUPROF_EVENT_FLIP:
        ADD(event->flip, count);
        break;
    case NPUPROF_EVENT_BLOCK_COUNT:
        ADD(event->blocks, count);
        ADD(event->blocks, mix_ratio);
        break;
    case NPUPROF_EVENT_FREQUENCY:
        ADD(event->frequency, mhz);
        break;
    case NPUPROF_EVENT_AICPU_KERNEL:
        ADD(event->aicpu, end_tick);
        ADD(event->aicpu, total_ticks);
        ADD(event->aicpu, compute_us);
        ADD(event->aicpu, copy_us);
        ADD(event->aicpu, dispatch_us);
        break;
    case NPUPROF_EVENT_DAMAGE:
        ADD(event->damage, size);
        break;
    case NPUPROF_EVENT_GAP:
        ADD(event->gap, records);
        break;
    case NPUPROF_EVENT_COLLECTIVE_EDGE:
        add_number(text, "edge_stream", event->collective_edge.stream);
        add_number(text, "edge_task", event->collective_edge.task);
        ADD(event->collective_edge, is_last);
        break;
    default:
        break;
    }
}

char *np_event_text(const NpKeptEvent *kept)
{
    const npuprof_event *event = &kept->event;
    GString *text = g_string_new(NAME_IN(kinds, event->kind));
    if (!np_is_loss(event)) {
        add_number(text, "stream", event->stream == NPUPROF_NO_STREAM ? 0 : event->stream);
        ADD(*event, task);
        if (event->context != NPUPROF_NO_CONTEXT)
            g_string_append_printf(text, " context=%" PRIu32, event->context);
        ADD(*event, tick);
    }
    add_members(text, kept);
    return g_string_free(text, FALSE);
}

/* A member as np_event_text writes it: in decimal, without its last zeros. "" if only those remain.
 */
static char *plain_member(const char *member)
{
    const char *equals = strchr(member, '=');
    if (!equals)
        return g_strdup(member);
    GString *text = g_string_new_len(member, equals - member);
    size_t length = 0;
    g_auto(GStrv) values = g_strsplit(equals + 1, ",", -1);
    for (char **value = values; *value; value++) {
        bool is_hex = g_ascii_strncasecmp(*value, "0x", 2) == 0;
        guint64 number = 1;
        g_string_append_c(text, value == values ? '=' : ',');
        if (g_ascii_string_to_unsigned(*value + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0, G_MAXUINT64,
                                       &number, NULL))
            g_string_append_printf(text, "%" PRIu64, number);
        else
            g_string_append(text, *value);
        /* Context 0 is a subtask, unlike no context. */
        if (number || g_str_has_prefix(member, "context="))
            length = text->len;
    }
    return g_string_free(g_string_truncate(text, length), FALSE);
}

static int compare_words(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *plain_text(const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        g_autofree char *given = *word;
        *word = plain_member(given);
    }
    qsort(words, g_strv_length(words), sizeof *words, compare_words);
    return g_strchug(g_strjoinv(" ", words));
}

bool np_event_texts_agree(const char *first, const char *second)
{
    g_autofree char *plain_first = plain_text(first);
    g_autofree char *plain_second = plain_text(second);
    return g_str_equal(plain_first, plain_second);
}
