#include "report/ranks.h"

#include <math.h>

#include "export/values.h"
#include "report/finding.h"
#include "report/statistics.h"
#include "report/words.h"

#define STRAGGLER_SHARE 0.02 /* Of the usual compute time. */
#define STRAGGLER_FACTOR 3   /* Times the usual rank's delay. */
#define MAX_RANKS 65536 /* A damaged group size must not make the list of the missing endless. */

static json_object *capture_of(json_object *report, json_object *row)
{
    return np_json_at(np_json_get(report, "captures"), (size_t)np_json_integer(row, "capture"));
}

static json_object *device_of(json_object *report, json_object *row)
{
    NP_JSON_EACH (device, np_json_get(capture_of(report, row), "devices")) {
        if (np_json_integer(device, "id") == np_json_integer(row, "device"))
            return device;
    }
    return NULL;
}

static void copy(json_object *to, json_object *from, const char *key)
{
    np_json_set(to, key, json_object_get(np_json_get(from, key)));
}

static json_object *list_devices(json_object *report)
{
    static const char *const times[] = {"span_ns", "compute_ns", "exposed_ns", "idle_ns"};
    json_object *rows = json_object_new_array(), *captures = np_json_get(report, "captures");
    for (size_t i = 0; i < np_json_length(captures); i++) {
        json_object *capture = np_json_at(captures, i);
        NP_JSON_EACH (device, np_json_get(capture, "devices")) {
            json_object *row = np_json_add_object(rows);
            np_json_set_whole(row, "rank", np_json_number(device, "rank"));
            np_json_set_whole(row, "capture", (double)i);
            np_json_set_whole(row, "device", np_json_number(device, "id"));
            copy(row, capture, "host");
            copy(row, capture, "complete");
            for (size_t t = 0; t < G_N_ELEMENTS(times); t++)
                copy(row, np_json_get(device, "time"), times[t]);
            np_json_set_whole(row, "step_ns",
                              np_json_number(np_json_get(device, "steps"), "median_ns"));
            copy(row, device, "wait_ns");
        }
    }
    return rows;
}

static int by_rank(const void *left, const void *right)
{
    static const char *const keys[] = {"rank", "capture", "device"};
    json_object *a = *(json_object *const *)left, *b = *(json_object *const *)right;
    int order = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(keys) && !order; i++)
        order = np_compare_descending(-np_json_number(a, keys[i]), -np_json_number(b, keys[i]));
    return order;
}

/* The lowest rank among those that took part in a collective. */
static size_t choose_reference(json_object *rows)
{
    size_t best = 0;
    for (size_t i = 1; i < np_json_length(rows); i++) {
        json_object *row = np_json_at(rows, i), *chosen = np_json_at(rows, best);
        int more_talkative = !!np_json_get(row, "wait_ns") - !!np_json_get(chosen, "wait_ns");
        if (more_talkative > 0 || (more_talkative == 0 && by_rank(&row, &chosen) < 0))
            best = i;
    }
    return best;
}

static int64_t start_of(json_object *report, json_object *row)
{
    return np_json_integer(capture_of(report, row), "start_unix_ns");
}

static void set_standings(json_object *report, json_object *ranks, json_object *rows,
                          NpMeetings *meetings)
{
    size_t reference = choose_reference(rows), unaligned = 0;
    int64_t origin_ns = start_of(report, np_json_at(rows, reference));
    double uncertainty_ns = NAN;
    g_autofree NpStanding *standings = np_meetings_compare(meetings, reference);
    for (size_t i = 0; i < np_json_length(rows); i++) {
        json_object *row = np_json_at(rows, i);
        const NpStanding *standing = &standings[i];
        double by_wall_clock_ns = (double)np_elapsed(origin_ns, start_of(report, row));
        np_json_set_whole(row, "delay_ns", standing->delay_ns);
        np_json_set_whole(row, "compared", (double)standing->shared);
        np_json_set_whole(row, "came_last", (double)standing->last);
        np_json_set_whole(row, "clock_offset_ns", by_wall_clock_ns - standing->shift_ns);
        np_json_set_whole(row, "clock_uncertainty_ns", standing->uncertainty_ns);
        np_json_set_whole(row, "shift_ns",
                          isnan(standing->shift_ns) ? by_wall_clock_ns : standing->shift_ns);
        unaligned += !!isnan(standing->shift_ns);
        if (i != reference)
            uncertainty_ns = fmax(uncertainty_ns, standing->uncertainty_ns);
    }
    json_object *clock = np_json_set_object(ranks, "clock");
    np_json_set_whole(clock, "reference", np_json_number(np_json_at(rows, reference), "rank"));
    np_json_set(clock, "origin_unix_ns", json_object_new_int64(origin_ns));
    np_json_set_whole(clock, "uncertainty_ns", uncertainty_ns);
    np_json_set_whole(clock, "unaligned", (double)unaligned);
}

