#include "export/database/pages.h"

#define FILE_HEADER_SIZE 100
#define LEAF_TYPE 13
#define LEAF_HEADER_SIZE 8
#define INTERIOR_TYPE 5
#define INTERIOR_HEADER_SIZE 12
#define VARINT_ROOM 9
#define NUMBERS_ROOM ((size_t)8 * (NP_MAX_RECORD_COLUMNS + 1))

/* A cell has its pointer, a child's number and a key. */
#define MAX_CHILDREN ((NP_PAGE_SIZE - INTERIOR_HEADER_SIZE) / (2 + 4 + VARINT_ROOM))

/* How much of a record stays in its leaf; the rest goes to overflow pages. */
#define MAX_LOCAL (NP_PAGE_SIZE - 35)
#define MIN_LOCAL ((NP_PAGE_SIZE - 12) * 32 / 255 - 23)
#define OVERFLOW_SIZE (NP_PAGE_SIZE - 4)

/* SQLite keeps its locks in the page at 1 GiB, and never any data. */
#define LOCK_PAGE ((1U << 30) / NP_PAGE_SIZE + 1)

/* Pointers to the cells follow the header, and the cells fill the page from its end. */
typedef struct {
    size_t pointers_end, cells_start, cell_count;
    uint8_t bytes[NP_PAGE_SIZE];
} Page;

typedef struct {
    uint32_t page;
    int64_t last_rowid;
} Child;

struct NpTree {
    NpPageFile *file;
    GArray *leaves; /* Child */
    int64_t last_rowid;
    Page page;
};

static void put_16(uint8_t *at, size_t value)
{
    memcpy(at, &(uint16_t){GUINT16_TO_BE((uint16_t)value)}, 2);
}

static void put_32(uint8_t *at, uint32_t value)
{
    memcpy(at, &(uint32_t){GUINT32_TO_BE(value)}, 4);
}

/* A varint has seven bits to a byte, the highest first, but a ninth byte has eight. */
static inline size_t varint_size(uint64_t value)
{
    return value >> 56 ? 9 : (size_t)(70 - __builtin_clzll(value | 1)) / 7;
}

static inline uint8_t *put_varint(uint8_t *at, uint64_t value)
{
    if (G_LIKELY(value < 0x80)) {
        *at = (uint8_t)value;
        return at + 1;
    }
    size_t size = varint_size(value);
    at[size - 1] = (uint8_t)(size == 9 ? value : value & 0x7F);
    value >>= size == 9 ? 8 : 7;
    for (size_t i = size - 1; i-- > 0; value >>= 7)
        at[i] = (uint8_t)(value | 0x80);
    return at + size;
}

static uint32_t page_after(uint32_t page)
{
    return page + 1 + (page + 1 == LOCK_PAGE);
}

static uint32_t write_page(NpPageFile *file, const uint8_t *bytes)
{
    for (uint32_t number = page_after(file->page_count); file->page_count < number;
         file->page_count++)
        np_output_bytes(file->output, bytes, NP_PAGE_SIZE);
    return file->page_count;
}

NpPageFile np_page_file(NpOutput *output)
{
    /* The count of pages stays 0, which makes SQLite take it from the file's size. */
    uint8_t first[NP_PAGE_SIZE] = "SQLite format 3";
    put_16(first + 16, NP_PAGE_SIZE);
    /* Versions for writing and reading, reserved bytes, and the three fixed payload fractions. */
    memcpy(first + 18, (const uint8_t[]){1, 1, 0, 64, 32, 32}, 6);
    put_32(first + 44, 4); /* The schema's format. */
    put_32(first + 56, 1); /* UTF-8 */
    first[FILE_HEADER_SIZE] = LEAF_TYPE;
    put_16(first + FILE_HEADER_SIZE + 5, NP_PAGE_SIZE);
    NpPageFile file = {output};
    write_page(&file, first);
    return file;
}

NpRecordBuffer *np_record_buffer_new(void)
{
    NpRecordBuffer *buffer = g_new(NpRecordBuffer, 1);
    buffer->room = NUMBERS_ROOM;
    buffer->values = g_malloc(buffer->room);
    return buffer;
}

void np_record_buffer_free(NpRecordBuffer *buffer)
{
    g_free(buffer->values);
    g_free(buffer);
}

NpRecord np_record_text(NpRecordBuffer *buffer, NpRecord record, const char *text)
{
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    size_t length = strlen(mended ? mended : text), used = (size_t)(record.value - buffer->values);
    if (used + length + NUMBERS_ROOM > buffer->room) {
        buffer->room = 2 * (used + length) + NUMBERS_ROOM;
        buffer->values = g_realloc(buffer->values, buffer->room);
    }
    return (NpRecord){put_varint(record.type, 13 + 2 * length),
                      mempcpy(buffer->values + used, mended ? mended : text, length)};
}

NpRecord np_record_prepend(NpRecordBuffer *buffer, NpRecord record, int64_t value)
{
    memmove(buffer->types + 1, buffer->types, (size_t)(record.type - buffer->types));
    memmove(buffer->values + 8, buffer->values, (size_t)(record.value - buffer->values));
    np_record_put(np_record_begin(buffer), 6, (uint64_t)value, 8);
    return (NpRecord){record.type + 1, record.value + 8};
}

