#include "metric/formula.h"

#include "base/error.h"

#include <math.h>
#include <npuprof/metrics.h>
#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_."
#define BLANKS " \t"

enum {
    MAX_NESTING = 64,
    /* A term is read again at each use, so a few lines could otherwise take for ever. */
    MAX_OPERANDS_READ = 10000,
};

/* By how tightly they bind. Of two that begin alike, the longer comes first. */
static const struct {
    const char *sign;
    unsigned level;
    NpCalculation kind;
} operators[] = {
    {"<", 0, NP_CALCULATE_LESS},         {">", 0, NP_CALCULATE_GREATER},
    {"==", 0, NP_CALCULATE_EQUAL},       {"+", 1, NP_CALCULATE_ADD},
    {"-", 1, NP_CALCULATE_SUBTRACT},     {"*", 2, NP_CALCULATE_MULTIPLY},
    {"//", 2, NP_CALCULATE_DIVIDE_DOWN}, {"/", 2, NP_CALCULATE_DIVIDE},
};

typedef struct {
    const char *name;
    size_t operand_count;
    NpCalculation kind;
} Builtin;

static const Builtin builtins[] = {
    {"min", 2, NP_CALCULATE_MIN},           {"max", 2, NP_CALCULATE_MAX},
    {"floor", 1, NP_CALCULATE_FLOOR},       {"round", 1, NP_CALCULATE_ROUND},
    {"quotient", 2, NP_CALCULATE_QUOTIENT}, {"if", 3, NP_CALCULATE_IF},
    {"first", 2, NP_CALCULATE_FIRST},       {"collected", 1, NP_CALCULATE_COLLECTED},
    {"unknown", 0, NP_CALCULATE_CONSTANT},
};

/* A text that is being read: the formula itself, or a term that it uses. */
typedef struct Text {
    const struct Text *user;
    const NpTerm *term;
    const NpOperand *arguments;
    const char *at;
} Text;

/* After a fault, each function returns at once with an operand that is never used. */
typedef struct {
    NpProgram *program;
    const NpFormulaScope *scope;
    Text *text;
    unsigned nesting, operands_read;
    GError *fault;
} Parser;

G_GNUC_PRINTF(2, 3) static NpOperand fail(Parser *parser, const char *format, ...)
{
    if (parser->fault)
        return (NpOperand){0};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const NpFormula *formula = &parser->text->term->formula;
    np_fail(&parser->fault, NP_ERROR_INVALID, "%s:%d: %s, in the formula '%.200s'", formula->path,
            formula->line, cause, formula->text);
    return (NpOperand){0};
}

static NpOperand fail_for_lack(Parser *parser, const char *wanted)
{
    const char *at = parser->text->at;
    return *at ? fail(parser, "%s is missing before '%.20s'", wanted, at)
               : fail(parser, "%s is missing at the end", wanted);
}

static bool accept(Parser *parser, const char *sign)
{
    Text *text = parser->text;
    text->at += strspn(text->at, BLANKS);
    if (parser->fault || strncmp(text->at, sign, strlen(sign)) != 0)
        return false;
    text->at += strlen(sign);
    return true;
}

static NpOperand apply(Parser *parser, NpCalculation kind, const NpOperand *operands, size_t count)
{
    return parser->fault ? (NpOperand){0}
                         : np_program_apply(parser->program, kind, operands, count);
}

static NpOperand parse_operand(Parser *parser);

/* Reads operands, and the operators between them that bind at least as tightly as `level`. */
static NpOperand parse_level(Parser *parser, unsigned level)
{
    NpOperand pair[2] = {parse_operand(parser)};
    for (size_t i = 0; i < G_N_ELEMENTS(operators);) {
        if (operators[i].level < level || !accept(parser, operators[i].sign)) {
            i++;
            continue;
        }
        pair[1] = parse_level(parser, operators[i].level + 1);
        pair[0] = apply(parser, operators[i].kind, pair, 2);
        i = 0;
    }
    return pair[0];
}

static NpOperand parse_text(Parser *parser, const NpTerm *term, const NpOperand *arguments)
{
    Text *user = parser->text;
    Text text = {user, term, arguments, term->formula.text};
    parser->text = &text;
    NpOperand result = parse_level(parser, 0);
    if (*text.at == ')')
        fail(parser, "a ')' has no '('");
    else if (*text.at)
        fail_for_lack(parser, "an operator");
    parser->text = user;
    return result;
}

static void parse_arguments(Parser *parser, const char *name, size_t wanted, NpOperand *arguments)
{
    size_t count = 0;
    if (accept(parser, "(")) {
        do
            arguments[MIN(count, NP_MAX_OPERANDS - 1)] = parse_level(parser, 0);
        while (++count && accept(parser, ","));
        if (!accept(parser, ")"))
            fail_for_lack(parser, "a ')'");
    }
    if (count != wanted)
        fail(parser, "%s takes %zu argument%s, not %zu", name, wanted, wanted == 1 ? "" : "s",
             count);
}

static const Builtin *find_builtin(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++)
        if (g_str_equal(name, builtins[i].name))
            return &builtins[i];
    return NULL;
}

