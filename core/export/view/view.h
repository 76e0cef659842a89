/* Views, checked and bound to the tables of one pipeline. */
#pragma once

#include <npuprof/view.h>

#include "export/view/text-cache.h"

#define NP_MAX_PATH_KEYS 8

/* What a field shows whenever the column that is its first choice is known. */
typedef enum {
    NP_FORM_OTHER,
    NP_FORM_INTEGER,
    NP_FORM_INTEGER_TIME,
    NP_FORM_INTEGER_DURATION,
    NP_FORM_REAL, /* With the format's usual decimals. */
    NP_FORM_REAL_DURATION,
    NP_FORM_REAL_WHOLE,
} NpFieldForm;

typedef struct {
    npuprof_field declared;
    NpExpression *value, *when;
    NpExpression *heading; /* Only a field of a timeline has this. */
    /* The rest lets a sink spare the evaluation. */
    NpFieldForm form;
    size_t column; /* That first choice, or else 0. */
    NpTextKey value_key, heading_key;
} NpField;

typedef struct {
    npuprof_arrow declared;
    NpExpression *name, *id;
} NpViewArrow;

/* Each expression is that of the declaration's member of the same name, or NULL. */
typedef struct {
    npuprof_view declared; /* Its arrays and its file are replaced by the members below. */
    npuprof_file file;     /* Without a name for the main timeline or database. */
    NpTableId table;
    bool *used; /* For each column of the table. */
    NpField *fields;
    size_t field_count;
    NpViewArrow *arrows;
    size_t arrow_count;
    NpExpression *where, *continues;
    NpExpression *name, *process, *device, *pid, *start, *end, *track, *track_name, *track_group;
    NpExpression *path[NP_MAX_PATH_KEYS]; /* The keys in the name of a JSON view. */
    size_t path_length;
    NpTextKey name_key;
} NpView;

typedef struct {
    NpPipeline *pipeline;
    const NpConstant *constants; /* Ends with a NULL key. Needed only while views are added. */
    GPtrArray *list;             /* NpView, in the order of adding. */
    GStringChunk *texts;
} NpViews;

NpViews *np_views_new(NpPipeline *pipeline, const NpConstant *constants);
void np_views_free(NpViews *views);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpViews, np_views_free)

/*
 * Fails on a fault in the declaration, of which only the texts must outlive `views`. A view of a
 * table that the pipeline lacks is ignored. A file of columns that declares no fields
 * gets one for each column.
 */
gboolean np_views_add(NpViews *views, const npuprof_view *declared, GError **error);
gboolean np_views_add_all(NpViews *views, const npuprof_view *declared, size_t count,
                          GError **error);

/* A text for a declaration that is made at run time. It lives as long as `views`. */
const char *np_views_printf(NpViews *views, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* As np_views_add, but it makes no fields for a view that has none. */
gboolean np_views_bind(NpViews *views, const npuprof_view *declared, GError **error);

/* Gives a table that has no view a CSV file, a database table, and slices or counters. */
gboolean np_views_add_defaults(NpViews *views, NpTableId table, unsigned layer, GError **error);

/* One output file and the views that it shows. */
typedef struct {
    npuprof_file file;
    GPtrArray *views; /* NpView */
} NpViewFile;

/*
 * The NpViewFile of one kind, where SLICES stands for COUNTER too. The main database or timeline
 * is the first, with the name `main_name`, also if it has no view.
 */
GArray *np_views_by_file(const NpViews *views, npuprof_view_kind kind, const char *main_name);

/* Asks the pipeline for the columns that these views use. */
void np_views_want(const GPtrArray *list, NpPipeline *pipeline);

/* The name that a field's `name_of` gives its value in a row; NULL if that is no integer. */
const char *np_field_name(const NpField *field, const npuprof_cell *row, GString *room);

/* The field's value in a row, after `name_of`. */
static inline __attribute__((always_inline)) NpDatum
np_field_value(const NpField *field, const npuprof_cell *row, GString *room)
{
    const char *name = G_UNLIKELY(field->declared.name_of) ? np_field_name(field, row, room) : NULL;
    NpDatum datum = np_evaluate(field->value, row, name ? NULL : room);
    return (NpDatum){{name ? NP_COMPOSED : datum.cell.integer},
                     name ? NPUPROF_TYPE_TEXT : datum.type,
                     name ? name : datum.text};
}

/* The field that shows a column as its unit suggests. `heading` and `value` are left NULL. */
npuprof_field np_field_of_column(const npuprof_column *column);
