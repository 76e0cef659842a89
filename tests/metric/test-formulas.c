/* The formula language: worked cases, its messages, and random formulas against a plain model. */
#include "metric/formula.h"
#include "support/support.h"

#include <math.h>

/* a to c are whole inputs and x is a real one. e1 is an event that was not collected. */
static bool resolve(const char *name, NpMeaning *meaning, G_GNUC_UNUSED void *data)
{
    static const char *const names[] = {"a", "b", "c", "x", "shape[-1]"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_equal(name, names[i])) {
            *meaning = (NpMeaning){true, i, .whole = i != 3};
            return true;
        }
    *meaning = (NpMeaning){.constant = NAN, .whole = true};
    return g_str_equal(name, "e1");
}

static gboolean add(NpProgram *program, const char *text, GError **error)
{
    static NpTerm half = {{"a / 2", "terms.ini", 1}, {"a"}}, loop = {{"1 + loop", "terms.ini", 2}},
                  wrong = {{"a +", "terms.ini", 3}};
    g_autoptr(GHashTable) terms = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(terms, (char *)"half", &half);
    g_hash_table_insert(terms, (char *)"loop", &loop);
    g_hash_table_insert(terms, (char *)"wrong", &wrong);
    return np_program_add(program, &(NpFormula){text, "chip.ini", 7},
                          &(NpFormulaScope){terms, resolve}, error);
}

static void assert_same(double actual, double expected, const char *text)
{
    if (actual != expected && !(isnan(actual) && isnan(expected)))
        g_error("%s gives %.17g, not %.17g", text, actual, expected);
}

static void test_values(void)
{
    static const struct {
        const char *text;
        double in_double, in_single;
        bool whole;
    } cases[] = {
        {"1 + 2 * 3 - 4", 3, 3, true},
        {"(1 + 2)*3", 9, 9, true},
        {"a - 2 - 1", 4, 4, true},
        {"a // 2 * 2", 6, 6, true},
        {"a / 3", 7 / 3.0, 7 / 3.0F, false},
        {"16777216 + a", 16777223, 16777223, true},
        {"16777216.0 + a", 16777223, 16777224, false},
        {"0x1e + 1e2", 130, 130, false},
        {"0x1e", 30, 30, true},
        {"b - a", -7, NAN, true},
        {"a / b", NAN, NAN, false},
        {"a // b", NAN, NAN, true},
        {"quotient(a, b)", 0, 0, false},
        {"quotient(c, b)", NAN, NAN, false},
        {"if(b, c, a) + if(a > 1 + 1, 1, c)", 8, 8, true},
        {"if(c, 1, 1)", NAN, NAN, true},
        {"max(a, c)", NAN, NAN, true},
        {"first(c, first(e1, a))", 7, 7, true},
        {"collected(c) + 2 * collected(e1 + a)", 1, 1, true},
        {"floor(x) + round(x) + (a == 7) + (a < 7)", 6, 6, true},
        {"half(x) + shape[-1]", 5.25, 5.25, false},
        {"half(half(a))", 1.75, 1.75, false},
        {"1e308 * a", NAN, NAN, false},
        {"unknown", NAN, NAN, false},
    };
    const double inputs[] = {7, 0, NAN, 2.5, 4};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        g_autoptr(NpProgram) program =
            np_program_new(i % 2 ? NP_ARITHMETIC_SINGLE : NP_ARITHMETIC_DOUBLE);
        g_assert_true(add(program, cases[i / 2].text, NULL));
        double result;
        np_program_run(program, inputs, &result);
        assert_same(result, i % 2 ? cases[i / 2].in_single : cases[i / 2].in_double,
                    cases[i / 2].text);
        g_assert_cmpint(np_program_is_whole(program, 0), ==, cases[i / 2].whole);
    }
}

static void assert_refused(const char *text, const char *message)
{
    g_autoptr(NpProgram) program = np_program_new(NP_ARITHMETIC_DOUBLE);
    g_autoptr(GError) error = NULL;
    g_assert_false(add(program, text, &error));
    if (!g_str_has_prefix(error->message, message))
        g_error("'%s' does not begin with '%s'", error->message, message);
}

