/*
 * Chunks are formatted in parallel, as one block of lines for each device. A file lists device
 * after device, so the blocks of all but the first wait in a scratch file until the end.
 */
#include "export/sinks.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/queue.h"
#include "export/account.h"
#include "export/csv/cell.h"
#include "export/csv/file.h"
#include "output/digits.h"
#include "output/number.h"

#define HOST (-1)
#define EXAMINED_SLOTS 16384
#define CELL_ROOM MAX(NP_NUMBER_ROOM + 2, NP_CACHED_TEXT_SIZE)

/* Lines of one device. */
typedef struct {
    int64_t device;
    size_t offset, size; /* In their chunk's text, or in the scratch file. */
    size_t count;
} Block;

typedef struct {
    NpOutput *text;
    GArray *blocks;
    size_t most_repeats;
    GString *room;
    NpTextCache cache;
} Formatted;

typedef struct {
    const NpTarget *target;
    NpOutputFolder *folder;
    npuprof_file declared;
    GPtrArray *views;
    bool python;
    const char *remark; /* The remark as it stood before the first chunk. */
    char *ending;
    size_t ending_length;

    /*
     * NpCsvText by name, with the name in the upper half. Threads share it without order: a slot
     * is one word, and what it says of its name never changes.
     */
    _Atomic uint64_t *examined;
    NpQueue spare; /* Formatted, whose buffers are used again. */

    NpCsvFile *file;
    int64_t leading_device; /* Its lines go straight to the file. */
    size_t most_repeats;
    NpOutput *scratch;
    size_t scratch_size;
    GArray *waiting; /* Block */
} CsvSink;

static inline NpCsvText examine(const CsvSink *sink, npuprof_cell cell, const char *text)
{
    if (cell.integer <= 0)
        return np_csv_examine(text);
    uint64_t name = (uint64_t)cell.integer;
    _Atomic uint64_t *slot = &sink->examined[name % EXAMINED_SLOTS];
    uint64_t known = atomic_load_explicit(slot, memory_order_relaxed);
    if (known >> 32 == name)
        return (NpCsvText){(uint32_t)known >> 5, known & 31};
    NpCsvText found = np_csv_examine(text);
    atomic_store_explicit(slot, name << 32 | found.length << 5 | found.needs, memory_order_relaxed);
    return found;
}

static void put_any_cell(const CsvSink *sink, Formatted *formatted, const NpField *field,
                         const npuprof_cell *row)
{
    NpOutput *output = formatted->text;
    size_t offset = np_output_size(output);
    NpDatum datum = np_field_value(field, row, formatted->room);
    if (datum.text)
        np_csv_put_examined(output, datum.text, examine(sink, datum.cell, datum.text),
                            field->declared.style == NPUPROF_STYLE_QUOTED &&
                                datum.cell.integer != NP_NO_NAME,
                            sink->python);
    else if (npuprof_is_known(datum.cell))
        np_csv_put_number(output, datum, &field->declared);
    else if (sink->python && !(sink->declared.flags & NPUPROF_FILE_SPELLS_UNKNOWN))
        np_output_char(output, ',');
    else
        np_output_bytes(output, "N/A,", 4);
    np_text_cache_keep(&formatted->cache, &field->value_key, row, output->buffer + offset,
                       np_output_size(output) - offset);
}

/* As np_csv_put_number, but for the comma. NULL if the cell is not of the field's form. */
static inline char *put_usual_number(char *at, const NpField *field, npuprof_cell cell)
{
    npuprof_zeros zeros = field->declared.zeros;
    if (field->form >= NP_FORM_REAL) {
        /* Most kernels leave one kind of core idle, so about half of the counters are 0. */
        if (cell.integer == 0) {
            memcpy(at, "0.000", sizeof "0.000");
            if (field->form == NP_FORM_REAL_WHOLE || zeros == NPUPROF_ZEROS_NONE)
                return at + strlen("0");
            return at + (zeros == NPUPROF_ZEROS_ALL ? strlen("0.000") : strlen("0.0"));
        }
        if (!np_is_usual_real(cell.real))
            return NULL;
        if (field->form == NP_FORM_REAL_WHOLE)
            return np_put_whole(at, cell.real);
        return np_put_real3(at, field->form == NP_FORM_REAL ? cell.real : cell.real / 1000, zeros);
    }
    if (field->form == NP_FORM_OTHER || !npuprof_is_known(cell))
        return NULL;
    if (field->form == NP_FORM_INTEGER)
        return np_put_signed(at, cell.integer);
    bool is_time = field->form == NP_FORM_INTEGER_TIME;
    at = np_put_microseconds(at, cell.integer, is_time ? NPUPROF_ZEROS_ALL : zeros);
    *at = '\t';
    return at + is_time;
}

