/* The flight recorder as it is deployed: its triggers, its snapshots and what it leaves behind. */
#include "recorder/deployment.h"
#include "recorder/job.h"
#include "recorder/last-launch.h"
#include "recorder/step-times.h"

#include <stdbool.h>

/* A busy machine makes steps slow, so that trigger is off where it is not the subject. */
#define QUIET "keep = 30s\nstall = off\n"

static void assert_prints(const char *settings, const char *script, const char *pattern)
{
    g_autofree char *folder = deployment_new(settings);
    g_autofree char *printed = deployment_run(folder, script);
    if (!g_pattern_match_simple(pattern, printed))
        g_error("expected:\n%s\nprinted:\n%s", pattern, printed);
}

static void test_good_end(void)
{
    if (test_skip_if_emulated("QEMU tells the job of every child that ends"))
        return;
    assert_prints(QUIET,
                  "(sim $TRAIN --steps 1) >/dev/null; is_tidy\n"
                  "(sim $JOB calls childless _exit=0); is_tidy; ls",
                  "deploy.ini\npools\n");
}

static void test_deaths(void)
{
    assert_prints(QUIET,
                  "for ending in exit=7 _exit=8 abort kill; do\n"
                  "  (sim $JOB calls $ending) || true; await is_tidy; causes\n"
                  "  sql out 'SELECT count(*) FROM calls' 2>said || grep -o 'the job died.' said\n"
                  "  rm -r out\n"
                  "done",
                  "death: the program exited with status 7\n1000\n"
                  "death: the program exited with status 8\n1000\n"
                  "death: the program was killed, or crashed\n1000\nthe job died:\n"
                  "death: the program was killed, or crashed\n1000\nthe job died:\n");
    G_STATIC_ASSERT(JOB_CALLS == 1000);
    assert_prints(QUIET "death = off", "(sim $JOB kill) || true; await is_tidy; ls",
                  "deploy.ini\npools\n");
}

/* As when a container or a control group is killed whole. The next job takes the snapshot. */
static void test_watcher_dies_too(void)
{
    assert_prints(QUIET,
                  "mkfifo input; (sim $JOB calls ready wait) <input >said & exec 3>input\n"
                  "await grep -q ready said; kill -STOP $!\n"
                  "kill -9 $(watcher_of $!) $!; wait $! || true; [ ! -e out ]\n"
                  "(sim $JOB); await is_tidy; causes; ls out\n"
                  "sql out 'SELECT count(*) FROM calls' 2>said || grep -o 'the job died.' said",
                  "death: the program was killed, or crashed\nsnapshot_*_late\n"
                  "1000\nthe job died:\n");
}

static void test_watcher_is_replaced(void)
{
    assert_prints("keep = 200ms",
                  "mkfifo input; (sim $JOB ready wait kill) <input >said & exec 3>input\n"
                  "await grep -q ready said; first=$(watcher_of $!); kill -9 $first\n"
                  "is_new() { now=$(watcher_of $1); [ -n \"$now\" ] && [ $now != $first ]; }\n"
                  "await is_new $!; exec 3>&-; await is_tidy; causes",
                  "death: the program was killed, or crashed\n");
}

static void test_program_asks(void)
{
    assert_prints(QUIET,
                  "(sim $JOB calls $(yes snapshot | head -50)); is_tidy; causes | uniq\n"
                  "set -- out/PROF_*; [ $# -lt 10 ]; sql $1 'SELECT count(*) FROM calls'",
                  "program: the program asked: the loss is NaN\n1000\n");
    assert_prints("keep = off", "(sim $JOB snapshot) || echo $?", "99\n");
}

static bool skips_python(void)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    g_test_skip("Python cannot load an instrumented library");
    return true;
#else
    if (test_is_emulated())
        g_test_skip("Python cannot load a library of another architecture");
    return test_is_emulated();
#endif
}

static void test_python_asks(void)
{
    if (skips_python())
        return;
    assert_prints(QUIET,
                  "(sim python3 -B -c 'import ctypes, npuprof; print(npuprof.snapshot())\n"
                  "ctypes.CDLL(\"libprofapi.so\").MsprofNotifySetDevice(0, 0, 1)\n"
                  "print(npuprof.snapshot(\"step \\u00e9\"))'); causes",
                  "False\nTrue\nprogram: the program asked: step é\n");
}

