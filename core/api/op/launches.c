/*
 * The runtime's and ACL's functions that launch kernels, and that build their arguments.
 *
 * The runtime's signatures: pkg_inc/runtime/runtime/ in hicann/runtime.
 */
#include "api/op/interpose.h"

/* The layout of the runtime's rtArgsEx_t, with which its rtLaunchArgs_t also begins. */
typedef struct {
    const void *bytes, *host_inputs;
    uint32_t size, tiling_offsets[2];
    uint16_t host_input_count;
    uint8_t has_tiling, on_device;
} DescribedArguments;

static NpArguments described(const DescribedArguments *args)
{
    if (!args)
        return (NpArguments){0};
    return (NpArguments){args->bytes, args->size,
                         args->on_device ? NP_ARGUMENTS_ON_DEVICE : NP_ARGUMENTS_ON_HOST};
}

/* A dim3 is passed by value in two words: x and y, and then z. */
static uint32_t blocks_in_grid(const void *x_and_y, const void *z)
{
    return U32(x_and_y) * (uint32_t)(A(x_and_y) >> 32) * U32(z);
}

// clang-format off
#define STUB(stub) ((NpKernelId){.function = (stub)})
#define KEY(handle, key) ((NpKernelId){.binary = (handle), .tiling_key = A(key)})
#define HANDLE(handle) ((NpKernelId){.function = (handle), .is_handle = true})

#define ON_HOST(bytes, size) ((NpArguments){bytes, U32(size), NP_ARGUMENTS_ON_HOST})
#define ON_DEVICE(bytes, size) ((NpArguments){bytes, U32(size), NP_ARGUMENTS_ON_DEVICE})
#define IN_HANDLE(handle) ((NpArguments){handle, 0, NP_ARGUMENTS_IN_HANDLE})
#define IN_ARRAY(array) ((NpArguments){array, 0, NP_ARGUMENTS_IN_ARRAY})

#define LAUNCH(name, kernel, blocks, stream, arguments) \
    INTERPOSE_WORDS(name, np_op_launch(&call, &(NpLaunch){kernel, blocks, stream, arguments}))

/*     Function                            Kernel       Blocks   Stream  Arguments */
LAUNCH(rtKernelLaunch,                     STUB(w0),    U32(w1), w5, ON_HOST(w2, w3))
LAUNCH(rtKernelLaunchWithFlag,             STUB(w0),    U32(w1), w4, described(w2))
LAUNCH(rtKernelLaunchWithFlagV2,           STUB(w0),    U32(w1), w4, described(w2))
LAUNCH(rtVectorCoreKernelLaunch,           STUB(w0),    U32(w1), w4, described(w2))
LAUNCH(rtKernelLaunchWithHandle,           KEY(w0, w1), U32(w2), w5, described(w3))
LAUNCH(rtKernelLaunchWithHandleV2,         KEY(w0, w1), U32(w2), w5, described(w3))
LAUNCH(rtVectorCoreKernelLaunchWithHandle, KEY(w0, w1), U32(w2), w5, described(w3))
LAUNCH(rtLaunchKernelByFuncHandle,         HANDLE(w0),  U32(w1), w3, described(w2))
LAUNCH(rtLaunchKernelByFuncHandleV2,       HANDLE(w0),  U32(w1), w3, described(w2))
LAUNCH(rtLaunchKernelByFuncHandleV3,       HANDLE(w0),  U32(w1), w3, described(w2))
LAUNCH(rtsLaunchKernelWithDevArgs,         HANDLE(w0),  U32(w1), w2, ON_DEVICE(w4, w5))
LAUNCH(aclrtLaunchKernelImpl,              HANDLE(w0),  U32(w1), w4, ON_DEVICE(w2, w3))
LAUNCH(aclrtLaunchKernelV2Impl,            HANDLE(w0),  U32(w1), w5, ON_DEVICE(w2, w3))
LAUNCH(rtsLaunchKernelWithHostArgs,        HANDLE(w0),  U32(w1), w2, ON_HOST(w4, w5))
LAUNCH(aclrtLaunchKernelWithHostArgsImpl,  HANDLE(w0),  U32(w1), w2, ON_HOST(w4, w5))
LAUNCH(rtsLaunchKernelWithConfig,          HANDLE(w0),  U32(w1), w2, IN_HANDLE(w4))
LAUNCH(aclrtLaunchKernelWithConfigImpl,    HANDLE(w0),  U32(w1), w2, IN_HANDLE(w4))
LAUNCH(rtLaunchKernelWithArgsArray,        HANDLE(w0),  U32(w1), w2, IN_ARRAY(w4))
LAUNCH(aclrtLaunchKernelWithArgsArrayImpl, HANDLE(w0),  U32(w1), w2, IN_ARRAY(w4))

