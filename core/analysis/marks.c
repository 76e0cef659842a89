/* The program's own marks and ranges. A long message comes in several records. */
#include "analysis/host.h"
#include "analysis/sort.h"

enum {
    TEXT = 100,
    TEXT_SIZE = 156
};

/* A record that continues the message of another. */
typedef struct {
    uint64_t id;
    uint32_t number;
    char text[TEXT_SIZE];
} Segment;

typedef struct {
    NpHost *host;
    GArray *segments;
} Reader;

static const char *read_mark(const uint8_t *record, size_t size G_GNUC_UNUSED, void *user)
{
    Reader *reader = user;
    NpHost *host = reader->host;
    NpMark mark = {
        .device_start_ns = NP_NO_TIME,
        .device_end_ns = NP_NO_TIME,
        .device = NP_NONE,
        .extended = npuprof_u16(record, 24) == 1,
        .pid = npuprof_u32(record, 36),
        .thread = npuprof_u32(record, 40),
        .category = npuprof_u32(record, 44),
        .event = npuprof_u32(record, 48),
        .payload_type = npuprof_u32(record, 52),
        .payload = npuprof_u64(record, 56),
        .id = npuprof_u64(record, 80),
        .message_type = (int32_t)npuprof_u32(record, 96),
    };
    if (mark.extended && npuprof_u16(record, 26) > 0) {
        Segment segment = {mark.id, npuprof_u16(record, 26)};
        memcpy(segment.text, record + TEXT, TEXT_SIZE);
        g_array_append_val(reader->segments, segment);
        return NULL;
    }
    uint64_t start = npuprof_u64(record, 64);
    if (!np_record_time(&host->clock, start, &mark.start_ns) ||
        !np_record_time(&host->clock, MAX(npuprof_u64(record, 72), start), &mark.end_ns))
        return NP_BAD_TIME;
    mark.message = np_names_add_bytes(host->profile->names, (const char *)record + TEXT, TEXT_SIZE);
    if (mark.extended)
        mark.domain = np_dictionary_label(&host->dictionary, npuprof_u64(record, 88));
    g_array_append_val(host->profile->marks, mark);
    return NULL;
}

static bool segment_precedes(const void *first, const void *second, const void *user G_GNUC_UNUSED)
{
    const Segment *a = first;
    const Segment *b = second;
    return a->id != b->id ? a->id < b->id : a->number < b->number;
}

typedef struct {
    uint64_t id;
    guint first;
    guint count;
} Rest;

static void append_segments(NpProfile *profile, GArray *segments)
{
    np_sort_array(segments, segment_precedes);
    g_auto(NpRowSet) rests = np_row_set(sizeof(Rest), sizeof(uint64_t));
    for (guint i = segments->len; i-- > 0;) {
        Rest *rest = np_row_set_get(&rests, &g_array_index(segments, Segment, i).id);
        rest->first = i;
        rest->count++;
    }
    for (guint i = 0; i < profile->marks->len; i++) {
        NpMark *mark = &g_array_index(profile->marks, NpMark, i);
        Rest *rest = mark->extended ? np_row_set_lookup(&rests, &mark->id) : NULL;
        if (!rest || rest->count == 0)
            continue;
        g_autoptr(GString) message = g_string_new(np_name(profile, mark->message));
        for (; rest->count > 0; rest->count--) {
            const char *text = g_array_index(segments, Segment, rest->first++).text;
            g_string_append_len(message, text, (gssize)strnlen(text, TEXT_SIZE));
        }
        mark->message = np_names_add(profile->names, message->str);
    }
}

void np_host_read_marks(NpHost *host)
{
    g_autoptr(GArray) segments = g_array_new(FALSE, FALSE, sizeof(Segment));
    np_host_read_records(host, "additional.msproftx", read_mark, &(Reader){host, segments});
    append_segments(host->profile, segments);
    np_sort_array(host->profile->marks, np_is_earlier);
}