/* The script stands in for PyTorch and for the clock. It steps two optimizers, and one stalls. */
static void test_optimizer_steps(void)
{
    const char *script =
        "mkdir torch_npu; touch torch_npu/{__init__,profiler}.py\n"
        "(sim python3 -B -c 'import ctypes, os, sys, time, types; hooks = []\n"
        "sys.modules[\"torch.optim.optimizer\"] = sys.modules[\"torch._utils\"] = \\\n"
        "  types.SimpleNamespace(register_optimizer_step_post_hook=hooks.append, "
        "is_compiling=bool)\n"
        "import torch_npu.profiler; print(len(hooks), flush=True)\n"
        "ctypes.CDLL(\"libprofapi.so\").MsprofNotifySetDevice(0, 0, 1)\n"
        "for ms in 0, 50, 100, 150, 200, 250, 300, 900:\n"
        "  time.monotonic_ns = lambda: ms * 1000000\n"
        "  for hook in hooks: hook(os, (), {}); hook(sys, (), {})'); mkdir -p out; causes";
    if (skips_python())
        return;
    assert_prints("keep = 30s", script,
                  "1\nslow-step: a step took 600 ms, against a median of 50.0 ms\n");
    assert_prints("keep = off", script, "0\n");
}

/* No step is marked on the device, so the time is that of the ranges, which the watcher knows. */
static void test_top_without_marks(void)
{
    assert_prints(
        QUIET "death = off\n[channel.44]\nenabled = off",
        "(sim $TRAIN --steps 100000 --scale 30) &\n"
        "has_step() { npuprof top $! --once --json | grep -E '\"step_ns\":[0-9]{8,10},'; }\n"
        "await has_step >/dev/null",
        "");
}

static void test_slow_step(void)
{
    assert_prints("keep = 30s",
                  "(sim $TRAIN --steps 9 --stall 7 --graph) >/dev/null; is_tidy; causes\n"
                  "npuprof report out | grep -o 'Stall. Rank 0'",
                  "slow-step: a step took * ms, against a median of * ms\nStall. Rank 0\n");
}

/* Without the channel of step marks, the ranges called train_step are the steps. */
static void test_slow_range(void)
{
    const char *script = "(sim $TRAIN --steps 9 --stall 7) >/dev/null; mkdir -p out; causes";
    assert_prints("keep = 30s\n[channel.44]\nenabled = off", script, "slow-step: a step took *");
    assert_prints("keep = 30s\nstep_range = epoch\n[channel.44]\nenabled = off", script, "");
}

/* Rank 1 fires no trigger, since its device is idle. Another job in the folder stays out of it. */
static void test_hang_takes_all_ranks(void)
{
    assert_prints(QUIET "hang = 300ms\ndeath = off",
                  "mkfifo input; (sim $JOB ready wait) <input >said & exec 3>input\n"
                  "(RANK_ID=1 sim $TRAIN --hang 1) & await has_records; await grep -q ready said\n"
                  "(RANK_ID=0 sim $TRAIN --hang 1) &\n"
                  "has_both() { set -- out/*/PROF_*; [ $# = 2 ]; }; await has_both\n"
                  "kill -9 $(jobs -p); await is_tidy; causes; ls out",
                  "hang: device 0 had work and finished nothing for * s\n"
                  "peer: in rank 0, device 0 had work and finished nothing for * s\n"
                  "snapshot_????????_0001\n");
}

/* The host goes on to its own hang, and the device has halted at its first or a later task. */
static void test_hang_before_start(void)
{
    assert_prints(QUIET "hang = 300ms\ndeath = off",
                  "(NPUPROF_SIM_FAULTS=halt#1 sim $TRAIN --hang 0) &\n"
                  "(NPUPROF_SIM_FAULTS=halt#30 sim $TRAIN --hang 0) &\n"
                  "(NPUPROF_SIM_FAULTS=halt#30 SOC=Ascend950PR_9599 sim $TRAIN --hang 0) &\n"
                  "has_all() { set -- out/*/PROF_*; [ $# = 3 ]; }; await has_all\n"
                  "kill -9 $(jobs -p); await is_tidy; causes | cut -d ' ' -f 1-10 | uniq -c",
                  "* 3 hang: device 0 had work and started none of it\n");
}

