/*
 * Writes the tables of a new SQLite file as pages, from the first to the last, as sqlite.org's
 * "Database File Format" lays them out. That is ten times as fast as INSERT. SQLite itself then
 * adds the schema and the indexes. One thread.
 */
#pragma once

#include "export/output.h"

#define NP_PAGE_SIZE 16384

typedef struct {
    NpOutput *output;
    uint32_t page_count;
} NpPageFile;

/* Begins with the first page of a database that has no table. Close `output` when all is done. */
NpPageFile np_page_file(NpOutput *output);

/* One row's values, encoded. Add them in the order of the columns. */
typedef struct {
    NpOutput *types, *values;
} NpRecord;

static inline uint8_t *np_put_varint(uint8_t *at, uint64_t value)
{
    if (G_LIKELY(value < 0x80)) {
        *at = (uint8_t)value;
        return at + 1;
    }
    /* Seven bits to a byte, the highest first, but a ninth byte has eight. */
    bool nine = value >> 56;
    at[8] = (uint8_t)value;
    value >>= nine ? 8 : 0;
    int count = nine ? 8 : (70 - __builtin_clzll(value)) / 7;
    for (int i = count - 1; i >= 0; i--, value >>= 7)
        at[i] = (uint8_t)(value | 0x80);
    at[count - 1] &= nine ? 0xFF : 0x7F;
    return at + count + nine;
}

static inline void np_record_put(NpRecord record, uint8_t type, uint64_t bits, unsigned size)
{
    uint64_t big_endian = GUINT64_TO_BE(bits << (-8 * size & 63));
    memcpy(np_output_room(record.values, 8), &big_endian, 8);
    record.values->at += size;
    np_output_char(record.types, (char)type);
}

static inline void np_record_null(NpRecord record)
{
    np_output_char(record.types, 0);
}

static inline void np_record_integer(NpRecord record, int64_t value)
{
    /* By the bytes that the value needs: its serial type, and the bytes that this has. */
    static const uint8_t types[] = {1, 2, 3, 4, 5, 5, 6, 6}, sizes[] = {1, 2, 3, 4, 6, 6, 8, 8};
    int bytes = (63 - __builtin_clrsbll(value)) / 8;
    if ((uint64_t)value <= 1)
        np_record_put(record, (uint8_t)(8 + value), 0, 0);
    else
        np_record_put(record, types[bytes], (uint64_t)value, sizes[bytes]);
}

static inline void np_record_real(NpRecord record, npuprof_cell value)
{
    np_record_put(record, 7, (uint64_t)value.integer, 8);
}

/* Any bytes: they are stored as valid UTF-8. */
void np_record_text(NpRecord record, const char *text);

/* A table's b-tree. Only its last leaf and a few bytes for each other leaf are in memory. */
typedef struct NpTree NpTree;

NpTree *np_tree_new(NpPageFile *file);

/* Each rowid must be above the one before. Empties the record. */
void np_tree_append(NpTree *tree, int64_t rowid, NpRecord record);

/* Frees a tree that has a row, and returns its root page. */
uint32_t np_tree_finish(NpTree *tree);
