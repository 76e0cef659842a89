/* Figures as people read them. NaN gives "N/A". */
#pragma once

/* Returned by value: `np_duration(ns).text` lasts until the end of its statement. */
typedef struct {
    char text[32];
} NpWord;

NpWord np_duration(double ns);           /* "1.25 ms" */
NpWord np_percent(double share);         /* "12.5%", from 0.125 */
NpWord np_size(double bytes);            /* "1.50 GiB" */
NpWord np_flop_rate(double flops_per_s); /* "254 TFLOP/s" */
NpWord np_bandwidth(double bytes_per_s); /* "1.25 GB/s", in powers of 1,000 */
NpWord np_factor(double factor);         /* "1.25x" */
NpWord np_whole(double number);
NpWord np_real(double number); /* With the decimals that it has. */

/* The time at which something begins, with the digits that it takes to find it by its length. */
NpWord np_instant(double ns, double length_ns);

/* A duration or a percentage with its sign. */
NpWord np_duration_change(double ns);
NpWord np_percent_change(double share);

/* Rising whole numbers, as "3, 5-7". The caller frees it. */
char *np_number_ranges(const double *numbers, unsigned count);

static inline const char *np_or_unknown(const char *text)
{
    return text ? text : "N/A";
}

static inline const char *np_plural(double count)
{
    return count == 1 ? "" : "s";
}
