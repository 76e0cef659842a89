/* Simulated jobs with recorders: what they save by themselves, and what `report` and `top` say. */
#include <math.h>

#include "base/strv.h"
#include "report/jobs.h"

/*
 * `launch NAME RANKS OPTION...` starts a job in the folder NAME, and leaves its launcher's id in
 * NAME/pid. The odd ranks' clocks are fast and the even ones' slow. `saved NAME TRIGGER RANKS`
 * waits for that trigger's snapshots of all ranks, and links them as NAME/TRIGGER. Only rank 5
 * looks for slow steps: simulated ranks do not hold each other up, so on a busy machine another
 * could save the job before that rank has come to its stall.
 */
static const char script[] =
    "set -x\n"
    "await() { for _ in $(seq 400); do \"$@\" && return; sleep 0.2; done 2> /dev/null; false; }\n"
    "launch() { mkdir $1; (cd $1; eval \"$(npuprof env --sim Ascend910B3)\"\n"
    "  printf '[output]\\ndir = %s\\n[recorder]\\nkeep = 20s\\nhang = 1s\\ncooldown = 1s\\n"
    "death = off\\nstall = off\\n' $PWD > ini\n"
    "  sed 's/stall = off/stall = 150ms/' ini > ini5\n"
    "  for rank in $(seq 0 $(($2 - 1))); do\n"
    "    NPUPROF_CONFIG=$([ $rank = 5 ] && echo ini5 || echo ini) \\\n"
    "    RANK_ID=$rank RANK_SIZE=$2 NPUPROF_SIM_DRIFT_PPM=$((rank % 2 * 200 - "
    "100)) \\\n"
    "      $PREFIX/lib/npuprof/sim/sample-train --barrier met --steps 9999 \"${@:3}\" &\n"
    "    echo $! >> ranks\n"
    "  done; wait) > $1/log 2>&1 & echo $! > $1/pid; }\n"
    "whole() { local f=$(grep -l \"\\\"$2\\\"\" $1/snapshot*/PROF_*/host/npuprof_account.json | "
    "head -1)\n"
    "  f=${f%/PROF_*}; [ -n \"$f\" ] && [ $(ls -d $f/PROF_* | wc -l) = $3 ] && cp -rl $f $1/$2; }\n"
    "saved() { await whole \"$@\"; }\n"
    "shows() { npuprof top $(cat $1/pid) --once --json > $2; [ $(grep -o \"$3\" $2 | wc -l) = $4 "
    "]; }\n"
    "trap 'cat */log; kill -9 $(cat */ranks) 2> /dev/null || true' EXIT\n"

    "launch host 8 --scale 10 --stall 25 --stall-rank 5 --hang 3 --hang-step 80\n"
    "launch kernel 3 --scale 10 --hang-kernel 1 --hang-step 20 --graph\n"
    "launch healthy 2 --scale 30 --straggler 1\n"
    "launch saving 2 --scale 10 --hang 0 --hang-step 5 --checkpoint\n"
    "HCCL_OP_EXPANSION_MODE=AI_CPU launch aicpu 2 --scale 10 --stall 4 --stall-rank 0 --hang 1 "
    "--hang-step 8\n"
    "saved host slow-step 8; saved kernel hang 3; saved host hang 8\n"
    "saved aicpu hang 2; await shows saving saving.json 'waiting\\|writing files' 2\n"
    "saved saving hang 2; kill -9 $(cat aicpu/ranks saving/ranks)\n"
    "await shows host host.json '\"hung\":true' 8\n"
    "await shows kernel kernel.json '\"hung\":true' 3\n"
    "await shows healthy healthy.json '\"working\"' 2\n"
    "npuprof top $(sed -n 4p host/ranks) --once > alone.txt; kill -9 $(cat host/ranks)\n"
    "npuprof snapshot $(cat healthy/pid) -o healthy/asked\n"

    /* The file loses a job's series when that ends, and goes when `top` does. */
    "npuprof top $(cat kernel/pid healthy/pid) --interval 0.1 --prometheus m.prom > said & top=$!\n"
    "await grep -q '^npuprof_ranks 5' m.prom; cp m.prom both.prom\n"
    "kill -9 $(cat kernel/ranks); await grep -q '^npuprof_ranks 2' m.prom; cp m.prom one.prom\n"
    "kill -STOP $(head -1 healthy/ranks); await grep -q 'state=\"stopped\"' m.prom\n"
    "kill $top; wait $top; [ ! -e m.prom ]; [ ! -s said ]\n"
    "[ -z \"$(find $NPUPROF_POOL_DIR -name 'top-*')\" ]\n";

static char *folder;

