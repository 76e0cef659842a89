/* FLOP/s, shares of the peak and bandwidths, against figures that are worked out by hand. */
#include <math.h>
#include <npuprof/bytes.h>

#include "export/sample.h"
#include "report/jobs.h"

/* The builder's device has 20 cube cores at 1 GHz, each with 16 x 16 x 16 products in a cycle. */
#define PEAK_FLOPS_PER_S (20 * 1e9 * 8192)
#define KERNEL_S 1e-3

/* As in a record of tensors. A tensor of zeros ends a list. */
typedef struct {
    uint32_t is_output, format, type, shape[8];
} Tensor;

enum {
    TENSORS_IN_RECORD = 5,
    ND = 2,
    NZ = 29,
    FLOAT = 0,
    FP16 = 1,
    INT8 = 2,
    BOOL = 12,
    BF16 = 27,
    UNDEFINED = 28,
};

// clang-format off
#define IN(type, ...) {0, ND, type, {__VA_ARGS__}}
#define OUT(type, ...) {1, ND, type, {__VA_ARGS__}}
#define ABSENT IN(UNDEFINED, 0)
#define ATTENTION_OUT(...) OUT(FLOAT, 2, 8, 512, 8), OUT(FLOAT, 2, 8, 512, 8), OUT(BF16, 0), OUT(BF16, __VA_ARGS__)
#define ATTENTION_FLOPS (4.0 * 2 * 8 * 512 * 1024 * 128)

static const struct Case {
    const char *label, *type;
    Tensor tensors[14];
    double flops, peak_factor, bytes; /* NaN for unknown. The factor is on the peak of FP16. */
} cases[] = {
    {"plain", "MatMulV2", {IN(FP16, 512, 1024), IN(FP16, 1024, 2048), OUT(FP16, 512, 2048)},
     2.0 * 512 * 1024 * 2048, 1, 2 * (512 * 1024 + 1024 * 2048 + 512 * 2048)},
    {"both-transposed", "MatMulV3", {IN(BF16, 1024, 512), IN(BF16, 2048, 1024), OUT(BF16, 512, 2048)},
     2.0 * 512 * 1024 * 2048, 1, 2 * (512 * 1024 + 1024 * 2048 + 512 * 2048)},
    {"broadcast", "BatchMatMulV2", {IN(FP16, 64, 128), IN(FP16, 6, 128, 32), OUT(FP16, 6, 64, 32)},
     2.0 * 6 * 64 * 128 * 32, 1, 2 * (64 * 128 + 6 * 128 * 32 + 6 * 64 * 32)},
    /* One row, which its tiles pad to 16. */
    {"tiled", "MatMulV2", {{0, NZ, FP16, {64, 1, 16, 16}}, {0, NZ, FP16, {128, 64, 16, 16}}, OUT(FP16, 1, 2048)},
     2.0 * 1024 * 2048, 1, 2 * (16 * 1024 + 1024 * 2048 + 2048)},
    {"int8", "QuantBatchMatmulV3", {IN(INT8, 512, 1024), IN(INT8, 1024, 2048), OUT(FP16, 512, 2048)},
     2.0 * 512 * 1024 * 2048, 2, 512 * 1024 + 1024 * 2048 + 2 * 512 * 2048},
    {"type-without-peak", "MatMul", {IN(FLOAT, 8, 16), IN(FLOAT, 16, 4), OUT(FLOAT, 8, 4)},
     2 * 8 * 16 * 4, NAN, 4 * (8 * 16 + 16 * 4 + 8 * 4)},
    {"open-dimension", "MatMul", {IN(FP16, UINT32_MAX, 16), IN(FP16, 16, 4), OUT(FP16, UINT32_MAX, 4)},
     NAN, NAN, NAN},
    {"beyond-the-peak", "MatMul", {IN(FP16, 8192, 8192), IN(FP16, 8192, 8192), OUT(FP16, 8192, 8192)},
     NAN, NAN, NAN},

    /* 2 sequences of 512 queries in 8 heads of 128, against 1,024 keys in 2 heads. */
    {"attention-bnsd", "FlashAttentionScore",
     {IN(BF16, 2, 8, 512, 128), IN(BF16, 2, 2, 1024, 128), IN(BF16, 2, 2, 1024, 128), ABSENT, ABSENT,
      ABSENT, ABSENT, ATTENTION_OUT(2, 8, 512, 128)}, ATTENTION_FLOPS, 1, NAN},
    {"attention-bsnd", "FlashAttentionScore",
     {IN(BF16, 2, 512, 8, 128), IN(BF16, 2, 1024, 2, 128), IN(BF16, 2, 1024, 2, 128),
      ATTENTION_OUT(2, 512, 8, 128)}, ATTENTION_FLOPS, 1, NAN},
    {"attention-sbh", "FlashAttentionScore",
     {IN(BF16, 512, 2, 1024), IN(BF16, 1024, 2, 256), IN(BF16, 1024, 2, 256),
      ATTENTION_OUT(512, 2, 1024)}, ATTENTION_FLOPS, 1, NAN},
    {"attention-masked", "FlashAttentionScore",
     {IN(BF16, 2, 512, 1024), IN(BF16, 2, 1024, 256), IN(BF16, 2, 1024, 256), ABSENT, ABSENT, ABSENT,
      IN(BOOL, 2048, 2048), ATTENTION_OUT(2, 512, 1024)}, NAN, NAN, NAN},
    {"attention-gradient", "FlashAttentionScoreGrad",
     {IN(BF16, 2, 512, 1024), IN(BF16, 2, 1024, 256), IN(BF16, 2, 1024, 256), IN(BF16, 2, 512, 1024),
      ABSENT, ABSENT, ABSENT, ABSENT, IN(FLOAT, 2, 8, 512, 8), OUT(BF16, 2, 512, 1024)},
     2.5 * ATTENTION_FLOPS, 1, NAN},

    {"cast", "Cast", {IN(FLOAT, 1000, 100), OUT(BF16, 1000, 100)}, NAN, NAN, 600000},
    /* It reads 8 of the table's rows. */
    {"gather", "GatherV2", {IN(FP16, 150000, 4096), IN(FLOAT, 8), OUT(FP16, 8, 4096)}, NAN, NAN, NAN},
};
// clang-format on

