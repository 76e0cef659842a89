#include "metric/program.h"

#include <math.h>
#include <string.h>

/* A step leaves its value in the register of its own number. */
typedef struct {
    double constant;
    uint32_t input;
    uint16_t operands[NP_MAX_OPERANDS]; /* Operands that it does not need repeat the first. */
    uint16_t number;
    uint8_t kind; /* NpCalculation */
    bool rounds;  /* Its result is rounded to single precision. */
    bool needed;  /* Some result depends on it. */
} Step;

struct NpProgram {
    NpArithmetic arithmetic;
    GArray *steps; /* Step, by number. None is there twice. */
    bool overflowed;
    /* Copies of the needed steps. A calculation comes after those that give its operands. */
    GArray *constants, *inputs, *calculations;
    GArray *results; /* NpOperand */
};

NpProgram *np_program_new(NpArithmetic arithmetic)
{
    NpProgram *program = g_new(NpProgram, 1);
    *program = (NpProgram){
        .arithmetic = arithmetic,
        .steps = g_array_new(FALSE, FALSE, sizeof(Step)),
        .constants = g_array_new(FALSE, FALSE, sizeof(Step)),
        .inputs = g_array_new(FALSE, FALSE, sizeof(Step)),
        .calculations = g_array_new(FALSE, FALSE, sizeof(Step)),
        .results = g_array_new(FALSE, FALSE, sizeof(NpOperand)),
    };
    return program;
}

void np_program_free(NpProgram *program)
{
    if (!program)
        return;
    g_array_unref(program->steps);
    g_array_unref(program->constants);
    g_array_unref(program->inputs);
    g_array_unref(program->calculations);
    g_array_unref(program->results);
    g_free(program);
}

static inline double unless_unknown(double a, double b, double result)
{
    return isunordered(a, b) ? NAN : result;
}

static inline __attribute__((always_inline)) double calculate(NpCalculation kind, double a,
                                                              double b, const double *c)
{
    switch (kind) {
    case NP_CALCULATE_ADD:
        return a + b;
    case NP_CALCULATE_SUBTRACT:
        return a - b;
    case NP_CALCULATE_MULTIPLY:
        return a * b;
    case NP_CALCULATE_DIVIDE:
        return b != 0 ? a / b : NAN;
    case NP_CALCULATE_DIVIDE_DOWN:
        return b != 0 ? floor(a / b) : NAN;
    case NP_CALCULATE_QUOTIENT:
        return b != 0 ? a / b : unless_unknown(a, b, 0);
    case NP_CALCULATE_LESS:
        return unless_unknown(a, b, a < b);
    case NP_CALCULATE_GREATER:
        return unless_unknown(a, b, a > b);
    case NP_CALCULATE_EQUAL:
        return unless_unknown(a, b, a == b);
    case NP_CALCULATE_MIN:
        return unless_unknown(a, b, MIN(a, b));
    case NP_CALCULATE_MAX:
        return unless_unknown(a, b, MAX(a, b));
    case NP_CALCULATE_FLOOR:
        return floor(a);
    case NP_CALCULATE_ROUND:
        return round(a);
    case NP_CALCULATE_IF:
        return unless_unknown(a, a, a != 0 ? b : *c);
    case NP_CALCULATE_FIRST:
        return isnan(a) ? b : a;
    default:
        return NAN;
    }
}

static double calculate_single(const Step *step, double a, double b, const double *c)
{
    double result = step->rounds ? (float)calculate(step->kind, (float)a, (float)b, c)
                                 : calculate(step->kind, a, b, c);
    return result >= 0 && isfinite(result) ? result : NAN;
}

static const Step *end_of(const GArray *list)
{
    return list->len ? &g_array_index(list, Step, list->len) : (const Step *)list->data;
}

#define EACH_STEP(step, list)                                                                      \
    for (const Step *(step) = (const Step *)(list)->data, *end = end_of(list); (step) != end;      \
         (step)++)