static void test_messages(void)
{
    assert_refused("", "chip.ini:7: a number or a name is missing at the end");
    assert_refused("a b", "chip.ini:7: an operator is missing before 'b', in the formula 'a b'");
    assert_refused("(a + 1", "chip.ini:7: a ')' is missing at the end");
    assert_refused("a + 1)", "chip.ini:7: a ')' has no '('");
    assert_refused("a * / b", "chip.ini:7: a number or a name is missing before '/ b'");
    assert_refused("128a", "chip.ini:7: '128a' is not a number");
    assert_refused("cylces", "chip.ini:7: the name 'cylces' is not defined");
    assert_refused("min(a)", "chip.ini:7: min takes 2 arguments, not 1");
    assert_refused("half(a, b, c, a)", "chip.ini:7: half takes 1 argument, not 4");
    assert_refused("loop", "terms.ini:2: loop is defined by itself");
    assert_refused("1 + wrong", "terms.ini:3: a number or a name is missing at the end");

    g_autofree char *deep = g_strnfill(100000, '(');
    assert_refused(deep, "chip.ini:7: brackets and terms nest more than 64 deep");
    g_autoptr(GString) sum = g_string_new("a");
    while (sum->len < 4 * NP_MAX_STEPS + 4)
        g_string_append(sum, " + b");
    assert_refused(sum->str, "chip.ini:7: the formulas up to here need more than 1024 steps");
}

static void test_narrowing(void)
{
    g_autoptr(NpProgram) program = np_program_new(NP_ARITHMETIC_DOUBLE);
    g_assert_true(add(program, "a * b + c", NULL) && add(program, "a * b + 1", NULL));
    np_program_narrow(program, (const bool[]){false, true});
    g_assert_false(np_program_reads(program, 2));
    double results[2];
    np_program_run(program, (const double[]){2, 3, 4}, results);
    g_assert_true(isnan(results[0]));
    g_assert_cmpfloat(results[1], ==, 7);
}

static void test_only_what_is_needed_is_read(void)
{
    g_autoptr(NpProgram) program = np_program_new(NP_ARITHMETIC_DOUBLE);
    g_assert_true(add(program, "if(collected(e1), a, b)", NULL) && add(program, "c * e1", NULL));
    g_assert_true(!np_program_reads(program, 0) && np_program_reads(program, 1) &&
                  !np_program_reads(program, 2));
    g_assert_true(!np_program_is_unknown(program, 0) && np_program_is_unknown(program, 1));
}

/* Writes a random formula with the fewest brackets, and returns its value. */
static double invent(GRand *random, const double *inputs, int depth, int level, GString *text)
{
    static const char *const signs[] = {"<", "+", "-", "*", "//"};
    static const int levels[] = {0, 1, 1, 2, 2};
    int choice = g_rand_int_range(random, depth ? 0 : 7, 10);
    if (choice >= 7) {
        int number = g_rand_int_range(random, 0, 3);
        g_string_append_printf(text, choice == 7 ? "%d" : "%c",
                               choice == 7 ? number : 'a' + number);
        return choice == 7 ? number : inputs[number];
    }
    if (choice >= 5) {
        double values[3] = {0};
        g_string_append(text, choice == 5 ? "if(" : "first(");
        for (int i = 0; i < 8 - choice; i++) {
            values[i] = invent(random, inputs, depth - 1, 0, text);
            g_string_append(text, i < 7 - choice ? ", " : ")");
        }
        if (choice == 6)
            return values[isnan(values[0]) != 0];
        return isnan(values[0]) ? NAN : values[values[0] != 0 ? 1 : 2];
    }
    g_string_append(text, levels[choice] < level ? "(" : "");
    double a = invent(random, inputs, depth - 1, levels[choice], text);
    g_string_append_printf(text, g_rand_boolean(random) ? " %s " : "%s", signs[choice]);
    double b = invent(random, inputs, depth - 1, levels[choice] + 1, text);
    g_string_append(text, levels[choice] < level ? ")" : "");
    const double results[] = {a < b, a + b, a - b, a * b, b != 0 ? floor(a / b) : NAN};
    return isnan(a + b) ? NAN : results[choice];
}

/* Several formulas in one program, so that they share steps. */
static void test_random_formulas(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(19);
    unsigned known = 0;
    for (int round = 0; round < 500; round++) {
        const double inputs[] = {g_rand_int_range(random, 0, 4), g_rand_int_range(random, 0, 99),
                                 round % 3 ? 5 : NAN};
        g_autoptr(NpProgram) program = np_program_new(NP_ARITHMETIC_DOUBLE);
        g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
        double expected[8], results[G_N_ELEMENTS(expected)];
        for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
            GString *text = g_string_new(NULL);
            expected[i] = invent(random, inputs, 4, 0, text);
            g_assert_true(add(program, text->str, NULL));
            g_ptr_array_add(texts, g_string_free(text, FALSE));
        }
        np_program_run(program, inputs, results);
        for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
            assert_same(results[i], expected[i], texts->pdata[i]);
            known += !isnan(results[i]);
        }
    }
    g_assert_cmpuint(known, >, 2000);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/formulas/values", test_values);
    g_test_add_func("/formulas/messages", test_messages);
    g_test_add_func("/formulas/only-what-is-needed-is-read", test_only_what_is_needed_is_read);
    g_test_add_func("/formulas/narrowing", test_narrowing);
    g_test_add_func("/formulas/random", test_random_formulas);
    return g_test_run();
}
