#include "cli/doctor/checks.h"
#include "report/terminal/screen.h"

enum {
    LABEL_WIDTH = 9,
    TOPIC_WIDTH = 12,
    INDENT = LABEL_WIDTH + TOPIC_WIDTH
};

static const struct {
    const char *text;
    NpStyle style;
} labels[] = {
    [NP_FINE] = {"ok", NP_STYLE_GOOD},
    [NP_WARNING] = {"warning", NP_STYLE_NOTABLE},
    [NP_PROBLEM] = {"PROBLEM", NP_STYLE_BAD},
};
static unsigned counts[G_N_ELEMENTS(labels)];

void np_finding(NpDiagnosis diagnosis, const char *topic, const char *remedy, const char *format,
                ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(NpScreen) screen = np_screen();
    np_screen_field(&screen, labels[diagnosis].style, labels[diagnosis].text, LABEL_WIDTH, false);
    np_screen_field(&screen, NP_STYLE_PLAIN, topic, TOPIC_WIDTH, false);
    np_screen_words(&screen, NP_STYLE_PLAIN, INDENT, "%s", text);
    np_screen_end_line(&screen);
    if (remedy) {
        np_screen_field(&screen, NP_STYLE_PLAIN, "", INDENT, false);
        np_screen_words(&screen, NP_STYLE_PLAIN, INDENT, "Remedy: %s", remedy);
        np_screen_end_line(&screen);
    }
    np_print(screen.text->str, NULL); /* The last line reports a failure to write. */
    counts[diagnosis]++;
}

unsigned np_finding_count(NpDiagnosis diagnosis)
{
    return counts[diagnosis];
}
