/* Launches one kernel of each kind, each through another entry point, and checks the results. */
#include "check.h"

#include <glib.h>
#include <npuprof/sim/acl.h>
#include <npuprof/sim/hccl.h>
#include <npuprof/sim/mstx.h>
#include <npuprof/sim/rt.h>

enum {
    SIDE = 32,
    ELEMENTS = SIDE * SIDE,
    BYTES = ELEMENTS * sizeof(int32_t),
    TILING_KEY = 1
};
enum {
    ADD,
    MATMUL,
    ATTENTION,
    INCREMENT,
    MC2,
    KERNEL_COUNT
};

typedef struct {
    const int32_t *a, *b;
    int32_t *out;
} Arguments;

static void add(const void *data)
{
    const Arguments *args = data;
    for (int i = 0; i < ELEMENTS; i++)
        args->out[i] = args->a[i] + args->b[i];
}

static void multiply(const void *data)
{
    const Arguments *args = data;
    for (int i = 0; i < ELEMENTS; i++) {
        args->out[i] = 0;
        for (int k = 0; k < SIDE; k++)
            args->out[i] += args->a[i / SIDE * SIDE + k] * args->b[k * SIDE + i % SIDE];
    }
}

static void multiply_and_rectify(const void *data)
{
    const Arguments *args = data;
    multiply(args);
    for (int i = 0; i < ELEMENTS; i++)
        args->out[i] = MAX(args->out[i], 0);
}

/* Its result is wrong if it runs twice on the same memory. */
static void increment(const void *data)
{
    const Arguments *args = data;
    for (int i = 0; i < ELEMENTS; i++)
        args->out[i]++;
}

/* Busy percentages: scalar, vector, cube, MTE1, MTE2, MTE3, fixpipe. */
static const npuprof_sim_kernel kernels[KERNEL_COUNT] = {
    {"add_vector", NPUPROF_SIM_VECTOR, 20000, 0, {10, 30, 0, 0, 80, 45, 0}, .run = add},
    {"matmul_cube", NPUPROF_SIM_CUBE, 60000, 4000, {8, 0, 85, 40, 50, 5, 20}, .run = multiply},
    {"attention_1_mix_aic",
     NPUPROF_SIM_MIXED,
     80000,
     0,
     {20, 60, 70, 35, 40, 15, 25},
     .run = multiply_and_rectify},
    {"increment_in_place",
     NPUPROF_SIM_VECTOR,
     10000,
     0,
     {15, 25, 0, 0, 55, 50, 0},
     .run = increment},
    {"matmul_all_reduce",
     NPUPROF_SIM_MIXED,
     90000,
     0,
     {25, 20, 65, 30, 45, 35, 20},
     .run = multiply},
};

static const uint32_t blocks[KERNEL_COUNT] = {8, 4, 4, 2, 4};

static int32_t a[ELEMENTS], b[ELEMENTS]; /* Every output starts as a copy of `a`. */
static Arguments arguments[KERNEL_COUNT];

static void *upload(const int32_t *values)
{
    void *memory;
    CHECK(aclrtMalloc(&memory, BYTES, 0));
    CHECK(aclrtMemcpy(memory, BYTES, values, BYTES, ACL_MEMCPY_HOST_TO_DEVICE));
    return memory;
}

static void upload_inputs(void)
{
    for (int i = 0; i < ELEMENTS; i++) {
        a[i] = i % 17 - 8;
        b[i] = i % 11 - 5;
    }
    const int32_t *device_a = upload(a), *device_b = upload(b);
    for (int i = 0; i < KERNEL_COUNT; i++)
        arguments[i] = (Arguments){device_a, device_b, upload(a)};
}

static aclrtFuncHandle function_of(aclrtBinHandle binary, int kernel)
{
    aclrtFuncHandle function;
    CHECK(aclrtBinaryGetFunction(binary, kernels[kernel].name, &function));
    return function;
}

static rtArgsEx_t described(int kernel)
{
    return (rtArgsEx_t){.args = &arguments[kernel], .argsSize = sizeof(Arguments)};
}

