/* The runtime's entry points. */
#include "api/op/interpose.h"

#define RT(...) INTERCEPT(NP_RUNTIME_LIBRARY, __VA_ARGS__)

typedef struct {
    uint32_t magic, version;
    const void *data;
    uint64_t length;
} DeviceBinary;

/* The layout of the runtime's rtArgsEx_t. */
typedef struct {
    const void *bytes, *host_inputs;
    uint32_t size, tiling_offsets[2];
    uint16_t host_input_count;
    uint8_t has_tiling, on_device;
} DescribedArguments;

enum {
    MODULE_HCCL = 3
};

static NpArguments block_of(const DescribedArguments *args)
{
    return args ? (NpArguments){args->bytes, args->size, args->on_device} : (NpArguments){0};
}

INTERPOSE(rtKernelLaunch, const void *stub, uint32_t blocks, void *args, uint32_t size, void *l2,
          void *stream)
{
    RT(A(stub), blocks, A(args), size, A(l2), A(stream));
    return np_op_launch(&call, &(NpLaunch){{.function = stub}, blocks, stream, {args, size}});
}

INTERPOSE(rtKernelLaunchWithFlagV2, const void *stub, uint32_t blocks, void *args, void *l2,
          void *stream, uint32_t flags, const void *config)
{
    RT(A(stub), blocks, A(args), A(l2), A(stream), flags, A(config));
    return np_op_launch(&call, &(NpLaunch){{.function = stub}, blocks, stream, block_of(args)});
}

INTERPOSE(rtKernelLaunchWithHandle, void *binary, uint64_t key, uint32_t blocks, void *args,
          void *l2, void *stream, const void *info)
{
    RT(A(binary), key, blocks, A(args), A(l2), A(stream), A(info));
    return np_op_launch(
        &call, &(NpLaunch){{.binary = binary, .tiling_key = key}, blocks, stream, block_of(args)});
}

INTERPOSE(rtKernelLaunchWithHandleV2, void *binary, uint64_t key, uint32_t blocks, void *args,
          void *l2, void *stream, const void *config)
{
    RT(A(binary), key, blocks, A(args), A(l2), A(stream), A(config));
    return np_op_launch(
        &call, &(NpLaunch){{.binary = binary, .tiling_key = key}, blocks, stream, block_of(args)});
}

INTERPOSE(rtAicpuKernelLaunchExWithArgs, uint32_t type, const char *name, uint32_t blocks,
          const void *args, void *l2, void *stream, uint32_t flags)
{
    RT(type, A(name), blocks, A(args), A(l2), A(stream), flags);
    return np_op_launch_on_aicpu(&call);
}

static int register_binary(const NpCall *call, const DeviceBinary *image, void *const *binary)
{
    int result = np_call_make(call);
    if (result == 0)
        np_kernels_add_binary(*binary, image->data, image->length);
    return result;
}

INTERPOSE(rtDevBinaryRegister, const DeviceBinary *image, void **binary)
{
    RT(A(image), A(binary));
    return register_binary(&call.call, image, binary);
}

INTERPOSE(rtRegisterAllKernel, const DeviceBinary *image, void **binary)
{
    RT(A(image), A(binary));
    return register_binary(&call.call, image, binary);
}

INTERPOSE(rtDevBinaryUnRegister, void *binary)
{
    RT(A(binary));
    np_kernels_remove_binary(binary);
    return np_op_synchronize(&call);
}

INTERPOSE(rtFunctionRegister, void *binary, const void *stub, const char *stub_name,
          const char *name, uint32_t mode)
{
    RT(A(binary), A(stub), A(stub_name), A(name), mode);
    int result = np_call_make(&call.call);
    if (result == 0)
        np_kernels_add_function(stub, binary, name ? name : stub_name, 0);
    return result;
}

INTERPOSE(rtRegisterFuncSymbol, void *binary, const void *symbol, const char *name, void *reserved)
{
    RT(A(binary), A(symbol), A(name), A(reserved));
    int result = np_call_make(&call.call);
    if (result == 0)
        np_kernels_add_function(symbol, binary, name, 0);
    return result;
}

