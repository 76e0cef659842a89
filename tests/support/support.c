#include "support/support.h"

#include "base/paths.h"
#include "base/strv.h"
#include "capture/write/files.h"

#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char *scratch, *pools;
static pid_t scratch_owner;

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
    remove(path);
    return 0;
}

void test_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void remove_scratch(void)
{
    if (getpid() != scratch_owner)
        return;
    test_remove(scratch);
    test_remove(pools);
}

void test_init(int *argc, char ***argv)
{
    g_test_init(argc, argv, NULL);
    np_set_installed_prefix(TEST_PREFIX);
    scratch = g_dir_make_tmp("npuprof-test-XXXXXX", NULL);
    g_assert_nonnull(scratch);
    /* A job recovers the dead jobs whose pools it finds, so each test program has its own. */
    pools = g_mkdtemp(g_strdup("/dev/shm/npuprof-test-XXXXXX"));
    g_assert_nonnull(pools);
    g_setenv("NPUPROF_POOL_DIR", pools, TRUE);
    scratch_owner = getpid();
    atexit(remove_scratch);
    /* The developer's own settings must not reach the tests. */
    g_setenv("XDG_CONFIG_HOME", scratch, TRUE);
    /* Meson puts the build folder there, and staged programs must find the staged libraries. */
    g_unsetenv("LD_LIBRARY_PATH");
    /* A simulator that a test links is in the build folder, with no models beside it. */
    g_setenv("NPUPROF_SIM_MODELS", TEST_PREFIX "/lib/npuprof/plugins", TRUE);
}

gboolean test_is_emulated(void)
{
    return TEST_EMULATED;
}

gboolean test_skip_if_emulated(const char *limit)
{
    if (TEST_EMULATED)
        g_test_skip(limit);
    return TEST_EMULATED;
}

char *test_installed(const char *relative)
{
    return np_installed_path(relative);
}

char *test_source(const char *relative)
{
    return g_build_filename(TEST_SOURCE_DIR, relative, NULL);
}

char *test_reference(const char *relative)
{
    g_autofree char *root = g_canonicalize_filename("../shared", TEST_SOURCE_DIR);
    if (g_file_test(root, G_FILE_TEST_IS_DIR))
        return g_build_filename(root, relative, NULL);
    g_test_skip("the reference captures are not beside this checkout");
    return NULL;
}

char *test_folder(void)
{
    char *folder = g_mkdtemp(g_build_filename(scratch, "XXXXXX", NULL));
    g_assert_nonnull(folder);
    return folder;
}

static GStrv expand(const char *format, va_list arguments)
{
    g_autofree char *pattern = g_strdup_vprintf(format, arguments);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        return g_new0(char *, 1);
    GStrv paths = g_strdupv(found.gl_pathv);
    globfree(&found);
    return paths;
}

GStrv test_glob(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    GStrv paths = expand(format, arguments);
    va_end(arguments);
    return paths;
}

char *test_glob_one(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_auto(GStrv) paths = expand(format, arguments);
    va_end(arguments);
    if (g_strv_length(paths) != 1)
        g_error("%u paths match %s, expected one", g_strv_length(paths), format);
    return g_strdup(paths[0]);
}

char *test_read(const char *path, gsize *size)
{
    g_autoptr(GError) error = NULL;
    char *contents = NULL;
    g_file_get_contents(path, &contents, size, &error);
    g_assert_no_error(error);
    return contents;
}

void test_write(const char *path, const void *bytes, gssize size)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_assert_no_errno(g_mkdir_with_parents(folder, 0750));
    (void)remove(path);
    g_autoptr(GError) error = NULL;
    np_file_write_at(path, 0, bytes, size < 0 ? strlen(bytes) : (size_t)size, &error);
    g_assert_no_error(error);
}

void test_write_in(const char *folder, const char *relative, const char *text)
{
    g_autofree char *path = g_build_filename(folder, relative, NULL);
    test_write(path, text, -1);
}

char *test_new_file(const char *name, const char *text)
{
    g_autofree char *folder = test_folder();
    test_write_in(folder, name, text);
    return g_build_filename(folder, name, NULL);
}

void test_run_clear(TestRun *run)
{
    g_clear_pointer(&run->out, g_free);
    g_clear_pointer(&run->err, g_free);
}

GStrv test_environment(const char *const *environment)
{
    GStrv variables = g_get_environ();
    for (; environment && *environment; environment++) {
        g_auto(GStrv) pair = g_strsplit(*environment, "=", 2);
        variables = g_environ_setenv(variables, pair[0], pair[1], TRUE);
    }
    return variables;
}

int test_exit_status(int wait_status)
{
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

TestRun test_run(const char *const *environment, const char *const *argv)
{
    g_auto(GStrv) variables = test_environment(environment);
    g_autoptr(GError) error = NULL;
    TestRun run = {0};
    int wait_status = 0;
    g_spawn_sync(NULL, (char **)argv, variables, G_SPAWN_SEARCH_PATH, NULL, NULL, &run.out,
                 &run.err, &wait_status, &error);
    g_assert_no_error(error);
    run.status = test_exit_status(wait_status);
    return run;
}

TestRun test_script(const char *folder, const char *script)
{
    g_autofree char *prefix = test_installed("");
    g_autofree char *path = g_strconcat("PATH=", prefix, "/bin:", g_getenv("PATH"), NULL);
    g_autofree char *prefix_variable = g_strconcat("PREFIX=", prefix, NULL);
    g_autofree char *whole = g_strconcat("cd \"$0\"\n", script, NULL);
    return test_run((const char *[]){path, prefix_variable, NULL},
                    (const char *[]){"bash", "-ec", whole, folder, NULL});
}

char *test_list_files(const char *folder)
{
    g_auto(TestRun) run =
        test_run(NULL, (const char *[]){"find", folder, "-printf", "%p %M %s %T@\n", NULL});
    test_assert_status(run, 0);
    return g_steal_pointer(&run.out);
}

TestRun test_npuprof_argv(const char *const *arguments)
{
    g_autofree char *command = test_installed("bin/npuprof");
    g_autoptr(GPtrArray) builder = np_strv_new();
    np_strv_add(builder, command);
    np_strv_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = np_strv_end(builder);
    return test_run(NULL, (const char *const *)argv);
}

void test_assert_status_at(const char *place, const TestRun *run, int expected)
{
    if (run->status != expected)
        g_error("%s: status %d, expected %d\n%s%s", place, run->status, expected, run->out,
                run->err);
}

void test_assert_contains_at(const char *place, const char *text, const char *part)
{
    if (!strstr(text, part))
        g_error("%s: '%s' is not in:\n%s", place, part, text);
}
