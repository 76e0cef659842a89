/*
 * The distribution of some whole numbers, for their median and percentiles. It holds the first
 * NP_HISTOGRAM_EXACT values as they are. Beyond that it counts them in buckets, 128 for each power
 * of two, so an answer is within 0.4% of the true one. The order of adding and merging never
 * changes an answer.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

#define NP_HISTOGRAM_EXACT 1024

/* NULL is an empty histogram. Whatever adds to one may move it, and so takes its address. */
typedef struct NpHistogram NpHistogram;

void np_histogram_add(NpHistogram **histogram, int64_t value);
void np_histogram_merge(NpHistogram **histogram, const NpHistogram *more);
void np_histogram_free(NpHistogram *histogram);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpHistogram, np_histogram_free)

uint64_t np_histogram_count(const NpHistogram *histogram);

/* The value with `rank` others before it. `rank` must be below the count. */
int64_t np_histogram_at(const NpHistogram *histogram, uint64_t rank);

/*
 * As text: the smallest value, then the distance to each next one, with spaces between them.
 * "*N" follows a value that occurs N times, so 5, 5, 7 is "5*2 2". The caller frees the text.
 */
char *np_histogram_print(const NpHistogram *histogram);

/* Parses what np_histogram_print wrote. NULL if the text is empty or not of that form. */
NpHistogram *np_histogram_parse(const char *text);
