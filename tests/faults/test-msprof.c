/* The vendor's command lines work: under `record` and `op`, and under our msprof command. */
#include "faults/steps.h"
#include "support/support.h"

#define ON_SIMULATOR "eval \"$(npuprof env --sim Ascend910B3)\"\n"
#define WITH_CAPTURE "record --no-summary -- $JOB init open kernels end\n" ON_SIMULATOR
#define RUN "$JOB init open kernels end"
#define KERNEL_JOB "$PREFIX/lib/npuprof/sim/sample-kernels"

/* A stand-in for CANN's command, which writes down how it was called and exits with 7. */
#define WITH_VENDORS                                                                               \
    "mkdir cann; PATH=$PWD/cann:$PATH\n"                                                           \
    "printf '#!/bin/sh\\necho \"$*\" > asked; env > inherited; exit 7' > cann/msprof\n"            \
    "chmod +x cann/msprof\n"

static const StepsCase record_cases[] = {
    {"flags-of-ais-bench",
     "record --application=\"" RUN "\" --model-execution=on --sys-hardware-mem=on "
     "--sys-cpu-profiling=off --sys-profiling=off --sys-pid-profiling=off --dvpp-profiling=on "
     "--runtime-api=on --task-time=on --aicpu=on\n"
     "kernels 50"},
    {"flags-of-other-modes",
     "record --python-path=python3 --type=text --export=off --clear=on --summary-format=csv "
     "--iteration-id=1 --model-id=1 --rule=communication --query=on -- " RUN " 2> said\n"
     "kernels 50; grep -- '--query is ignored' said; exits 1 grep 'export is' said"},
    {"application-here", "ln -s $JOB true; record --application='true init open kernels end'\n"
                         "kernels 50"},
    {"application-on-path", "mkdir bin job; ln -s $JOB bin/job\n"
                            "PATH=$PWD/bin:$PATH record --application='job init open kernels end'"},
    {"interpreter-on-path", "ln -s /bin/false bash; echo \"" RUN "\" > run.sh\n"
                            "record --application='bash run.sh'"},
    {"op-application-here",
     "ln -s " KERNEL_JOB " execute_op\n"
     "npuprof op --sim Ascend910B3 --application=execute_op; ls -d OPPROF_*"},
    {"op-simulator", "for words in 'simulator --soc-version=Ascend910B3' --soc-version=Ascend910B3 "
                     "--export=dump --timeout=1; do\n"
                     "  exits 2 npuprof op $words " KERNEL_JOB " 2> said\n"
                     "  grep \"'msprof op simulator', which is not served\" said\n"
                     "done"},
};

