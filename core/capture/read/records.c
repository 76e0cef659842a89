#include "capture/read/records.h"

#include <inttypes.h>
#include <npuprof/bytes.h>
#include <stdbool.h>

#define MAX_RECORD_SIZE ((size_t)16 * 1024)
#define LOOKAHEAD_RECORDS 3
#define HIGHEST_LEVEL 30000

typedef struct {
    NpWindow *window;
    size_t record_size;
    uint64_t damage_offset; /* The skipped bytes that are yet to be reported. */
    uint64_t damage_size;
} Reader;

size_t np_record_size(const char *stream_name)
{
    if (g_str_has_suffix(stream_name, "_dic"))
        return 0;
    if (strstr(stream_name, "aging.api_event."))
        return 40;
    if (strstr(stream_name, "aging.compact."))
        return 64;
    return strstr(stream_name, "aging.additional.") ? 256 : 0;
}

static bool has_magic(const Reader *reader, size_t at)
{
    return at + 2 <= reader->window->size &&
           npuprof_u16(reader->window->bytes, at) == NP_RECORD_MAGIC;
}

/* The size of the whole record that seems to start here, or 0. */
static size_t size_at(const Reader *reader, size_t at)
{
    size_t left = reader->window->size - at;
    if (left < NP_RECORD_PAYLOAD || !has_magic(reader, at))
        return 0;
    size_t size = reader->record_size;
    if (size == 0)
        size =
            NP_RECORD_PAYLOAD + (size_t)npuprof_u32(reader->window->bytes, at + NP_RECORD_LENGTH);
    return size <= MIN(left, MAX_RECORD_SIZE) ? size : 0;
}

/* The magic occurs in payloads too, but seldom with a level after it. */
static inline bool is_boundary(const Reader *reader, size_t at)
{
    if (at + NP_RECORD_TYPE > reader->window->size)
        return at == reader->window->size;
    unsigned level = npuprof_u16(reader->window->bytes, at + NP_RECORD_LEVEL);
    return has_magic(reader, at) && level > 0 && level <= HIGHEST_LEVEL && level % 100 == 0;
}

/* What a record must show if it is out of step with the last good one. */
static bool is_convincing(const Reader *reader, size_t at)
{
    size_t size = size_at(reader, at);
    return size > 0 && is_boundary(reader, at) && is_boundary(reader, at + size);
}

/* Where the next record starts if the one at `at` was cut short, or else 0. */
static size_t find_tear(const Reader *reader, size_t at, size_t size)
{
    for (size_t next = at + 1; next < at + size; next++)
        if (is_convincing(reader, next))
            return next;
    return 0;
}

static void skip(Reader *reader, size_t at, size_t size)
{
    if (reader->damage_size == 0)
        reader->damage_offset = reader->window->offset + at;
    reader->damage_size += size;
}

static void report_skipped(Reader *reader)
{
    if (reader->damage_size == 0)
        return;
    size_t size = reader->record_size;
    char cause[64];
    g_snprintf(cause, sizeof cause, "%" PRIu64 " bytes hold no whole record", reader->damage_size);
    np_stream_damage(reader->window->stream, reader->damage_offset,
                     size ? (reader->damage_size + size - 1) / size : 1, cause);
    reader->damage_size = 0;
}

static bool is_in_step(const Reader *reader)
{
    return reader->damage_size == 0 ||
           (reader->record_size && reader->damage_size % reader->record_size == 0);
}

/* Visits the records in the window, and returns how many bytes it used. */
static size_t read_window(Reader *reader, NpRecordRunVisitor *visit, void *user)
{
    const NpWindow *window = reader->window;
    size_t lookahead = LOOKAHEAD_RECORDS * (reader->record_size ?: MAX_RECORD_SIZE);
    size_t end = window->run_ends ? window->size : window->size - lookahead;
    size_t at = 0;
    while (at < end) {
        size_t size = size_at(reader, at);
        if (size == 0 || !(is_in_step(reader) || is_convincing(reader, at))) {
            const uint8_t *next =
                memchr(window->bytes + at + 1, NP_RECORD_MAGIC & 0xFF, end - at - 1);
            size_t skipped = (next ? (size_t)(next - window->bytes) : end) - at;
            skip(reader, at, skipped);
            at += skipped;
            continue;
        }
        NpRecordRun run = {window->bytes + at, 0, size, window->offset + at};
        /* A length that is itself torn may reach a boundary by chance. */
        for (size_t next = at;
             reader->record_size && next < end && is_boundary(reader, next + size); next += size)
            run.count++;
        size_t tear = run.count ? 0 : find_tear(reader, at, size);
        if (tear) {
            skip(reader, at, tear - at);
            at = tear;
            continue;
        }
        run.count = MAX(run.count, 1);
        report_skipped(reader);
        window->stream->counts->kept += (int64_t)run.count;
        visit(run, user);
        at += run.count * size;
    }
    return at;
}

void np_records_read_runs(NpWindow *window, size_t size, NpRecordRunVisitor *visit, void *user)
{
    Reader reader = {.window = window, .record_size = size};
    window->stream->counts->kept = MAX(window->stream->counts->kept, 0);
    for (size_t used = 0; np_window_advance(window, used);) {
        used = read_window(&reader, visit, user);
        if (window->run_ends)
            report_skipped(&reader);
    }
}

void np_records_reject(NpStream *stream, uint64_t offset, const char *cause)
{
    stream->counts->kept--;
    np_stream_damage(stream, offset, 1, cause);
}

typedef struct {
    NpStream *stream;
    NpRecordVisitor *visit;
    void *user;
} OneByOne;

static void visit_each(NpRecordRun run, void *user)
{
    const OneByOne *each = user;
    for (size_t at = 0; at < run.count * run.size; at += run.size) {
        const char *fault = each->visit(run.bytes + at, run.size, each->user);
        if (fault)
            np_records_reject(each->stream, run.offset + at, fault);
    }
}

void np_records_read(NpStream *stream, size_t size, NpRecordVisitor *visit, void *user)
{
    g_auto(NpWindow) window = np_window_open(stream);
    stream->counts->kept = 0;
    np_records_read_runs(&window, size, visit_each, &(OneByOne){stream, visit, user});
}
