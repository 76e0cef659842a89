/*
 * The runtime's and ACL's functions that load kernel binaries and name their functions.
 *
 * The runtime's signatures: pkg_inc/runtime/runtime/ in hicann/runtime.
 */
#include "api/op/interpose.h"

/* The layout of the runtime's rtDevBinary_t. */
typedef struct {
    uint32_t magic, version;
    const void *data;
    uint64_t length;
} DeviceBinary;

static int load(const NpCall *call, const void *image, size_t size, void *const *binary)
{
    int result = np_call_make(call);
    if (result == 0)
        np_kernels_add_binary(*binary, image, size);
    return result;
}

static int load_described(const NpCall *call, const DeviceBinary *image, void *const *binary)
{
    return image ? load(call, image->data, image->length, binary) : np_call_make(call);
}

static int load_file(const NpCall *call, const char *path, void *const *binary)
{
    int result = np_call_make(call);
    if (result == 0)
        np_kernels_add_binary_file(*binary, path);
    return result;
}

static int load_created(const NpCall *call, const void *description, void *const *binary)
{
    int result = np_call_make(call);
    if (result == 0)
        np_kernels_add_alias(*binary, description);
    return result;
}

static int unload(const NpIntercepted *call, const void *binary)
{
    np_kernels_remove_binary(binary);
    return np_op_synchronize(call);
}

static int name_function(const NpCall *call, void *const *function, const void *binary,
                         const char *name, uint64_t tiling_key)
{
    int result = np_call_make(call);
    if (result == 0)
        np_kernels_add_function(*function, binary, name, tiling_key);
    return result;
}

void *aclrtCreateBinaryImpl(const void *image, size_t size);
void *aclrtCreateBinaryImpl(const void *image, size_t size)
{
    INTERCEPT(0);
    __typeof__(aclrtCreateBinaryImpl) *create = call.call.function;
    void *description = create ? create(image, size) : NULL;
    if (description)
        np_kernels_add_binary(description, image, size);
    return description;
}

INTERPOSE(aclrtDestroyBinaryImpl, void *description)
{
    INTERCEPT(A(description));
    np_kernels_remove_binary(description);
    return np_call_make(&call.call);
}

// clang-format off
INTERPOSE_WORDS(rtDevBinaryRegister,          load_described(&call.call, w0, w1))
INTERPOSE_WORDS(rtRegisterAllKernel,          load_described(&call.call, w0, w1))
INTERPOSE_WORDS(rtBinaryLoad,                 load_described(&call.call, w0, w1))
INTERPOSE_WORDS(rtBinaryLoadWithoutTilingKey, load(&call.call, w0, A(w1), w2))
INTERPOSE_WORDS(rtsBinaryLoadFromData,        load(&call.call, w0, A(w1), w3))
INTERPOSE_WORDS(aclrtBinaryLoadFromDataImpl,  load(&call.call, w0, A(w1), w3))
INTERPOSE_WORDS(rtsBinaryLoadFromFile,        load_file(&call.call, w0, w2))
INTERPOSE_WORDS(aclrtBinaryLoadFromFileImpl,  load_file(&call.call, w0, w2))
INTERPOSE_WORDS(aclrtBinaryLoadImpl,          load_created(&call.call, w0, w1))

INTERPOSE_WORDS(rtDevBinaryUnRegister, unload(&call, w0))
INTERPOSE_WORDS(rtBinaryUnLoad,        unload(&call, w0))
INTERPOSE_WORDS(rtsBinaryUnload,       unload(&call, w0))
INTERPOSE_WORDS(aclrtBinaryUnLoadImpl, unload(&call, w0))

/* The kernel's name is the fourth parameter, or the stub's name where that is NULL. */
INTERPOSE_WORDS(rtFunctionRegister,                name_function(&call.call, &w1, w0, w3 ? w3 : w2, 0))
INTERPOSE_WORDS(rtRegisterFuncSymbol,              name_function(&call.call, &w1, w0, w2, 0))
INTERPOSE_WORDS(rtBinaryGetFunctionByName,         name_function(&call.call, w2, w0, w1, 0))
INTERPOSE_WORDS(rtsFuncGetByName,                  name_function(&call.call, w2, w0, w1, 0))
INTERPOSE_WORDS(aclrtBinaryGetFunctionImpl,        name_function(&call.call, w2, w0, w1, 0))
INTERPOSE_WORDS(rtBinaryGetFunction,               name_function(&call.call, w2, w0, NULL, A(w1)))
INTERPOSE_WORDS(rtsFuncGetByEntry,                 name_function(&call.call, w2, w0, NULL, A(w1)))
INTERPOSE_WORDS(aclrtBinaryGetFunctionByEntryImpl, name_function(&call.call, w2, w0, NULL, A(w1)))
// clang-format on
