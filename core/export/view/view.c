#include "export/view/view.h"

#include <string.h>

#include "base/error.h"

#define MAX_FIELDS 1024
/* Layers past 31 take the pids of the next program's first layers, which no output uses. */
#define MAX_LAYER 37

typedef NpExpression *Parse(const char *text, const NpExpressionScope *scope, GError **error);

typedef struct {
    NpViews *views;
    NpView *view;
    NpExpressionScope scope;
    GError *error; /* The first fault. */
} Binder;

static void free_view(void *data)
{
    NpView *view = data;
    for (NpField *field = view->fields; field && field < view->fields + view->field_count;
         field++) {
        np_expression_free(field->value);
        np_expression_free(field->when);
        np_expression_free(field->heading);
    }
    for (size_t i = 0; i < view->arrow_count; i++) {
        np_expression_free(view->arrows[i].name);
        np_expression_free(view->arrows[i].id);
    }
    NpExpression *expressions[] = {view->where,  view->continues,  view->name,       view->process,
                                   view->device, view->pid,        view->start,      view->end,
                                   view->track,  view->track_name, view->track_group};
    for (size_t i = 0; i < G_N_ELEMENTS(expressions); i++)
        np_expression_free(expressions[i]);
    for (size_t i = 0; i < view->path_length; i++)
        np_expression_free(view->path[i]);
    g_free(view->fields);
    g_free(view->arrows);
    g_free(view->used);
    g_free(view);
}

NpViews *np_views_new(NpPipeline *pipeline, const NpConstant *constants)
{
    NpViews *views = g_new(NpViews, 1);
    *views = (NpViews){pipeline, constants, g_ptr_array_new_with_free_func(free_view),
                       g_string_chunk_new(1024)};
    return views;
}

void np_views_free(NpViews *views)
{
    g_ptr_array_unref(views->list);
    g_string_chunk_free(views->texts);
    g_free(views);
}

const char *np_views_printf(NpViews *views, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(views->texts, text);
}

/* Copies a struct of another version: what the plugin's lacks stays 0. */
static void adopt(void *ours, size_t our_size, const void *theirs, size_t their_size)
{
    memset(ours, 0, our_size);
    memcpy(ours, theirs, MIN(our_size, their_size));
}

static void require(Binder *binder, bool holds, const char *rule)
{
    if (!holds && !binder->error)
        np_fail(&binder->error, NP_ERROR_INVALID, "%s", rule);
}

static NpExpression *bind(Binder *binder, Parse *parse, const char *text)
{
    return text && !binder->error ? parse(text, &binder->scope, &binder->error) : NULL;
}

/* Such a text is safe in a path and in SQL. */
static bool is_made_of_words(const char *text, const char *punctuation)
{
    for (const char *at = text; at && *at; at++) {
        if (!g_ascii_isalnum(*at) && *at != '_' && !strchr(punctuation, *at))
            return false;
    }
    return text && *text;
}

static bool is_sql_column(const char *heading)
{
    static const char *const types[] = {
        " INTEGER", " INTEGER PRIMARY KEY", " NUMERIC", " REAL", " TEXT", NULL};
    return is_made_of_words(heading, " ") &&
           g_strv_contains(types, heading + strcspn(heading, " "));
}

static bool is_timeline(npuprof_view_kind kind)
{
    return kind == NPUPROF_VIEW_SLICES || kind == NPUPROF_VIEW_COUNTER;
}

static NpFieldForm form_of(const npuprof_field *field, npuprof_type type)
{
    if (type == NPUPROF_TYPE_INTEGER)
        return field->style == NPUPROF_STYLE_TIME       ? NP_FORM_INTEGER_TIME
               : field->style == NPUPROF_STYLE_DURATION ? NP_FORM_INTEGER_DURATION
                                                        : NP_FORM_INTEGER;
    if (type != NPUPROF_TYPE_REAL || field->decimals)
        return NP_FORM_OTHER;
    return field->style == NPUPROF_STYLE_PLAIN      ? NP_FORM_REAL
           : field->style == NPUPROF_STYLE_DURATION ? NP_FORM_REAL_DURATION
           : field->style == NPUPROF_STYLE_ROUNDED  ? NP_FORM_REAL_WHOLE
                                                    : NP_FORM_OTHER;
}

static void find_shortcuts(NpField *field, const npuprof_table *table)
{
    const NpExpression *first = field->value;
    if (first && first->kind == NP_EXPRESSION_CHOICE)
        first = first->left;
    if (first && first->kind == NP_EXPRESSION_COLUMN && !field->declared.name_of) {
        field->form = form_of(&field->declared, table->columns[first->column].type);
        field->column = first->column;
    }
    field->value_key = np_text_key(field->value, table);
    field->heading_key = np_text_key(field->heading, table);
}

