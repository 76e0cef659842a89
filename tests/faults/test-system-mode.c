/* Recording without a program, and captures that have no host folder. */
#include "faults/steps.h"
#include "support/support.h"

#define SAMPLE "--sys-devices=0 --sys-hardware-mem=on"
#define OUTPUT "p/*/mindstudio_profiler_output"
/* What is left is a capture as the vendor's system mode writes it. */
#define AS_THE_VENDORS                                                                             \
    "record --no-summary --sys-period=1 " SAMPLE "; rm -r p/*/host\n"                              \
    "sed -i 's/\"npuprof_channels_on\"/\"other\"/' p/*/device_0/sample.json\n"

static const StepsCase cases[] = {
    {"samples-the-named-devices",
     "NPUPROF_SIM_DEVICES=3 record --sys-period=1 --sys-devices=0,2 --sys-hardware-mem=on "
     "--task-time=l2 2> said\n"
     "[ \"$(cd p/PROF_*; echo device_*)\" = 'device_0 device_2' ]\n"
     "grep ^0, " OUTPUT "/hbm_*; grep ^2, " OUTPUT "/hbm_*\n"
     "grep -- '--task-time=l2 has no effect' said; [ $(grep -c ^npuprof: said) = 2 ]\n"
     "exits 2 ls p/*/device_0/data/{ts_track,ffts_profile}*"},
    {"counters-are-sampled",
     "record --sys-period=1 --sys-devices=all --ai-core=on\n"
     "grep '\"ai_core_profiling_mode\":\"sample-based\"' p/*/device_0/sample.json\n"
     "grep Core0 " OUTPUT "/ai_core_utilization_*"},
    {"no-hints-for-a-program", "record --sys-period=1 " SAMPLE "; npuprof report p > said\n"
                               "grep 'no work was recorded' said; exits 1 grep 'record with' said"},
    {"host-alone", "npuprof record -o p --sys-period=1 --host-sys=cpu,mem --host-sys-pid=$$\n"
                   "ls " OUTPUT "/host_mem_usage_*; exits 2 ls -d p/*/device_*"},
    {"a-signal-ends-it-in-good-order",
     "npuprof record -o p --sim Ascend910B3 --sys-period=1000 " SAMPLE " 2> said &\n"
     "await grep 'sampling for' said; kill $!; wait $!; ls p/*/device_0/end_info.0"},
    {"it-ends-with-its-launcher",
     "npuprof record -o p --sim Ascend910B3 --sys-period=1000 " SAMPLE " 2> said &\n"
     "await grep 'sampling for' said; kill -9 $!; await ls $(echo p/PROF_*)/host/end_info"},
    {"refusals",
     "refused() { exits $1 record \"${@:3}\" 2> said; grep -- \"$2\" said; }\n"
     "refused 2 'must give 1 to' " SAMPLE "; refused 2 'must give 1 to' --sys-period=0 " SAMPLE "\n"
     "refused 2 'something to sample' --sys-period=1 --sys-devices=0\n"
     "refused 2 'needs --sys-devices' --sys-period=1 --sys-hardware-mem=on\n"
     "refused 2 'needs --host-sys-pid' --sys-period=1 --host-sys=cpu\n"
     "refused 2 'takes all' --sys-period=1 --sys-devices=0,all --ai-core=on\n"
     "refused 1 'no device 40' --sys-period=1 --sys-devices=40 --ai-core=on\n"
     "exits 2 ls -d p/PROF_*"},
    {"with-a-program", "record --sys-period=1000 " SAMPLE " -- $JOB init open kernels end 2> said\n"
                       "kernels 50; grep 'are ignored' said"},
    {"msprof", "eval \"$(npuprof env --sim Ascend910B3)\"\n"
               "msprof --output=p --sys-period=1 " SAMPLE "; ls " OUTPUT "/hbm_* p/*/msprof_*.db\n"
               "exits 255 msprof --output=p " SAMPLE},
    {"no-host-folder", AS_THE_VENDORS
     "npuprof export p -o o; grep ^0, o/hbm_*; npuprof report p\n"
     "sed -i 's/\"host_sys\":\"\"/\"host_sys\":\"cpu\"/' p/*/device_0/sample.json\n"
     "exits 3 npuprof export p -o o 2> said; grep 'host: the folder is missing' said"},
    {"a-lost-host-folder",
     "record --no-summary -- $JOB init open kernels end; rm -r p/*/host\n"
     "sed -i 's/\"npuprof_channels_on\"/\"other\"/' p/*/device_0/sample.json\n"
     "exits 3 npuprof export p -o o 2> said; grep 'host: the folder is missing' said"},
};

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    steps_add_cases("system-mode", cases, G_N_ELEMENTS(cases));
    return g_test_run();
}