static void describe_clock(json_object *clock)
{
    g_autoptr(GString) text = g_string_new(NULL);
    double uncertainty_ns = np_json_number(clock, "uncertainty_ns"),
           unaligned = np_json_number(clock, "unaligned");
    if (isnan(uncertainty_ns))
        g_string_append(text, "The ranks share no collective, so each keeps its host's clock: the "
                              "uncertainty is unknown.");
    else
        g_string_append_printf(
            text,
            "Clocks are aligned by the ends of shared collectives, with an uncertainty of %s.",
            np_duration(uncertainty_ns).text);
    if (!isnan(uncertainty_ns) && unaligned > 0)
        g_string_append_printf(
            text,
            " For %.0f rank%s without one, the host's clock stands and the uncertainty is unknown.",
            unaligned, np_plural(unaligned));
    np_json_set_text(clock, "text", text->str);
}

/* `rows` are sorted. */
static void set_attendance(json_object *report, json_object *ranks, json_object *rows)
{
    json_object *missing = np_json_set_list(ranks, "missing");
    json_object *incomplete = np_json_set_list(ranks, "incomplete");
    json_object *repeated = np_json_set_list(ranks, "repeated");
    g_autofree unsigned *seen = g_new0(unsigned, MAX_RANKS);
    double expected = NAN;
    NP_JSON_EACH (row, rows) {
        double rank = np_json_number(row, "rank");
        if (!(rank >= 0 && rank < MAX_RANKS))
            continue;
        expected =
            fmax(expected, fmax(rank + 1, np_json_number(device_of(report, row), "group_size")));
        if (++seen[(size_t)rank] == 2)
            json_object_array_add(repeated, np_json_new_whole(rank));
        if (!np_json_flag(row, "complete"))
            json_object_array_add(incomplete, np_json_new_whole(rank));
    }
    for (int rank = 0; rank < expected && rank < MAX_RANKS; rank++) {
        if (!seen[rank])
            json_object_array_add(missing, np_json_new_whole(rank));
    }
    np_json_set_whole(ranks, "expected", expected);
}

/* The lower median, so that of two ranks it is the other one. */
static double usual(json_object *rows, const char *key)
{
    g_autoptr(GArray) values = np_doubles_new();
    NP_JSON_EACH (row, rows) {
        if (!isnan(np_json_number(row, key)))
            np_doubles_add(values, np_json_number(row, key));
    }
    return np_percentile((double *)values->data, values->len, 50);
}

static json_object *find_straggler(json_object *rows)
{
    json_object *worst = NULL;
    NP_JSON_EACH (row, rows) {
        if (np_json_number(row, "delay_ns") > (double)np_json_integer(worst, "delay_ns"))
            worst = row;
    }
    double least_ns = fmax(STRAGGLER_SHARE * usual(rows, "compute_ns"),
                           STRAGGLER_FACTOR * usual(rows, "delay_ns"));
    return np_json_number(worst, "delay_ns") >= least_ns ? worst : NULL;
}

static void name_straggler(json_object *report, json_object *ranks, json_object *rows)
{
    json_object *row = find_straggler(rows);
    np_json_set_whole(ranks, "straggler", np_json_number(row, "rank"));
    if (!row)
        return;
    double delay_ns = np_json_number(row, "delay_ns");
    np_finding_add(
        np_json_get(report, "findings"), NP_FINDING_STRAGGLER, delay_ns,
        delay_ns / usual(rows, "span_ns"),
        "Rank %s (device %s of %s) kept the others waiting for %s. It came last to %s of %s "
        "collectives. "
        "It computed for %s and idled for %s; the usual rank, %s and %s.",
        np_whole(np_json_number(row, "rank")).text, np_whole(np_json_number(row, "device")).text,
        np_or_unknown(np_json_text(row, "host")), np_duration(delay_ns).text,
        np_whole(np_json_number(row, "came_last")).text,
        np_whole(np_json_number(row, "compared")).text,
        np_duration(np_json_number(row, "compute_ns")).text,
        np_duration(np_json_number(row, "idle_ns")).text,
        np_duration(usual(rows, "compute_ns")).text, np_duration(usual(rows, "idle_ns")).text);
}

void np_report_ranks(json_object *report, NpMeetings *meetings)
{
    g_autoptr(json_object) rows = list_devices(report);
    json_object *ranks =
        np_json_set(report, "ranks", np_json_length(rows) > 1 ? json_object_new_object() : NULL);
    if (!ranks)
        return;
    set_standings(report, ranks, rows, meetings);
    describe_clock(np_json_get(ranks, "clock"));
    json_object_array_sort(rows, by_rank);
    set_attendance(report, ranks, rows);
    name_straggler(report, ranks, rows);
    np_json_set(ranks, "rows", json_object_get(rows));
}