static void add_node(Builder *builder, int64_t time, const struct Case *wanted)
{
    uint64_t name = builder_hash(builder, wanted->label),
             type = builder_hash(builder, wanted->type);
    builder_call(builder, NP_LEVEL_NODE, TYPE_LAUNCH, (NpSpan){time, time + 100}, name);
    uint8_t *basic = builder_record(builder, "compact.node_basic_info", NP_LEVEL_NODE, time + 1);
    npuprof_put_u64(basic, 24, name);
    npuprof_put_u64(basic, 36, type);
    npuprof_put_u16(basic, 44, 20);
    for (const Tensor *tensor = wanted->tensors; tensor->format;) {
        uint8_t *list = builder_record(builder, "additional.tensor_info", NP_LEVEL_NODE, time + 1);
        uint32_t count = 0;
        for (; tensor->format && count < TENSORS_IN_RECORD; count++)
            memcpy(list + 36 + count * sizeof *tensor, tensor++, sizeof *tensor);
        npuprof_put_u64(list, 24, name);
        npuprof_put_u32(list, 32, count);
    }
}

static void assert_rate(json_object *row, const char *key, double expected, double tolerance)
{
    double found = json_number_of(row, key);
    if (isnan(found) != isnan(expected) || fabs(found - expected) > tolerance)
        g_error("%s is not %g in %s", key, expected, np_json_print(row, false));
}

static void test_shapes(void)
{
    g_autofree char *folder = test_folder();
    Builder builder = builder_open(folder);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t ns = 1100 * US * (int64_t)(i + 1);
        NpSpan run = {ns + US, ns + 1001 * US};
        add_node(&builder, ns, &cases[i]);
        builder_track(&builder, ns + 50, (TaskId){1, i}, TRACK_AICORE);
        builder_run(&builder, run, (TaskId){1, i});
        builder_counters(&builder, run, (TaskId){1, i}, NP_NONE, 1000, false);
    }
    g_autofree char *capture = builder_close(&builder);
    g_autoptr(json_object) report = report_of(0, capture);
    assert_json(report, "/captures/0/notes", "[]");
    for (const struct Case *wanted = cases; wanted < cases + G_N_ELEMENTS(cases); wanted++) {
        json_object *row = item_with(at(report, "/operator_names/rows"), "name", wanted->label);
        double flops_per_s = wanted->flops / KERNEL_S;
        assert_rate(row, "flops_per_s", flops_per_s, 1);
        assert_rate(row, "peak_share", flops_per_s / (wanted->peak_factor * PEAK_FLOPS_PER_S),
                    1e-6);
        assert_rate(row, "bytes_per_s", wanted->bytes / KERNEL_S, 1);
    }
    /* A quarter of this type's time has no figure, so the type has none. */
    assert_rate(item_with(at(report, "/operators/rows"), "name", "FlashAttentionScore"),
                "flops_per_s", NAN, 0);
}

static double queried(const char *folder, const char *sql)
{
    g_autoptr(json_object) rows = result_of(0, OPTIONS("query", folder, sql, "--json"));
    return number_at(rows, "/0/x");
}