static void begin_page(Page *page, uint8_t type)
{
    page->pointers_end = type == LEAF_TYPE ? LEAF_HEADER_SIZE : INTERIOR_HEADER_SIZE;
    page->cells_start = NP_PAGE_SIZE;
    page->cell_count = 0;
    memset(page->bytes, 0, page->pointers_end);
    page->bytes[0] = type;
}

static uint8_t *add_cell(Page *page, size_t size)
{
    page->cells_start -= size;
    put_16(page->bytes + page->pointers_end, page->cells_start);
    page->pointers_end += 2;
    page->cell_count++;
    return page->bytes + page->cells_start;
}

static Child end_page(NpTree *tree, int64_t last_rowid)
{
    Page *page = &tree->page;
    put_16(page->bytes + 3, page->cell_count);
    put_16(page->bytes + 5, page->cells_start);
    memset(page->bytes + page->pointers_end, 0, page->cells_start - page->pointers_end);
    return (Child){write_page(tree->file, page->bytes), last_rowid};
}

NpTree *np_tree_new(NpPageFile *file)
{
    NpTree *tree = g_new(NpTree, 1);
    tree->file = file;
    tree->leaves = g_array_new(FALSE, FALSE, sizeof(Child));
    begin_page(&tree->page, LEAF_TYPE);
    return tree;
}

static void end_leaf(NpTree *tree)
{
    Child leaf = end_page(tree, tree->last_rowid);
    g_array_append_val(tree->leaves, leaf);
    begin_page(&tree->page, LEAF_TYPE);
}

static inline uint8_t *add_leaf_cell(NpTree *tree, int64_t rowid, size_t size)
{
    if (G_UNLIKELY(tree->page.cells_start - tree->page.pointers_end < size + 2))
        end_leaf(tree);
    tree->last_rowid = rowid;
    return add_cell(&tree->page, size);
}

/* Returns the first page of the chain. */
static uint32_t write_overflow(NpPageFile *file, const uint8_t *bytes, size_t size)
{
    uint32_t first = page_after(file->page_count);
    for (size_t done = 0; done < size; done += OVERFLOW_SIZE) {
        uint8_t page[NP_PAGE_SIZE] = {0};
        if (size - done > OVERFLOW_SIZE)
            put_32(page, page_after(page_after(file->page_count)));
        memcpy(page + 4, bytes + done, MIN(size - done, OVERFLOW_SIZE));
        write_page(file, page);
    }
    return first;
}

/* A record's header counts its own length, which has two bytes at most. */
static inline size_t header_size(size_t types)
{
    return types + (types < 127 ? 1 : 2);
}

static inline void put_cell(uint8_t *at, int64_t rowid, const NpRecordBuffer *buffer, size_t types,
                            size_t values)
{
    at = put_varint(put_varint(at, header_size(types) + values), (uint64_t)rowid);
    memcpy(mempcpy(put_varint(at, header_size(types)), buffer->types, types), buffer->values,
           values);
}

void np_tree_append(NpTree *tree, int64_t rowid, const NpRecordBuffer *buffer, NpRecord record)
{
    size_t types = (size_t)(record.type - buffer->types);
    size_t values = (size_t)(record.value - buffer->values);
    size_t size = header_size(types) + values;
    size_t before = varint_size(size) + varint_size((uint64_t)rowid);
    if (G_LIKELY(size <= MAX_LOCAL)) {
        put_cell(add_leaf_cell(tree, rowid, before + size), rowid, buffer, types, values);
        return;
    }
    g_autofree uint8_t *whole = g_malloc(before + size);
    put_cell(whole, rowid, buffer, types, values);
    size_t local = MIN_LOCAL + (size - MIN_LOCAL) % OVERFLOW_SIZE;
    local = local <= MAX_LOCAL ? local : MIN_LOCAL;
    uint32_t rest = write_overflow(tree->file, whole + before + local, size - local);
    put_32(mempcpy(add_leaf_cell(tree, rowid, before + local + 4), whole, before + local), rest);
}

static Child write_interior(NpTree *tree, const Child *children, size_t count)
{
    begin_page(&tree->page, INTERIOR_TYPE);
    for (size_t i = 0; i + 1 < count; i++) {
        uint8_t cell[4 + VARINT_ROOM];
        put_32(cell, children[i].page);
        size_t size = (size_t)(put_varint(cell + 4, (uint64_t)children[i].last_rowid) - cell);
        memcpy(add_cell(&tree->page, size), cell, size);
    }
    put_32(tree->page.bytes + 8, children[count - 1].page);
    return end_page(tree, children[count - 1].last_rowid);
}

uint32_t np_tree_finish(NpTree *tree)
{
    end_leaf(tree);
    Child *level = (Child *)tree->leaves->data;
    /* Children are shared out evenly, since SQLite takes a page with only one for corrupt. */
    for (size_t count = tree->leaves->len; count > 1;) {
        size_t pages = (count + MAX_CHILDREN - 1) / MAX_CHILDREN;
        for (size_t i = 0; i < pages; i++) {
            size_t first = i * count / pages;
            level[i] = write_interior(tree, level + first, (i + 1) * count / pages - first);
        }
        count = pages;
    }
    uint32_t root = level[0].page;
    g_array_unref(tree->leaves);
    g_free(tree);
    return root;
}
