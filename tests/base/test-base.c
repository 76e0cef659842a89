#include "base/guest.h"
#include "base/text.h"
#include "support/support.h"

#include <npuprof/symbols.h>
#include <unistd.h>

typedef struct {
    size_t (*strlen)(const char *);
    void (*no_such_function)(void);
} Functions;

static void test_symbols(void)
{
    static const npuprof_symbol lenient[] = {NPUPROF_REQUIRED(Functions, strlen),
                                             NPUPROF_OPTIONAL(Functions, no_such_function)};
    static const npuprof_symbol strict[] = {NPUPROF_REQUIRED(Functions, strlen),
                                            NPUPROF_REQUIRED(Functions, no_such_function)};
    Functions functions;
    g_assert_null(npuprof_symbols_resolve(RTLD_DEFAULT, lenient, 2, &functions));
    g_assert_cmpuint(functions.strlen("four"), ==, 4);
    g_assert_true(functions.no_such_function == NULL);

    g_assert_cmpstr(npuprof_symbols_resolve(RTLD_DEFAULT, strict, 2, &functions), ==,
                    "no_such_function");
    g_assert_true(functions.strlen == NULL);
}

static void test_printable(void)
{
    g_autofree char *text = np_text_printable("a\x1b[2J\xc2\x9b\n\xe7\xae\x97\xff");
    g_assert_cmpstr(text, ==, "a?[2J??\xe7\xae\x97\xef\xbf\xbd");
}

static void test_closed_pipe(void)
{
    int ends[2];
    g_assert_no_errno(pipe(ends));
    close(ends[0]);
    signal(SIGPIPE, SIG_DFL);
    g_assert_cmpint(np_write_without_signal(ends[1], "x", 1), ==, -1);
    g_assert_cmpint(errno, ==, EPIPE);
    close(ends[1]);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/base/symbols", test_symbols);
    g_test_add_func("/base/printable", test_printable);
    g_test_add_func("/base/closed-pipe", test_closed_pipe);
    return g_test_run();
}
