#include "query/statistics.h"

#include <glib.h>
#include <math.h>

/* A group's numbers. SQLite starts it as all zeros. */
typedef struct {
    GArray *values; /* double */
    bool is_sorted;
    double percent;
} Sample;

static bool is_number(sqlite3_value *value)
{
    int type = sqlite3_value_numeric_type(value);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static void add(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    Sample *sample = sqlite3_aggregate_context(context, sizeof *sample);
    double percent = argc == 2 ? sqlite3_value_double(argv[1]) : 50;
    if (!sample) {
        sqlite3_result_error_nomem(context);
    } else if (argc == 2 && (!is_number(argv[1]) || percent < 0 || percent > 100 ||
                             (sample->values && percent != sample->percent))) {
        sqlite3_result_error(context, "a percentile is one number from 0 to 100", -1);
    } else if (is_number(argv[0])) {
        if (!sample->values)
            sample->values = g_array_new(FALSE, FALSE, sizeof(double));
        g_array_append_vals(sample->values, &(double){sqlite3_value_double(argv[0])}, 1);
        sample->percent = percent;
        sample->is_sorted = false;
    } else if (sqlite3_value_type(argv[0]) != SQLITE_NULL) {
        sqlite3_result_error(context, "median, percentile and stddev take numbers, not text", -1);
    }
}

/* A row has left the window. */
static void take_out(sqlite3_context *context, G_GNUC_UNUSED int argc, sqlite3_value **argv)
{
    Sample *sample = sqlite3_aggregate_context(context, 0);
    if (!sample || !sample->values || !is_number(argv[0]))
        return;
    double value = sqlite3_value_double(argv[0]);
    for (guint i = 0; i < sample->values->len; i++) {
        if (g_array_index(sample->values, double, i) == value) {
            g_array_remove_index(sample->values, i);
            return;
        }
    }
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Linear between neighbours, as NumPy's and that of SQLite's own extension are. */
static double percentile(Sample *sample)
{
    if (!sample->is_sorted)
        g_array_sort(sample->values, ascending);
    sample->is_sorted = true;
    const double *values = (const double *)sample->values->data;
    double place = sample->percent * (sample->values->len - 1) / 100;
    double below = values[(size_t)floor(place)], above = values[(size_t)ceil(place)];
    return below == above ? below : below + (above - below) * (place - floor(place));
}

/* The sample standard deviation. For a single value it is NaN, which SQLite makes NULL. */
static double standard_deviation(Sample *sample)
{
    double mean = 0, squares = 0;
    for (guint i = 0; i < sample->values->len; i++) {
        double value = g_array_index(sample->values, double, i), offset = value - mean;
        mean += offset / (i + 1);
        squares += offset * (value - mean);
    }
    return sqrt(squares / (sample->values->len - 1));
}

typedef struct {
    const char *name;
    int arguments;
    double (*compute)(Sample *sample);
} Statistic;

static void give_value(sqlite3_context *context)
{
    Sample *sample = sqlite3_aggregate_context(context, 0);
    const Statistic *statistic = sqlite3_user_data(context);
    if (sample && sample->values && sample->values->len > 0)
        sqlite3_result_double(context, statistic->compute(sample));
}

static void finish(sqlite3_context *context)
{
    give_value(context);
    Sample *sample = sqlite3_aggregate_context(context, 0);
    if (sample)
        g_clear_pointer(&sample->values, g_array_unref);
}

bool np_sql_add_statistics(sqlite3 *db)
{
    static const Statistic statistics[] = {
        {"median", 1, percentile},
        {"percentile", 2, percentile},
        {"stddev", 1, standard_deviation},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(statistics); i++) {
        if (sqlite3_create_window_function(
                db, statistics[i].name, statistics[i].arguments, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                (void *)&statistics[i], add, finish, give_value, take_out, NULL) != SQLITE_OK)
            return false;
    }
    return true;
}