/* The jobs take seconds, so they run once and side by side. */
static char *result(const char *name)
{
    if (!folder) {
        folder = test_folder();
        g_auto(TestRun) run = test_script(folder, script);
        test_assert_status(run, 0);
    }
    return g_build_filename(folder, name, NULL);
}

static json_object *frame_of(const char *name)
{
    g_autofree char *path = result(name);
    return json_object_from_file(path);
}

static void test_stall(void)
{
    g_autofree char *snapshots = result("host/slow-step");
    g_autoptr(json_object) report = report_of(0, snapshots);
    g_assert_cmpuint(np_json_length(at(report, "/captures")), ==, 8);
    test_assert_contains(evidence_of(report, "stall"), "Rank 5 (device 0) did nothing for ");
    test_assert_contains(evidence_of(report, "stall"), "host was outside any recorded call");
    assert_json(report, "/hang", "null");
    g_auto(TestRun) run = test_npuprof("report", snapshots);
    test_assert_contains(run.out, "Snapshot (slow-step): ");
}

static void assert_blames(json_object *report, const char *ranks, const char *evidence)
{
    assert_json(report, "/findings/0/id", "\"hang\"");
    assert_json(report, "/hang/not_joined", ranks);
    test_assert_contains(evidence_of(report, "hang"), "in hcom_allReduce_");
    test_assert_contains(evidence_of(report, "hang"), evidence);
    g_assert_null(item_with(at(report, "/findings"), "id", "dead-device"));
}

static void test_stuck_host(void)
{
    g_autofree char *snapshots = result("host/hang"), *all = result("host");
    g_autoptr(json_object) report = report_of(0, snapshots);
    assert_blames(report, "[3]", "has not joined it: its device has been idle for ");
    g_assert_null(strstr(evidence_of(report, "hang"), "checkpoint"));
    assert_json(report, "/hang/waiting", "[0,1,2,4,5,6,7]");
    assert_json(report, "/hang/devices/3/state", "\"idle\"");
    assert_json(report, "/hang/devices/4/state", "\"in a collective\"");
    g_assert_cmpfloat(number_at(report, "/hang/waited_ns"), >=, 1e9);
    g_auto(TestRun) run = test_npuprof("report", snapshots);
    test_assert_contains(run.out, "Snapshot (hang): ");

    /* This window lies within the hang. */
    g_autofree char *from =
        g_strdup_printf("--from=%.3f", number_at(report, "/captures/0/duration_ns") / 1e9 - 0.5);
    g_autoptr(json_object) late = report_of(0, snapshots, from);
    assert_blames(late, "[3]", "idle for ");
    g_autoptr(json_object) early = report_of(0, snapshots, "--to=1");
    assert_json(early, "/hang", "null");
    g_autoptr(json_object) with_the_stall = report_of(0, all);
    assert_blames(with_the_stall, "[3]", "idle for ");
}

static json_object *report_without(const char *snapshots, int rank)
{
    g_autoptr(json_object) whole = report_of(0, snapshots);
    g_autoptr(GPtrArray) arguments = np_strv_new();
    np_strv_add(arguments, "report", "--json");
    NP_JSON_EACH (capture, at(whole, "/captures")) {
        if (number_at(capture, "/devices/0/rank") != rank)
            np_strv_add(arguments, json_text_of(capture, "path"));
    }
    g_ptr_array_add(arguments, NULL);
    return result_of(0, (const char *const *)arguments->pdata);
}

static void test_stuck_kernel(void)
{
    g_autofree char *snapshots = result("kernel/hang");
    g_autoptr(json_object) report = report_of(0, snapshots);
    assert_blames(report, "[1]", "its kernel custom/spin has been running for ");
    g_autoptr(json_object) without_innocent = report_without(snapshots, 2);
    assert_blames(without_innocent, "[1]", "There is no capture of rank 2.");
    g_autoptr(json_object) without_culprit = report_without(snapshots, 1);
    assert_blames(without_culprit, "[]", "There is no capture of rank 1, so the cause may lie");
}

/* A stall has made an earlier collective long, which must not raise the limit past this one. */
static void test_stuck_on_ai_cpu(void)
{
    g_autofree char *snapshots = result("aicpu/hang");
    g_autoptr(json_object) report = report_of(0, snapshots);
    assert_blames(report, "[1]", "has not joined it");
}

