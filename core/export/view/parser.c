/* Reads the texts of a view by recursive descent. After a fault it only unwinds. */
#include "export/view/expression.h"

#include <string.h>

#include "base/error.h"

/* Bounds the depth of the recursion, here and in the evaluation. */
#define MAX_LENGTH 1024

#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

typedef struct {
    const char *at;
    const NpExpressionScope *scope;
    const char *fault; /* The first, which was found at `fault_at`. */
    const char *fault_at;
} Parser;

static NpExpression *parse_value(Parser *parser);
static NpExpression *parse_sum(Parser *parser);

static NpExpression *constant(NpDatum value)
{
    NpExpression *node = g_new(NpExpression, 1);
    *node = (NpExpression){NP_EXPRESSION_CONSTANT, .constant = value};
    return node;
}

static NpExpression *text_constant(const Parser *parser, const char *text, size_t length)
{
    NpName name = np_names_add_bytes(parser->scope->names, text, length);
    return constant((NpDatum){npuprof_integer(name), NPUPROF_TYPE_TEXT,
                              np_names_text(parser->scope->names, name)});
}

static NpExpression *fail(Parser *parser, const char *fault)
{
    if (!parser->fault) {
        parser->fault = fault;
        parser->fault_at = parser->at;
    }
    parser->at = "";
    return constant(np_datum_integer(NPUPROF_UNKNOWN));
}

static NpExpression *combine(NpExpressionKind kind, char operation, NpExpression *left,
                             NpExpression *right)
{
    NpExpression *node = g_new(NpExpression, 1);
    *node = (NpExpression){kind, operation, .left = left, .right = right};
    return node;
}

static NpRangeTest range_of(char operation, const NpExpression *left, const NpExpression *right)
{
    NpRangeTest test = left->range;
    if (operation == '!') {
        test.is_negated = !test.is_negated;
        return test;
    }
    test = (NpRangeTest){
        left->kind == NP_EXPRESSION_COLUMN, false, left->column, UINT64_MAX, 0, UINT64_MAX};
    if (operation == '?')
        return test;
    npuprof_cell bound = right->constant.cell;
    test.applies &= strchr("&<=", operation) && right->kind == NP_EXPRESSION_CONSTANT &&
                    left->constant.type != NPUPROF_TYPE_REAL &&
                    right->constant.type != NPUPROF_TYPE_REAL && npuprof_is_known(bound) &&
                    bound.integer != INT64_MIN;
    test.mask = operation == '&' ? (uint64_t)bound.integer : UINT64_MAX;
    test.low = operation == '&' ? 1 : (uint64_t)(operation == '<' ? INT64_MIN : bound.integer);
    test.width = operation == '&'   ? UINT64_MAX - 1
                 : operation == '<' ? (uint64_t)bound.integer - 1 - test.low
                                    : 0;
    return test;
}

/* An operation on constants alone is worked out once, here. */
static NpExpression *operate(char operation, NpExpression *left, NpExpression *right)
{
    NpExpression *node = combine(NP_EXPRESSION_OPERATION, operation, left, right);
    node->range = range_of(operation, left, right);
    if (left->kind != NP_EXPRESSION_CONSTANT || (right && right->kind != NP_EXPRESSION_CONSTANT))
        return node;
    NpDatum value = strchr("+-*/", operation) ? np_evaluate_tree(node, NULL, NULL)
                                              : np_datum_integer(np_test(node, NULL));
    np_expression_free(node);
    return constant(value);
}

/* Skips spaces, then takes and returns one of these characters; or returns 0. */
static char take(Parser *parser, const char *characters)
{
    parser->at += strspn(parser->at, " ");
    if (!*parser->at || !strchr(characters, *parser->at))
        return '\0';
    return *parser->at++;
}

static void expect(Parser *parser, const char *closing)
{
    if (!take(parser, closing))
        np_expression_free(fail(parser, "a quote, brace or bracket is not closed"));
}

static NpExpression *parse_template(Parser *parser, const char *stops)
{
    NpExpression *whole = NULL;
    while (true) {
        size_t length = strcspn(parser->at, stops);
        bool doubled = g_str_has_prefix(parser->at + length, "{{");
        length += doubled;
        if (length > 0 || !whole) {
            NpExpression *text = text_constant(parser, parser->at, length);
            whole = whole ? combine(NP_EXPRESSION_JOINED, 0, whole, text) : text;
        }
        parser->at += length;
        if (*parser->at != '{')
            return whole;
        parser->at++;
        if (doubled)
            continue;
        if (parser->at[strcspn(parser->at, "'}")] == '\'')
            np_expression_free(fail(parser, "braces cannot hold quotes"));
        whole = combine(NP_EXPRESSION_JOINED, 0, whole, parse_value(parser));
        expect(parser, "}");
    }
}

