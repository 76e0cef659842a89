#include "export/operator/formula.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

#define NESTING_MAX 32
#define BYTES_PER_GIB 1073741824.0F

static const NpDatum unknown = {{NPUPROF_UNKNOWN}};

typedef NpDatum (*Operation)(NpDatum a, NpDatum b, const NpFormulaInput *input);

/* A tree. A leaf's operation gets `constant` as its first operand. */
struct NpFormula {
    Operation operation;
    NpFormula *operands[2];
    NpDatum constant;
};

static NpDatum count(uint64_t value)
{
    return (NpDatum){npuprof_integer((int64_t)value), NPUPROF_TYPE_UNSIGNED};
}

static NpDatum real(float value)
{
    return isfinite(value) && value >= 0 ? np_datum_real(value) : unknown;
}

static uint64_t as_count(NpDatum value)
{
    return (uint64_t)value.cell.integer;
}

static float as_float(NpDatum value)
{
    return value.type == NPUPROF_TYPE_REAL ? (float)value.cell.real : (float)as_count(value);
}

double np_value_number(NpDatum value)
{
    if (!npuprof_is_known(value.cell))
        return NAN;
    return np_datum_number(value);
}

#define OPERATION(name)                                                                            \
    static NpDatum name(G_GNUC_UNUSED NpDatum a, G_GNUC_UNUSED NpDatum b,                          \
                        G_GNUC_UNUSED const NpFormulaInput *input)

#define ARITHMETIC(name, sign, overflows)                                                          \
    OPERATION(name)                                                                                \
    {                                                                                              \
        uint64_t result;                                                                           \
        if (a.type == NPUPROF_TYPE_REAL || b.type == NPUPROF_TYPE_REAL)                            \
            return real(as_float(a) sign as_float(b));                                             \
        return overflows(as_count(a), as_count(b), &result) ? unknown : count(result);             \
    }

ARITHMETIC(add, +, __builtin_add_overflow)
ARITHMETIC(subtract, -, __builtin_sub_overflow)
ARITHMETIC(multiply, *, __builtin_mul_overflow)

OPERATION(divide_down)
{
    if (a.type == NPUPROF_TYPE_REAL || b.type == NPUPROF_TYPE_REAL)
        return unknown;
    return count(as_count(b) ? as_count(a) / as_count(b) : 0);
}

OPERATION(constant)
{
    return a;
}

/* The constant is the pass in the upper half, and the place among the counters in the lower. */
OPERATION(counter)
{
    return input->passes >> (as_count(a) >> 32) & 1 ? count(input->counters[(uint32_t)as_count(a)])
                                                    : unknown;
}

OPERATION(l2_counter)
{
    return input->l2 ? count(input->l2[as_count(a)]) : unknown;
}

OPERATION(cycles)
{
    return count(input->cycles);
}

OPERATION(rate)
{
    return as_float(b) > 0 ? real(as_float(a) / as_float(b)) : unknown;
}

OPERATION(quotient)
{
    return as_float(b) > 0 ? rate(a, b, input) : real(0);
}

OPERATION(excess)
{
    return np_value_number(a) < np_value_number(b) ? count(0) : subtract(a, b, input);
}

OPERATION(microseconds)
{
    return input->mhz > 0 ? real(as_float(a) / input->mhz * input->time_scale) : unknown;
}

OPERATION(span)
{
    return input->mixed ? real(input->duration_us) : microseconds(count(input->cycles), b, input);
}

/* The vendor drops the fraction of a mixed kernel's duration. */
OPERATION(ratio)
{
    float whole = input->mixed ? floorf(input->duration_us) * input->mhz : (float)input->cycles;
    return rate(a, real(whole), input);
}

OPERATION(bandwidth)
{
    return rate(real(as_float(a) * 1000 * 1000 / BYTES_PER_GIB), b, input);
}

OPERATION(usage)
{
    NpDatum reached = bandwidth(a, span(a, b, input), input);
    if (!npuprof_is_known(reached.cell))
        return unknown;
    return rate(real(fminf(as_float(reached), as_float(b)) * 100), b, input);
}

static const struct {
    const char *name;
    unsigned operands;
    Operation operation;
} functions[] = {
    {"cycles", 0, cycles}, {"span", 0, span},           {"time", 1, microseconds},
    {"ratio", 1, ratio},   {"bandwidth", 2, bandwidth}, {"usage", 2, usage},
    {"rate", 2, rate},     {"quotient", 2, quotient},   {"excess", 2, excess},
};

NpDatum np_formula_evaluate(const NpFormula *formula, const NpFormulaInput *input)
{
    NpDatum values[2] = {formula->constant, unknown};
    for (size_t i = 0; i < 2 && formula->operands[i]; i++) {
        values[i] = np_formula_evaluate(formula->operands[i], input);
        if (!npuprof_is_known(values[i].cell))
            return unknown;
    }
    return formula->operation(values[0], values[1], input);
}

void np_formula_free(NpFormula *formula)
{
    if (!formula)
        return;
    np_formula_free(formula->operands[0]);
    np_formula_free(formula->operands[1]);
    g_free(formula);
}

/* After a fault it goes on to the end, building a tree that is thrown away. */
typedef struct {
    const NpOperatorChip *chip;
    const NpPassTable *table;
    npuprof_side side;
    const char *at;
    unsigned nesting;
    const char *fault; /* Where the first is. */
} Parser;

