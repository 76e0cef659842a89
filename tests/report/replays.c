/* A job on the simulator that captures a graph, and sleeps between its replays. */
#include <glib.h>
#include <npuprof/sim/acl.h>

enum {
    KERNELS = 8,
    REPLAYS = 50,
    SLEEP_US = 2000
};

int main(void)
{
    static const npuprof_sim_kernel kernel = {"k", NPUPROF_SIM_VECTOR, .cycles = 20000};
    aclrtStream stream = NULL, capturing = NULL;
    aclmdlRI graph = NULL;
    int failed = aclInit(NULL) || aclrtSetDevice(0) || aclrtCreateStream(&stream) ||
                 aclrtCreateStream(&capturing) || aclmdlRICaptureBegin(capturing, 0);
    for (int i = 0; i < KERNELS && !failed; i++)
        failed = npuprof_sim_op_execute(&(npuprof_sim_op){"k", "K", &kernel, 40}, capturing);
    failed = failed || aclmdlRICaptureEnd(capturing, &graph);
    for (int i = 0; i < REPLAYS && !failed; i++) {
        failed = aclmdlRIExecuteAsync(graph, stream) || aclrtSynchronizeStream(stream);
        g_usleep(SLEEP_US);
    }
    return failed || aclFinalize();
}