/* A device whose last kernel has run is idle, and one without a task log cannot be judged. */
static void test_idle_is_no_hang(void)
{
    assert_prints(
        QUIET "hang = 100ms\ndeath = off",
        "for soc in Ascend910B3 Ascend950PR_9599 Ascend310P3; do\n"
        "  (SOC=$soc sim $TRAIN --hang 0) & done\n"
        "(sim " JOB_HOST " idle) &\n"
        "(NPUPROF_SIM_FAULTS=start@50 sim $TRAIN --hang 0 2>/dev/null) &\n"
        "has_all() { set -- pools/*/records/host/data/aging*task_track*_0; [ $# = 5 ]; }\n"
        "await has_all; sleep 1; kill -9 $(jobs -p); await is_tidy; mkdir -p out; causes",
        "");
}

/* Each thread has its own buffer, so an old kernel's record may follow those of later ones. */
static void test_launches_out_of_order(void)
{
    const NpTrackRecord early = {{.ticks = 10}, {.streamId = 2, .taskId = 1}};
    const NpTrackRecord late = {{.ticks = 20}, {.streamId = 2, .taskId = 5000}};
    NpLastLaunch launch = {0};
    np_last_launch_follow(&launch, NULL, &late);
    np_last_launch_follow(&launch, NULL, &early);
    np_last_launch_see_edge(&launch, NULL, &(npuprof_event){.stream = 2, .task = 1});
    g_assert_true(np_last_launch_is_waiting(&launch));
    np_last_launch_see_edge(&launch, NULL, &(npuprof_event){.stream = 2, .task = 5000});
    g_assert_false(np_last_launch_is_waiting(&launch));
}

/* By then the hang is far older than what is kept. */
static void test_hang_outlasts_keep(void)
{
    assert_prints("keep = 200ms\nstall = off\nhang = 1s\ndeath = off",
                  "(RANK_ID=0 sim $TRAIN --hang-kernel 0) &\n"
                  "is_saved() { [ -n \"$(echo out/*/PROF_*)\" ]; }; await is_saved\n"
                  "sql out 'SELECT count(*) > 0 FROM unfinished WHERE name IS NOT NULL'",
                  "1\n");
}

static void test_window(const void *soc)
{
    g_autofree char *folder = deployment_new("keep = 300ms\nstall = off\ndeath = off");
    g_autofree char *script = g_strdup_printf(
        "(SOC=%s sim $TRAIN --steps 1000000 --graph) & await has_records\n"
        "has_aged() { [ -z \"$(echo pools/*/records/device_0/data/*slice_[0])\" ]; }\n"
        "await has_aged; npuprof snapshot $$ -o saved >/dev/null; causes saved; ls",
        (const char *)soc);
    g_autofree char *printed = deployment_run(folder, script);
    g_assert_cmpstr(printed, ==, "command: 'npuprof snapshot' asked\ndeploy.ini\npools\nsaved\n");
    assert_window_is_whole(folder, "saved");
    g_autofree char *span = deployment_run(
        folder, "sql saved 'SELECT max(start_ns) - min(start_ns) < 1e9 FROM operators'");
    g_assert_cmpstr(span, ==, "1\n");
}

/* GE calls the records of single operators unaging. They must not fill the ring for good. */
static void test_unaging_launches(void)
{
    assert_prints(QUIET "size = 8MB",
                  "(sim $JOB unaging calls exit=1) || true\n"
                  "sql out 'SELECT count(*) BETWEEN 10000 AND 200000 FROM calls'",
                  "1\n");
}

static void test_nothing_to_save(void)
{
    assert_prints("", "npuprof snapshot $$ 2>&1 || echo $?; npuprof snapshot 2>&1 || echo $?",
                  "*no recorder runs in process *[recorder] keep\n1\n*name the processes*2\n");
}