static void put_cells(const CsvSink *sink, Formatted *formatted, const NpField *field,
                      const NpField *end, const npuprof_cell *row)
{
    NpOutput *output = formatted->text;
    /* The place stays in a register, since a write through it might change `output`. */
    char *at = np_output_room(output, CELL_ROOM);
    const char *last = output->end - CELL_ROOM;
    for (; field < end; field++) {
        char *next = put_usual_number(at, field, row[field->column]);
        if (next)
            *next++ = ',';
        else
            next = np_text_cache_recall(&formatted->cache, &field->value_key, row, at);
        if (G_LIKELY(next && next <= last)) {
            at = next;
            continue;
        }
        output->at = next ?: at;
        if (!next)
            put_any_cell(sink, formatted, field, row);
        at = np_output_room(output, CELL_ROOM);
        last = output->end - CELL_ROOM;
    }
    output->at = at;
}

static int64_t device_of(const npuprof_cell *row, size_t column)
{
    return column != NP_NO_COLUMN && npuprof_is_known(row[column]) ? MAX(row[column].integer, HOST)
                                                                   : HOST;
}

/* Formats the rows of one device. Returns the next higher device that has rows, if any. */
static int64_t format_block(const CsvSink *sink, Formatted *formatted, const NpView *view,
                            npuprof_rows rows, int64_t device)
{
    const npuprof_table *table = np_pipeline_table(sink->target->pipeline, view->table);
    size_t device_column = np_column_by_role(table, NPUPROF_ROLE_DEVICE);
    const NpField *end = view->fields + view->field_count,
                  *repeated = end - view->declared.repeated;
    NpOutput *output = formatted->text;
    Block block = {device, np_output_size(output)};
    int64_t next_device = NPUPROF_UNKNOWN;
    size_t repeats = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const npuprof_cell *row = npuprof_row_at(rows, i);
        int64_t own = device_of(row, device_column);
        if (own > device)
            next_device = MIN(next_device, own);
        if (own != device || !np_holds(view->where, row))
            continue;
        if (!view->continues || !np_test(view->continues, row)) {
            if (block.count++ > 0)
                np_csv_end_line(output, sink->ending, sink->ending_length);
            put_cells(sink, formatted, view->fields, repeated, row);
            repeats = 0;
        } else if (block.count > 0) {
            put_cells(sink, formatted, repeated, end, row);
            repeats++;
            formatted->most_repeats = MAX(formatted->most_repeats, repeats);
        }
    }
    if (block.count > 0) {
        np_csv_end_line(output, sink->ending, sink->ending_length);
        block.size = np_output_size(output) - block.offset;
        g_array_append_val(formatted->blocks, block);
    }
    return next_device;
}

static void free_formatted(Formatted *formatted)
{
    np_output_close(formatted->text);
    g_array_unref(formatted->blocks);
    g_string_free(formatted->room, TRUE);
    g_free(formatted);
}

static Formatted *new_formatted(CsvSink *sink)
{
    Formatted *formatted = np_queue_pop(&sink->spare, false);
    if (formatted)
        return formatted;
    formatted = g_new0(Formatted, 1);
    formatted->text = np_output_in_memory();
    formatted->blocks = g_array_new(FALSE, FALSE, sizeof(Block));
    formatted->room = g_string_new(NULL);
    return formatted;
}

static void *prepare(void *self, const NpChunk *chunk)
{
    CsvSink *sink = self;
    Formatted *formatted = NULL;
    for (guint i = 0; i < sink->views->len; i++) {
        const NpView *view = sink->views->pdata[i];
        npuprof_rows rows = np_chunk_rows(chunk, view->table);
        if (rows.count > 0 && !formatted)
            formatted = new_formatted(sink);
        for (int64_t device = HOST; rows.count > 0 && device != NPUPROF_UNKNOWN;)
            device = format_block(sink, formatted, view, rows, device);
    }
    return formatted;
}