/* Each all-reduce of the job is of 2^20 FP16 values, among 3 ranks. */
static void test_job(void)
{
    g_autofree char *folder = jobs_new(3, OPTIONS("--steps=2", "--layers=2"));
    g_autoptr(json_object) report = report_of(0, folder);
    json_object *all_reduce = at(report, "/collectives/rows/0");
    double bytes_per_s = 2.0 * (1 << 20) / (number_at(all_reduce, "/mean_ns") / 1e9);
    assert_rate(all_reduce, "bytes_per_s", bytes_per_s, bytes_per_s * 1e-4);
    assert_rate(all_reduce, "bus_bytes_per_s", bytes_per_s * 4 / 3, bytes_per_s * 1e-4);

    json_object *products = item_with(at(report, "/operators/rows"), "name", "MatMulV2");
    assert_rate(products, "peak_share", 0.85, 0.05);
    assert_rate(products, "flops_per_s",
                queried(folder, "SELECT CAST(sum(flops) * 1e9 / sum(duration_ns) AS INTEGER) AS x "
                                "FROM operator_efficiency WHERE type = 'MatMulV2'"),
                1e3);
    g_auto(TestRun) text = test_npuprof("report", folder);
    for (const char *const *word = OPTIONS(" TFLOP/s", "Of cube peak", "Bus bandwidth"); *word;
         word++)
        test_assert_contains(text.out, *word);
}

/* The attention of the simulated job has shapes that no formula fits. */
static void test_counters(void)
{
    static const struct {
        const char *group, *figure, *columns;
    } groups[] = {
        {"ArithmeticUtilization", "flops", "aic_cube_fops + aiv_vector_fops"},
        {"MemoryAccess", "bytes",
         "1024 * (aic_read_main_memory_datas + aic_write_main_memory_datas + "
         "aiv_read_main_memory_datas + aiv_write_main_memory_datas)"},
    };
    g_autofree char *job = test_installed("lib/npuprof/sim/sample-train");
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        g_autofree char *folder = test_folder();
        g_auto(TestRun) run =
            test_npuprof("record", "--no-summary", "--sim", "Ascend910B3", "-o", folder,
                         "--aic-metrics", groups[i].group, "--", job, "--steps=1", "--layers=2");
        test_assert_status(run, 0);
        g_autofree char *sql = g_strdup_printf(
            "SELECT count(*) AS x FROM operator_efficiency JOIN operators USING (start_ns, type) "
            "WHERE type = 'FlashAttentionScore' AND %s_from = 'counters' AND abs(%s - (%s)) < 1",
            groups[i].figure, groups[i].figure, groups[i].columns);
        g_assert_cmpfloat(queried(folder, sql), ==, 2);
    }
}

/* The sample's operators are of the type "Type", with inputs of 8 x 64 and of 64. */
static void test_formulas_of_a_plugin(void)
{
    g_autofree char *folder = test_folder();
    g_free(sample_write(folder, 1));
    test_write_in(folder, "plugins/mine.ini",
                  "[plugin]\nkind = module\n"
                  "[work.faulty]\ntypes = Type\nflops = in0.size\n"
                  "[work.sound]\ntypes = Other, Ty*\nflops = 5 * in0.elements * in1.shape[0]\n");
    g_autofree char *settings = g_strdup_printf("[plugins]\npath = %s/plugins\n", folder);
    test_write_in(folder, "settings.ini", settings);
    g_autofree char *config = g_strdup_printf("--config=%s/settings.ini", folder);
    g_autoptr(json_object) report = report_of(0, folder, config);
    assert_rate(at(report, "/operators/rows/0"), "flops_per_s", 5 * 8 * 64 * 64 / 10e-6, 1);
    test_assert_contains(np_json_print(at(report, "/captures/0/notes"), false), "mine.ini:5: ");
}

/* The vendor's rows: 3 inputs and an output of 2,048 FP16 values and a scalar, in 11.167 us. */
static void test_real_capture(void)
{
    g_autofree char *folder = test_reference("captures/real/310B-addcmul");
    if (!folder)
        return;
    g_autoptr(json_object) report = report_of(0, folder);
    assert_rate(at(report, "/operators/rows/0"), "bytes_per_s", 2 * (4 * 2048 + 1) / 11.167e-6,
                1e6);
    assert_rate(at(report, "/operators/rows/0"), "peak_share", NAN, 0);
}

/* A launch of `op` has its roofline instead. */
static void test_operator_dumps(void)
{
    g_autofree char *folder = test_reference("captures/operator");
    if (!folder)
        return;
    g_autoptr(json_object) report = report_of(0, folder);
    assert_json(report, "/operators/rows/0/flops_per_s", "null");
    g_assert_cmpuint(np_json_length(at(report, "/kernels")), ==, 2);
    NP_JSON_EACH (kernel, at(report, "/kernels")) {
        g_assert_cmpfloat(number_at(kernel, "/roofline/0/flops_per_s"), <,
                          number_at(kernel, "/roofline/0/peak_flops_per_s"));
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/report/efficiency/shapes", test_shapes);
    g_test_add_func("/report/efficiency/job", test_job);
    g_test_add_func("/report/efficiency/counters", test_counters);
    g_test_add_func("/report/efficiency/formulas-of-a-plugin", test_formulas_of_a_plugin);
    g_test_add_func("/report/efficiency/real-capture", test_real_capture);
    g_test_add_func("/report/efficiency/operator-dumps", test_operator_dumps);
    return g_test_run();
}
