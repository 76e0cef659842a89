/* ACL's entry points. Its public functions call these twins, in another library. */
#include "api/op/interpose.h"

#define ACL(...) INTERCEPT(NP_ACL_LIBRARY, __VA_ARGS__)

static int launch(const NpIntercepted *call, const void *function, uint32_t blocks, void *stream,
                  NpArguments arguments)
{
    return np_op_launch(
        call, &(NpLaunch){{.function = function, .through_acl = true}, blocks, stream, arguments});
}

INTERPOSE(aclrtLaunchKernelImpl, void *function, uint32_t blocks, const void *args, size_t size,
          void *stream)
{
    ACL(A(function), blocks, A(args), size, A(stream));
    return launch(&call, function, blocks, stream, (NpArguments){args, size, .on_device = true});
}

INTERPOSE(aclrtLaunchKernelV2Impl, void *function, uint32_t blocks, const void *args, size_t size,
          void *config, void *stream)
{
    ACL(A(function), blocks, A(args), size, A(config), A(stream));
    return launch(&call, function, blocks, stream, (NpArguments){args, size, .on_device = true});
}

INTERPOSE(aclrtLaunchKernelWithConfigImpl, void *function, uint32_t blocks, void *stream,
          void *config, void *args, void *reserved)
{
    ACL(A(function), blocks, A(stream), A(config), A(args), A(reserved));
    return launch(&call, function, blocks, stream, (NpArguments){0});
}

INTERPOSE(aclrtLaunchKernelWithHostArgsImpl, void *function, uint32_t blocks, void *stream,
          void *config, void *args, size_t size, void *placeholders, size_t count)
{
    ACL(A(function), blocks, A(stream), A(config), A(args), size, A(placeholders), count);
    return launch(&call, function, blocks, stream, (NpArguments){args, size});
}

INTERPOSE(aclrtLaunchKernelWithArgsArrayImpl, void *function, uint32_t blocks, void *stream,
          void *config, void **args)
{
    ACL(A(function), blocks, A(stream), A(config), A(args));
    return launch(&call, function, blocks, stream, (NpArguments){0});
}

void *aclrtCreateBinaryImpl(const void *image, size_t size);
void *aclrtCreateBinaryImpl(const void *image, size_t size)
{
    ACL(0);
    __typeof__(aclrtCreateBinaryImpl) *create = call.call.function;
    void *description = create ? create(image, size) : NULL;
    if (description)
        np_kernels_add_binary(description, image, size);
    return description;
}

INTERPOSE(aclrtDestroyBinaryImpl, void *description)
{
    ACL(A(description));
    np_kernels_remove_binary(description);
    return np_call_make(&call.call);
}

INTERPOSE(aclrtBinaryLoadImpl, void *description, void **binary)
{
    ACL(A(description), A(binary));
    int result = np_call_make(&call.call);
    if (result == 0)
        np_kernels_add_alias(*binary, description);
    return result;
}

INTERPOSE(aclrtBinaryLoadFromDataImpl, const void *image, size_t size, const void *options,
          void **binary)
{
    ACL(A(image), size, A(options), A(binary));
    int result = np_call_make(&call.call);
    if (result == 0)
        np_kernels_add_binary(*binary, image, size);
    return result;
}

INTERPOSE(aclrtBinaryLoadFromFileImpl, const char *path, void *options, void **binary)
{
    ACL(A(path), A(options), A(binary));
    int result = np_call_make(&call.call);
    if (result == 0)
        np_kernels_add_binary_file(*binary, path);
    return result;
}

INTERPOSE(aclrtBinaryUnLoadImpl, void *binary)
{
    ACL(A(binary));
    np_kernels_remove_binary(binary);
    return np_op_synchronize(&call);
}

INTERPOSE(aclrtBinaryGetFunctionImpl, void *binary, const char *name, void **function)
{
    ACL(A(binary), A(name), A(function));
    int result = np_call_make(&call.call);
    if (result == 0)
        np_kernels_add_function(*function, binary, name, 0);
    return result;
}

INTERPOSE(aclrtBinaryGetFunctionByEntryImpl, void *binary, uint64_t key, void **function)
{
    ACL(A(binary), key, A(function));
    int result = np_call_make(&call.call);
    if (result == 0)
        np_kernels_add_function(*function, binary, NULL, key);
    return result;
}

INTERPOSE(aclrtMallocImpl, void **address, size_t size, uint32_t policy)
{
    ACL(A(address), size, policy);
    return np_op_allocate(&call, address, size);
}

INTERPOSE(aclrtMallocWithCfgImpl, void **address, size_t size, uint32_t policy, void *config)
{
    ACL(A(address), size, policy, A(config));
    return np_op_allocate(&call, address, size);
}

INTERPOSE(aclrtMapMemImpl, void *address, size_t size, size_t offset, void *handle, uint64_t flags)
{
    ACL(A(address), size, offset, A(handle), flags);
    return np_op_map(&call, address, size);
}

INTERPOSE(aclrtFreeImpl, void *address)
{
    ACL(A(address));
    return np_op_release(&call, address);
}

INTERPOSE(aclrtUnmapMemImpl, void *address)
{
    ACL(A(address));
    return np_op_release(&call, address);
}
