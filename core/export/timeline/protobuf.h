/* Protocol buffer fields, appended to a GString. Writing needs only these few rules. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

#define NP_PROTO_VARINT_ROOM 10

enum {
    NP_WIRE_VARINT = 0,
    NP_WIRE_FIXED64 = 1,
    NP_WIRE_SIZED = 2,
};

static inline size_t np_proto_encode_varint(char *at, uint64_t value)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        at[size++] = (char)(value | 0x80);
    at[size++] = (char)value;
    return size;
}

static inline void np_proto_varint(GString *out, uint64_t value)
{
    if (G_UNLIKELY(out->len + NP_PROTO_VARINT_ROOM >= out->allocated_len)) {
        size_t length = out->len;
        g_string_truncate(g_string_set_size(out, length + NP_PROTO_VARINT_ROOM), length);
    }
    out->len += np_proto_encode_varint(out->str + out->len, value);
}

static inline void np_proto_number(GString *out, unsigned field, uint64_t value)
{
    np_proto_varint(out, field << 3 | NP_WIRE_VARINT);
    np_proto_varint(out, value);
}

/* `value` points to a uint64_t or a double. */
static inline void np_proto_fixed64(GString *out, unsigned field, const void *value)
{
    np_proto_varint(out, field << 3 | NP_WIRE_FIXED64);
    g_string_append_len(out, value, 8);
}

static inline void np_proto_bytes(GString *out, unsigned field, const void *bytes, size_t size)
{
    np_proto_varint(out, field << 3 | NP_WIRE_SIZED);
    np_proto_varint(out, size);
    g_string_append_len(out, bytes, (gssize)size);
}

static inline void np_proto_text(GString *out, unsigned field, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    np_proto_bytes(out, field, valid, strlen(valid));
}

/* Opens a nested message. Give the result to np_proto_end after its fields. */
static inline size_t np_proto_begin(GString *out, unsigned field)
{
    np_proto_varint(out, field << 3 | NP_WIRE_SIZED);
    np_proto_varint(out, 0);
    return out->len;
}

static inline void np_proto_end(GString *out, size_t body)
{
    char length[NP_PROTO_VARINT_ROOM];
    size_t size = np_proto_encode_varint(length, out->len - body);
    out->str[body - 1] = length[0];
    if (size > 1)
        g_string_insert_len(out, (gssize)body, length + 1, (gssize)size - 1);
}
