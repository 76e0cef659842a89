/* A manifest's metrics: its sections are read, and each formula is compiled and run. */
#include "fuzz/target.h"
#include "metric/definitions.h"

#include <math.h>

enum {
    INPUTS = 8
};

static char *manifest, *installed;

void fuzz_set_up(void)
{
    g_autofree char *folder = test_folder();
    manifest = g_build_filename(folder, "soc-fuzzed.ini", NULL);
    installed = test_installed("lib/npuprof/plugins");
}

void fuzz_make_seeds(GPtrArray *seeds)
{
    static const char own[] = "[cores]\naix = tensor\n[pipes]\nmemory dma* = copies\n"
                              "[metric.Own]\naix pipe dma = first(e1, 0x2) // 3 < min(1.5, e2)\n";
    fuzz_add_seed(seeds, "", 0, own, strlen(own));
    g_auto(GStrv) paths = test_glob("%s/metrics/*[0-9b]-*.ini", installed);
    for (char **path = paths; *path; path++) {
        gsize size;
        g_autofree char *text = test_read(*path, &size);
        if (strstr(*path, "task") || strstr(*path, "slots"))
            fuzz_add_seed(seeds, "", 0, text, size);
    }
}

static bool resolve(const char *name, NpMeaning *meaning, G_GNUC_UNUSED void *data)
{
    guint hash = g_str_hash(name);
    *meaning = (NpMeaning){hash % 11 != 0, hash % INPUTS, NAN, hash % INPUTS < 6};
    return !g_str_has_prefix(name, "x");
}

static bool run_columns(const NpDefinitions *definitions, const GArray *columns,
                        NpArithmetic arithmetic)
{
    static const double inputs[INPUTS] = {0, 1, 7, 0x1p64, NAN, 50000, 0.5, 1e300};
    g_autoptr(NpProgram) program = np_program_new(arithmetic);
    for (guint i = 0; i < columns->len; i++) {
        g_autoptr(GError) error = NULL;
        if (np_definition_compile(&g_array_index(columns, NpDefinition, i), 1 + i % 2 * 999,
                                  &(NpFormulaScope){definitions->terms, resolve}, program, &error))
            continue;
        test_assert_contains(error->message, ".ini:");
        return false;
    }
    g_autofree double *results = g_new(double, columns->len + 1);
    np_program_run(program, inputs, results);
    for (guint i = 0; i < columns->len; i++) {
        g_assert_false(isinf(results[i]));
        g_assert_true(isnan(results[i]) || !np_program_is_unknown(program, i));
        g_assert_true(isnan(results[i]) || !np_program_is_whole(program, i) ||
                      results[i] == floor(results[i]));
    }
    return true;
}

gboolean fuzz_one(const uint8_t *input, size_t size)
{
    g_assert_true(fuzz_write(manifest, input, size));
    g_autoptr(GError) error = NULL;
    g_autoptr(NpDefinitions) definitions =
        np_definitions_read(manifest, NULL, installed, NP_METRICS_OF_TASKS, &error);
    g_assert_true((definitions == NULL) == (error != NULL));
    bool sound = definitions != NULL;
    for (guint i = 0; definitions && i < definitions->metrics->len; i++) {
        const NpMetric *metric = definitions->metrics->pdata[i];
        sound &= run_columns(definitions, metric->columns, NP_ARITHMETIC_DOUBLE) &&
                 run_columns(definitions, metric->columns, NP_ARITHMETIC_SINGLE);
    }
    return sound;
}