/* HCCL's windows and flags are not the program's memory, whenever it makes them. */
static int allocate_for(uint16_t module, const NpIntercepted *call, void **address, uint64_t size)
{
    return module == MODULE_HCCL ? np_call_make(&call->call) : np_op_allocate(call, address, size);
}

INTERPOSE(rtMalloc, void **address, uint64_t size, uint32_t type, uint16_t module)
{
    RT(A(address), size, type, module);
    return allocate_for(module, &call, address, size);
}

INTERPOSE(rtMallocCached, void **address, uint64_t size, uint32_t type, uint16_t module)
{
    RT(A(address), size, type, module);
    return allocate_for(module, &call, address, size);
}

INTERPOSE(rtsMalloc, void **address, uint64_t size, uint32_t policy, uint32_t advice, void *config)
{
    RT(A(address), size, policy, advice, A(config));
    return np_op_allocate(&call, address, size);
}

INTERPOSE(rtMapMem, void *address, size_t size, size_t offset, void *handle, uint64_t flags)
{
    RT(A(address), size, offset, A(handle), flags);
    return np_op_map(&call, address, size);
}

INTERPOSE(rtIpcSetMemoryName, const void *address, uint64_t size, char *name, uint32_t room)
{
    RT(A(address), size, A(name), room);
    return np_op_export(&call, address);
}

INTERPOSE(rtsIpcMemGetExportKey, const void *address, size_t size, char *key, uint32_t room,
          uint64_t flags)
{
    RT(A(address), size, A(key), room, flags);
    return np_op_export(&call, address);
}

INTERPOSE(rtFree, void *address)
{
    RT(A(address));
    return np_op_release(&call, address);
}

INTERPOSE(rtsFree, void *address)
{
    RT(A(address));
    return np_op_release(&call, address);
}

INTERPOSE(rtFreeWithDevSync, void *address)
{
    RT(A(address));
    return np_op_release(&call, address);
}

INTERPOSE(rtUnmapMem, void *address)
{
    RT(A(address));
    return np_op_release(&call, address);
}

INTERPOSE(rtMemcpy, void *to, uint64_t room, const void *from, uint64_t size, uint32_t kind)
{
    RT(A(to), room, A(from), size, kind);
    return np_op_transfer(&call);
}

INTERPOSE(rtMemcpyAsync, void *to, uint64_t room, const void *from, uint64_t size, uint32_t kind,
          void *stream)
{
    RT(A(to), room, A(from), size, kind, A(stream));
    return np_op_transfer(&call);
}

INTERPOSE(rtMemset, void *to, uint64_t room, uint32_t value, uint64_t size)
{
    RT(A(to), room, value, size);
    return np_op_transfer(&call);
}

INTERPOSE(rtMemsetAsync, void *to, uint64_t room, uint32_t value, uint64_t size, void *stream)
{
    RT(A(to), room, value, size, A(stream));
    return np_op_transfer(&call);
}

INTERPOSE(rtModelExecute, void *model, void *stream, uint32_t flags)
{
    RT(A(model), A(stream), flags);
    return np_op_transfer(&call);
}

INTERPOSE(rtStreamSynchronize, void *stream)
{
    RT(A(stream));
    return np_op_synchronize(&call);
}

INTERPOSE(rtStreamSynchronizeWithTimeout, void *stream, int32_t limit)
{
    RT(A(stream), A(limit));
    return np_op_synchronize(&call);
}

INTERPOSE(rtStreamDestroy, void *stream)
{
    RT(A(stream));
    return np_op_synchronize(&call);
}

INTERPOSE(rtDeviceSynchronize, void)
{
    RT(0);
    return np_op_synchronize(&call);
}

INTERPOSE(rtDeviceSynchronizeWithTimeout, int32_t limit)
{
    RT(A(limit));
    return np_op_synchronize(&call);
}

INTERPOSE(rtEventRecord, void *event, void *stream)
{
    RT(A(event), A(stream));
    return np_op_synchronize(&call);
}

INTERPOSE(rtStreamWaitEvent, void *stream, void *event)
{
    RT(A(stream), A(event));
    return np_op_synchronize(&call);
}
