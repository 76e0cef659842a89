#include "analysis/host/marks.h"

#include "base/sort.h"

#define STAMP(record) ((record)->info.value.stampInfo)

static bool segment_precedes(const void *first, const void *second, const void *user G_GNUC_UNUSED)
{
    const NpMarkRecord *a = *(void *const *)first, *b = *(void *const *)second;
    return STAMP(a).markId != STAMP(b).markId ? STAMP(a).markId < STAMP(b).markId
                                              : a->info.res0 < b->info.res0;
}

/* Where the segments of one mark are. */
typedef struct {
    uint64_t id;
    guint first;
    guint count;
} Rest;

static NpRowSet find_rests(GPtrArray *segments)
{
    NpRowSet rests = np_row_set(sizeof(Rest), sizeof(uint64_t));
    np_sort(segments->pdata, segments->len, sizeof(void *), segment_precedes, NULL);
    for (guint i = segments->len; i-- > 0;) {
        const NpMarkRecord *record = segments->pdata[i];
        Rest *rest = np_row_set_get(&rests, &(uint64_t){STAMP(record).markId});
        rest->first = i;
        rest->count++;
    }
    return rests;
}

static NpName name_message(NpNames *names, const NpMarkRecord *record, const GPtrArray *segments,
                           Rest *rest)
{
    const size_t size = sizeof STAMP(record).message;
    if (!rest)
        return np_names_add_bytes(names, STAMP(record).message, size);
    g_autoptr(GString) message = g_string_new(NULL);
    for (;;) {
        g_string_append_len(message, STAMP(record).message,
                            (gssize)strnlen(STAMP(record).message, size));
        if (rest->count == 0)
            return np_names_add(names, message->str);
        rest->count--;
        record = segments->pdata[rest->first++];
    }
}

static NpHostMark read_mark(NpHostInput *input, const NpMarkRecord *record)
{
    bool extended = record->info.infoType == 1;
    return (NpHostMark){
        .start_ns = np_host_input_ns(input, STAMP(record).startTime),
        .end_ns = np_host_input_ns(input, MAX(STAMP(record).endTime, STAMP(record).startTime)),
        .id = STAMP(record).markId,
        .payload = STAMP(record).payload.ullValue,
        .pid = STAMP(record).processId,
        .thread = STAMP(record).threadId,
        .event = STAMP(record).eventType,
        .category = STAMP(record).category,
        .payload_type = (uint32_t)STAMP(record).payloadType,
        .message_type = STAMP(record).messageType,
        .domain = extended ? np_host_input_name(input, STAMP(record).domain, false) : NP_NO_NAME,
        .extended = extended,
    };
}

void np_marks_add(NpHostBatch *batch, NpHostInput *input, const NpHostCursor *cursor)
{
    g_autoptr(GPtrArray) segments = g_ptr_array_new();
    for (size_t i = 0; i < cursor->due_count; i++) {
        const NpMarkRecord *record = np_host_cursor_record(cursor, &cursor->due[i]);
        if (np_is_mark_segment(record))
            g_ptr_array_add(segments, (void *)record);
    }
    g_auto(NpRowSet) rests = find_rests(segments);

    size_t earlier = batch->mark_count;
    batch->marks = g_renew(NpHostMark, batch->marks, earlier + cursor->due_count);
    for (size_t i = 0; i < cursor->due_count; i++) {
        const NpMarkRecord *record = np_host_cursor_record(cursor, &cursor->due[i]);
        if (np_is_mark_segment(record))
            continue;
        NpHostMark mark = read_mark(input, record);
        mark.message = name_message(input->names, record, segments,
                                    mark.extended ? np_row_set_lookup(&rests, &mark.id) : NULL);
        batch->marks[batch->mark_count++] = mark;
    }
    if (earlier > 0)
        np_sort(batch->marks, batch->mark_count, sizeof *batch->marks, np_is_earlier, NULL);
}
