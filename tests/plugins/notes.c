/*
 * A plugin that reads a file beside the capture, as a framework's does. Its records are a mark, a
 * length, and a name's hash with a text after it. A second reader counts the rows of the first.
 */
#include <npuprof/bytes.h>
#include <npuprof/plugin.h>
#include <npuprof/reader.h>

enum {
    MARK = 0x7e7e,
    HEADER_SIZE = 6,
    TEXT_AT = 14
};

static size_t measure(npuprof_reading *reading, const void *bytes, size_t available)
{
    (void)reading;
    if (available < HEADER_SIZE)
        return 0;
    size_t size = npuprof_u32(bytes, 2);
    return npuprof_u16(bytes, 0) == MARK && size >= TEXT_AT ? size : NPUPROF_NO_RECORD;
}

static const char *feed(npuprof_reading *reading, const void *record, size_t size)
{
    const npuprof_cell cells[] = {
        reading->text_of_hash(reading, npuprof_u64(record, HEADER_SIZE)),
        reading->text(reading, (const char *)record + TEXT_AT, size - TEXT_AT),
        npuprof_integer((int64_t)size),
    };
    reading->add_row(reading, 0, cells);
    return NULL;
}

static const npuprof_column note_columns[] = {NPUPROF_COLUMN("name", TEXT, NONE, NAME),
                                              NPUPROF_COLUMN("text", TEXT, NONE, NONE),
                                              NPUPROF_COLUMN("size", INTEGER, BYTES, NONE)};
static const npuprof_table note_tables[] = {{NPUPROF_TABLE("notes", note_columns)}};
static const npuprof_reader note_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "../FRAMEWORK/notes",
    NPUPROF_TABLES(note_tables),
    .measure = measure,
    .feed = feed,
};

typedef struct {
    int input;
    size_t size_column;
    int64_t bytes;
} Total;

static bool open_total(npuprof_reading *reading)
{
    Total *total = reading->state;
    total->input =
        reading->input(reading, "notes", (const char *[]){"size", NULL}, &total->size_column);
    return total->input != NPUPROF_NO_TABLE;
}

static void take_notes(npuprof_reading *reading, int64_t until_ns)
{
    (void)until_ns;
    Total *total = reading->state;
    npuprof_rows notes = reading->rows(reading, total->input);
    for (size_t i = 0; i < notes.count; i++)
        total->bytes += npuprof_row_at(notes, i)[total->size_column].integer;
}

static void finish_total(npuprof_reading *reading)
{
    const npuprof_cell bytes = npuprof_integer(((const Total *)reading->state)->bytes);
    reading->add_row(reading, 0, &bytes);
}

static const npuprof_column total_columns[] = {NPUPROF_COLUMN("bytes", INTEGER, BYTES, NONE)};
static const npuprof_table total_tables[] = {{NPUPROF_TABLE("notes_total", total_columns)}};
static const npuprof_reader total_reader = {
    .size = sizeof(npuprof_reader),
    .state_size = sizeof(Total),
    NPUPROF_TABLES(total_tables),
    .open = open_total,
    .take = take_notes,
    .finish = finish_total,
};

/* It would write into the core's table. */
static const npuprof_table taken_tables[] = {{NPUPROF_TABLE("tasks", total_columns)}};
static const npuprof_reader wrong_reader = {
    .size = sizeof(npuprof_reader), NPUPROF_TABLES(taken_tables), .take = take_notes};

static const npuprof_reader *const readers[] = {&total_reader, &note_reader, &wrong_reader, NULL};
static const npuprof_table_ops tables = {sizeof tables, readers};

const npuprof_plugin npuprof_plugin_descriptor = {
    .abi_version = NPUPROF_ABI_VERSION,
    .size = sizeof(npuprof_plugin),
    .name = "notes",
    .tables = &tables,
};
