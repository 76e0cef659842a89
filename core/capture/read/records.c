#include "capture/read/records.h"

#include <inttypes.h>
#include <npuprof/bytes.h>
#include <stdbool.h>

#include "capture/read/stream.h"

#define MAX_RECORD_SIZE ((size_t)16 * 1024)
#define LOOKAHEAD (3 * MAX_RECORD_SIZE)
#define HIGHEST_LEVEL 30000

typedef struct {
    NpWindow window;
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
    return at + 2 <= reader->window.size &&
           npuprof_u16(reader->window.bytes, at) == NP_RECORD_MAGIC;
}

/* The size of the whole record that seems to start here, or 0. */
static size_t size_at(const Reader *reader, size_t at)
{
    size_t left = reader->window.size - at;
    if (left < NP_RECORD_PAYLOAD || !has_magic(reader, at))
        return 0;
    size_t size = reader->record_size;
    if (size == 0)
        size = NP_RECORD_PAYLOAD + (size_t)npuprof_u32(reader->window.bytes, at + NP_RECORD_LENGTH);
    return size <= MIN(left, MAX_RECORD_SIZE) ? size : 0;
}

/* The magic occurs in payloads too, but seldom with a level after it. */
static bool is_boundary(const Reader *reader, size_t at)
{
    if (at + NP_RECORD_TYPE > reader->window.size)
        return at == reader->window.size;
    unsigned level = npuprof_u16(reader->window.bytes, at + NP_RECORD_LEVEL);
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
        reader->damage_offset = reader->window.offset + at;
    reader->damage_size += size;
}

static void report_skipped(Reader *reader)
{
    if (reader->damage_size == 0)
        return;
    size_t size = reader->record_size;
    char cause[64];
    g_snprintf(cause, sizeof cause, "%" PRIu64 " bytes hold no whole record", reader->damage_size);
    np_stream_damage(reader->window.stream, reader->damage_offset,
                     size ? (reader->damage_size + size - 1) / size : 1, cause);
    reader->damage_size = 0;
}

static bool is_in_step(const Reader *reader)
{
    return reader->damage_size == 0 ||
           (reader->record_size && reader->damage_size % reader->record_size == 0);
}

/* Returns the bytes used. */
static size_t read_window(Reader *reader, NpRecordVisitor *visit, void *user)
{
    const NpWindow *window = &reader->window;
    size_t end = window->run_ends ? window->size : window->size - LOOKAHEAD;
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
        /* A length that is itself torn may reach a boundary by chance. */
        bool is_sure = reader->record_size && is_boundary(reader, at + size);
        size_t tear = is_sure ? 0 : find_tear(reader, at, size);
        if (tear) {
            skip(reader, at, tear - at);
            at = tear;
            continue;
        }
        report_skipped(reader);
        const char *fault = visit(window->bytes + at, size, user);
        if (fault)
            np_stream_damage(window->stream, window->offset + at, 1, fault);
        else
            window->stream->tally->kept++;
        at += size;
    }
    return at;
}

void np_records_read(NpStream *stream, size_t size, NpRecordVisitor *visit, void *user)
{
    Reader reader = {.window = np_window_open(stream), .record_size = size};
    stream->tally->kept = 0;
    size_t used = 0;
    while (np_window_advance(&reader.window, used)) {
        used = read_window(&reader, visit, user);
        if (reader.window.run_ends)
            report_skipped(&reader);
    }
    np_window_close(&reader.window);
}
