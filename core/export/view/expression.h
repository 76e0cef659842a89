/* The VALUEs and CONDITIONs of npuprof/view.h, bound to the columns of one table. */
#pragma once

#include "table/datum.h"
#include "table/pipeline.h"

/* What `$key` stands for. */
typedef struct {
    const char *key;
    NpDatum value;
} NpConstant;

/* What an expression can name. `#3` is the column with that index. */
typedef struct {
    const npuprof_table *table;
    NpNames *names;
    const NpConstant *constants; /* Ends with a NULL key. */
    bool *used;                  /* For each column: set when an expression names it. */
} NpExpressionScope;

typedef enum {
    NP_EXPRESSION_COLUMN,
    NP_EXPRESSION_CONSTANT,
    NP_EXPRESSION_CHOICE,    /* `left` if it is known, else `right`. */
    NP_EXPRESSION_IF,        /* `left` if `right` holds, else unknown. */
    NP_EXPRESSION_JOINED,    /* The text of `left`, then that of `right`. */
    NP_EXPRESSION_OPERATION, /* Arithmetic, or a test that gives 1 or 0. */
} NpExpressionKind;

/* The usual test: a known cell has bits, under `mask`, from `low` to `low + width`. It may wrap. */
typedef struct {
    bool applies, is_negated;
    size_t column;
    uint64_t mask, low, width;
} NpRangeTest;

/* Immutable, so any thread may evaluate it. A condition holds if it is known and not 0. */
typedef struct NpExpression NpExpression;
struct NpExpression {
    NpExpressionKind kind;
    char operation;
    size_t column;
    NpDatum constant; /* For a column, only the type is set. */
    NpExpression *left, *right;
    const NpNames *names;
    NpRangeTest range; /* The whole expression as one test of a range, where that applies. */
};

/* These fail on a fault in the text. The third takes what a VALUE has between its quotes. */
NpExpression *np_value_parse(const char *text, const NpExpressionScope *scope, GError **error);
NpExpression *np_condition_parse(const char *text, const NpExpressionScope *scope, GError **error);
NpExpression *np_template_parse(const char *text, const NpExpressionScope *scope, GError **error);
void np_expression_free(NpExpression *expression);

NpDatum np_evaluate_tree(const NpExpression *expression, const npuprof_cell *row, GString *room);

/*
 * Evaluates an expression for a row. A composed text goes into `room`, which may be NULL if only
 * numbers are of use.
 */
static inline __attribute__((always_inline)) NpDatum
np_evaluate(const NpExpression *expression, const npuprof_cell *row, GString *room)
{
    if (expression->kind == NP_EXPRESSION_CHOICE && expression->left->kind == NP_EXPRESSION_COLUMN)
        expression =
            npuprof_is_known(row[expression->left->column]) ? expression->left : expression->right;
    /* Member by member, or the compiler moves the datum through memory, at thrice the cost. */
    int64_t bits = expression->constant.cell.integer;
    npuprof_type type = expression->constant.type;
    const char *text = expression->constant.text;
    if (expression->kind == NP_EXPRESSION_COLUMN) {
        bits = row[expression->column].integer;
        if (type == NPUPROF_TYPE_TEXT && bits != NPUPROF_UNKNOWN)
            text = np_names_text(expression->names, (NpName)bits);
    } else if (expression->kind != NP_EXPRESSION_CONSTANT) {
        NpDatum datum = np_evaluate_tree(expression, row, room);
        bits = datum.cell.integer;
        type = datum.type;
        text = datum.text;
    }
    return (NpDatum){{bits}, type, text};
}

/* NPUPROF_UNKNOWN for no expression, and for a real or a text. */
static inline int64_t np_evaluate_integer(const NpExpression *expression, const npuprof_cell *row)
{
    if (!expression)
        return NPUPROF_UNKNOWN;
    NpDatum datum = np_evaluate(expression, row, NULL);
    return datum.type <= NPUPROF_TYPE_UNSIGNED ? datum.cell.integer : NPUPROF_UNKNOWN;
}

/* Any value as a text, valid until `room` changes. An unknown one is N/A. */
const char *np_evaluate_text(const NpExpression *expression, const npuprof_cell *row,
                             GString *room);

bool np_test(const NpExpression *condition, const npuprof_cell *row);

/* Whether a condition holds for a row. A NULL condition always does. */
static inline bool np_holds(const NpExpression *condition, const npuprof_cell *row)
{
    if (!condition || !condition->range.applies)
        return !condition || np_test(condition, row);
    const NpRangeTest *test = &condition->range;
    npuprof_cell cell = row[test->column];
    bool is_within = ((uint64_t)cell.integer & test->mask) - test->low <= test->width;
    return (npuprof_is_known(cell) & is_within) != test->is_negated;
}
