#include "base/text.h"
#include "cli/doctor/checks.h"

#include <stdio.h>

static const char *const labels[] = {
    [NP_FINE] = "ok", [NP_WARNING] = "warning", [NP_PROBLEM] = "PROBLEM"};
static unsigned counts[G_N_ELEMENTS(labels)];

void np_finding(NpVerdict verdict, const char *topic, const char *remedy, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = np_text_printable(text);
    printf("%-8s %-11s %s\n", labels[verdict], topic, printable);
    if (remedy)
        printf("%-8s %-11s Remedy: %s\n", "", "", remedy);
    counts[verdict]++;
}

unsigned np_finding_count(NpVerdict verdict)
{
    return counts[verdict];
}