static void launch_in_place(aclrtBinHandle binary, aclrtStream stream)
{
    aclrtFuncHandle function = function_of(binary, INCREMENT);
    aclrtArgsHandle args;
    void *parameter;
    CHECK(aclrtKernelArgsInit(function, &args));
    CHECK(aclrtKernelArgsAppend(args, &arguments[INCREMENT], sizeof(Arguments), &parameter));
    CHECK(aclrtKernelArgsFinalize(args));
    CHECK(aclrtLaunchKernelWithConfig(function, blocks[INCREMENT], stream, NULL, args, NULL));
}

static void launch_range(void *registered, aclrtBinHandle loaded, aclrtStream stream)
{
    rtArgsEx_t attention = described(ATTENTION);
    uint64_t range = mstxRangeStartA("kernels", stream);
    CHECK(rtKernelLaunch(&kernels[ADD], blocks[ADD], &arguments[ADD], sizeof(Arguments), NULL,
                         stream));
    CHECK(aclrtLaunchKernel(function_of(loaded, MATMUL), blocks[MATMUL], &arguments[MATMUL],
                            sizeof(Arguments), stream));
    CHECK(rtKernelLaunchWithHandleV2(registered, TILING_KEY, blocks[ATTENTION], &attention, NULL,
                                     stream, NULL));
    launch_in_place(loaded, stream);
    mstxRangeEnd(range);
}

static void launch_mc2(aclrtStream stream)
{
    HcclComm group;
    aclrtStream aicpu_stream;
    rtArgsEx_t args = described(MC2);
    CHECK(HcclCommInitRootInfo(1, NULL, 0, &group));
    CHECK(aclrtCreateStream(&aicpu_stream));
    CHECK(rtAicpuKernelLaunchExWithArgs(0, "matmul_all_reduceMc2AicpuKernel", 1,
                                        &(rtAicpuArgsEx_t){0}, NULL, aicpu_stream, 0));
    CHECK(rtKernelLaunchWithFlagV2(&kernels[MC2], blocks[MC2], &args, NULL, stream, 0, NULL));
    CHECK(aclrtSynchronizeDevice());
    CHECK(aclrtDestroyStream(aicpu_stream));
    CHECK(HcclCommDestroy(group));
}

static void launch_all(void)
{
    size_t size;
    g_autofree void *image = npuprof_sim_binary_new(kernels, KERNEL_COUNT, &size);
    void *registered;
    aclrtBinHandle loaded;
    aclrtStream stream;
    CHECK(rtRegisterAllKernel(&(rtDevBinary_t){RT_DEV_BINARY_MAGIC_ELF, 0, image, size},
                              &registered));
    CHECK(rtFunctionRegister(registered, &kernels[ADD], kernels[ADD].name, kernels[ADD].name, 0));
    CHECK(rtFunctionRegister(registered, &kernels[MC2], kernels[MC2].name, kernels[MC2].name, 0));
    CHECK(aclrtBinaryLoadFromData(image, size, NULL, &loaded));
    CHECK(aclrtCreateStream(&stream));

    launch_range(registered, loaded, stream);
    launch_mc2(stream);

    CHECK(aclrtDestroyStream(stream));
    CHECK(aclrtBinaryUnLoad(loaded));
    CHECK(rtDevBinaryUnRegister(registered));
}

/* Compares the result with one run of the same function on the host's copy. */
static bool result_is_right(int kernel)
{
    int32_t expected[ELEMENTS], actual[ELEMENTS];
    memcpy(expected, a, BYTES);
    kernels[kernel].run(&(Arguments){a, b, expected});
    CHECK(aclrtMemcpy(actual, BYTES, arguments[kernel].out, BYTES, ACL_MEMCPY_DEVICE_TO_HOST));
    return memcmp(expected, actual, BYTES) == 0;
}

int main(void)
{
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    upload_inputs();
    launch_all();

    bool all_right = true;
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++) {
        bool right = result_is_right(kernel);
        printf("%s: %s\n", kernels[kernel].name, right ? "ok" : "WRONG");
        all_right &= right;
        CHECK(aclrtFree(arguments[kernel].out));
    }
    CHECK(aclrtFree((void *)arguments[0].a));
    CHECK(aclrtFree((void *)arguments[0].b));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    return all_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
