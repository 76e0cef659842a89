/* The manual is true: its commands run, its links lead somewhere, and it covers every command. */
#include "support/support.h"

static GStrv matches(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch(match, 1));
    g_ptr_array_add(found, NULL);
    return (GStrv)g_ptr_array_steal(found, NULL);
}

static TestRun run_script(const char *script)
{
    g_autofree char *folder = test_folder();
    g_autofree char *traced = g_strconcat("set -xo pipefail\n", script, NULL);
    return test_script(folder, traced);
}

/* GitHub makes an anchor of a heading's lower-case words, with hyphens between them. */
static gboolean has_anchor(const char *page, const char *anchor)
{
    g_autofree char *text = test_read(page, NULL);
    g_auto(GStrv) headings = matches(text, "^#+ ([^\n]*)");
    for (char **heading = headings; *heading; heading++) {
        g_autoptr(GString) made = g_string_new(NULL);
        for (const char *c = *heading; *c; c++)
            if (g_ascii_isalnum(*c) || strchr(" -_", *c))
                g_string_append_c(made, *c == ' ' ? '-' : g_ascii_tolower(*c));
        if (g_str_equal(made->str, anchor))
            return TRUE;
    }
    return FALSE;
}

static void assert_links_exist(const char *page, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(page);
    g_auto(GStrv) links = matches(text, "\\]\\((?!https?:)([^)]+)\\)");
    for (char **link = links; *link; link++) {
        g_auto(GStrv) parts = g_strsplit(*link, "#", 2);
        g_autofree char *target =
            *parts[0] ? g_build_filename(folder, parts[0], NULL) : g_strdup(page);
        if (!g_file_test(target, G_FILE_TEST_EXISTS) || (parts[1] && !has_anchor(target, parts[1])))
            g_error("%s links to %s, which is not there", page, *link);
    }
}

/* A page's sh blocks run in order, in one empty folder. */
static void test_page(const void *page)
{
    g_autofree char *text = test_read(page, NULL);
    assert_links_exist(page, text);
    g_auto(GStrv) blocks = matches(text, "^```sh\n(.*?)^```$");
    g_autofree char *script = g_strjoinv("", blocks);
    g_auto(TestRun) run = run_script(script);
    test_assert_status(run, 0);
}

static void test_installed_links(void)
{
    g_autofree char *folder = test_installed("share/doc/npuprof");
    g_auto(GStrv) pages = test_glob("%s/docs/*.md", folder);
    g_assert_nonnull(pages[0]);
    for (char **page = pages; *page; page++) {
        g_autofree char *text = test_read(*page, NULL);
        assert_links_exist(*page, text);
    }
}

static void test_commands_are_covered(void)
{
    g_autofree char *man_path = test_installed("share/man/man1/npuprof.1");
    g_autofree char *man = test_read(man_path, NULL);
    g_auto(TestRun) usage = test_npuprof("--help");
    g_auto(GStrv) commands = matches(usage.out, "^  ([a-z]+) ");
    g_assert_cmpuint(g_strv_length(commands), >, 1);
    for (char **command = commands; *command; command++) {
        g_autofree char *entry = g_strdup_printf("^\\.TP\n\\.BI? \"?%s\\b", *command);
        if (!g_regex_match_simple(entry, man, G_REGEX_MULTILINE, 0))
            g_error("the man page lacks %s", *command);
        g_auto(TestRun) help = test_npuprof(*command, "--help");
        test_assert_status(help, 0);
        test_assert_contains(help.out, "Example:\n  ");
        g_auto(TestRun) wrong = test_npuprof(*command, "--no-such-option");
        test_assert_status(wrong, 2);
    }
}