static const StepsCase msprof_cases[] = {
    {"collects-and-exports", ON_SIMULATOR
     "msprof --output p --task-time=l1 --model-execution=on " RUN " > said\n"
     "ls p/*/msprof_*.db p/*/mindstudio_profiler_output/{msprof_*.json,op_summary_*}\n"
     "grep -x \".*Data is saved in $(echo $PWD/p/PROF_*)\" said; grep '^Job Info' said"},
    {"collects-beside-the-application",
     ON_SIMULATOR "mkdir app; echo \"" RUN "\" > app/run.sh\n"
                  "msprof --application='bash app/run.sh' --type=db; ls app/PROF_*/msprof_*.db\n"
                  "exits 2 ls app/*/*/op_summary_*\n"
                  "msprof bash app/run.sh; ls -d PROF_*"},
    {"statuses", ON_SIMULATOR "exits 255 msprof; exits 255 msprof --output=p true\n"
                              "exits 255 msprof --output=p bash -c \"" RUN "; exit 1\"\n"
                              "msprof --output=p bash -c \"" RUN "; exit 2\"\n"
                              "exits 255 msprof --export=on; exits 255 msprof --output\n"
                              "exits 255 msprof --export=on --analyze=on --output=p\n"
                              "exits 255 msprof --export=on --output=missing\n"
                              "exits 255 msprof --pid=1 " RUN},
    {"incomplete-capture-is-0",
     "NPUPROF_SIM_FAULTS=drop@50#20 exits 3 record --no-summary -- " RUN "\n" ON_SIMULATOR
     "exits 3 npuprof export p -o o; msprof --export=on --output=p\n"
     "ls p/*/mindstudio_profiler_output/op_summary_*"},
    {"layout-for-torch-npu",
     ON_SIMULATOR "msprof --help > help; grep -- --type help; exits 1 grep 'text, db, all' help\n"
                  "grep -F 'text(which will also export the database)' help\n"
                  "real=$(realpath $(command -v msprof)); root=${real%/tools/*}\n"
                  "[ -f $root/tools/profiler/profiler_tool/analysis/msprof/msprof.py ]\n"
                  "ln -s $real linked; ./linked --help"},
    /* The gap is only ever stretched by a busy machine, since it starts at the file's own time. */
    {"outlives-the-first-csv",
     WITH_CAPTURE "msprof --export=on --output=$(echo p/PROF_*) > said; ended=$(date +%s%3N)\n"
                  "made=$(stat -c %.3Z p/*/*/op_summary_*); (( ended - ${made/./} >= 300 ))"},
    {"export-db",
     WITH_CAPTURE "msprof --export=on --type=text --type=db --output=p --task-time=on 2> said\n"
                  "ls p/*/msprof_*.db; exits 2 ls p/*/*/op_summary_*\n"
                  "grep -- '--task-time has no effect' said"},
    {"analyze", "record --no-summary -- $PREFIX/lib/npuprof/sim/sample-train\n" ON_SIMULATOR
                "msprof --analyze=on --type=db --rule=communication --output=p\n"
                "ls p/*/analyze/communication{.json,_matrix.json,_analyzer.db}; exits 2 ls "
                "p/*/*/op_summary_*"},
    {"query",
     "record --no-summary -- $PREFIX/lib/npuprof/sim/sample-train --steps 7\n" ON_SIMULATOR
     "msprof --query=on --output=p > table; msprof --parse=on --output=p | cmp - table\n"
     "tr -d ' ' < table | cut -f 2,3,5,6 | xargs > cells\n"
     "grep -x 'DeviceID DirName ModelID IterationNumber 0 device_0 4294967295 7 64 host N/A N/A' "
     "cells\n"
     "sed -n 3p table | cut -f 7 | grep -E '^([1-7],){4}[1-7] '"},
    {"op",
     ON_SIMULATOR "msprof op --output=o " KERNEL_JOB "; ls o/OPPROF_*/OpBasicInfo.csv\n"
                  "exits 255 msprof op simulator " KERNEL_JOB " 2> said; grep 'not served' said"},
    {"attach", ON_SIMULATOR
     "export NPUPROF_SOCKET_DIR=$PWD\n"
     "PROFILING_MODE=dynamic $JOB init open wait end & await ready 1\n"
     "printf 'start\\nstop\\nstart\\nquit\\n' | msprof --dynamic=on --pid=$! --output=p\n"
     "touch go; wait; [ $(ls -d p/PROF_* | wc -l) = 2 ]\n"
     "echo start | exits 255 msprof --dynamic=on --pid=$! --output=p"},
    {"attach-to-own-program",
     ON_SIMULATOR "export NPUPROF_SOCKET_DIR=$PWD; set -o pipefail\n"
                  "stopped() { ls p/*/host/end_info >&2; }\n"
                  "{ await ready 1; echo start; echo stop; await stopped; touch go; } |\n"
                  "  msprof --dynamic=on --output=p $JOB init open wait end\n"},
    {"refuses-by-name", WITH_CAPTURE
     "for flag in --reports=layers.json --no-such=1 --summary-format=json; do\n"
     "  exits 255 msprof --export=on --output=p $flag 2> said; grep \"^npuprof: ${flag%=*}\" said\n"
     "done"},
    {"passes-on", WITH_VENDORS ON_SIMULATOR
     "for words in '--export=on --output=p --reports=r' 'op simulator app' '--new-flag=1 app' "
     "'op --aic-metrics=Source app' '--task-time=l9 app'; do\n"
     "  exits 7 msprof $words; [ \"$(cat asked)\" = \"$words\" ]\n"
     "  exits 1 grep -E '^(LD_|MSTX).*(preload|compat)' inherited\n"
     "done"},
    {"two-installations-do-not-loop",
     WITH_VENDORS "mkdir other; cp -a $PREFIX/{bin,lib} other\n"
                  "eval \"$(other/bin/npuprof env --parse-only)\"\n"
                  "eval \"$(npuprof env --parse-only)\"; exits 7 msprof --new-flag=1 app"},
    {"parse-only",
     "record --no-summary -- " RUN "\n" WITH_VENDORS "eval \"$(npuprof env --parse-only)\"\n"
     "[ -z \"$LD_PRELOAD$LD_LIBRARY_PATH$MSTX_INJECTION_PATH\" ]\n"
     "msprof --export=on --output=p; [ ! -e asked ]\n"
     "exits 7 msprof --output=p app; exits 7 msprof op app\n" ON_SIMULATOR "msprof " RUN},
};

