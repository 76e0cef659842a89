/* The job's shared memory and descriptors are the job's. */
#include "faults/steps.h"
#include "support/support.h"

static const StepsCase shared_memory[] = {
    {"eight-ranks-in-docker",
     "for rank in $(seq 8); do\n"
     "  record --no-summary -- $JOB init open kernels wait shared-memory end & pids+=($!)\n"
     "done\n"
     "await ready 8; touch go\n"
     "for pid in ${pids[@]}; do wait $pid; done\n"
     "kernels 400",
     NEEDS_MOUNTS},
    {"killed-job-loses-nothing",
     "eval \"$(npuprof env --sim Ascend910B3)\"\n"
     "exits 137 $JOB init open start kernels die\n"
     "[ -z \"$(ls /dev/shm)\" ]\n"
     "npuprof recover p\n"
     "[ $(stat -c %s p/*/host/data/aging.compact.node_basic_info.slice_0) = $((50 * 64)) ]\n"
     "[ -z \"$(ls /var/tmp)\" ]",
     NEEDS_MOUNTS},
    {"dead-pools-count",
     "mount -o remount,size=200m /dev/shm\n"
     "eval \"$(npuprof env --sim Ascend910B3)\"\n"
     "for job in 1 2 3 4; do exits 137 $JOB init open start kernels die; rm -r p; done\n"
     "[ $(ls /dev/shm | wc -l) = 2 ]\n"
     "[ $(ls /var/tmp | wc -l) = 2 ]",
     NEEDS_MOUNTS},
    {"tmpfs-fills-later",
     "mount -o remount,size=200m /dev/shm\n"
     "record -- $JOB init open wait queue-kernels sync end & pid=$!\n"
     "await ready 1; exits 1 cp /dev/zero /dev/shm; touch go\n"
     "wait $pid; kernels 400",
     NEEDS_MOUNTS, "QEMU ignores the madvise that reserves the pool's pages"},
    {"only-the-output-has-room",
     "mount -t tmpfs -o size=1m small /var/tmp\n"
     "mkdir volume; mount -t tmpfs -o size=200m large volume\n"
     "mount --rbind /tmp /tmp; mount -o remount,bind,ro /tmp\n"
     "cd $PWD/volume; unset TMPDIR\n"
     "eval \"$(npuprof env --sim Ascend910B3)\"\n"
     "exits 137 $JOB init open start kernels die\n"
     "ls p/npuprof-pool-*; npuprof recover p | grep ': recovered'\n"
     "mount -o remount,size=20m $PWD\n"
     "record -- $JOB init open kernels end 2> said; grep 'recording in private memory' said",
     NEEDS_MOUNTS},
    {"doctor-agrees",
     "export COLUMNS=200\n"
     "npuprof doctor | grep 'pool .*/var/tmp has room.*/dev/shm are left to the job'\n"
     "mount -o remount,size=200m /dev/shm\n"
     "npuprof doctor | grep 'pool .*/dev/shm has room'",
     NEEDS_MOUNTS},
};

static const StepsCase descriptors[] = {
    {"closed-and-reused", "record -- $JOB init open kernels close-others open-files kernels end "
                          "check-files; kernels 100"},
    {"timer", "record --duration 600 -- $JOB init open kernels close-others open-files end "
              "check-files; kernels 50"},
    {"attach-socket",
     "export NPUPROF_SOCKET_DIR=$PWD\n"
     "record --dynamic=on -- $JOB init open close-others open-files wait end check-files & pid=$!\n"
     "await ready 1; job=$(ls | sed -n 's/^ready.//p')\n"
     "await npuprof attach $job --duration 1 -o attached\n"
     "touch go; wait $pid"},
    {"attached-client",
     "export NPUPROF_SOCKET_DIR=$PWD\n"
     "record --dynamic=on -- $JOB init open wait close-others open-files end check-files & pid=$!\n"
     "await ready 1\n"
     "npuprof attach $(ls | sed -n 's/^ready.//p') -o attached 2> said & client=$!\n"
     "await grep -q 'profiling process' said; touch go; wait $pid; wait $client"},
    {"started-without-stdio",
     "record --duration 600 -- bash -c \"exec $JOB init open kernels no-stdio end <&- >&- 2>&-\"\n"
     "kernels 50",
     .emulator_limit = "QEMU keeps the program's file open, as descriptor 0 here"},
    /* The refused channel makes npuprof speak while a file of the job is descriptor 2. */
    {"stderr-reused", "export NPUPROF_SIM_FAULTS=start@50=-10\n"
                      "exits 3 record -- $JOB init close-all open-files open end check-files"},
    {"stderr-closed-at-start",
     "export NPUPROF_SIM_FAULTS=start@50=-10\n"
     "exits 3 record -- bash -c \"exec $JOB open-files init open end check-files 2>&-\""},
    {"closed-pipe-ends",
     "(eval \"$(npuprof env --sim Ascend910B3)\"\n"
     " exec $JOB init open start close-all wait stop end 2>&1) | { cat; touch go; }\n"
     "[ ${PIPESTATUS[0]} = 0 ]"},
    {"closed-all-the-time",
     "record --host-sys=cpu,mem --host-sys-usage=cpu,mem -- $JOB init open churn end",
     NEEDS_OWN_TABLE},
};

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    steps_add_cases("shared-memory", shared_memory, G_N_ELEMENTS(shared_memory));
    steps_add_cases("descriptors", descriptors, G_N_ELEMENTS(descriptors));
    return g_test_run();
}
