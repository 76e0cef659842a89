/* ACL's functions for GE's models. These are outside libruntime.so in every release. */
#include "acl-impl.h"

aclError aclmdlLoadFromMemImpl(const void *model, size_t size, uint32_t *id)
{
    if (!model || size != sizeof(npuprof_sim_model))
        return ACL_ERROR_INVALID_PARAM;
    return npuprof_sim_ge_load(model, id);
}

aclError aclmdlExecuteImpl(uint32_t id, const void *input SIM_UNUSED, void *output SIM_UNUSED)
{
    aclError result = npuprof_sim_ge_execute(id, NULL);
    return result ? result : rtStreamSynchronize(NULL);
}

aclError aclmdlExecuteAsyncImpl(uint32_t id, const void *input SIM_UNUSED, void *output SIM_UNUSED,
                                aclrtStream stream)
{
    return npuprof_sim_ge_execute(id, stream);
}

aclError aclmdlUnloadImpl(uint32_t id)
{
    return npuprof_sim_ge_unload(id);
}
