/* Figures as people read them. NaN gives "N/A". */
#pragma once

/* Returned by value: `np_duration(ns).text` lasts until the end of its statement. */
typedef struct {
    char text[32];
} NpWord;

NpWord np_duration(double ns);   /* "1.25 ms" */
NpWord np_percent(double share); /* "12.5%", from 0.125 */
NpWord np_size(double bytes);    /* "1.50 GiB" */
NpWord np_whole(double number);
NpWord np_real(double number); /* With the decimals that it has. */

/* With a sign. */
NpWord np_duration_change(double ns);
NpWord np_percent_change(double share);

static inline const char *np_or_unknown(const char *text)
{
    return text ? text : "N/A";
}

static inline const char *np_plural(double count)
{
    return count == 1 ? "" : "s";
}
