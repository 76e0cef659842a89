#include "export/database/pages.h"

#define FILE_HEADER_SIZE 100
#define LEAF_TYPE 13
#define LEAF_HEADER_SIZE 8
#define INTERIOR_TYPE 5
#define INTERIOR_HEADER_SIZE 12
#define VARINT_ROOM 9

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

void np_record_text(NpRecord record, const char *text)
{
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    size_t length = strlen(mended ? mended : text);
    record.types->at = (char *)np_put_varint((uint8_t *)np_output_room(record.types, VARINT_ROOM),
                                             13 + 2 * length);
    np_output_bytes(record.values, mended ? mended : text, length);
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

static uint8_t *add_leaf_cell(NpTree *tree, int64_t rowid, size_t size)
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

/* Most parts of a cell are a few bytes, for which a call of memcpy costs more than the copy. */
static inline uint8_t *copy_short(uint8_t *to, const void *from, size_t size)
{
    const uint8_t *bytes = from;
    if (size > 16)
        return mempcpy(to, from, size);
    if (size >= 8) {
        memcpy(to, bytes, 8);
        memcpy(to + size - 8, bytes + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, bytes, 4);
        memcpy(to + size - 4, bytes + size - 4, 4);
    } else if (size > 0) {
        to[0] = bytes[0];
        to[size / 2] = bytes[size / 2];
        to[size - 1] = bytes[size - 1];
    }
    return to + size;
}

void np_tree_append(NpTree *tree, int64_t rowid, NpRecord record)
{
    size_t types = np_output_size(record.types), values = np_output_size(record.values);
    record.types->at = record.types->buffer;
    record.values->at = record.values->buffer;

    /* The record's header counts its own length, which with 1,024 columns has two bytes at most. */
    size_t header = types + (types < 127 ? 1 : 2), size = header + values;
    uint8_t prefix[4 * VARINT_ROOM];
    uint8_t *payload = np_put_varint(np_put_varint(prefix, size), (uint64_t)rowid);
    size_t before = (size_t)(payload - prefix);
    size_t prefix_size = (size_t)(np_put_varint(payload, header) - prefix);
    if (G_LIKELY(size <= MAX_LOCAL)) {
        uint8_t *at = copy_short(add_leaf_cell(tree, rowid, before + size), prefix, prefix_size);
        copy_short(copy_short(at, record.types->buffer, types), record.values->buffer, values);
        return;
    }
    g_autofree uint8_t *whole = g_malloc(before + size);
    memcpy(mempcpy(mempcpy(whole, prefix, prefix_size), record.types->buffer, types),
           record.values->buffer, values);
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
        size_t size = (size_t)(np_put_varint(cell + 4, (uint64_t)children[i].last_rowid) - cell);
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