/* The standing capture goes on after the attach, and the recorder runs through all of it. */
static void test_beside_captures(void)
{
    g_autofree char *folder =
        deployment_new(QUIET "death = off\n[collect]\nenabled = on\ndynamic = on");
    g_autofree char *printed = deployment_run(
        folder, "export HCCL_OP_EXPANSION_MODE=AI_CPU\n"
                "(sim $TRAIN --steps 1000000 --scale 4) & await has_records\n"
                "has_ai_cpu() { [ -n \"$(echo pools/*/records/device_0/data/aicpu*)\" ]; }\n"
                "await has_ai_cpu\n"
                "printf 'start\\nstop\\nquit\\n' | npuprof attach $! -o attached >/dev/null\n"
                "goes_on() { [ -n \"$(echo out/PROF_000003*/device_0/data/*slice*)\" ]; }\n"
                "await goes_on; npuprof snapshot $! -o saved >/dev/null; ls out attached");
    g_assert_true(
        g_pattern_match_simple("attached:\nPROF_000002*out:\nPROF_000001*PROF_000003*", printed));
    assert_window_is_whole(folder, "saved");
}

/* Each run writes about 7 MB. Only the captures that were made under the limit may go. */
static void test_folder_limit(void)
{
    assert_prints("[collect]\nenabled = on\n[output]\nfolder_limit = 16MB",
                  "run() { (sim $TRAIN --tasks $1) >/dev/null; }\n"
                  "run 10; mv out/PROF_* out/PROF_renamed\n"
                  "run 10; rm out/PROF_0*/host/npuprof_limited; mv out/PROF_0* out/PROF_unmarked\n"
                  "run 10; first=$(echo out/PROF_0*); echo mine >$first/notes\n"
                  "run 8000; run 8000; run 25000; last=$(ls -d out/PROF_0* | tail -1)\n"
                  "ls $first out/PROF_renamed out/PROF_unmarked | xargs\n"
                  "[ $(du -skc out/PROF_0* | tail -1 | cut -f1) -le 16384 ]\n"
                  "npuprof export $last --only summary 2>&1 | grep -c 'to hold the storage limit'",
                  "out/PROF_0*: notes out/PROF_renamed: device_0 host out/PROF_unmarked: "
                  "device_0 host\n*\n");
}

/* Where the folder cannot have the size, the ring shrinks, and then goes elsewhere or is off. */
static void test_ring_leaves_room(void)
{
    assert_prints(QUIET "size = 16GB",
                  "free=$(df -Pm pools | awk 'NR == 2 { print $4 }')\n"
                  "mkdir pools/npuprof-ring-$((free / 8 - 100))M-1-others\n"
                  "mkfifo input; (sim $JOB ready wait) <input >said 2>&1 & exec 3>input\n"
                  "await grep -q ready said; ring=$(grep -o '/.*npuprof-ring-.*' /proc/$!/maps)\n"
                  "exec 3>&-; wait $!; [[ $ring != $PWD/* || $ring =~ ring-(8|16|32|64)M ]]",
                  "");
}

/* The first folder is crowded when the job starts, and has room again when it dies. */
static void test_pool_in_another_folder(void)
{
    assert_prints(QUIET "size = 8MB\ndeath = off",
                  "crowd=pools/npuprof-ring-99999999M-1-others; mkdir $crowd\n"
                  "mkfifo input; (sim $JOB ready wait kill) <input >said & exec 3>input\n"
                  "await grep -q ready said; rm -rf $crowd\n"
                  "pool=$(grep -om1 '/.*npuprof-pool-.*' /proc/$!/maps); [[ $pool != $PWD/* ]]\n"
                  "exec 3>&-; await [ ! -e $pool ]",
                  "");
}

