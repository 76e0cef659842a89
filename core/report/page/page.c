#include "report/files.h"

#include "report/page/page-sources.h"

/* With '<' escaped, no name can end the script element that holds the data. */
static void put_data(NpOutput *output, json_object *report)
{
    for (const char *at = np_json_print(report, false); *at; at++) {
        if (*at == '<')
            np_output_text(output, "\\u003c");
        else
            np_output_char(output, *at);
    }
}

void np_write_page(NpOutput *output, json_object *report)
{
    g_auto(GStrv) halves = g_strsplit(NP_PAGE, "{{data}}", 2);
    np_output_text(output, halves[0]);
    put_data(output, report);
    np_output_text(output, halves[1]);
    np_output_close(output);
}
