/* The pipeline's promises, for random sources and any number of threads. */
#include "support/support.h"
#include "support/table-dump.h"

static const npuprof_column columns[] = {
    {"time_ns", NPUPROF_TYPE_INTEGER, NPUPROF_UNIT_UNIX_NS, NPUPROF_ROLE_START},
    {"name", NPUPROF_TYPE_TEXT, NPUPROF_UNIT_NONE, NPUPROF_ROLE_NAME},
};
static const npuprof_table tables[] = {
    {NPUPROF_TABLE("first", columns)},
    {NPUPROF_TABLE("second", columns)},
    {NPUPROF_TABLE("third", columns)},
    {NPUPROF_TABLE("merged", columns)},
};
enum {
    SOURCES = 3,
    MERGED = 3
};

typedef struct {
    NpNames *names;
    NpTableId table;
    GRand *random;
    int64_t time_ns;
    int left;
} Source;

static int64_t read_rows(void *self, NpChunk *chunk)
{
    Source *source = self;
    for (int rows = g_rand_int_range(source->random, 0, 20); rows > 0 && source->left > 0;
         rows--, source->left--) {
        npuprof_cell *row = np_chunk_add_row(chunk, source->table);
        row[0].integer = source->time_ns += g_rand_int_range(source->random, 0, 100);
        row[1] = np_name_cell(np_names_add_number(source->names, (uint64_t)source->time_ns));
    }
    return source->left > 0 ? source->time_ns : NP_END_OF_TIME;
}

static void copy_rows(void *self G_GNUC_UNUSED, NpChunk *chunk)
{
    for (NpTableId table = 0; table < SOURCES; table++) {
        npuprof_rows rows = np_chunk_rows(chunk, table);
        for (size_t i = 0; i < rows.count; i++)
            memcpy(np_chunk_add_row(chunk, MERGED), npuprof_row_at(rows, i),
                   2 * sizeof(npuprof_cell));
    }
}

typedef struct {
    NpPipeline *pipeline;
    int64_t until_ns;
    size_t rows, stop_after;
} Sink;

static void *count_rows(void *self, const NpChunk *chunk)
{
    const NpNames *names = np_pipeline_names(((Sink *)self)->pipeline);
    npuprof_rows rows = np_chunk_rows(chunk, MERGED);
    for (size_t i = 0; i < rows.count; i++) {
        const char *name = np_names_text(names, np_cell_name(npuprof_row_at(rows, i)[1]));
        g_assert_cmpint(g_ascii_strtoll(name, NULL, 10), ==, npuprof_row_at(rows, i)[0].integer);
    }
    return GSIZE_TO_POINTER(rows.count);
}

static void check_watermark(void *self, const NpChunk *chunk, void *prepared)
{
    Sink *sink = self;
    g_assert_cmpint(sink->until_ns, <, NP_END_OF_TIME);
    g_assert_cmpint(chunk->until_ns, >=, sink->until_ns);
    npuprof_rows rows = np_chunk_rows(chunk, MERGED);
    for (size_t i = 0; i < rows.count; i++)
        g_assert_cmpint(npuprof_row_at(rows, i)[0].integer, >=, sink->until_ns);
    sink->until_ns = chunk->until_ns;
    sink->rows += GPOINTER_TO_SIZE(prepared);
    if (sink->rows > sink->stop_after)
        np_pipeline_stop(sink->pipeline);
}

/* Returns the number of rows that reached the sink. */
static size_t run(guint32 seed, int rows, unsigned threads, size_t stop_after, GString *text)
{
    static const NpNodeOps source_ops = {.read = read_rows}, stage_ops = {.derive = copy_rows},
                           sink_ops = {.prepare = count_rows, .take = check_watermark};
    g_autoptr(NpPipeline) pipeline = np_pipeline_new();
    Sink sink = {pipeline, INT64_MIN, 0, stop_after};
    np_pipeline_add(pipeline, &sink_ops, &sink);
    Source sources[SOURCES];
    for (int i = 0; i < SOURCES; i++) {
        sources[i] =
            (Source){np_pipeline_names(pipeline), np_pipeline_declare(pipeline, &tables[i]),
                     g_rand_new_with_seed(seed + i), 0, rows * i};
        np_pipeline_add(pipeline, &source_ops, &sources[i]);
    }
    np_pipeline_declare(pipeline, &tables[MERGED]);
    np_pipeline_add(pipeline, &stage_ops, NULL);
    np_pipeline_add_dump(pipeline, 0, text);
    np_pipeline_run(pipeline, threads);
    for (int i = 0; i < SOURCES; i++)
        g_rand_free(sources[i].random);
    g_assert_cmpint(sink.until_ns, ==, NP_END_OF_TIME);
    return sink.rows;
}

static void test_threads_change_nothing(void)
{
    for (int round = 0; round < 20; round++) {
        guint32 seed = g_test_rand_int();
        int rows = g_test_rand_int_range(0, 500);
        g_autoptr(GString) alone = g_string_new(NULL), together = g_string_new(NULL);
        g_assert_cmpuint(run(seed, rows, 1, SIZE_MAX, alone), ==, 3 * rows);
        g_assert_cmpuint(run(seed, rows, 2 + round % 7, SIZE_MAX, together), ==, 3 * rows);
        g_assert_cmpstr(alone->str, ==, together->str);
    }
}

static void test_stop(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_assert_cmpuint(run(g_test_rand_int(), 100000, 4, 100, text), <, 1000);
}

static void test_no_source(void)
{
    static const NpNodeOps ops = {.take = check_watermark};
    g_autoptr(NpPipeline) pipeline = np_pipeline_new();
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_assert_cmpuint(np_pipeline_declare(pipeline, &tables[i]), ==, i);
    g_assert_cmpuint(np_pipeline_declare(pipeline, &tables[0]), ==, NP_NO_TABLE);
    Sink sink = {pipeline, INT64_MIN};
    np_pipeline_add(pipeline, &ops, &sink);
    np_pipeline_run(pipeline, 2);
    g_assert_cmpint(sink.until_ns, ==, NP_END_OF_TIME);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/pipeline/threads-change-nothing", test_threads_change_nothing);
    g_test_add_func("/pipeline/stop", test_stop);
    g_test_add_func("/pipeline/no-source", test_no_source);
    return g_test_run();
}
