/*
 * Writes the tables of a new SQLite file as pages, from the first to the last, as sqlite.org's
 * "Database File Format" lays them out. That is several times as fast as INSERT. SQLite itself then
 * adds the schema and the indexes. One thread.
 */
#pragma once

#include "output/output.h"

#define NP_PAGE_SIZE 16384

typedef struct {
    NpOutput *output;
    uint32_t page_count;
} NpPageFile;

/* Begins with the first page of a database that has no table. Close `output` when all is done. */
NpPageFile np_page_file(NpOutput *output);

#define NP_MAX_RECORD_COLUMNS 1200

/* Where the next value of a row goes. Values are added in the order of the columns. */
typedef struct {
    uint8_t *type, *value;
} NpRecord;

/* The memory of one row at a time. */
typedef struct {
    uint8_t types[9 * NP_MAX_RECORD_COLUMNS];
    uint8_t *values;
    /* The size of `values`: always enough for a row's numbers, on top of its texts so far. */
    size_t room;
} NpRecordBuffer;

NpRecordBuffer *np_record_buffer_new(void);
void np_record_buffer_free(NpRecordBuffer *buffer);

static inline NpRecord np_record_begin(NpRecordBuffer *buffer)
{
    return (NpRecord){buffer->types, buffer->values};
}

/* Each of these returns the place after the value. */
static inline NpRecord np_record_put(NpRecord record, uint8_t type, uint64_t bits, unsigned size)
{
    memcpy(record.value, &(uint64_t){GUINT64_TO_BE(bits << (-8 * size & 63))}, 8);
    *record.type = type;
    return (NpRecord){record.type + 1, record.value + size};
}

static inline NpRecord np_record_null(NpRecord record)
{
    return np_record_put(record, 0, 0, 0);
}

static inline NpRecord np_record_integer(NpRecord record, int64_t value)
{
    /* Indexed by the bytes that the value needs: its serial type, and the size of that type. */
    static const uint8_t types[] = {1, 2, 3, 4, 5, 5, 6, 6}, sizes[] = {1, 2, 3, 4, 6, 6, 8, 8};
    int bytes = (63 - __builtin_clrsbll(value)) / 8;
    bool is_bit = (uint64_t)value <= 1;
    return np_record_put(record, is_bit ? (uint8_t)(8 + value) : types[bytes], (uint64_t)value,
                         is_bit ? 0 : sizes[bytes]);
}

static inline NpRecord np_record_real(NpRecord record, npuprof_cell value)
{
    return np_record_put(record, 7, (uint64_t)value.integer, 8);
}

/* Adds a text. It may hold any bytes, and is stored as valid UTF-8. */
NpRecord np_record_text(NpRecordBuffer *buffer, NpRecord record, const char *text);

/* Puts an integer in front of the row that ends at `record`. */
NpRecord np_record_prepend(NpRecordBuffer *buffer, NpRecord record, int64_t value);

/* A table's b-tree. Only its last leaf and a few bytes for each other leaf are in memory. */
typedef struct NpTree NpTree;

NpTree *np_tree_new(NpPageFile *file);

/* Adds the row that ends at `record`. Each rowid must be above the one before. */
void np_tree_append(NpTree *tree, int64_t rowid, const NpRecordBuffer *buffer, NpRecord record);

/* Frees a tree that has a row, and returns its root page. */
uint32_t np_tree_finish(NpTree *tree);