static NpExpression *parse_number(Parser *parser)
{
    char *integer_end, *real_end;
    int64_t integer = g_ascii_strtoll(parser->at, &integer_end, 10);
    double real = g_ascii_strtod(parser->at, &real_end);
    if (integer_end == parser->at)
        return fail(parser, "a column, a number or a text is missing");
    parser->at = real_end;
    return constant(real_end > integer_end ? np_datum_real(real) : np_datum_integer(integer));
}

static NpExpression *parse_name(Parser *parser)
{
    const NpExpressionScope *scope = parser->scope;
    char sign = take(parser, "$#");
    g_autofree char *key = g_strndup(parser->at, strspn(parser->at, KEY_CHARACTERS));
    for (const NpConstant *known = scope->constants; sign == '$' && known->key; known++) {
        if (g_str_equal(known->key, key)) {
            parser->at += strlen(key);
            const char *text = known->value.text;
            return text ? text_constant(parser, text, strlen(text)) : constant(known->value);
        }
    }
    size_t column =
        sign == '#' ? g_ascii_strtoull(key, NULL, 10) : np_column_by_key(scope->table, key);
    if (sign == '$' || column >= scope->table->column_count)
        return fail(parser, sign == '$' ? "no such constant" : "no such column");
    parser->at += strlen(key);
    scope->used[column] = true;
    NpExpression *node = constant((NpDatum){.type = scope->table->columns[column].type});
    node->kind = NP_EXPRESSION_COLUMN;
    node->column = column;
    node->names = scope->names;
    node->range = (NpRangeTest){true, false, column, UINT64_MAX, 1, UINT64_MAX - 1};
    return node;
}

static NpExpression *parse_factor(Parser *parser)
{
    char opening = take(parser, "('");
    if (opening) {
        NpExpression *inner = opening == '(' ? parse_value(parser) : parse_template(parser, "{'");
        expect(parser, opening == '(' ? ")" : "'");
        return inner;
    }
    bool named = g_ascii_isalpha(*parser->at) || (*parser->at && strchr("_$#", *parser->at));
    return named ? parse_name(parser) : parse_number(parser);
}

static NpExpression *parse_product(Parser *parser)
{
    NpExpression *node = parse_factor(parser);
    for (char operation; (operation = take(parser, "*/"));)
        node = operate(operation, node, parse_factor(parser));
    return node;
}

static NpExpression *parse_sum(Parser *parser)
{
    NpExpression *node = parse_product(parser);
    for (char operation; (operation = take(parser, "+-"));)
        node = operate(operation, node, parse_product(parser));
    return node;
}

static NpExpression *parse_test(Parser *parser)
{
    if (take(parser, "!"))
        return operate('!', parse_test(parser), NULL);
    NpExpression *node = parse_factor(parser);
    char operation = take(parser, "?&<=");
    if (!operation)
        return node;
    return operate(operation, node, operation == '?' ? NULL : parse_factor(parser));
}

static NpExpression *parse_condition(Parser *parser)
{
    NpExpression *node = parse_test(parser);
    while (*(parser->at += strspn(parser->at, " ")) && !strchr("|})", *parser->at))
        node = operate(' ', node, parse_test(parser));
    return node;
}

static NpExpression *parse_value(Parser *parser)
{
    NpExpression *node = parse_sum(parser);
    if (g_str_has_prefix(parser->at, "if ")) {
        parser->at += strlen("if ");
        node = combine(NP_EXPRESSION_IF, 0, node, parse_condition(parser));
    }
    return take(parser, "|") ? combine(NP_EXPRESSION_CHOICE, 0, node, parse_value(parser)) : node;
}

static NpExpression *parse_bare_template(Parser *parser)
{
    return parse_template(parser, "{");
}

static NpExpression *parse(NpExpression *(*rule)(Parser *parser), const char *text,
                           const NpExpressionScope *scope, GError **error)
{
    Parser parser = {text, scope};
    NpExpression *node = strlen(text) > MAX_LENGTH ? fail(&parser, "too long") : rule(&parser);
    if (*parser.at)
        np_expression_free(fail(&parser, "this does not belong"));
    if (!parser.fault)
        return node;
    np_expression_free(node);
    np_fail(error, NP_ERROR_INVALID, "in \"%.80s\": %s at \"%.24s\"", text, parser.fault,
            parser.fault_at);
    return NULL;
}

NpExpression *np_value_parse(const char *text, const NpExpressionScope *scope, GError **error)
{
    return parse(parse_value, text, scope, error);
}

NpExpression *np_condition_parse(const char *text, const NpExpressionScope *scope, GError **error)
{
    return parse(parse_condition, text, scope, error);
}

NpExpression *np_template_parse(const char *text, const NpExpressionScope *scope, GError **error)
{
    return parse(parse_bare_template, text, scope, error);
}
