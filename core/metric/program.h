/*
 * Compiled formulas. A program holds several, and computes what they have in common once.
 * formula.h adds a formula to it from text.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct NpProgram NpProgram;

typedef enum {
    NP_ARITHMETIC_DOUBLE,
    /*
     * As in the vendor's operator profiler, so that every printed digit is the same: whole numbers
     * stay exact, and each other step is rounded to single precision. A negative result is unknown.
     */
    NP_ARITHMETIC_SINGLE,
} NpArithmetic;

NpProgram *np_program_new(NpArithmetic arithmetic);
void np_program_free(NpProgram *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpProgram, np_program_free)

/*
 * Writes one result for each formula, in the order in which they were added. An unknown input or
 * result is NaN. It may be called on any thread, and allocates nothing.
 */
void np_program_run(const NpProgram *program, const double *inputs, double *results);

/* Spares it the work for the results that are not `wanted`, which may be NaN from now on. */
void np_program_narrow(NpProgram *program, const bool *wanted);

size_t np_program_result_count(const NpProgram *program);

/* Whether a result is a whole number, whatever the inputs. */
bool np_program_is_whole(const NpProgram *program, size_t result);

/* Whether a result is unknown, whatever the inputs. */
bool np_program_is_unknown(const NpProgram *program, size_t result);

/* Whether any result depends on that input. */
bool np_program_reads(const NpProgram *program, size_t input);

/* The rest is for the parser. */

typedef enum {
    NP_CALCULATE_CONSTANT,
    NP_CALCULATE_INPUT,
    NP_CALCULATE_ADD,
    NP_CALCULATE_SUBTRACT,
    NP_CALCULATE_MULTIPLY,
    NP_CALCULATE_DIVIDE,
    NP_CALCULATE_DIVIDE_DOWN,
    NP_CALCULATE_QUOTIENT,
    NP_CALCULATE_LESS,
    NP_CALCULATE_GREATER,
    NP_CALCULATE_EQUAL,
    NP_CALCULATE_MIN,
    NP_CALCULATE_MAX,
    NP_CALCULATE_FLOOR,
    NP_CALCULATE_ROUND,
    NP_CALCULATE_IF,
    NP_CALCULATE_FIRST,
    NP_CALCULATE_COLLECTED,
} NpCalculation;

#define NP_MAX_OPERANDS 3
#define NP_MAX_STEPS 1024

/* The result of one of a program's steps. */
typedef struct {
    uint16_t step;
    bool whole;
} NpOperand;

NpOperand np_program_constant(NpProgram *program, double value, bool whole);
NpOperand np_program_input(NpProgram *program, size_t input, bool whole);
NpOperand np_program_apply(NpProgram *program, NpCalculation kind, const NpOperand *operands,
                           size_t count);
void np_program_add_result(NpProgram *program, NpOperand result);

/* Whether it needed more than NP_MAX_STEPS. The results that were added since are wrong. */
bool np_program_overflowed(const NpProgram *program);
