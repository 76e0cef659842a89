/*
 * The page holds what its sections show as JSON, for page.js to lay out: a list of sections, each
 * with a list of choices, each with a list of blocks.
 */
#include "report/files.h"

#include <math.h>

#include "report/json.h"
#include "report/page/page-sources.h"
#include "report/sections/sections.h"
#include "report/words.h"

typedef struct {
    NpDisplay display;
    json_object *sections;
    json_object *section, *blocks, *line; /* The open ones. The last two are NULL until used. */
    json_object *nested;                  /* Takes the place of `blocks` while it is not NULL. */
} Page;

static const char *const style_names[] = {
    [NP_STYLE_PLAIN] = "",         [NP_STYLE_HEADING] = "heading", [NP_STYLE_FAINT] = "faint",
    [NP_STYLE_GOOD] = "",          [NP_STYLE_NOTABLE] = "notable", [NP_STYLE_BAD] = "bad",
    [NP_STYLE_COMMUNICATION] = "", [NP_STYLE_BADGE] = "badge",
};

static void begin_section(NpDisplay *display, const char *title)
{
    Page *page = (Page *)display;
    page->section = np_json_add_object(page->sections);
    page->blocks = page->line = NULL;
    np_json_set_text(page->section, "title", title);
    np_json_set_list(page->section, "choices");
}

static void begin_choice(NpDisplay *display, const char *prompt, const char *label)
{
    Page *page = (Page *)display;
    json_object *choice = np_json_add_object(np_json_get(page->section, "choices"));
    np_json_set_text(page->section, "prompt", prompt);
    np_json_set_text(choice, "label", label);
    page->blocks = np_json_set_list(choice, "blocks");
    page->line = NULL;
}

static void add_block(NpDisplay *display, json_object *block)
{
    Page *page = (Page *)display;
    if (!page->blocks)
        begin_choice(display, NULL, NULL);
    json_object_array_add(page->nested ? page->nested : page->blocks, block);
}

static void nest_blocks(NpDisplay *display, json_object *blocks)
{
    ((Page *)display)->nested = blocks;
}

/* Returns the block's one list. */
static json_object *add_list_block(NpDisplay *display, const char *kind)
{
    json_object *block = json_object_new_object();
    add_block(display, block);
    return np_json_set_list(block, kind);
}

static void show_words(NpDisplay *display, NpStyle style, const char *text)
{
    Page *page = (Page *)display;
    if (!page->line)
        page->line = add_list_block(display, "line");
    json_object *words = np_json_add_object(page->line);
    np_json_set_text(words, "style", style_names[style]);
    np_json_set_text(words, "text", text);
}

static void end_line(NpDisplay *display)
{
    ((Page *)display)->line = NULL;
}

static bool knows_any(const NpGrid *grid, size_t column)
{
    for (guint row = 0; row < grid->styles->len; row++) {
        const char *text = np_grid_cell(grid, row, column)->text;
        if (*text && !g_str_equal(text, np_or_unknown(NULL)))
            return true;
    }
    return false;
}

static const char *kind_of(NpGridFormat format)
{
    if (np_is_figure(format))
        return format == NP_GRID_BAR ? "bar" : "figure";
    if (format == NP_GRID_WORD)
        return "word";
    return format == NP_GRID_PHRASE ? "phrase" : "name";
}

/* Adds a column with its cells' texts, and the numbers that they sort by. */
static void add_column(json_object *columns, const NpGrid *grid, size_t index)
{
    json_object *column = np_json_add_object(columns);
    np_json_set_text(column, "heading", grid->columns[index].heading);
    np_json_set_text(column, "kind", kind_of(grid->columns[index].format));
    json_object *texts = np_json_set_list(column, "texts");
    json_object *numbers = np_json_set_list(column, "numbers");
    for (guint row = 0; row < grid->styles->len; row++) {
        const NpGridCell *cell = np_grid_cell(grid, row, index);
        json_object_array_add(texts, np_json_new_text(cell->text));
        if (!isnan(cell->number))
            json_object_array_put_idx(numbers, row, np_json_new_real(cell->number));
    }
}

static void show_grid(NpDisplay *display, const NpGrid *grid)
{
    json_object *block = json_object_new_object(), *columns = np_json_set_list(block, "columns");
    np_json_set_text(block, "title", grid->title);
    for (size_t i = 0; i < grid->column_count; i++) {
        if (i == 0 || knows_any(grid, i))
            add_column(columns, grid, i);
    }
    json_object *styles = np_json_set_list(block, "styles");
    NP_EACH (const NpStyle, style, grid->styles)
        json_object_array_add(styles, np_json_new_text(style_names[*style]));
    add_block(display, block);
}

static void show_portions(NpDisplay *display, const NpPortion *portions, size_t count)
{
    json_object *list = add_list_block(display, "portions");
    for (size_t i = 0; i < count; i++) {
        json_object *portion = np_json_add_object(list);
        np_json_set_text(portion, "kind", portions[i].kind);
        np_json_set_text(portion, "label", portions[i].label);
        np_json_set_real(portion, "share", portions[i].share);
    }
}

/* With '<' escaped, no name can end the script element that holds the data. */
static void put_data(NpOutput *output, json_object *data)
{
    for (const char *at = np_json_print(data, false); *at; at++) {
        if (*at == '<')
            np_output_text(output, "\\u003c");
        else
            np_output_char(output, *at);
    }
}

static Page page_new(void)
{
    static const NpDisplayOps ops = {show_words,    end_line,     show_grid, show_portions,
                                     begin_section, begin_choice, add_block, nest_blocks};
    Page page = {{&ops, .is_page = true}, json_object_new_array()};
    begin_section(&page.display, NULL);
    return page;
}

static void write_and_clear(Page *page, NpOutput *output)
{
    g_autoptr(json_object) sections = page->sections;
    g_auto(GStrv) halves = g_strsplit(NP_PAGE, "{{data}}", 2);
    np_output_text(output, halves[0]);
    put_data(output, sections);
    np_output_text(output, halves[1]);
    np_output_close(output);
}

void np_write_page(NpOutput *output, const NpReport *report)
{
    Page page = page_new();
    np_show_report(&page.display, report, &(NpShowOptions){NP_DEFAULT_TOP});
    write_and_clear(&page, output);
}

void np_write_comparison_page(NpOutput *output, const NpComparison *comparison)
{
    Page page = page_new();
    np_show_comparison(&page.display, comparison, &(NpShowOptions){NP_DEFAULT_TOP});
    write_and_clear(&page, output);
}