/* It is inlined, so that each arithmetic gets a loop without the other's tests. */
static inline __attribute__((always_inline)) void run_calculations(const NpProgram *program,
                                                                   bool single, double *registers)
{
    EACH_STEP (step, program->calculations) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): operands come first. */
        double a = registers[step->operands[0]], b = registers[step->operands[1]];
        const double *c = &registers[step->operands[2]];
        /* Most steps are these two, and a branch is predicted better than the switch's jump. */
        if (!single && step->kind == NP_CALCULATE_MULTIPLY)
            registers[step->number] = a * b;
        else if (!single && step->kind == NP_CALCULATE_QUOTIENT && b != 0)
            registers[step->number] = a / b;
        else
            registers[step->number] =
                single ? calculate_single(step, a, b, c) : calculate(step->kind, a, b, c);
    }
}

void np_program_run(const NpProgram *program, const double *inputs, double *results)
{
    double registers[NP_MAX_STEPS];
    EACH_STEP (step, program->constants)
        registers[step->number] = step->constant;
    EACH_STEP (step, program->inputs)
        registers[step->number] = inputs[step->input];
    if (program->arithmetic == NP_ARITHMETIC_SINGLE)
        run_calculations(program, true, registers);
    else
        run_calculations(program, false, registers);
    const NpOperand *sources = (const NpOperand *)program->results->data;
    for (size_t i = 0, count = program->results->len; i < count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): a result's step is needed. */
        double value = registers[sources[i].step];
        results[i] = isinf(value) ? NAN : value;
    }
}

static Step *step_at(const NpProgram *program, size_t number)
{
    return &g_array_index(program->steps, Step, number);
}

static bool is_unknown(const Step *step)
{
    return step->kind == NP_CALCULATE_CONSTANT && isnan(step->constant);
}

size_t np_program_result_count(const NpProgram *program)
{
    return program->results->len;
}

bool np_program_is_whole(const NpProgram *program, size_t result)
{
    return g_array_index(program->results, NpOperand, result).whole;
}

bool np_program_is_unknown(const NpProgram *program, size_t result)
{
    return is_unknown(step_at(program, g_array_index(program->results, NpOperand, result).step));
}

bool np_program_reads(const NpProgram *program, size_t input)
{
    EACH_STEP (step, program->inputs)
        if (step->input == input)
            return true;
    return false;
}

bool np_program_overflowed(const NpProgram *program)
{
    return program->overflowed;
}

static bool are_equal(const Step *a, const Step *b)
{
    return a->kind == b->kind && a->input == b->input && a->rounds == b->rounds &&
           (a->constant == b->constant || (is_unknown(a) && is_unknown(b))) &&
           memcmp(a->operands, b->operands, sizeof a->operands) == 0;
}

static NpOperand find_or_add(NpProgram *program, Step step, bool whole)
{
    EACH_STEP (known, program->steps)
        if (are_equal(known, &step))
            return (NpOperand){known->number, whole};
    if (program->steps->len == NP_MAX_STEPS) {
        program->overflowed = true;
        return (NpOperand){0, whole};
    }
    step.number = (uint16_t)program->steps->len;
    g_array_append_val(program->steps, step);
    return (NpOperand){step.number, whole};
}

NpOperand np_program_constant(NpProgram *program, double value, bool whole)
{
    return find_or_add(program, (Step){.kind = NP_CALCULATE_CONSTANT, .constant = value}, whole);
}

NpOperand np_program_input(NpProgram *program, size_t input, bool whole)
{
    return find_or_add(program, (Step){.kind = NP_CALCULATE_INPUT, .input = (uint32_t)input},
                       whole);
}

static bool gives_whole(NpCalculation kind, const NpOperand *operands)
{
    switch (kind) {
    case NP_CALCULATE_ADD:
    case NP_CALCULATE_SUBTRACT:
    case NP_CALCULATE_MULTIPLY:
    case NP_CALCULATE_MIN:
    case NP_CALCULATE_MAX:
    case NP_CALCULATE_FIRST:
        return operands[0].whole && operands[1].whole;
    case NP_CALCULATE_IF:
        return operands[1].whole && operands[2].whole;
    default:
        return kind != NP_CALCULATE_DIVIDE && kind != NP_CALCULATE_QUOTIENT;
    }
}

