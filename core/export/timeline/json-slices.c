#include "export/timeline/json-slices.h"

#include "output/digits.h"
#include "output/json-text.h"
#include "output/number.h"

NpSliceFormatter *np_slice_formatter_new(void)
{
    NpSliceFormatter *formatter = g_new0(NpSliceFormatter, 1);
    formatter->text = np_output_in_memory();
    formatter->room = g_string_new(NULL);
    return formatter;
}

void np_slice_formatter_free(NpSliceFormatter *formatter)
{
    np_output_close(formatter->text);
    g_string_free(formatter->room, TRUE);
    g_free(formatter);
}

static inline __attribute__((always_inline)) bool
recall(NpSliceFormatter *formatter, const NpTextKey *key, const npuprof_cell *row)
{
    char *end = np_text_cache_recall(&formatter->cache, key, row,
                                     np_output_room(formatter->text, NP_CACHED_TEXT_SIZE));
    if (end)
        formatter->text->at = end;
    return end != NULL;
}

static void keep(NpSliceFormatter *formatter, const NpTextKey *key, const npuprof_cell *row,
                 size_t offset)
{
    const NpOutput *text = formatter->text;
    np_text_cache_keep(&formatter->cache, key, row, text->buffer + offset,
                       np_output_size(text) - offset);
}

static void put_name(NpSliceFormatter *formatter, const NpView *view, const npuprof_cell *row)
{
    size_t offset = np_output_size(formatter->text);
    np_json_put_string(formatter->text, np_evaluate_text(view->name, row, formatter->room));
    keep(formatter, &view->name_key, row, offset);
}

static void put_heading(NpSliceFormatter *formatter, const NpField *field, const npuprof_cell *row)
{
    size_t offset = np_output_size(formatter->text);
    np_output_char(formatter->text, ',');
    np_json_put_string(formatter->text, np_evaluate_text(field->heading, row, formatter->room));
    np_output_char(formatter->text, ':');
    keep(formatter, &field->heading_key, row, offset);
}

static void put_value(NpSliceFormatter *formatter, const NpField *field, const npuprof_cell *row)
{
    size_t offset = np_output_size(formatter->text);
    np_json_put_value(formatter->text, np_field_value(field, row, formatter->room),
                      &field->declared);
    keep(formatter, &field->value_key, row, offset);
}

static void put_args(NpSliceFormatter *formatter, const NpView *view, const npuprof_cell *row)
{
    NpOutput *text = formatter->text;
    np_output_text(text, ",\"args\":");
    size_t first = np_output_size(text);
    for (size_t i = 0; i < view->field_count; i++) {
        const NpField *field = &view->fields[i];
        if (!np_holds(field->when, row))
            continue;
        if (!recall(formatter, &field->heading_key, row))
            put_heading(formatter, field, row);
        if (field->form == NP_FORM_INTEGER && npuprof_is_known(row[field->column]))
            text->at =
                np_put_signed(np_output_room(text, NP_NUMBER_ROOM), row[field->column].integer);
        else if (!recall(formatter, &field->value_key, row))
            put_value(formatter, field, row);
    }
    /* The opening brace takes the place of the first comma. */
    if (np_output_size(text) == first)
        np_output_char(text, ',');
    text->buffer[first] = '{';
    np_output_text(text, "}}");
}

NpJsonSlice np_format_slice(NpSliceFormatter *formatter, const NpView *view,
                            const npuprof_cell *row, int64_t start_ns, int64_t end_ns)
{
    NpOutput *text = formatter->text;
    size_t offset = np_output_size(text);
    if (!recall(formatter, &view->name_key, row))
        put_name(formatter, view, row);
    size_t name_size = np_output_size(text) - offset;
    np_json_put_span(text, start_ns, end_ns, view->declared.category);
    put_args(formatter, view, row);
    return (NpJsonSlice){offset, (uint32_t)name_size, (uint32_t)(np_output_size(text) - offset)};
}
