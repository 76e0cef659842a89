/*
 * Each decision looks at a fixed window from the record's start, and is put off until that has
 * arrived. So the events do not depend on where the bytes were cut.
 */
#include <npuprof/chip/records.h>

#include <stdlib.h>

enum {
    MARK_SIZE = 4,
    PREFETCH_BYTES = 1024, /* The bytes were mostly written by another core, or by the kernel. */
};

static const char no_record[] = "no valid record";
static const char cut_short[] = "a record is cut short";

typedef struct {
    npuprof_batch batch;
    npuprof_format format;
    size_t record_size;
    uint64_t position; /* The offset of the first byte that is not yet decoded or skipped. */

    const char *damage; /* Why the bytes from damage_start to position are skipped; or NULL. */
    uint64_t damage_start;

    bool sequence_known;
    uint32_t next_sequence; /* Only the bits of sequence_mask count. */

    size_t held; /* The bytes from `position` that wait in `carry`. */
    uint8_t carry[];
} Records;

/* The bytes from a possible record's start to the end of what has arrived. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
    bool last; /* No more will come. */
} Window;

/* Two windows, each of two records and a mark: one that waits, and enough to get past it. */
static size_t carry_capacity(size_t record_size)
{
    return 2 * (2 * record_size + MARK_SIZE);
}

void npuprof_batch_deliver(npuprof_batch *batch)
{
    if (batch->count)
        batch->decoding->deliver(batch->decoding->user, batch->events, batch->count);
    batch->count = 0;
}

static void emit_damage(Records *records, uint64_t start, uint64_t end, const char *reason)
{
    records->batch.offset = start;
    npuprof_emit(&records->batch, NPUPROF_EVENT_DAMAGE, (npuprof_ids){0}, 0)->damage =
        (npuprof_damage){end - start, reason};
}

static void skip(Records *records, size_t size, const char *reason)
{
    if (!records->damage) {
        records->damage = reason;
        records->damage_start = records->position;
        records->sequence_known = false;
    }
    records->position += size;
}

static void end_damage(Records *records)
{
    if (records->damage)
        emit_damage(records, records->damage_start, records->position, records->damage);
    records->damage = NULL;
}

static void check_sequence(Records *records, const uint8_t *record)
{
    uint32_t mask = records->format.sequence_mask;
    uint32_t one = mask & -mask;
    uint32_t sequence = npuprof_u32(record, 0) & mask;
    if (sequence != records->next_sequence && records->sequence_known)
        npuprof_emit(&records->batch, NPUPROF_EVENT_GAP, (npuprof_ids){0}, 0)->gap.records =
            ((sequence - records->next_sequence) & mask) >> __builtin_ctz(mask);
    records->next_sequence = (sequence + one) & mask;
    records->sequence_known = true;
}

static inline void take(Records *records, const uint8_t *record)
{
    uint64_t start = records->position;
    records->position += records->record_size;
    records->batch.offset = start;
    check_sequence(records, record);
    const char *damage = records->format.decode(&records->batch, record);
    if (damage)
        emit_damage(records, start, records->position, damage);
}

static inline bool marked(const Records *records, Window window, size_t at)
{
    return at + MARK_SIZE <= window.size &&
           (npuprof_u32(window.bytes, at) & records->format.mark_mask) == records->format.mark;
}

/* A mark may occur inside a record by chance. Two that are a record apart hardly do. */
static bool confirmed(const Records *records, Window window, size_t at)
{
    size_t end = at + records->record_size;
    return marked(records, window, at) &&
           (marked(records, window, end) || (window.last && end == window.size));
}

/* Where the next record starts inside the first, which is then cut short; or 0. */
static size_t find_early_start(const Records *records, Window window)
{
    for (size_t at = 1; at < records->record_size; at++)
        if (confirmed(records, window, at))
            return at;
    return 0;
}

/* Deals with the window's first record or byte. False when that needs more bytes. */
static bool step(Records *records, Window window)
{
    size_t size = records->record_size;
    if (window.size < size)
        return false;
    if (!marked(records, window, 0)) {
        skip(records, 1, no_record);
        return true;
    }
    bool in_step = !records->damage || (records->position - records->damage_start) % size == 0;
    bool trusted = !records->format.mark_mask || (in_step && records->batch.decoding->live);
    if (!trusted && !confirmed(records, window, 0)) {
        if (!window.last && window.size < 2 * size + MARK_SIZE)
            return false;
        size_t early = in_step ? find_early_start(records, window) : 1;
        if (early) {
            skip(records, early, cut_short);
            return true;
        }
    }
    end_damage(records);
    take(records, window.bytes);
    return true;
}

/* Returns the number of bytes that it is done with. */
static size_t scan(Records *records, const uint8_t *bytes, size_t size, bool last)
{
    const uint64_t start = records->position;
    const size_t record_size = records->record_size;
    Window window;
    do {
        size_t done = records->position - start;
        window = (Window){bytes + done, size - done, last};
        /* The usual case: a sound record, followed by another. */
        if (!records->damage && marked(records, window, 0))
            for (; marked(records, window, record_size); window.size -= record_size) {
                if (window.size > PREFETCH_BYTES)
                    __builtin_prefetch(window.bytes + PREFETCH_BYTES);
                take(records, window.bytes);
                window.bytes += record_size;
            }
    } while (step(records, window));
    /* Events point into the bytes. */
    npuprof_batch_deliver(&records->batch);
    return records->position - start;
}

void *npuprof_records_open(const npuprof_stream *stream, const npuprof_decoding *decoding)
{
    Records *records = calloc(1, sizeof *records + carry_capacity(stream->record_size));
    if (!records)
        return NULL;
    records->batch.decoding = decoding;
    records->format = *(const npuprof_format *)stream->format;
    records->record_size = stream->record_size;
    return records;
}

void npuprof_records_feed(void *state, const void *bytes, size_t size)
{
    Records *records = state;
    const uint8_t *next = bytes;
    if (!size)
        return;
    if (records->held) {
        size_t room = carry_capacity(records->record_size) - records->held;
        size_t added = size < room ? size : room;
        memcpy(records->carry + records->held, next, added);
        size_t filled = records->held + added;
        size_t left = filled - scan(records, records->carry, filled, false);
        if (added == size) {
            memmove(records->carry, records->carry + filled - left, left);
            records->held = left;
            return;
        }
        /* Less than a window is left and more than one was added, so it is all in the input. */
        next += added - left;
        size -= added - left;
    }
    records->held = size - scan(records, next, size, false);
    memcpy(records->carry, next + size - records->held, records->held);
}

void npuprof_records_finish(void *state)
{
    Records *records = state;
    size_t left = records->held - scan(records, records->carry, records->held, true);
    if (left)
        skip(records, left, cut_short);
    end_damage(records);
    npuprof_batch_deliver(&records->batch);
    records->held = 0;
    records->sequence_known = false;
}

void npuprof_records_close(void *state)
{
    free(state);
}

void npuprof_records_stamp(const npuprof_stream *stream, uint32_t index, void *record)
{
    const npuprof_format *format = stream->format;
    uint32_t mask = format->sequence_mask;
    uint32_t first = format->example ? format->example : npuprof_u32(record, 0);
    uint32_t kept = first & ~(format->mark_mask | mask);
    npuprof_put_u32(record, 0, kept | format->mark | (index * (mask & -mask) & mask));
    if (format->complete_example)
        format->complete_example(record);
}