LAUNCH(rtLaunchSIMTKernelWithHostArgs,         HANDLE(w0), blocks_in_grid(w1, w2), w6, ON_HOST(w8, w9))
LAUNCH(aclrtLaunchSIMTKernelWithHostArgsImpl,  HANDLE(w0), blocks_in_grid(w1, w2), w6, ON_HOST(w8, w9))
LAUNCH(rtLaunchSIMTKernelWithArgsArray,        HANDLE(w0), blocks_in_grid(w1, w2), w6, IN_ARRAY(w8))
LAUNCH(aclrtLaunchSIMTKernelWithArgsArrayImpl, HANDLE(w0), blocks_in_grid(w1, w2), w6, IN_ARRAY(w8))

/* These launch graphs of contexts, which show neither a kernel's name nor its operands. */
INTERPOSE_WORDS(rtFftsPlusTaskLaunch, np_op_launch_opaque(&call, "FFTS+ tasks"))
INTERPOSE_WORDS(rtFftsPlusTaskLaunchWithFlag, np_op_launch_opaque(&call, "FFTS+ tasks"))
INTERPOSE_WORDS(rtFusionLaunch, np_op_launch_opaque(&call, "fused tasks"))
INTERPOSE_WORDS(rtCCULaunch, np_op_launch_opaque(&call, "CCU tasks"))

/* Earlier calls have set up these launches, or a list of attributes describes them. */
INTERPOSE_WORDS(rtLaunch, np_op_launch_opaque(&call, "launches by rtLaunch"))
INTERPOSE_WORDS(rtLaunchKernelExByFuncHandle, np_op_launch_opaque(&call, "launches by rtLaunchKernelExByFuncHandle"))

INTERPOSE_WORDS(rtAicpuKernelLaunchExWithArgs, np_op_launch_on_aicpu(&call))
// clang-format on

static int begin_arguments(const NpCall *call, void *const *handle)
{
    int result = np_call_make(call);
    if (result == 0)
        np_argument_handle_reset(*handle);
    return result;
}

static int set_argument(const NpCall *call, const void *handle, void *const *parameter,
                        const void *value, size_t size)
{
    int result = np_call_make(call);
    if (result == 0)
        np_argument_handle_set(handle, *parameter, g_bytes_new(value, size));
    return result;
}

/* The program fills the buffer afterwards, so it is read at the launch. */
static int lend_buffer(const NpCall *call, const void *handle, const void *parameter, size_t size,
                       void *const *buffer)
{
    int result = np_call_make(call);
    if (result == 0)
        np_argument_handle_set(handle, parameter, g_bytes_new_static(*buffer, size));
    return result;
}

// clang-format off
#define ARGUMENTS(name, result) \
    INTERPOSE_WORDS(rtsKernelArgs##name, result) INTERPOSE_WORDS(aclrtKernelArgs##name##Impl, result)

ARGUMENTS(Init, begin_arguments(&call.call, w1))
ARGUMENTS(InitByUserMem, begin_arguments(&call.call, &w1))
ARGUMENTS(Append, set_argument(&call.call, w0, w3, w1, A(w2)))
ARGUMENTS(ParaUpdate, set_argument(&call.call, w0, &w1, w2, A(w3)))
ARGUMENTS(GetPlaceHolderBuffer, lend_buffer(&call.call, w0, w1, A(w2), w3))
// clang-format on
