/* One `attach` for all the processes of a job, and its commands on standard input. */
#include "faults/steps.h"
#include "support/support.h"

#define SET_UP                                                                                     \
    "eval \"$(npuprof env --sim Ascend910B3)\"; export NPUPROF_SOCKET_DIR=$PWD\n"                  \
    "trap 'touch go' EXIT\n"                                                                       \
    "worker() { PROFILING_MODE=dynamic exec $JOB init open wait end; }\n"                          \
    "made() { [ $(ls -d $2/PROF_*/host/end_info | wc -l) = $1 ]; }\n"                              \
    "begun() { [ $(ls -d $2/PROF_*/host/start_info | wc -l) = $1 ]; }\n"

static const StepsCase cases[] = {
    {"lists", SET_UP "( (worker & worker & wait) & worker & wait) & launcher=$!\n"
                     "worker & other=$!\n"
                     "await ready 4\n"
                     "echo quit | npuprof attach $launcher -o family; made 3 family\n"
                     "pids=$(ls | sed -n 's/^ready.//p')\n"
                     "echo quit | npuprof attach $(echo $pids | tr ' ' ,) $launcher -o commas\n"
                     "made 4 commas\n"
                     "echo quit | npuprof attach all -o all; made 4 all\n"
                     "echo quit | exits 3 npuprof attach $other 2147483647 -o part 2> said\n"
                     "made 1 part; grep 'there is no process 2147483647' said\n"
                     "exits 2 npuprof attach ''; exits 2 npuprof attach\n"
                     "touch go; wait; exits 1 npuprof attach all"},
    {"commands", SET_UP "worker & worker & await ready 2\n"
                        "printf 'stop\\r\\nwhat\\n start\\nstart\\nquit\\nrest\\n' |\n"
                        "  { npuprof attach $$ -o p; [ \"$(cat)\" = rest ]; }; made 4 p\n"
                        "npuprof attach --wait $$ -o q < /dev/null; [ ! -e q ]\n"
                        "printf start | npuprof attach --wait $$ -o q; made 2 q"},
    /* The input is closed or empty under srun and mpirun, and a script's own under `bash -s`. */
    {"input-that-is-not-for-it",
     SET_UP "worker & await ready 1; echo other > list; n=0\n"
            "attach() { npuprof attach all -o p <&0 & await begun $((++n)) p; kill $!; wait $!; }\n"
            "attach < /dev/null\n"
            "npuprof attach all -o p <&- & await begun $((++n)) p; kill $!; wait $!\n"
            "{ attach; [ \"$(cat)\" = other ]; } < list\n"
            "cat list | { attach; [ \"$(cat)\" = other ]; }; made 4 p"},
    {"msprof-and-its-workers",
     SET_UP "{ await ready 2; echo start; echo stop; await made 2 p; touch go; } |\n"
            "  msprof --dynamic=on --output=p bash -c \\\n"
            "    \"$JOB init open wait end & $JOB init open wait end; wait\"; made 2 p"},
    /* To this machine, the socket of another's job with the same pid looks like a killed job's. */
    {"shared-home",
     SET_UP "worker & killed=$!; worker & moved=$!; await ready 2; name=dynamic_profiling_socket\n"
            "kill -9 $killed $moved; wait; mv ${name}_$moved theirs\n"
            "worker & job=$!; await ready 3; await [ ! -e ${name}_$killed ]\n"
            "mv theirs ${name}_$job; echo quit | npuprof attach all -o p; made 1 p\n"
            "touch go; wait; [ $(find . -type s) = ./${name}_$job ]"},
    {"only-the-owner",
     SET_UP
     "worker & theirs=$!\n"
     "PROFILING_MODE=dynamic as_user $JOB init open wait end &\n"
     "await ready 2\n"
     "echo quit | as_user npuprof attach $$ -o p; made 1 p\n"
     "exits 1 as_user npuprof attach $theirs -o p 2> said; cat said; grep \"another user's\" said",
     NEEDS_ROOT},
};

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    steps_add_cases("attach-job", cases, G_N_ELEMENTS(cases));
    return g_test_run();
}
