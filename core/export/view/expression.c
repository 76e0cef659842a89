#include "export/view/expression.h"

#include <string.h>

#include "output/number.h"

static inline NpDatum calculate(char operation, NpDatum left, NpDatum right)
{
    if (!npuprof_is_known(left.cell) || !npuprof_is_known(right.cell) || left.text || right.text)
        return np_datum_integer(NPUPROF_UNKNOWN);
    if (operation == '/' || left.type == NPUPROF_TYPE_REAL || right.type == NPUPROF_TYPE_REAL) {
        double a = np_datum_number(left), b = np_datum_number(right);
        if (operation == '+' || operation == '-')
            return np_datum_real(operation == '+' ? a + b : a - b);
        return np_datum_real(operation == '*' ? a * b : a / b);
    }
    /* Without a sign, because a damaged value can be anything and must not overflow. */
    uint64_t a = (uint64_t)left.cell.integer, b = (uint64_t)right.cell.integer;
    if (operation == '*')
        return (NpDatum){{(int64_t)(a * b)}, left.type};
    return (NpDatum){{(int64_t)(operation == '+' ? a + b : a - b)}, left.type};
}

static inline bool compare(char operation, NpDatum left, NpDatum right)
{
    if (!npuprof_is_known(left.cell) || !npuprof_is_known(right.cell))
        return false;
    if (left.type == NPUPROF_TYPE_REAL || right.type == NPUPROF_TYPE_REAL)
        return operation == '<' ? np_datum_number(left) < np_datum_number(right)
                                : np_datum_number(left) == np_datum_number(right);
    if (operation == '&')
        return left.cell.integer & right.cell.integer;
    return operation == '<' ? left.cell.integer < right.cell.integer
                            : left.cell.integer == right.cell.integer;
}

bool np_test(const NpExpression *condition, const npuprof_cell *row)
{
    switch (condition->operation) {
    case ' ':
        return np_holds(condition->left, row) && np_holds(condition->right, row);
    case '!':
        return !np_test(condition->left, row);
    case '?':
        return npuprof_is_known(np_evaluate(condition->left, row, NULL).cell);
    case '&':
    case '<':
    case '=':
        return compare(condition->operation, np_evaluate(condition->left, row, NULL),
                       np_evaluate(condition->right, row, NULL));
    default:
        break;
    }
    NpDatum datum = np_evaluate(condition, row, NULL);
    return npuprof_is_known(datum.cell) && datum.cell.integer != 0;
}

/* GLib's own append checks for more than this needs, and is called for each name of a timeline. */
static inline void append_bytes(GString *text, const char *bytes, size_t size)
{
    size_t before = text->len;
    if (G_UNLIKELY(before + size >= text->allocated_len))
        g_string_set_size(text, before + size);
    *(char *)mempcpy(text->str + before, bytes, size) = '\0';
    text->len = before + size;
}

static inline void append_datum(GString *text, NpDatum datum)
{
    char number[NP_NUMBER_ROOM], *end;
    if (!npuprof_is_known(datum.cell) || datum.text) {
        const char *shown = datum.text ? datum.text : "N/A";
        append_bytes(text, shown, strlen(shown));
        return;
    }
    if (datum.type == NPUPROF_TYPE_REAL)
        end = np_format_real(number, datum.cell.real, 3, NPUPROF_ZEROS_NONE);
    else if (datum.type == NPUPROF_TYPE_UNSIGNED)
        end = np_format_unsigned(number, (uint64_t)datum.cell.integer);
    else
        end = np_format_signed(number, datum.cell.integer);
    append_bytes(text, number, (size_t)(end - number));
}

/* What stands in braces cannot have quotes, so it composes no text of its own. */
static void append_joined(GString *text, const NpExpression *expression, const npuprof_cell *row)
{
    if (expression->kind != NP_EXPRESSION_JOINED) {
        append_datum(text, np_evaluate(expression, row, NULL));
        return;
    }
    append_joined(text, expression->left, row);
    append_joined(text, expression->right, row);
}

NpDatum np_evaluate_tree(const NpExpression *expression, const npuprof_cell *row, GString *room)
{
    for (; expression->kind == NP_EXPRESSION_CHOICE; expression = expression->right) {
        const NpExpression *choice = expression->left;
        if (choice->kind == NP_EXPRESSION_IF && !np_holds(choice->right, row))
            continue;
        NpDatum datum =
            np_evaluate(choice->kind == NP_EXPRESSION_IF ? choice->left : choice, row, room);
        if (npuprof_is_known(datum.cell))
            return datum;
    }
    const NpExpression *left = expression->left, *right = expression->right;
    switch (expression->kind) {
    case NP_EXPRESSION_IF:
        if (!np_holds(right, row))
            return np_datum_integer(NPUPROF_UNKNOWN);
        return np_evaluate(left, row, room);
    case NP_EXPRESSION_JOINED:
        if (!room)
            return np_datum_text(NULL);
        room->len = 0;
        append_joined(room, expression, row);
        return np_datum_text(room->str);
    case NP_EXPRESSION_OPERATION:
        return calculate(expression->operation, np_evaluate(left, row, NULL),
                         np_evaluate(right, row, NULL));
    default:
        return np_evaluate(expression, row, room);
    }
}

const char *np_evaluate_text(const NpExpression *expression, const npuprof_cell *row, GString *room)
{
    NpDatum datum = np_evaluate(expression, row, room);
    if (datum.text)
        return datum.text;
    append_datum(g_string_truncate(room, 0), datum);
    return room->str;
}

void np_expression_free(NpExpression *expression)
{
    if (!expression)
        return;
    np_expression_free(expression->left);
    np_expression_free(expression->right);
    g_free(expression);
}