/* A copy has no lock and, with these lines changed, neither its pool nor its kernel here. */
static void test_recover_spares_other_machines(void)
{
    assert_prints("[collect]\nenabled = on",
                  "mkfifo input; (sim $JOB calls ready wait) <input >said & exec 3>input\n"
                  "await grep -q ready said; kill -STOP $!; cp -r out far; kill -9 $!\n"
                  "mark=$(echo far/*/host/npuprof_unfinished)\n"
                  "sed -i '3s/.*/node7/; 4s/$/gone/; 5s/.*/other/' $mark; cp -r far before\n"
                  "npuprof recover far 2>&1 || echo $?; diff -r far before\n"
                  "sed -i \"6s/.*/$(($(date +%s) - 121))/\" $mark; npuprof recover far || echo $?",
                  "*may still be being written on node7;*\n1\n*repaired, but*\n3\n");
}

static char *slow_among(const int *milliseconds, size_t count)
{
    g_autoptr(NpStepTimes) times = np_step_times_new(3, 100000000);
    for (size_t i = 0; i < count; i++)
        np_step_times_add(times, NP_STEPS_MARKED, 0, milliseconds[i] * INT64_C(1000000));
    /* Where steps are marked, a model's iterations do not count. */
    for (int64_t i = 0; i < 9; i++)
        np_step_times_add(times, NP_STEPS_OF_MODELS, 1, i == 8 ? INT64_MAX : 1);
    return np_step_times_take_slow(times);
}

#define ASSERT_SLOW(expected, ...)                                                                 \
    do {                                                                                           \
        const int steps[] = {__VA_ARGS__};                                                         \
        g_autofree char *slow = slow_among(steps, G_N_ELEMENTS(steps));                            \
        g_assert_cmpstr(slow, ==, expected);                                                       \
    } while (0)

static void test_step_times(void)
{
    ASSERT_SLOW(NULL, 9000, 100, 100, 100, 100, 299);
    ASSERT_SLOW("a step took 300 ms, against a median of 100.0 ms", 1, 100, 100, 100, 100, 300);
    ASSERT_SLOW("a step took 204 ms, against a median of 4.0 ms", 4, 204, 4, 4, 4);
    ASSERT_SLOW(NULL, 4, 204, 4, 4);
    ASSERT_SLOW(NULL, 4, 4, 4, 4, 4, 103);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/recorder/good-end", test_good_end);
    g_test_add_func("/recorder/deaths", test_deaths);
    g_test_add_func("/recorder/watcher-dies-too", test_watcher_dies_too);
    g_test_add_func("/recorder/watcher-is-replaced", test_watcher_is_replaced);
    g_test_add_func("/recorder/program-asks", test_program_asks);
    g_test_add_func("/recorder/python-asks", test_python_asks);
    g_test_add_func("/recorder/optimizer-steps", test_optimizer_steps);
    g_test_add_func("/recorder/top-without-marks", test_top_without_marks);
    g_test_add_func("/recorder/pool-in-another-folder", test_pool_in_another_folder);
    g_test_add_func("/recorder/recover-spares-other-machines", test_recover_spares_other_machines);
    g_test_add_func("/recorder/slow-step", test_slow_step);
    g_test_add_func("/recorder/slow-range", test_slow_range);
    g_test_add_func("/recorder/hang-takes-all-ranks", test_hang_takes_all_ranks);
    g_test_add_func("/recorder/hang-outlasts-keep", test_hang_outlasts_keep);
    g_test_add_func("/recorder/hang-before-start", test_hang_before_start);
    g_test_add_func("/recorder/idle-is-no-hang", test_idle_is_no_hang);
    g_test_add_func("/recorder/launches-out-of-order", test_launches_out_of_order);
    g_test_add_data_func("/recorder/window/910b", "Ascend910B3", test_window);
    g_test_add_data_func("/recorder/window/310p", "Ascend310P3", test_window);
    g_test_add_func("/recorder/unaging-launches", test_unaging_launches);
    g_test_add_func("/recorder/nothing-to-save", test_nothing_to_save);
    g_test_add_func("/recorder/beside-captures", test_beside_captures);
    g_test_add_func("/recorder/folder-limit", test_folder_limit);
    g_test_add_func("/recorder/ring-leaves-room", test_ring_leaves_room);
    g_test_add_func("/recorder/step-times", test_step_times);
    return g_test_run();
}