static void take_block(CsvSink *sink, const char *text, Block block)
{
    const NpReading *reading = sink->target->reading;
    if (sink->leading_device == NPUPROF_UNKNOWN &&
        (reading->device_count == 0 || block.device <= reading->devices[0].id))
        sink->leading_device = block.device;
    if (block.device == sink->leading_device) {
        np_csv_file_add(sink->file, text + block.offset, block.size, block.count);
        return;
    }
    if (!sink->scratch)
        sink->scratch = np_output_open_scratch(sink->folder, sink->declared.name);
    np_output_bytes(sink->scratch, text + block.offset, block.size);
    block.offset = sink->scratch_size;
    sink->scratch_size += block.size;
    g_array_append_val(sink->waiting, block);
}

static int compare_blocks(const void *left, const void *right)
{
    const Block *a = left, *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void add_waiting_blocks(CsvSink *sink)
{
    g_autoptr(GByteArray) text = g_byte_array_new();
    np_output_flush(sink->scratch);
    g_array_sort(sink->waiting, compare_blocks);
    for (guint i = 0; i < sink->waiting->len; i++) {
        const Block *block = &g_array_index(sink->waiting, Block, i);
        g_byte_array_set_size(text, (guint)block->size);
        if (pread(sink->scratch->fd, text->data, block->size, (off_t)block->offset) !=
            (ssize_t)block->size) {
            np_output_folder_fail(sink->folder, sink->declared.name, g_strerror(errno));
            break;
        }
        np_csv_file_add(sink->file, (const char *)text->data, block->size, block->count);
    }
    g_clear_pointer(&sink->scratch, np_output_close);
}

/* The headings of the file's first view. */
static const char **headings(const CsvSink *sink)
{
    const NpView *view = sink->views->pdata[0];
    size_t repeated = view->declared.repeated, fixed = view->field_count - repeated;
    size_t count = fixed + repeated * sink->most_repeats;
    const char **list = g_new0(const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        list[i] = view->fields[i < fixed ? i : fixed + (i - fixed) % repeated].declared.heading;
    return list;
}

static void finish(CsvSink *sink)
{
    if (sink->scratch)
        add_waiting_blocks(sink);
    const char *remark = np_capture_remark(sink->target->reading->capture);
    g_autofree const char **list = headings(sink);
    if (sink->most_repeats > 0 || g_strcmp0(remark, sink->remark) != 0)
        np_csv_file_rewrite(sink->file, list, remark);
    g_clear_pointer(&sink->file, np_csv_file_close);
}

static void take(void *self, const NpChunk *chunk, void *prepared)
{
    CsvSink *sink = self;
    Formatted *formatted = prepared;
    if (formatted) {
        for (guint i = 0; i < formatted->blocks->len; i++)
            take_block(sink, formatted->text->buffer, g_array_index(formatted->blocks, Block, i));
        sink->most_repeats = MAX(sink->most_repeats, formatted->most_repeats);
        formatted->text->at = formatted->text->buffer;
        g_array_set_size(formatted->blocks, 0);
        np_queue_push(&sink->spare, formatted);
    }
    if (chunk->until_ns == NP_END_OF_TIME)
        finish(sink);
}

static bool start(void *self, NpPipeline *pipeline)
{
    CsvSink *sink = self;
    g_autofree const char **list = headings(sink);
    sink->remark = np_capture_remark(sink->target->reading->capture);
    sink->ending = np_csv_ending(sink->remark, sink->python);
    sink->ending_length = strlen(sink->ending);
    sink->file = np_csv_file_new(sink->folder, &sink->declared, list, sink->remark);
    np_views_want(sink->views, pipeline);
    return true;
}

static void free_sink(void *self)
{
    CsvSink *sink = self;
    g_ptr_array_unref(sink->views);
    for (Formatted *spare; (spare = np_queue_pop(&sink->spare, false));)
        free_formatted(spare);
    g_array_unref(sink->waiting);
    g_free((void *)sink->examined);
    g_free(sink->ending);
    g_free(sink);
}

void np_add_csv_sink(const NpTarget *target, NpOutputFolder *folder, const NpViewFile *file)
{
    static const NpNodeOps ops = {
        .start = start, .prepare = prepare, .take = take, .free = free_sink};
    CsvSink *sink = g_new(CsvSink, 1);
    *sink = (CsvSink){
        .target = target,
        .folder = folder,
        .declared = file->file,
        .views = g_ptr_array_ref(file->views),
        .python = file->file.flags & NPUPROF_FILE_PYTHON_CSV,
        .examined = g_malloc0(EXAMINED_SLOTS * sizeof *sink->examined),
        .leading_device = NPUPROF_UNKNOWN,
        .waiting = g_array_new(FALSE, FALSE, sizeof(Block)),
    };
    np_pipeline_add(target->pipeline, &ops, sink);
}
