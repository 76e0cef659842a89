/* The streaming overlap against painting each nanosecond, for random tasks and collectives. */
#include "derive/overlap.h"
#include "support/support.h"

#define LENGTH 400

typedef struct {
    int64_t now_ns;
    NpSpan tasks;
    bool expected[NP_SHARES][2 * LENGTH];
    bool found[NP_SHARES][2 * LENGTH];
} Picture;

static void paint(bool *row, int64_t start_ns, int64_t end_ns)
{
    for (int64_t ns = start_ns; ns < end_ns; ns++)
        row[ns] = true;
}

static npuprof_cell *add_row(NpChunk *chunk, NpTableId table, NpSpan span)
{
    npuprof_cell *row = np_chunk_add_row(chunk, table);
    memset(row, 0, np_core_tables[table].column_count * sizeof *row);
    row[np_column_by_role(&np_core_tables[table], NPUPROF_ROLE_START)].integer = span.start_ns;
    row[np_column_by_role(&np_core_tables[table], NPUPROF_ROLE_END)].integer = span.end_ns;
    return row;
}

static int64_t invent(void *self, NpChunk *chunk)
{
    Picture *picture = self;
    for (int count = g_test_rand_int_range(0, 4); count > 0; count--) {
        picture->now_ns += g_test_rand_int_range(0, 15);
        NpSpan span = {picture->now_ns, picture->now_ns + g_test_rand_int_range(0, 20)};
        picture->tasks = (NpSpan){MIN(picture->tasks.start_ns, span.start_ns),
                                  MAX(picture->tasks.end_ns, span.end_ns)};
        NpShare share = g_test_rand_int_range(NP_SHARE_COMPUTING, NP_SHARE_EXPOSED + 1);
        add_row(chunk, NP_TABLE_TASKS, span)[NP_TASK_FLAGS].integer =
            share == NP_SHARE_COMPUTING ? NP_TASK_COMPUTING : 0;
        if (share == NP_SHARE_COMMUNICATION)
            add_row(chunk, NP_TABLE_COLLECTIVES, span);
        if (share != NP_SHARE_EXPOSED)
            paint(picture->expected[share], span.start_ns, span.end_ns);
    }
    return picture->now_ns < LENGTH ? picture->now_ns : NP_END_OF_TIME;
}

static void look(void *self, const NpChunk *chunk, void *prepared G_GNUC_UNUSED)
{
    Picture *picture = self;
    npuprof_rows rows = np_chunk_rows(chunk, NP_CORE_TABLES);
    for (size_t i = 0; i < rows.count; i++) {
        const npuprof_cell *row = npuprof_row_at(rows, i);
        bool *found = picture->found[row[NP_OVERLAP_SHARE].integer];
        g_assert_false(found[row[NP_OVERLAP_START_NS].integer]);
        paint(found, row[NP_OVERLAP_START_NS].integer, row[NP_OVERLAP_END_NS].integer);
    }
}

static void test_against_painting(void)
{
    static const NpNodeOps source = {.read = invent}, sink = {.take = look};
    const NpReading reading = {.devices = &(NpDeviceInfo){0}, .device_count = 1};
    for (int round = 0; round < 300; round++) {
        Picture picture = {.tasks = {INT64_MAX, INT64_MIN}};
        g_autoptr(NpPipeline) pipeline = np_pipeline_new();
        for (NpTableId table = 0; table < NP_CORE_TABLES; table++)
            np_pipeline_declare(pipeline, &np_core_tables[table]);
        np_pipeline_add(pipeline, &source, &picture);
        np_pipeline_want(pipeline, np_pipeline_add_overlap(pipeline, &reading));
        np_pipeline_add(pipeline, &sink, &picture);
        np_pipeline_run(pipeline, 1);

        for (int64_t ns = picture.tasks.start_ns; ns < picture.tasks.end_ns; ns++) {
            NpShare rest =
                picture.expected[NP_SHARE_COMMUNICATION][ns] ? NP_SHARE_EXPOSED : NP_SHARE_FREE;
            picture.expected[rest][ns] = !picture.expected[NP_SHARE_COMPUTING][ns];
        }
        g_assert_cmpmem(picture.found, sizeof picture.found, picture.expected,
                        sizeof picture.expected);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/overlap/against-painting", test_against_painting);
    return g_test_run();
}