static const NpTerm *find_term(const Parser *parser, const char *name)
{
    return parser->scope->terms ? g_hash_table_lookup(parser->scope->terms, name) : NULL;
}

static size_t count_parameters(const NpTerm *term)
{
    return g_strv_length((char **)term->parameters);
}

static NpOperand parse_name(Parser *parser, const char *name)
{
    const Text *text = parser->text;
    for (size_t i = 0; text->arguments && text->term->parameters[i]; i++)
        if (g_str_equal(name, text->term->parameters[i]))
            return text->arguments[i];

    NpOperand arguments[NP_MAX_OPERANDS] = {0};
    const Builtin *builtin = find_builtin(name);
    if (builtin) {
        parse_arguments(parser, name, builtin->operand_count, arguments);
        return builtin->operand_count
                   ? apply(parser, builtin->kind, arguments, builtin->operand_count)
                   : np_program_constant(parser->program, NAN, false);
    }
    const NpTerm *term = find_term(parser, name);
    if (term) {
        parse_arguments(parser, name, count_parameters(term), arguments);
        for (; text; text = text->user)
            if (text->term == term)
                fail(parser, "%s is defined by itself", name);
        return parse_text(parser, term, arguments);
    }
    NpMeaning meaning = {0};
    if (!parser->scope->resolve(name, &meaning, parser->scope->data))
        return fail(parser, "the name '%.80s' is not defined", name);
    return meaning.is_input ? np_program_input(parser->program, meaning.input, meaning.whole)
                            : np_program_constant(parser->program, meaning.constant, meaning.whole);
}

/* A number is whole unless it is written with a point or an exponent. */
static NpOperand parse_number(Parser *parser)
{
    const char *start = parser->text->at;
    char *end;
    double value = g_ascii_strtod(start, &end);
    parser->text->at = end;
    int length = (int)(end - start), rest = (int)strspn(end, NAME_CHARACTERS);
    if (rest || !isfinite(value))
        return fail(parser, "'%.*s' is not a number", MIN(length + rest, 80), start);
    bool hexadecimal = g_ascii_tolower(start[1]) == 'x';
    return np_program_constant(parser->program, value,
                               strcspn(start, hexadecimal ? ".pP" : ".eE") >= (size_t)length);
}

static NpOperand parse_primary(Parser *parser)
{
    if (accept(parser, "(")) {
        NpOperand enclosed = parse_level(parser, 0);
        return accept(parser, ")") ? enclosed : fail_for_lack(parser, "a ')'");
    }
    const char *start = parser->text->at;
    if (g_ascii_isdigit(*start))
        return parse_number(parser);
    size_t length = strspn(start, NAME_CHARACTERS);
    if (!length)
        return fail_for_lack(parser, "a number or a name");
    if (start[length] == '[') {
        length += strcspn(start + length, "]");
        length += start[length] != '\0';
    }
    parser->text->at += length;
    g_autofree char *name = g_strndup(start, length);
    return parse_name(parser, name);
}

static NpOperand parse_operand(Parser *parser)
{
    if (parser->nesting == MAX_NESTING)
        fail(parser, "brackets and terms nest more than %d deep", MAX_NESTING);
    if (++parser->operands_read > MAX_OPERANDS_READ)
        fail(parser, "with its terms written out, a formula has more than %d operands",
             MAX_OPERANDS_READ);
    if (parser->fault)
        return (NpOperand){0};
    parser->nesting++;
    NpOperand operand = parse_primary(parser);
    parser->nesting--;
    return operand;
}

gboolean np_program_add_applied(NpProgram *program, const NpFormula *formula, const char *function,
                                uint32_t factor, const NpFormulaScope *scope, GError **error)
{
    const NpTerm whole = {*formula};
    Parser parser = {.program = program, .scope = scope};
    NpOperand pair[NP_MAX_OPERANDS] = {parse_text(&parser, &whole, NULL)};
    parser.text = &(Text){.term = &whole};
    if (function) {
        const NpTerm *term = find_term(&parser, function);
        pair[0] = term && count_parameters(term) == 1
                      ? parse_text(&parser, term, pair)
                      : fail(&parser, "the term %s(x) is not defined", function);
    }
    if (factor != 1) {
        pair[1] = np_program_constant(program, factor, true);
        pair[0] = apply(&parser, NP_CALCULATE_MULTIPLY, pair, 2);
    }
    if (np_program_overflowed(program))
        fail(&parser, "the formulas up to here need more than %d steps", NP_MAX_STEPS);
    if (parser.fault) {
        g_propagate_error(error, parser.fault);
        return FALSE;
    }
    np_program_add_result(program, pair[0]);
    return TRUE;
}

gboolean np_program_add(NpProgram *program, const NpFormula *formula, const NpFormulaScope *scope,
                        GError **error)
{
    return np_program_add_applied(program, formula, NULL, 1, scope, error);
}

bool np_formula_is_free_name(const char *name)
{
    return *name && !g_ascii_isdigit(*name) && !name[strspn(name, NAME_CHARACTERS)] &&
           !find_builtin(name);
}

bool np_formula_names_event(const char *name, char letter, uint32_t *event)
{
    return *name == letter && npuprof_parse_events(name + 1, event, 1) == 1;
}
