/* The cells of CSV files. Each ends with a comma. Text stays text: no cell can run as a formula. */
#pragma once

#include "export/view/view.h"
#include "output/output.h"

/* What a text needs before it can be a cell. Finding out is most of the work of writing it. */
typedef struct {
    uint32_t length;
    uint8_t needs;
} NpCsvText;

NpCsvText np_csv_examine(const char *text);

/* A longer text is cut to this, which no spreadsheet could show anyway. */
#define NP_CSV_MAX_LENGTH ((1U << 27) - 1)

/* `python` is NPUPROF_FILE_PYTHON_CSV, under which a text keeps its CR LF. */
void np_csv_put_examined(NpOutput *output, const char *text, NpCsvText examined, bool quoted,
                         bool python);
void np_csv_put_text(NpOutput *output, const char *text);

/* Writes a number, which must be known. */
static inline void np_csv_put_number(NpOutput *output, NpDatum number, const npuprof_field *field)
{
    char *end = np_format_number(np_output_room(output, NP_NUMBER_ROOM + 2), number.cell,
                                 number.type, field, 3);
    /* The tab keeps a spreadsheet from rounding the time. */
    if (field->style == NPUPROF_STYLE_TIME)
        *end++ = '\t';
    *end = ',';
    output->at = end + 1;
}

/* Replaces the last cell's comma. `ending` is from np_csv_ending. */
static inline void np_csv_end_line(NpOutput *output, const char *ending, size_t length)
{
    output->at--;
    np_output_bytes(output, ending, length);
}

/* What follows a line's own cells: the remark, unless that is NULL, and the line break. */
char *np_csv_ending(const char *remark, bool python);
