#include "recorder/deployment.h"

static const char helpers[] =
    "set -o pipefail; shopt -s nullglob; ulimit -c 0\n"
    "export NPUPROF_CONFIG=$PWD/deploy.ini NPUPROF_POOL_DIR=$PWD/pools NPUPROF_SOCKET_DIR=$PWD\n"
    "TRAIN=$PREFIX/lib/npuprof/sim/sample-train JOB=" JOB "\n"
    "trap 'kill -9 $(jobs -p) 2>/dev/null || true' EXIT\n"
    "sim() { eval \"$(npuprof env --sim ${SOC:-Ascend910B3})\"; exec \"$@\"; }\n"
    "await() { for ((i = 0; i < 3000; i++)); do \"$@\" && return; sleep 0.02; done\n"
    "          echo \"gave up on: $*\" >&2; false; }\n"
    "has_records() { [ -n \"$(echo pools/*/records/device_0/data/*slice*)\" ]; }\n"
    "is_tidy() { [ -z \"$(ls -A pools)\" ]; }\n"
    "causes() { find \"${1:-out}\" -path '*/PROF_*' -name npuprof_account.json -exec cat {} + |\n"
    "           sed -n 's/.*\"trigger\":\"\\(.*\\)\",/\\1:/p; s/.*\"reason\":\"\\(.*\\)\",*/\\1/p' "
    "|\n"
    "           paste -d ' ' - - | sort; }\n"
    "watcher_of() { { grep -la \"^/.*npuprof-recorder.$PWD/pools/.*M-$1-\" /proc/[0-9]*/cmdline "
    "\\\n"
    "                 2>/dev/null || true; } | cut -d/ -f3; }\n"
    "sql() { npuprof query \"$1\" \"$2\" --csv | tail -n +2 | tr -d '\\r'; }\n";

char *deployment_new(const char *settings)
{
    char *folder = test_folder();
    g_autofree char *text =
        g_strdup_printf("[output]\ndir = %s/out\n[recorder]\n%s\n", folder, settings);
    g_autofree char *pools = g_build_filename(folder, "pools", NULL);
    test_write_in(folder, "deploy.ini", text);
    g_assert_no_errno(g_mkdir_with_parents(pools, 0700));
    return folder;
}

char *deployment_run(const char *folder, const char *script)
{
    g_autofree char *whole = g_strconcat(helpers, script, NULL);
    g_auto(TestRun) run = test_script(folder, whole);
    test_assert_status(run, 0);
    return g_steal_pointer(&run.out);
}

/*
 * The first and the last step are cut by the window. Each of the others has the same operators, but
 * for the kernels that expand collectives, which run ahead on a stream of their own.
 */
void assert_window_is_whole(const char *folder, const char *snapshot)
{
    g_autofree char *script = g_strdup_printf(
        "sql %s \"WITH counts AS (SELECT step, count(*) n "
        "FROM operators WHERE step IS NOT NULL AND name NOT LIKE '%%Aicpu%%' GROUP BY step), "
        "whole AS (SELECT * FROM counts WHERE step > (SELECT min(step) FROM counts) "
        "AND step < (SELECT max(step) FROM counts)) "
        "SELECT count(*) > 0, count(*) = max(step) - min(step) + 1, min(n) = max(n), "
        "(SELECT count(*) FROM operators WHERE step IN (SELECT step FROM whole) "
        "AND (name IS NULL OR name = 'N/A' OR name GLOB '[0-9]*')) FROM whole\"",
        snapshot);
    g_autofree char *has_steps_no_gap_equal_unnamed = deployment_run(folder, script);
    g_assert_cmpstr(has_steps_no_gap_equal_unnamed, ==, "1,1,1,0\n");
}