static void test_checkpoint_is_no_hang(void)
{
    g_autoptr(json_object) frame = frame_of("saving.json");
    assert_json(frame, "/ranks/0/state", "\"idle\"");
    assert_json(frame, "/ranks/0/hung", "false");
    assert_json(frame, "/ranks/0/checkpoint", "true");
    assert_json(frame, "/ranks/1/state", "\"waiting\"");
    assert_json(frame, "/ranks/1/hung", "false");
    assert_json(frame, "/ranks/1/checkpoint", "false");
    g_assert_cmpstr(json_text_of(at(frame, "/ranks/0"), "job_id"), ==,
                    json_text_of(at(frame, "/ranks/1"), "job_id"));

    g_autofree char *snapshots = result("saving/hang");
    g_autoptr(json_object) report = report_of(0, snapshots);
    assert_blames(report, "[0]", "Its host was writing files, as for a checkpoint");
}

static void test_healthy(void)
{
    g_autofree char *snapshots = result("healthy/asked");
    g_autoptr(json_object) report = report_of(0, snapshots);
    assert_json(report, "/hang", "null");
    assert_json(report, "/captures/0/trigger", "\"command\"");
    g_assert_null(item_with(at(report, "/findings"), "id", "dead-device"));

    /* The straggler's last layer of four takes twice the time, for which the other rank waits. */
    g_autoptr(json_object) frame = frame_of("healthy.json");
    assert_json(frame, "/ranks/0/hung", "false");
    assert_json(frame, "/ranks/1/operators/0/name", "\"layer3/attention\"");
    double step_ns = number_at(report, "/captures/0/devices/0/steps/median_ns");
    g_assert_cmpfloat_with_epsilon(number_at(frame, "/ranks/0/step_ns"), step_ns, step_ns / 20);
    g_assert_cmpfloat_with_epsilon(number_at(frame, "/ranks/0/wait"), 0.2, 0.05);
    g_assert_cmpfloat(number_at(frame, "/ranks/1/wait"), <, 0.01);
    g_assert_cmpfloat(number_at(frame, "/ranks/1/busy"), >, 0.8);
}

static void test_top_of_a_hang(void)
{
    g_autoptr(json_object) host = frame_of("host.json");
    assert_json(host, "/ranks/3/state", "\"hung\"");
    assert_json(host, "/ranks/2/state", "\"waiting\"");
    test_assert_contains(np_json_as_text(at(host, "/ranks/3/detail")), "has not joined hcom_all");
    g_assert_cmpfloat(number_at(host, "/ranks/2/wait"), ==, 1);
    g_assert_cmpfloat(number_at(host, "/ranks/3/busy"), ==, 0);
    g_autoptr(json_object) kernel = frame_of("kernel.json");
    assert_json(kernel, "/ranks/1/detail", "\"custom/spin does not end\"");
    g_autofree char *alone_path = result("alone.txt");
    g_autofree char *alone = test_read(alone_path, NULL);
    test_assert_contains(alone, "1 rank on ");
    test_assert_contains(alone, " HUNG ");
}

static void test_metrics_file(void)
{
    g_autofree char *both_path = result("both.prom"), *one_path = result("one.prom");
    g_autofree char *both = test_read(both_path, NULL), *one = test_read(one_path, NULL);
    test_assert_contains(both, "rank=\"1\",device=\"0\",simulated=\"true\",state=\"hung\"} 1\n");
    g_assert_null(strstr(one, "rank=\"2\""));
    g_assert_null(strstr(one, "state=\"hung\""));
    test_assert_contains(one, "operator=\"layer3/attention\"");
}

static void test_refusals(void)
{
    g_autofree char *place = test_folder();
    g_auto(TestRun) run = test_script(
        place, "set -x; exits() { local s=0; \"${@:2}\" || s=$?; [ $s = $1 ]; }\n"
               "exits 2 npuprof top python; exits 2 npuprof top --interval -1\n"
               "exits 2 npuprof top --prometheus .; exits 1 npuprof top 2147483647\n"
               "exits 1 npuprof top --once $$; exits 1 npuprof top --prometheus no/m\n"
               "npuprof top --once --prometheus m.prom | grep 'No recorder is running'\n"
               "grep -x 'npuprof_ranks 0' m.prom\n"
               "npuprof top --json | head -1 | grep '\"ranks\":\\[\\]'");
    test_assert_status(run, 0);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/top/refusals", test_refusals);
    g_test_add_func("/snapshots/stall", test_stall);
    g_test_add_func("/snapshots/stuck-host", test_stuck_host);
    g_test_add_func("/snapshots/stuck-kernel", test_stuck_kernel);
    g_test_add_func("/snapshots/stuck-on-ai-cpu", test_stuck_on_ai_cpu);
    g_test_add_func("/top/checkpoint", test_checkpoint_is_no_hang);
    g_test_add_func("/snapshots/healthy", test_healthy);
    g_test_add_func("/top/hang", test_top_of_a_hang);
    g_test_add_func("/top/metrics-file", test_metrics_file);
    int status = g_test_run();
    g_free(folder);
    return status;
}
