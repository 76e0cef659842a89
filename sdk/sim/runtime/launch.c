#include "runtime.h"

enum {
    MOST_BLOCKS = 65535,
    FFTS_PLUS_CYCLES = 2000,
    AICPU_KERNEL_NS = 20000
};

static void run_kernel(const SimWork *work)
{
    if (work->task.kernel.run)
        work->task.kernel.run(work->from);
}

SimWork sim_kernel_work(const npuprof_sim_kernel *kernel, uint32_t blocks, const void *args,
                        size_t size)
{
    uint64_t until = kernel->cycles == NPUPROF_SIM_ENDLESS ? sim_now() + NPUPROF_SIM_FOREVER_NS : 0;
    return (SimWork){
        .task = {kernel->kind == NPUPROF_SIM_AICPU ? NPUPROF_SIM_TASK_AICPU
                                                   : NPUPROF_SIM_TASK_KERNEL,
                 .duration = kernel->cycles, .until = until, .kernel = *kernel,
                 .blocks = CLAMP(blocks, 1, MOST_BLOCKS), .code_address = (uintptr_t)kernel},
        .effect = run_kernel,
        .from = args,
        .size = size,
    };
}

rtError_t sim_launch(SimWork *work, rtStream_t stream)
{
    SIM_RUNTIME_CALL(SIM_API_KERNEL_LAUNCH);
    if (sim_fault("launch", SIM_ANY, SIM_ANY, NULL))
        return ACL_ERROR_RT_PARAM_INVALID;
    return sim_stream_submit(stream, work);
}

static rtError_t launch(const npuprof_sim_kernel *kernel, uint32_t blocks, const void *args,
                        size_t size, rtStream_t stream)
{
    if (!blocks || blocks > MOST_BLOCKS)
        return ACL_ERROR_RT_PARAM_INVALID;
    SimWork work = sim_kernel_work(kernel, blocks, args, size);
    return sim_launch(&work, stream);
}

static rtError_t launch_function(const SimFunction *function, uint32_t blocks,
                                 const rtArgsEx_t *args, rtStream_t stream)
{
    if (!function || !args)
        return ACL_ERROR_RT_PARAM_INVALID;
    return launch(&function->kernel, blocks, args->args, args->argsSize, stream);
}

rtError_t rtKernelLaunch(const void *stub, uint32_t blocks, void *args, uint32_t args_size,
                         void *l2 SIM_UNUSED, rtStream_t stream)
{
    return launch_function(sim_function_of_stub(stub), blocks,
                           &(rtArgsEx_t){.args = args, .argsSize = args_size}, stream);
}

rtError_t rtKernelLaunchWithFlagV2(const void *stub, uint32_t blocks, rtArgsEx_t *args,
                                   void *l2 SIM_UNUSED, rtStream_t stream,
                                   uint32_t flags SIM_UNUSED, const void *config SIM_UNUSED)
{
    return launch_function(sim_function_of_stub(stub), blocks, args, stream);
}

rtError_t rtKernelLaunchWithHandle(void *handle, uint64_t tiling_key, uint32_t blocks,
                                   rtArgsEx_t *args, void *l2 SIM_UNUSED, rtStream_t stream,
                                   const void *info SIM_UNUSED)
{
    return launch_function(sim_function_with_key(handle, tiling_key), blocks, args, stream);
}

rtError_t rtKernelLaunchWithHandleV2(void *handle, uint64_t tiling_key, uint32_t blocks,
                                     rtArgsEx_t *args, void *l2 SIM_UNUSED, rtStream_t stream,
                                     const void *config SIM_UNUSED)
{
    return launch_function(sim_function_with_key(handle, tiling_key), blocks, args, stream);
}

rtError_t rtKernelLaunchWithFlag(const void *stub, uint32_t blocks, rtArgsEx_t *args,
                                 void *l2 SIM_UNUSED, rtStream_t stream, uint32_t flags SIM_UNUSED)
{
    return launch_function(sim_function_of_stub(stub), blocks, args, stream);
}

rtError_t rtVectorCoreKernelLaunch(const void *stub, uint32_t blocks, rtArgsEx_t *args,
                                   void *l2 SIM_UNUSED, rtStream_t stream,
                                   uint32_t flags SIM_UNUSED, const void *config SIM_UNUSED)
{
    return launch_function(sim_function_of_stub(stub), blocks, args, stream);
}

rtError_t rtVectorCoreKernelLaunchWithHandle(void *handle, uint64_t tiling_key, uint32_t blocks,
                                             rtArgsEx_t *args, void *l2 SIM_UNUSED,
                                             rtStream_t stream, const void *config SIM_UNUSED)
{
    return launch_function(sim_function_with_key(handle, tiling_key), blocks, args, stream);
}

rtError_t rtsLaunchKernelWithHostArgs(void *function, uint32_t blocks, rtStream_t stream,
                                      void *config SIM_UNUSED, void *args, uint32_t args_size,
                                      void *placeholders SIM_UNUSED, uint32_t placeholder_count)
{
    if (placeholder_count)
        return ACL_ERROR_RT_PARAM_INVALID;
    return launch_function(sim_function_of_stub(function), blocks,
                           &(rtArgsEx_t){.args = args, .argsSize = args_size}, stream);
}

rtError_t rtsLaunchKernelWithDevArgs(void *function, uint32_t blocks, rtStream_t stream,
                                     void *config SIM_UNUSED, const void *args, uint32_t args_size,
                                     void *reserved SIM_UNUSED)
{
    return launch_function(sim_function_of_stub(function), blocks,
                           &(rtArgsEx_t){.args = (void *)args, .argsSize = args_size}, stream);
}

rtError_t rtFftsPlusTaskLaunch(void *task, rtStream_t stream)
{
    const npuprof_sim_kernel kernel = {"ffts_plus", NPUPROF_SIM_MIXED, FFTS_PLUS_CYCLES};
    return task ? launch(&kernel, 1, NULL, 0, stream) : ACL_ERROR_RT_PARAM_INVALID;
}

rtError_t rtAicpuKernelLaunchExWithArgs(uint32_t type SIM_UNUSED, const char *name, uint32_t blocks,
                                        const rtAicpuArgsEx_t *args SIM_UNUSED, void *l2 SIM_UNUSED,
                                        rtStream_t stream, uint32_t flags SIM_UNUSED)
{
    const npuprof_sim_kernel kernel = {name, NPUPROF_SIM_AICPU, AICPU_KERNEL_NS};
    return name ? launch(&kernel, blocks, NULL, 0, stream) : ACL_ERROR_RT_PARAM_INVALID;
}
