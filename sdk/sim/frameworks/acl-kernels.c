/* ACL's Impl functions for binaries and launches. */
#include "acl-impl.h"

typedef struct {
    uint8_t bytes[1024];
    size_t size;
    bool finalized;
} Arguments;

aclError aclrtBinaryLoadFromDataImpl(const void *data, size_t size, const void *options SIM_UNUSED,
                                     aclrtBinHandle *binary)
{
    return rtRegisterAllKernel(&(rtDevBinary_t){RT_DEV_BINARY_MAGIC_ELF, 0, data, size}, binary);
}

aclError aclrtBinaryUnLoadImpl(aclrtBinHandle binary)
{
    return rtDevBinaryUnRegister(binary);
}

aclError aclrtBinaryGetFunctionImpl(aclrtBinHandle binary, const char *name,
                                    aclrtFuncHandle *function)
{
    *function = sim_function_named(binary, name);
    return *function ? RT_ERROR_NONE : ACL_ERROR_RT_PARAM_INVALID;
}

aclError aclrtBinaryGetFunctionByEntryImpl(aclrtBinHandle binary, uint64_t tiling_key,
                                           aclrtFuncHandle *function)
{
    *function = sim_function_with_key(binary, tiling_key);
    return *function ? RT_ERROR_NONE : ACL_ERROR_RT_PARAM_INVALID;
}

aclError aclrtGetFunctionNameImpl(aclrtFuncHandle function, uint32_t room, char *name)
{
    return rtsFuncGetName(function, room, name);
}

aclError aclrtGetFunctionAddrImpl(aclrtFuncHandle function, void **cube, void **vector)
{
    return rtsFuncGetAddr(function, cube, vector);
}

aclError aclrtKernelArgsInitImpl(aclrtFuncHandle function, aclrtArgsHandle *args)
{
    SimFunction *found = sim_function_of_stub(function);
    if (!found)
        return ACL_ERROR_RT_PARAM_INVALID;
    *args = sim_function_allocate(found, sizeof(Arguments));
    return RT_ERROR_NONE;
}

/* Each value starts at a multiple of 8 bytes. */
aclError aclrtKernelArgsAppendImpl(aclrtArgsHandle args, void *value, size_t size, void **parameter)
{
    Arguments *arguments = args;
    if (!arguments || arguments->finalized || size > sizeof arguments->bytes - arguments->size)
        return ACL_ERROR_RT_PARAM_INVALID;
    *parameter = memcpy(arguments->bytes + arguments->size, value, size);
    arguments->size += (size + 7) / 8 * 8;
    return RT_ERROR_NONE;
}

aclError aclrtKernelArgsFinalizeImpl(aclrtArgsHandle args)
{
    if (!args)
        return ACL_ERROR_RT_PARAM_INVALID;
    ((Arguments *)args)->finalized = true;
    return RT_ERROR_NONE;
}

static aclError launch(aclrtFuncHandle function, uint32_t blocks, const void *args, size_t size,
                       aclrtStream stream)
{
    rtArgsEx_t described = {.args = (void *)args, .argsSize = size};
    return rtKernelLaunchWithFlagV2(function, blocks, &described, NULL, stream, 0, NULL);
}

aclError aclrtLaunchKernelImpl(aclrtFuncHandle function, uint32_t blocks, const void *args,
                               size_t size, aclrtStream stream)
{
    return launch(function, blocks, args, size, stream);
}

aclError aclrtLaunchKernelV2Impl(aclrtFuncHandle function, uint32_t blocks, const void *args,
                                 size_t size, void *config SIM_UNUSED, aclrtStream stream)
{
    return launch(function, blocks, args, size, stream);
}

aclError aclrtLaunchKernelWithConfigImpl(aclrtFuncHandle function, uint32_t blocks,
                                         aclrtStream stream, void *config SIM_UNUSED,
                                         aclrtArgsHandle args, void *reserved SIM_UNUSED)
{
    const Arguments *arguments = args;
    if (!arguments || !arguments->finalized)
        return ACL_ERROR_RT_PARAM_INVALID;
    return launch(function, blocks, arguments->bytes, arguments->size, stream);
}

aclError aclrtLaunchKernelWithHostArgsImpl(aclrtFuncHandle function, uint32_t blocks,
                                           aclrtStream stream, void *config SIM_UNUSED, void *args,
                                           size_t size, void *placeholders SIM_UNUSED,
                                           size_t placeholder_count)
{
    return placeholder_count ? ACL_ERROR_RT_PARAM_INVALID
                             : launch(function, blocks, args, size, stream);
}
