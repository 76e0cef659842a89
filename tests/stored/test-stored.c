/* What release 0.1.0 stored still opens, whole. make-archive says how the samples were made. */
#include "base/json.h"
#include "support/support.h"

/* Each of that release's own summaries in expected/NAME must equal the one in `out`. */
#define SAME_SUMMARIES_FUNCTION                                                                    \
    "same_summaries() {\n"                                                                         \
    "  for old in expected/$1/*.csv; do\n"                                                         \
    "    diff \"$old\" out/$(basename \"$old\" .csv | sed -E 's/_[0-9]+$/_[0-9]*/').csv\n"         \
    "  done\n"                                                                                     \
    "}\n"

static char *unpack_samples(void)
{
    char *folder = test_folder();
    g_autofree char *archive = test_source("tests/stored/0.1.0.tar.gz");
    g_auto(TestRun) run =
        test_run(NULL, (const char *[]){"tar", "-xmof", archive, "-C", folder, NULL});
    test_assert_status(run, 0);
    return folder;
}

/* Runs a script among fresh samples, and returns what it printed. */
static char *check(const char *commands)
{
    g_autofree char *folder = unpack_samples();
    /* The mark of an unfinished capture names its pool by an absolute path. */
    g_autofree char *script = g_strconcat(
        SAME_SUMMARIES_FUNCTION "sed -i \"s|^/mnt/job|$PWD|\" killed/*/host/npuprof_unfinished\n"
                                "status() { \"$@\" >&2 && echo 0 || echo $?; }\n",
        commands, NULL);
    g_auto(TestRun) run = test_script(folder, script);
    test_assert_status(run, 0);
    return g_steal_pointer(&run.out);
}

static void test_finished_capture(void)
{
    g_free(check("npuprof export finished -o out\n"
                 "same_summaries finished"));
}

/* That release's simulator wrote these lines: microseconds, and the bytes sent and received. */
static void test_simulated_links(void)
{
    g_autofree char *out = check("printf '1000 4096 2048\\n2000 8192 4096\\n' \\\n"
                                 "  > $(echo finished/*/device_0/data)/hccs.data.0.slice_0\n"
                                 "npuprof export finished -o out >&2\n"
                                 "cat out/hccs_*.csv");
    test_assert_contains(out, "0,Tx (MB/s),3.906,3.906,3.906,simulated\n");
}

/* That release had no plugin for the first 910, and recorded only the host there. */
static void test_plugin_came_later(void)
{
    g_autofree char *out = check("npuprof record -o host --no-summary --sim Ascend610 -- \\\n"
                                 "  \"$PREFIX/lib/npuprof/sim/sample-train\" --steps 1 >&2\n"
                                 "printf '[soc]\\nfallback = soc-910b\\n' > later.ini\n"
                                 "npuprof export host --config later.ini -o out\n"
                                 "rm -r finished/*/device_0\n"
                                 "[ $(status npuprof export finished -o out) = 3 ]");
    test_assert_contains(out, "The capture is complete.");
}

static void test_account_with_a_problem(void)
{
    g_autofree char *out = check("[ $(status npuprof export incomplete -o out) = 3 ]\n"
                                 "cat out/completeness*");
    test_assert_contains(out, "channel 50 (stars_soc.data): cannot start");
}

/* The killed job's files hold only some of its tasks. The latest are only in its pool. */
static void test_dead_pool(void)
{
    g_free(check("[ $(status npuprof export killed -o out) = 3 ]\n"
                 "same_summaries killed"));
}

static void test_recovery(void)
{
    g_autofree char *out = check("npuprof recover killed\n"
                                 "[ -z \"$(ls pools)\" ]\n"
                                 "[ $(status npuprof export killed -o out) = 3 ]\n"
                                 "same_summaries killed");
    test_assert_contains(out, ": recovered");
}

static void test_mark_without_its_pool(void)
{
    g_autofree char *out = check("rm pools/*\n"
                                 "[ $(status npuprof export killed -o out) = 3 ]\n"
                                 "cat out/completeness*");
    test_assert_contains(out, "its last records are missing");
}

static void test_operator_dump(void)
{
    g_free(check("rm operator/*/*.csv\n"
                 "npuprof export operator/OPPROF_* -o out\n"
                 "same_summaries operator"));
}

