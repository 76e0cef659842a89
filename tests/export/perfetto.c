#include "export/perfetto.h"

#include <string.h>
#include <zlib.h>

#include "support/support.h"

typedef struct {
    const uint8_t *at, *end;
} Bytes;

typedef struct {
    unsigned number;
    uint64_t value; /* Of a varint or a fixed64. */
    Bytes bytes;
} Field;

static uint64_t take_varint(Bytes *bytes)
{
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
        g_assert_true(bytes->at < bytes->end && shift < 64);
        value |= (uint64_t)(*bytes->at & 0x7F) << shift;
        if (!(*bytes->at++ & 0x80))
            return value;
    }
}

static gboolean take_field(Bytes *bytes, Field *field)
{
    if (bytes->at == bytes->end)
        return FALSE;
    uint64_t tag = take_varint(bytes);
    *field = (Field){.number = (unsigned)(tag >> 3)};
    if ((tag & 7) == 0) {
        field->value = take_varint(bytes);
        return TRUE;
    }
    g_assert_true((tag & 7) == 1 || (tag & 7) == 2);
    uint64_t size = (tag & 7) == 1 ? 8 : take_varint(bytes);
    g_assert_cmpuint(size, <=, (uint64_t)(bytes->end - bytes->at));
    field->bytes = (Bytes){bytes->at, bytes->at + size};
    if ((tag & 7) == 1)
        memcpy(&field->value, bytes->at, 8);
    bytes->at += size;
    return TRUE;
}

/* All zeros if the message lacks it. */
static Field find_field(Bytes message, unsigned number)
{
    for (Field field; take_field(&message, &field);) {
        if (field.number == number)
            return field;
    }
    return (Field){0};
}

static void add_text(sqlite3 *content, unsigned kind, uint64_t id, Bytes text)
{
    char *sql = sqlite3_mprintf("INSERT INTO texts VALUES (%u, %llu, %.*Q)", kind,
                                (unsigned long long)id, (int)(text.end - text.at), text.at);
    content_execute(content, sql);
    sqlite3_free(sql);
}

static void add_event(sqlite3 *content, uint64_t time_ns, Bytes event)
{
    unsigned args = 0;
    Bytes rest = event;
    for (Field field; take_field(&rest, &field);)
        args += field.number == 4;
    double value;
    memcpy(&value, &(uint64_t){find_field(event, 44).value}, sizeof value);
    char *sql = sqlite3_mprintf("INSERT INTO events VALUES (%llu, %u, %u, %u, %u, %lld, %f, %lld)",
                                (unsigned long long)time_ns, (unsigned)find_field(event, 9).value,
                                (unsigned)find_field(event, 11).value,
                                (unsigned)find_field(event, 10).value, args,
                                (long long)find_field(event, 47).value, value,
                                (long long)find_field(find_field(event, 6).bytes, 6).value);
    content_execute(content, sql);
    sqlite3_free(sql);
}

static void read_packet(sqlite3 *content, Bytes packet)
{
    Bytes interned = find_field(packet, 12).bytes;
    for (Field entry; take_field(&interned, &entry);)
        add_text(content, entry.number, find_field(entry.bytes, 1).value,
                 find_field(entry.bytes, 2).bytes);
    Field track = find_field(packet, 60);
    /* Slices must be on threads, or Perfetto drops the arrows that are legacy events. */
    if (find_field(track.bytes, 4).number || find_field(track.bytes, 8).number)
        add_text(content, 60, find_field(track.bytes, 1).value, find_field(track.bytes, 2).bytes);
    Field event = find_field(packet, 11);
    if (event.number)
        add_event(content, find_field(packet, 8).value, event.bytes);
}

static void read_compressed(sqlite3 *content, Bytes deflated)
{
    uLongf size = 512 * 1024;
    g_autofree uint8_t *inflated = g_malloc(size);
    g_assert_cmpint(uncompress(inflated, &size, deflated.at, (uLong)(deflated.end - deflated.at)),
                    ==, Z_OK);
    Bytes packets = {inflated, inflated + size};
    for (Field packet; take_field(&packets, &packet);)
        read_packet(content, packet.bytes);
}

sqlite3 *content_of_perfetto(const char *path)
{
    sqlite3 *content = content_new();
    content_execute(content,
                    "CREATE TABLE texts (kind, id, text, PRIMARY KEY (kind, id));"
                    "CREATE TABLE events (ts, type, track, name, args, flow, value, legacy_flow)");
    gsize size = 0;
    g_autofree uint8_t *file = (uint8_t *)test_read(path, &size);
    Bytes trace = {file, file + size};
    for (Field packet; take_field(&trace, &packet);) {
        Field compressed = find_field(packet.bytes, 50);
        if (compressed.number)
            read_compressed(content, compressed.bytes);
        else
            read_packet(content, packet.bytes);
    }
    /* As Perfetto pairs them: in the order of time, an end closes the innermost open slice. */
    content_execute(
        content,
        "CREATE TABLE edges AS SELECT rowid AS place, *, (type = 2) + sum(3 - 2 * type)"
        " OVER (PARTITION BY track ORDER BY ts, rowid) AS depth FROM events WHERE type IN (1, 2);"
        "CREATE TABLE slices AS SELECT t.text AS track, n.text AS name, ts, dur, args, flow FROM"
        " (SELECT *, lead(ts) OVER (PARTITION BY track, depth ORDER BY ts, place) - ts AS dur FROM "
        "edges) e"
        " JOIN texts t ON t.kind = 60 AND t.id = e.track JOIN texts n ON n.kind = 2 AND n.id = "
        "e.name WHERE type = 1;"
        "CREATE TABLE arrows AS SELECT * FROM (SELECT lag(ts) OVER (PARTITION BY flow, legacy_flow"
        " ORDER BY ts) AS start, ts AS end FROM events WHERE flow OR legacy_flow) WHERE start "
        "NOTNULL;"
        "CREATE TABLE samples AS SELECT text AS track, ts, value FROM events"
        " JOIN texts ON kind = 60 AND id = track WHERE type = 4");
    return content;
}