static void bind_field(Binder *binder, npuprof_field declared)
{
    NpView *view = binder->view;
    npuprof_view_kind kind = view->declared.kind;
    require(binder, declared.heading && declared.value, "a field needs a heading and a value");
    require(binder, declared.decimals >= 0 && declared.decimals <= 9, "decimals are 0 to 9");
    require(binder, kind != NPUPROF_VIEW_DATABASE || is_sql_column(declared.heading),
            "a column of a database has a name of letters, digits and '_', and then INTEGER, "
            "INTEGER PRIMARY KEY, NUMERIC, REAL or TEXT");
    require(binder, view->field_count < MAX_FIELDS, "it has too many fields");
    NpExpression *when = bind(binder, np_condition_parse, declared.when);
    if (when && !is_timeline(kind)) {
        require(binder, when->kind == NP_EXPRESSION_CONSTANT,
                "whether a file has a column cannot depend on a row");
        bool kept = !binder->error && np_test(when, NULL);
        g_clear_pointer(&when, np_expression_free);
        if (!kept)
            return;
    }
    view->fields = g_renew(NpField, view->fields, view->field_count + 1);
    view->fields[view->field_count++] =
        (NpField){declared, bind(binder, np_value_parse, declared.value), when,
                  is_timeline(kind) ? bind(binder, np_template_parse, declared.heading) : NULL};
    find_shortcuts(&view->fields[view->field_count - 1], binder->scope.table);
}

npuprof_field np_field_of_column(const npuprof_column *column)
{
    switch (column->unit) {
    case NPUPROF_UNIT_UNIX_NS:
        return (npuprof_field){.style = NPUPROF_STYLE_TIME};
    case NPUPROF_UNIT_NS:
        return (npuprof_field){.style = NPUPROF_STYLE_DURATION};
    case NPUPROF_UNIT_COUNT:
        return (npuprof_field){.style = NPUPROF_STYLE_ROUNDED, .zeros = NPUPROF_ZEROS_NONE};
    case NPUPROF_UNIT_PERCENT:
        return (npuprof_field){.zeros = NPUPROF_ZEROS_ALL};
    default:
        return (npuprof_field){0};
    }
}

const char *np_field_name(const NpField *field, const npuprof_cell *row, GString *room)
{
    int64_t value = np_evaluate_integer(field->value, row);
    if (value == NPUPROF_UNKNOWN)
        return NULL;
    const char *name = field->declared.name_of(value);
    return name ? name : np_evaluate_text(field->value, row, room);
}

/*
 * What follows the star in the value of `all` follows each column. A slice has the columns that are
 * known, unless a constant condition switches them all off.
 */
static void bind_counter_columns(Binder *binder, const npuprof_field *all)
{
    const npuprof_table *table = binder->scope.table;
    bool in_timeline = is_timeline(binder->view->declared.kind);
    NpExpression *when = in_timeline ? bind(binder, np_condition_parse, all->when) : NULL;
    bool is_off = when && when->kind == NP_EXPRESSION_CONSTANT && !np_test(when, NULL);
    g_clear_pointer(&when, np_expression_free);
    for (size_t i = 0; !is_off && i < table->column_count; i++) {
        const npuprof_column *column = &table->columns[i];
        if (column->role != NPUPROF_ROLE_COUNTER || !column->heading)
            continue;
        npuprof_field field = np_field_of_column(column);
        field.heading = column->heading;
        field.value = np_views_printf(binder->views, "#%zu%s", i, all->value + 1);
        field.when = in_timeline ? np_views_printf(binder->views, "#%zu?", i) : all->when;
        bind_field(binder, field);
    }
}

static void bind_fields(Binder *binder)
{
    const npuprof_view *declared = &binder->view->declared;
    for (size_t i = 0; i < declared->field_count && !binder->error; i++) {
        npuprof_field field;
        adopt(&field, sizeof field, (const char *)declared->fields + i * declared->field_size,
              declared->field_size);
        if (field.value && *field.value == '*')
            bind_counter_columns(binder, &field);
        else
            bind_field(binder, field);
    }
}