static void test_completion(void)
{
    static const char *const rows[][2] = {
        {"rec", "record recover"},
        {"help que", "query"},
        {"record --aic-met", "--aic-metrics"},
        {"record -- app --aic", ""},
        {"record -o out app --aic", ""},
        {"record --no-summary --aic-mode ''", "task-based sample-based"},
        {"record --aic-mode =", "task-based sample-based"},
        {"record --l2 = on --aic-metrics = MemoryU", "MemoryUB"},
        {"record --host-sys cpu,n", "cpu,network cpu,numa"},
        {"demo --soc Ascend910B2", "Ascend910B2 Ascend910B2C"},
        {"attach 12 --llc-profiling = w", "write"},
        {"op --replay-mode a", "application"},
        {"op --aic-metrics Roofline,MemoryU", "Roofline,MemoryUB"},
        {"export --only summary,p", "summary,perfetto"},
        {"report --by st", "step stream"},
        {"query --ta", "--tables"},
        {"plugins --check host", "host-sys"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *script =
            g_strdup_printf(". \"$PREFIX/share/bash-completion/completions/npuprof\"\n"
                            "set -- %s; COMP_WORDS=(npuprof \"$@\") COMP_CWORD=$#\n"
                            "_npuprof npuprof; printf %%s \"${COMPREPLY[*]}\"",
                            rows[i][0]);
        g_auto(TestRun) run = run_script(script);
        test_assert_status(run, 0);
        g_assert_cmpstr(run.out, ==, rows[i][1]);
    }
}

static void test_zsh_completion(void)
{
    static const char *const rows[][2] = {
        {"npuprof que", "npuprof query "},
        {"npuprof record --aic-met", "npuprof record --aic-metrics "},
        {"npuprof record --aic-metrics=MemoryU", "npuprof record --aic-metrics=MemoryUB "},
        {"npuprof record --aic-mode s", "npuprof record --aic-mode sample-based "},
        {"npuprof record --host-sys=cpu,ne", "npuprof record --host-sys=cpu,network "},
        {"npuprof report --by st", "npuprof report --by st"},
        {"npuprof report --html=pro", "npuprof report --html=pro"},
        {"npuprof report --html=prog", "npuprof report --html=progress.txt "},
        {"npuprof export -o pro", "npuprof export -o profiles/"},
    };
    g_autofree char *zsh = g_find_program_in_path("zsh");
    if (!zsh) {
        g_test_skip("zsh is not installed");
        return;
    }
    g_autofree char *typist = test_source("tests/manual/press-tab.zsh");
    g_autoptr(GString) script = g_string_new("mkdir profiles; touch progress.txt\n");
    g_autoptr(GString) expected = g_string_new(NULL);
    g_string_append_printf(script, "zsh -f '%s'", typist);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_string_append_printf(script, " '%s'", rows[i][0]);
        g_string_append_printf(expected, "%s\n", rows[i][1]);
    }
    g_auto(TestRun) run = run_script(script->str);
    test_assert_status(run, 0);
    g_assert_cmpstr(run.out, ==, expected->str);
}

static void test_help_command(void)
{
    g_auto(TestRun) run = run_script("diff <(npuprof help) <(npuprof --help)\n"
                                     "diff <(npuprof help diff) <(npuprof diff --help)\n"
                                     "npuprof help nothing || [ $? = 2 ]\n"
                                     "npuprof help record | grep -A1 '^[A-Z].*:$' | cut -c1-20");
    test_assert_status(run, 0);
    test_assert_contains(run.out, "Common options:\n  -o, --output=DIR  \n--\nWhat to record:");
}

static void test_closed_pipe(void)
{
    g_auto(TestRun) run = run_script("exec 3> >(true); wait $!\n"
                                     "npuprof plugins >&3; npuprof config >&3; npuprof --help >&3");
    test_assert_status(run, 0);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_autofree char *root = test_source("");
    g_auto(GStrv) pages = test_glob("%s/docs/*.md", root);
    g_autofree char *readme = test_source("README.md");
    g_test_add_data_func("/manual/README.md", readme, test_page);
    for (char **page = pages; *page; page++) {
        g_autofree char *path = g_strconcat("/manual", strrchr(*page, '/'), NULL);
        g_test_add_data_func(path, *page, test_page);
    }
    g_test_add_func("/manual/installed-links", test_installed_links);
    g_test_add_func("/manual/commands-are-covered", test_commands_are_covered);
    g_test_add_func("/manual/help-command", test_help_command);
    g_test_add_func("/manual/completion", test_completion);
    g_test_add_func("/manual/zsh-completion", test_zsh_completion);
    g_test_add_func("/manual/closed-pipe", test_closed_pipe);
    return g_test_run();
}