/* The number of the earlier step that gives this one's value, whatever the inputs; else -1. */
static int find_shortcut(const NpProgram *program, const Step *step)
{
    const Step *a = step_at(program, step->operands[0]), *b = step_at(program, step->operands[1]);
    if (step->kind == NP_CALCULATE_FIRST)
        return is_unknown(a) ? b->number : is_unknown(b) ? a->number : -1;
    if (is_unknown(a))
        return a->number;
    if (step->kind == NP_CALCULATE_IF)
        return a->kind == NP_CALCULATE_CONSTANT ? step->operands[a->constant != 0 ? 1 : 2] : -1;
    if (is_unknown(b))
        return b->number;
    /* A change of unit and back, as from nanoseconds to microseconds, must not change a digit. */
    bool undoes = program->arithmetic == NP_ARITHMETIC_DOUBLE &&
                  step->kind == NP_CALCULATE_MULTIPLY && a->kind == NP_CALCULATE_DIVIDE &&
                  a->operands[1] == b->number && b->kind == NP_CALCULATE_CONSTANT &&
                  b->constant != 0;
    return undoes ? a->operands[0] : -1;
}

NpOperand np_program_apply(NpProgram *program, NpCalculation kind, const NpOperand *operands,
                           size_t count)
{
    if (kind == NP_CALCULATE_COLLECTED)
        return np_program_constant(program, !is_unknown(step_at(program, operands[0].step)), true);
    bool whole = gives_whole(kind, operands), constant = true;
    Step step = {.kind = kind,
                 .rounds = !whole && kind != NP_CALCULATE_IF && kind != NP_CALCULATE_FIRST};
    double values[NP_MAX_OPERANDS];
    for (size_t i = 0; i < NP_MAX_OPERANDS; i++) {
        step.operands[i] = operands[i < count ? i : 0].step;
        values[i] = step_at(program, step.operands[i])->constant;
        constant &= step_at(program, step.operands[i])->kind == NP_CALCULATE_CONSTANT;
    }
    int shortcut = find_shortcut(program, &step);
    if (shortcut >= 0)
        return (NpOperand){(uint16_t)shortcut, whole};
    if (!constant)
        return find_or_add(program, step, whole);
    return np_program_constant(program,
                               program->arithmetic == NP_ARITHMETIC_SINGLE
                                   ? calculate_single(&step, values[0], values[1], &values[2])
                                   : calculate(kind, values[0], values[1], &values[2]),
                               whole);
}

static void need(NpProgram *program, size_t number)
{
    Step *step = step_at(program, number);
    if (step->needed)
        return;
    step->needed = true;
    GArray *list = step->kind == NP_CALCULATE_CONSTANT ? program->constants
                   : step->kind == NP_CALCULATE_INPUT  ? program->inputs
                                                       : program->calculations;
    for (size_t i = 0; list == program->calculations && i < NP_MAX_OPERANDS; i++)
        need(program, step->operands[i]);
    g_array_append_vals(list, step, 1);
}

void np_program_add_result(NpProgram *program, NpOperand result)
{
    need(program, result.step);
    g_array_append_val(program->results, result);
}

void np_program_narrow(NpProgram *program, const bool *wanted)
{
    NpOperand unknown = np_program_constant(program, NAN, false);
    if (!is_unknown(step_at(program, unknown.step)))
        return; /* It had no room for another step. */
    for (guint i = 0; i < program->steps->len; i++)
        step_at(program, i)->needed = false;
    g_array_set_size(program->constants, 0);
    g_array_set_size(program->inputs, 0);
    g_array_set_size(program->calculations, 0);
    for (guint i = 0; i < program->results->len; i++) {
        NpOperand *result = &g_array_index(program->results, NpOperand, i);
        result->step = wanted[i] ? result->step : unknown.step;
        need(program, result->step);
    }
}