/* The text of one file of a real capture's export. NULL if the test is skipped. */
static char *export_real(const char *capture, const char *pattern)
{
    g_autofree char *source = test_reference(capture);
    if (!source)
        return NULL;
    g_autofree char *folder = test_folder();
    g_autofree char *script = g_strdup_printf(
        "cp -r --no-preserve=mode '%s' p\n" ON_SIMULATOR "msprof --export=on --output=p > said\n"
        "find p -path '*/PROF_*/mindstudio_profiler_output/%s' -exec cat {} +",
        source, pattern);
    g_auto(TestRun) run = test_script(folder, script);
    test_assert_status(run, 0);
    return g_steal_pointer(&run.out);
}

/* torch_npu joins by the time of the launch, which clock skew here puts after the kernel's. */
static void test_arrows_start_at_their_launch(void)
{
    g_autofree char *timeline = export_real("captures/pytorch/910B-add", "msprof_*.json");
    if (!timeline)
        return;
    test_assert_contains(timeline, "\"ts\":\"1763430613887952.420\",\"cat\":\"HostToDevice\"");
    g_assert_null(strstr(timeline, "clock skew"));
}

static void test_unknown_blocks_are_0(void)
{
    g_autofree char *summary = export_real("captures/real/910B-ascendc-matmul", "op_summary_*");
    if (!summary)
        return;
    test_assert_contains(summary, ",80884.240,0,0,0,N/A,");
    /* The vendor's row has a number in each column from aicore_time(us) on. */
    g_assert_true(
        g_regex_match_simple(",80884.240,.*N/A(,[0-9.]+){20,}\r?$", summary, G_REGEX_MULTILINE, 0));
}

static void test_collectives_have_no_mixed_blocks(void)
{
    g_autofree char *summary = export_real("captures/synthetic/910B-pytorch", "op_summary_*");
    if (summary)
        g_assert_true(g_regex_match_simple(",COMMUNICATION(,[^,]*){3},0,N/A,", summary, 0, 0));
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    steps_add_cases("vendor-flags", record_cases, G_N_ELEMENTS(record_cases));
    steps_add_cases("msprof", msprof_cases, G_N_ELEMENTS(msprof_cases));
    g_test_add_func("/msprof/arrows-start-at-their-launch", test_arrows_start_at_their_launch);
    g_test_add_func("/msprof/unknown-blocks-are-0", test_unknown_blocks_are_0);
    g_test_add_func("/msprof/collectives-have-no-mixed-blocks",
                    test_collectives_have_no_mixed_blocks);
    return g_test_run();
}