static void bind_timeline(Binder *binder)
{
    NpView *view = binder->view;
    const npuprof_view *declared = &view->declared;
    require(binder, declared->process && declared->layer <= MAX_LAYER,
            "it needs a process, and a layer below 38");
    require(binder, declared->name || !declared->start, "it needs a name");
    require(binder, declared->kind != NPUPROF_VIEW_SLICES || declared->track_name,
            "it needs a track_name");
    view->name = bind(binder, np_value_parse, declared->name);
    view->name_key = np_text_key(view->name, binder->scope.table);
    view->process = bind(binder, np_value_parse, declared->process);
    view->device = bind(binder, np_value_parse, declared->device);
    view->pid = bind(binder, np_value_parse, declared->pid);
    view->start = bind(binder, np_value_parse, declared->start);
    view->end = bind(binder, np_value_parse, declared->end);
    view->track = bind(binder, np_value_parse, declared->track);
    view->track_name = bind(binder, np_value_parse, declared->track_name);
    view->track_group = bind(binder, np_value_parse, declared->track_group);

    view->arrow_count = declared->arrow_count;
    view->arrows = g_new0(NpViewArrow, view->arrow_count);
    for (size_t i = 0; i < view->arrow_count; i++) {
        NpViewArrow *arrow = &view->arrows[i];
        adopt(&arrow->declared, sizeof arrow->declared,
              (const char *)declared->arrows + i * declared->arrow_size, declared->arrow_size);
        require(binder, arrow->declared.category && arrow->declared.name && arrow->declared.id,
                "an arrow needs a category, a name and an id");
        arrow->name = bind(binder, np_value_parse, arrow->declared.name);
        arrow->id = bind(binder, np_value_parse, arrow->declared.id);
    }
}

static void bind_path(Binder *binder)
{
    NpView *view = binder->view;
    g_auto(GStrv) keys = g_strsplit(view->declared.name ?: "", " > ", -1);
    require(binder, view->file.name, "it needs a file");
    require(binder, g_strv_length(keys) <= NP_MAX_PATH_KEYS, "its path has too many keys");
    for (char **key = keys; *key && !binder->error; key++)
        view->path[view->path_length++] = bind(binder, np_value_parse, *key);
}

static void bind_view(Binder *binder)
{
    NpView *view = binder->view;
    const npuprof_view *declared = &view->declared;
    require(binder, declared->kind <= NPUPROF_VIEW_JSON, "its kind is not known");
    if (declared->file)
        adopt(&view->file, sizeof view->file, declared->file, declared->file->size);
    if (declared->kind == NPUPROF_VIEW_CSV && !view->file.name)
        view->file.name = declared->name;
    require(binder,
            (!view->file.name || is_made_of_words(view->file.name, "")) &&
                (!view->file.folder || is_made_of_words(view->file.folder, "")) &&
                (!view->file.extension || is_made_of_words(view->file.extension, "")) &&
                (is_timeline(declared->kind) || declared->kind == NPUPROF_VIEW_JSON ||
                 is_made_of_words(
                     declared->kind == NPUPROF_VIEW_TEXT ? view->file.name : declared->name, "")) &&
                (!declared->index || is_made_of_words(declared->index, " (,)")),
            "a name may have only letters, digits and '_'");
    view->where = bind(binder, np_condition_parse, declared->where);
    view->continues = bind(binder, np_condition_parse, declared->continues);
    bind_fields(binder);
    if (is_timeline(declared->kind))
        bind_timeline(binder);
    else if (declared->kind == NPUPROF_VIEW_JSON)
        bind_path(binder);
    else if (!(view->file.flags & NPUPROF_FILE_MARKS_THE_END))
        require(binder, view->field_count > declared->repeated, "it needs a field");
}

/* Whether the two would write into the same CSV file or database table, under other headings. */
static bool clashes(const NpView *a, const NpView *b)
{
    npuprof_view_kind kind = a->declared.kind;
    if (kind != b->declared.kind || is_timeline(kind) || kind == NPUPROF_VIEW_JSON ||
        g_strcmp0(a->file.name, b->file.name) || g_strcmp0(a->file.folder, b->file.folder) ||
        (kind == NPUPROF_VIEW_DATABASE && g_ascii_strcasecmp(a->declared.name, b->declared.name)))
        return false;
    bool same = a->field_count == b->field_count && a->declared.repeated == b->declared.repeated;
    for (size_t i = 0; same && i < a->field_count; i++)
        same = g_str_equal(a->fields[i].declared.heading, b->fields[i].declared.heading);
    return !same;
}

static gboolean add_view(NpViews *views, const npuprof_view *declared, GError **error)
{
    NpTableId id =
        declared->table ? np_pipeline_find(views->pipeline, declared->table) : NP_NO_TABLE;
    if (id == NP_NO_TABLE)
        return TRUE;
    const npuprof_table *table = np_pipeline_table(views->pipeline, id);
    NpView *view = g_new0(NpView, 1);
    adopt(&view->declared, sizeof view->declared, declared, declared->size);
    view->table = id;
    view->used = g_new0(bool, table->column_count);
    Binder binder = {
        views, view, {table, np_pipeline_names(views->pipeline), views->constants, view->used}};
    bind_view(&binder);
    for (guint i = 0; i < views->list->len && !binder.error; i++)
        require(&binder, !clashes(view, views->list->pdata[i]), "two tables have that name");
    if (binder.error) {
        free_view(view);
        g_propagate_prefixed_error(error, binder.error,
                                   "a view of the table %s is wrong: ", table->name);
        return FALSE;
    }
    g_ptr_array_add(views->list, view);
    return TRUE;
}

