/* The exit status, and what is said with it, are true. */
#include "faults/steps.h"
#include "support/support.h"

#define ON_SIMULATOR "eval \"$(npuprof env --sim Ascend910B3)\"\n"

/* A capture that a loaded machine stretches beyond a quarter of a second is no longer brief. */
#define BRIEF(steps)                                                                               \
    ON_SIMULATOR "for try in 1 2 3 4 5; do\n"                                                      \
                 "  rm -rf p; $JOB init open " steps " sync end\n"                                 \
                 "  npuprof export p --only summary && exit\n"                                     \
                 "done; false"

static const StepsCase cases[] = {
    {"no-summary-complete", "record --no-summary -- $JOB init open kernels end > paths\n"
                            "[ -d \"$(cat paths)\" ]\n"
                            "[ \"$(ls p/* | xargs)\" = 'device_0 host' ]"},
    {"no-summary-refused-channel", "export NPUPROF_SIM_FAULTS=start@50=-10\n"
                                   "exits 3 record --no-summary -- $JOB init open kernels end"},
    {"no-summary-loss-on-device", "export NPUPROF_SIM_FAULTS=drop@50#20\n"
                                  "exits 3 record --no-summary -- $JOB init open kernels end"},
    {"no-summary-killed-worker",
     "exits 3 record --no-summary -- bash -c \"$JOB init open kernels die; true\""},
    {"reopened-device",
     "record -- $JOB init open kernels reset open reset open kernels reset open kernels end\n"
     "kernels 150"},
    {"loss-after-reopening", "export NPUPROF_SIM_FAULTS=drop@50#120\n"
                             "exits 3 record -- $JOB init open kernels reset open kernels end\n"
                             "grep 'slice_1.*sequence numbers' p/*/mind*/completeness*"},
    {"brief-within-one-kernel", BRIEF("start queue-long-kernel stop")},
    {"brief-behind-one-kernel", BRIEF("queue-long-kernel start queue-long-kernel stop")},
    {"brief-within-queued-work", BRIEF("queue-kernels start stop")},
    {"brief-with-silent-task-log", "export NPUPROF_SIM_FAULTS=unlisted@50\n"
                                   "exits 3 record -- $JOB init open kernels end"},
    {"warm-up-cuts-no-sample",
     ON_SIMULATOR "$JOB init open warm-up-and-start kernels sync stop end\n"
                  "npuprof export p; ls p/*/*/hbm_*.csv\n"
                  "begin=$(grep -oP 'TimeBegin\\D+\\K\\d+' p/*/host/start_info)\n"
                  "first=$(grep -ohP '\\d{16}' p/*/*/npu_module_mem_*.csv | sort | sed -n 1p)\n"
                  "test \"$first\" -ge \"$begin\""},
    {"daemon-that-ends-soon", "record -- $JOB daemon init open kernels end 2> said\n"
                              "exits 1 grep 'never started' said"},
    {"daemon-that-goes-on", "record -- $JOB daemon wait init open kernels end 2> said\n"
                            "grep 'left processes running in the background' said\n"
                            "exits 1 grep 'never started' said\n"
                            "touch go; await npuprof report p; kernels 50"},
    {"never-started", "exits 1 record -- $JOB 2> said; grep 'never started profiling' said"},
    {"recovery-marks-all-metadata",
     ON_SIMULATOR "exits 137 $JOB init open start die; rm -f p/*/*/*.done\n"
                  "npuprof recover p\n"
                  "for file in p/*/*/{info.json,sample.json,start_info,end_info}*; do\n"
                  "  [[ $file = *.done ]] || grep -x filesize:$(stat -c %s $file) $file.done\n"
                  "done"},
    {"root-recovers",
     ON_SIMULATOR "exits 137 as_user $JOB init open start kernels die\n"
                  "npuprof recover p | grep ': recovered'\n"
                  "[ -z \"$(find p ! -uid 65534)\" ]",
     NEEDS_ROOT},
    {"root-repairs-without-pool",
     ON_SIMULATOR "exits 137 as_user $JOB init open start kernels die; rm $NPUPROF_POOL_DIR/*\n"
                  "exits 3 npuprof recover p\n"
                  "[ -z \"$(find p ! -uid 65534)\" ]",
     NEEDS_ROOT},
    {"root-attaches",
     ON_SIMULATOR "export NPUPROF_SOCKET_DIR=$PWD\n"
                  "PROFILING_MODE=dynamic as_user $JOB init open wait end & pid=$!\n"
                  "await ready 1\n"
                  "npuprof attach $(ls | sed -n 's/^ready.//p') --duration 1 -o p; touch go\n"
                  "wait $pid; [ -z \"$(find p ! -uid 65534)\" ]",
     NEEDS_ROOT},
    /* Byte 8 of a pool begins the id of the boot in which it was made. */
    {"pool-from-before-a-reboot",
     ON_SIMULATOR "exits 137 $JOB init open start kernels die\n"
                  "printf other | dd of=$(echo $NPUPROF_POOL_DIR/*) bs=1 seek=8 conv=notrunc\n"
                  "exits 3 npuprof recover p > said; grep 'last records are missing' said\n"
                  "rm -f $NPUPROF_POOL_DIR/*"},
};

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    steps_add_cases("status", cases, G_N_ELEMENTS(cases));
    return g_test_run();
}