static NpFormula *node(Operation operation, NpFormula *first, NpFormula *second)
{
    NpFormula *formula = g_new(NpFormula, 1);
    *formula = (NpFormula){operation, {first, second}, unknown};
    return formula;
}

static NpFormula *leaf(Operation operation, NpDatum value)
{
    NpFormula *formula = node(operation, NULL, NULL);
    formula->constant = value;
    return formula;
}

static void note_fault(Parser *parser, const char *place)
{
    if (!parser->fault)
        parser->fault = place;
}

static bool accept(Parser *parser, char sign)
{
    parser->at += strspn(parser->at, " ");
    if (*parser->at != sign)
        return false;
    parser->at += sign != '\0';
    return true;
}

static void expect(Parser *parser, char sign)
{
    if (!accept(parser, sign))
        note_fault(parser, parser->at);
}

static NpFormula *parse_sum(Parser *parser);

static NpFormula *parse_whole(Parser *parser, const char *text)
{
    const char *resume = parser->at;
    parser->at = text;
    NpFormula *formula = parse_sum(parser);
    expect(parser, '\0');
    parser->at = resume;
    return formula;
}

static NpFormula *bind_event(const Parser *parser, char source, uint32_t event)
{
    int slot = np_events_find(&parser->table->l2, event);
    if (source == 'l')
        return slot < 0 ? leaf(constant, unknown) : leaf(l2_counter, count((uint64_t)slot));
    for (uint64_t pass = 0; pass < parser->table->count; pass++)
        if ((slot = np_events_find(&parser->table->passes[pass][parser->side], event)) >= 0)
            return leaf(counter,
                        count(pass << 32 | (pass * parser->chip->traits->counter_slots + slot)));
    return leaf(constant, unknown);
}

static NpFormula *parse_call(Parser *parser, Operation operation, unsigned operands)
{
    NpFormula *call = node(operation, NULL, NULL);
    for (unsigned i = 0; i < operands; i++) {
        expect(parser, i == 0 ? '(' : ',');
        call->operands[i] = parse_sum(parser);
    }
    if (operands)
        expect(parser, ')');
    return call;
}

/* Decided here, so that an event whose pass is missing stays unknown. */
static NpFormula *parse_optional(Parser *parser)
{
    NpFormula *call = parse_call(parser, constant, 1);
    NpFormula *event = call->operands[0];
    if (event->operation == constant && !event->operands[0] &&
        !npuprof_is_known(event->constant.cell))
        event->constant = count(0);
    return call;
}

static NpFormula *parse_name(Parser *parser)
{
    const char *start = parser->at;
    parser->at += strspn(start, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    g_autofree char *name = g_strndup(start, (gsize)(parser->at - start));
    guint64 number;
    if (g_ascii_isdigit(*name) &&
        g_ascii_string_to_unsigned(name, 10, 0, UINT64_MAX, &number, NULL))
        return leaf(constant, count(number));
    if ((*name == 'e' || *name == 'l') && name[1 + strspn(name + 1, G_CSET_DIGITS)] == '\0' &&
        g_ascii_string_to_unsigned(name + 1, 10, 0, UINT16_MAX, &number, NULL))
        return bind_event(parser, *name, (uint32_t)number);
    if (g_str_equal(name, "optional"))
        return parse_optional(parser);
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (g_str_equal(name, functions[i].name))
            return parse_call(parser, functions[i].operation, functions[i].operands);
    for (const npuprof_operator_term *term = parser->chip->formulas->terms; term->name; term++)
        if (g_str_equal(name, term->name))
            return parse_whole(parser, term->formula);

    double value = np_operator_chip_constant(parser->chip, name);
    if (isnan(value))
        note_fault(parser, start);
    return leaf(constant, value == floor(value) ? count((uint64_t)value) : real((float)value));
}

static NpFormula *parse_operand(Parser *parser)
{
    if (parser->nesting == NESTING_MAX)
        note_fault(parser, parser->at);
    if (parser->fault)
        return leaf(constant, unknown);
    parser->nesting++;
    bool enclosed = accept(parser, '(');
    NpFormula *operand = enclosed ? parse_sum(parser) : parse_name(parser);
    if (enclosed)
        expect(parser, ')');
    parser->nesting--;
    return operand;
}

static NpFormula *parse_product(Parser *parser)
{
    NpFormula *product = parse_operand(parser);
    for (bool times; (times = accept(parser, '*')) || accept(parser, '/');)
        product = node(times ? multiply : divide_down, product, parse_operand(parser));
    return product;
}

static NpFormula *parse_sum(Parser *parser)
{
    NpFormula *sum = parse_product(parser);
    for (bool plus; (plus = accept(parser, '+')) || accept(parser, '-');)
        sum = node(plus ? add : subtract, sum, parse_product(parser));
    return sum;
}

NpFormula *np_formula_new(const char *text, const NpOperatorChip *chip, const NpPassTable *table,
                          npuprof_side side, GError **error)
{
    Parser parser = {.chip = chip, .table = table, .side = side};
    g_autoptr(NpFormula) formula = parse_whole(&parser, text);
    if (!parser.fault)
        return g_steal_pointer(&formula);
    np_fail(error, NP_ERROR_INVALID, "%s has a wrong formula, '%s': at '%s'",
            np_plugin_name(chip->plugin), text, parser.fault);
    return NULL;
}