/* The fields of a view that is like `model`. */
static GArray *fields_like(const npuprof_view *declared, const NpView *model)
{
    GArray *fields = g_array_new(FALSE, FALSE, sizeof(npuprof_field));
    for (size_t i = 0; i < model->field_count; i++)
        g_array_append_val(fields, model->fields[i].declared);
    for (guint i = 0, added = 0; i < declared->field_count; i++) {
        npuprof_field field;
        adopt(&field, sizeof field, (const char *)declared->fields + i * declared->field_size,
              declared->field_size);
        if (!field.value || *field.value != '@') {
            g_array_insert_val(fields, added++, field);
            continue;
        }
        for (size_t m = 0; m < model->field_count; m++) {
            if (g_str_equal(model->fields[m].declared.heading, field.value + 1))
                g_array_index(fields, npuprof_field, added + m).heading = field.heading;
        }
    }
    return fields;
}

gboolean np_views_bind(NpViews *views, const npuprof_view *declared, GError **error)
{
    npuprof_view view;
    adopt(&view, sizeof view, declared, declared->size);
    if (!view.like)
        return add_view(views, declared, error);
    gboolean added = TRUE;
    for (guint i = 0, count = views->list->len; added && i < count; i++) {
        const NpView *model = views->list->pdata[i];
        if (model->declared.kind != NPUPROF_VIEW_CSV || model->file.folder ||
            !g_str_equal(model->file.name, view.like))
            continue;
        g_autoptr(GArray) fields = fields_like(&view, model);
        npuprof_view copy = model->declared;
        copy.size = sizeof copy;
        copy.name = view.name;
        copy.file = view.file;
        copy.fields = (const npuprof_field *)fields->data;
        copy.field_count = fields->len;
        copy.field_size = sizeof(npuprof_field);
        added = add_view(views, &copy, error);
    }
    return added;
}

static void clear_view_file(void *file)
{
    g_ptr_array_unref(((NpViewFile *)file)->views);
}

static GPtrArray *views_of_file(GArray *files, const npuprof_file *wanted)
{
    for (guint i = 0; i < files->len; i++) {
        const NpViewFile *known = &g_array_index(files, NpViewFile, i);
        if (g_str_equal(known->file.name, wanted->name) &&
            g_strcmp0(known->file.folder, wanted->folder) == 0)
            return known->views;
    }
    NpViewFile added = {*wanted, g_ptr_array_new()};
    g_array_append_val(files, added);
    return added.views;
}

GArray *np_views_by_file(const NpViews *views, npuprof_view_kind kind, const char *main_name)
{
    GArray *files = g_array_new(FALSE, FALSE, sizeof(NpViewFile));
    g_array_set_clear_func(files, clear_view_file);
    GPtrArray *main = main_name ? views_of_file(files, &(npuprof_file){.name = main_name}) : NULL;
    for (guint i = 0; i < views->list->len; i++) {
        NpView *view = views->list->pdata[i];
        if (view->declared.kind != kind && !(is_timeline(kind) && is_timeline(view->declared.kind)))
            continue;
        if (view->file.name)
            g_ptr_array_add(views_of_file(files, &view->file), view);
        if (main && (!view->file.name || view->file.flags & NPUPROF_FILE_ALSO_IN_MAIN))
            g_ptr_array_add(main, view);
    }
    for (guint i = 1; main && i < files->len; i++) {
        const NpViewFile *file = &g_array_index(files, NpViewFile, i);
        for (guint v = 0; file->file.flags & NPUPROF_FILE_INCLUDES_MAIN && v < main->len; v++) {
            if (!g_ptr_array_find(file->views, main->pdata[v], NULL))
                g_ptr_array_add(file->views, main->pdata[v]);
        }
    }
    return files;
}

void np_views_want(const GPtrArray *list, NpPipeline *pipeline)
{
    for (guint i = 0; i < list->len; i++) {
        const NpView *view = list->pdata[i];
        np_pipeline_want(pipeline, view->table);
        for (size_t c = 0; c < np_pipeline_table(pipeline, view->table)->column_count; c++) {
            if (view->used[c])
                np_pipeline_want_column(pipeline, view->table, c);
        }
    }
}
