/* Adds views, and makes what a declaration leaves out from the roles and units of the columns. */
#include "export/view/view.h"

typedef struct {
    NpViews *views;
    const npuprof_table *table;
    GArray *fields; /* npuprof_field, for the view being made. */
} Defaults;

static const char *key_of_role(const Defaults *defaults, npuprof_role role)
{
    size_t column = np_column_by_role(defaults->table, role);
    return column == NP_NO_COLUMN ? NULL : defaults->table->columns[column].key;
}

/* Times are shown in microseconds, and a heading that is made of a key says so. */
static void add_shown_field(const Defaults *defaults, const npuprof_column *column)
{
    npuprof_field field = np_field_of_column(column);
    field.value = column->key;
    field.heading = column->heading ? column->heading : column->key;
    if (!column->heading &&
        (column->unit == NPUPROF_UNIT_UNIX_NS || column->unit == NPUPROF_UNIT_NS)) {
        size_t length = strlen(column->key) - (g_str_has_suffix(column->key, "_ns") ? 3 : 0);
        field.heading = np_views_printf(defaults->views, "%.*s(us)", (int)length, column->key);
    }
    g_array_append_val(defaults->fields, field);
}

static gboolean add_view(const Defaults *defaults, npuprof_view view, GError **error)
{
    view.size = sizeof view;
    view.table = defaults->table->name;
    view.fields = (const npuprof_field *)defaults->fields->data;
    view.field_count = defaults->fields->len;
    view.field_size = sizeof(npuprof_field);
    gboolean added = np_views_bind(defaults->views, &view, error);
    g_array_set_size(defaults->fields, 0);
    return added;
}

static void add_csv_fields(const Defaults *defaults)
{
    const char *device = key_of_role(defaults, NPUPROF_ROLE_DEVICE);
    const npuprof_field first = {
        "Device_id", device ? np_views_printf(defaults->views, "%s | 'host'", device) : "'host'"};
    g_array_append_val(defaults->fields, first);
    for (size_t i = 0; i < defaults->table->column_count; i++) {
        if (defaults->table->columns[i].key != device)
            add_shown_field(defaults, &defaults->table->columns[i]);
    }
}

static void add_database_fields(const Defaults *defaults)
{
    for (size_t i = 0; i < defaults->table->column_count; i++) {
        const npuprof_column *column = &defaults->table->columns[i];
        const npuprof_field field = {
            np_views_printf(defaults->views, "%s %s", column->key,
                            column->type == NPUPROF_TYPE_REAL ? "NUMERIC" : "INTEGER"),
            column->key, NPUPROF_STYLE_STRING_ID};
        g_array_append_val(defaults->fields, field);
    }
}

static gboolean add_timeline(const Defaults *defaults, unsigned layer, GError **error)
{
    const npuprof_table *table = defaults->table;
    const char *lane = key_of_role(defaults, NPUPROF_ROLE_LANE);
    const char *name = key_of_role(defaults, NPUPROF_ROLE_NAME);
    npuprof_view view = {
        .process = np_views_printf(defaults->views, "'%s'", table->name),
        .layer = layer,
        .device = key_of_role(defaults, NPUPROF_ROLE_DEVICE),
        .start = key_of_role(defaults, NPUPROF_ROLE_START),
        .end = key_of_role(defaults, NPUPROF_ROLE_END),
        .track_group = lane,
    };
    view.kind = view.end ? NPUPROF_VIEW_SLICES : NPUPROF_VIEW_COUNTER;
    view.track_name =
        lane ? np_views_printf(defaults->views, "'%s {%s}'", lane, lane) : view.process;
    view.name = name && (view.end || !lane) ? name : view.track_name;
    for (size_t i = 0; i < table->column_count; i++) {
        npuprof_role role = table->columns[i].role;
        if (role == NPUPROF_ROLE_MEASURE || (view.end && role == NPUPROF_ROLE_NONE))
            add_shown_field(defaults, &table->columns[i]);
    }
    return !view.start || add_view(defaults, view, error);
}

gboolean np_views_add(NpViews *views, const npuprof_view *declared, GError **error)
{
    npuprof_view view = {0};
    memcpy(&view, declared, MIN(declared->size, sizeof view));
    NpTableId table = view.table ? np_pipeline_find(views->pipeline, view.table) : NP_NO_TABLE;
    bool has_columns = view.kind == NPUPROF_VIEW_CSV || view.kind == NPUPROF_VIEW_DATABASE ||
                       view.kind == NPUPROF_VIEW_TEXT;
    if (table == NP_NO_TABLE || view.fields || view.like || !has_columns)
        return np_views_bind(views, declared, error);
    g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(npuprof_field));
    const Defaults defaults = {views, np_pipeline_table(views->pipeline, table), fields};
    (view.kind == NPUPROF_VIEW_CSV ? add_csv_fields : add_database_fields)(&defaults);
    return add_view(&defaults, view, error);
}

gboolean np_views_add_all(NpViews *views, const npuprof_view *declared, size_t count,
                          GError **error)
{
    gboolean added = TRUE;
    for (size_t i = 0; added && i < count; i++)
        added = np_views_add(views, &declared[i], error);
    return added;
}

gboolean np_views_add_defaults(NpViews *views, NpTableId table, unsigned layer, GError **error)
{
    g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(npuprof_field));
    const Defaults defaults = {views, np_pipeline_table(views->pipeline, table), fields};
    const char *name = defaults.table->name;
    g_autofree char *capitals = g_ascii_strup(name, -1);
    const npuprof_view files[] = {
        {sizeof *files, NPUPROF_VIEW_CSV, name, name},
        {sizeof *files, NPUPROF_VIEW_DATABASE, name, np_views_printf(views, "%s", capitals)}};
    return np_views_add_all(views, files, G_N_ELEMENTS(files), error) &&
           add_timeline(&defaults, layer, error);
}