/* Later releases may add members, and may word their findings differently. */
static void assert_holds(json_object *now, json_object *stored, const char *name)
{
    if (g_strv_contains((const char *const[]){"findings", "hints", "version", "path", NULL}, name))
        return;
    if (json_object_is_type(stored, json_type_object)) {
        json_object_object_foreach(stored, key, member)
        {
            json_object *same = NULL;
            if (!json_object_object_get_ex(now, key, &same))
                g_error("the member %s of %s is gone", key, name);
            assert_holds(same, member, key);
        }
    } else if (json_object_is_type(stored, json_type_array)) {
        g_assert_cmpuint(json_object_array_length(now), ==, json_object_array_length(stored));
        for (size_t i = 0; i < json_object_array_length(stored); i++)
            assert_holds(json_object_array_get_idx(now, i), json_object_array_get_idx(stored, i),
                         name);
    } else if (!json_object_equal(now, stored)) {
        g_error("%s was %s, and is %s", name, json_object_to_json_string(stored),
                json_object_to_json_string(now));
    }
}

static void assert_prints_stored_json(const char *command, const char *stored_file)
{
    g_autofree char *print_stored = g_strconcat("cat ", stored_file, NULL);
    g_autofree char *stored_text = check(print_stored);
    g_autofree char *text = check(command);
    g_autoptr(json_object) stored = json_tokener_parse(stored_text);
    g_autoptr(json_object) now = json_tokener_parse(text);
    g_assert_nonnull(stored);
    assert_holds(now, stored, stored_file);
}

static void test_report(void)
{
    assert_prints_stored_json("npuprof report report.json --json", "report.json");
}

static void test_digest(void)
{
    assert_prints_stored_json("npuprof report digest --json", "report.json");
}

static void test_diff(void)
{
    assert_prints_stored_json("npuprof diff report.json slower.json --json", "diff.json");
}

static void test_settings(void)
{
    g_autofree char *out = check("npuprof config --config installed-settings/npuprof.ini\n"
                                 "npuprof config --config settings.ini | tr -s ' '");
    test_assert_contains(out, "enabled = on ; settings.ini:2");
    test_assert_contains(out, "task_time = l1 ; settings.ini:3");
    test_assert_contains(out, "dir = /mnt/job/killed ; settings.ini:6");
    test_assert_contains(out, "storage_limit = 500MB ; settings.ini:7");
}

/* `config` prints every key, and users keep that as their file. */
static void test_every_setting(void)
{
    g_free(check("values() { sed -n '/^\\[/h; / = /{G; s/ *;.*\\n/ /p}' | sort; }\n"
                 "npuprof config --config expected/settings.txt | values > now\n"
                 "values < expected/settings.txt > then\n"
                 "[ $(wc -l < then) -gt 60 ]; comm -13 now then | diff - /dev/null"));
}

/*
 * Each key, flag and spelling of the vendor's, with values inside and outside its range, and what
 * that release made of it. try-settings.c says how they were recorded.
 */
static void test_every_spelling(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *cases = test_source("tests/stored/0.1.0-settings.tsv.gz");
    g_autofree char *script = g_strdup_printf(
        "zcat '%s' > then; [ $(wc -l < then) -gt 1000 ]\n"
        "'" TRY_SETTINGS "' \"$(realpath \"$PREFIX/bin/npuprof\")\" . < then > now 2> said\n"
        "diff then now",
        cases);
    g_auto(TestRun) run = test_script(folder, script);
    test_assert_status(run, 0);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/stored/finished-capture", test_finished_capture);
    g_test_add_func("/stored/simulated-links", test_simulated_links);
    g_test_add_func("/stored/plugin-came-later", test_plugin_came_later);
    g_test_add_func("/stored/account-with-a-problem", test_account_with_a_problem);
    g_test_add_func("/stored/dead-pool", test_dead_pool);
    g_test_add_func("/stored/recovery", test_recovery);
    g_test_add_func("/stored/mark-without-its-pool", test_mark_without_its_pool);
    g_test_add_func("/stored/operator-dump", test_operator_dump);
    g_test_add_func("/stored/report", test_report);
    g_test_add_func("/stored/digest", test_digest);
    g_test_add_func("/stored/diff", test_diff);
    g_test_add_func("/stored/settings", test_settings);
    g_test_add_func("/stored/every-setting", test_every_setting);
    g_test_add_func("/stored/every-spelling", test_every_spelling);
    return g_test_run();
}
