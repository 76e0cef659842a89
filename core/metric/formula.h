/* The text of the formula language, which docs/formulas.md describes. */
#pragma once

#include "metric/program.h"

typedef struct {
    const char *text;
    const char *path; /* `path` and `line` are for messages. */
    int line;
} NpFormula;

/* A formula with a name, which other formulas may use. With parameters it is a function. */
typedef struct {
    NpFormula formula;
    const char *parameters[NP_MAX_OPERANDS + 1]; /* NULL ends them. */
} NpTerm;

/* What a name stands for. */
typedef struct {
    bool is_input;
    size_t input;    /* Its place among the inputs of np_program_run(). */
    double constant; /* Its value, if it is not an input. NaN if that is unknown. */
    bool whole;      /* It is a whole number. */
} NpMeaning;

/*
 * The names of a formula. They are made of letters, digits, '_' and '.', and may end with a
 * subscript, as in "shape[-1]". The language's own come first, then the terms, then `resolve`.
 */
typedef struct {
    GHashTable *terms; /* NpTerm by its name; or NULL. */
    /* Looks up a name, or returns false if it is unknown. `meaning` is zeroed before the call. */
    bool (*resolve)(const char *name, NpMeaning *meaning, void *data);
    void *data;
} NpFormulaScope;

/*
 * Adds the formula as the program's next result. The error names the file, the line and the cause,
 * and after one the program may only be freed.
 */
gboolean np_program_add(NpProgram *program, const NpFormula *formula, const NpFormulaScope *scope,
                        GError **error);

/* Like np_program_add, for `function`(formula) x `factor`. The function is a term, or NULL. */
gboolean np_program_add_applied(NpProgram *program, const NpFormula *formula, const char *function,
                                uint32_t factor, const NpFormulaScope *scope, GError **error);

/* Whether the text can be the name of a term or of a parameter. */
bool np_formula_is_free_name(const char *name);

/* Whether the name is `letter` and an event's number, such as "e10" or "e0x416". */
bool np_formula_names_event(const char *name, char letter, uint32_t *event);
