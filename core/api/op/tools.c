/* HCCL's communicators, for the barrier of MC2 kernels, and mstx, for ranges. */
#include "api/op/interpose.h"
#include "marks/mstx.h"

INTERPOSE(HcclCommInitRootInfo, uint32_t ranks, const void *root, uint32_t rank, void **made)
{
    INTERCEPT(ranks, A(root), rank, A(made));
    return np_op_open_communicator(&call, made);
}

INTERPOSE(HcclCommInitRootInfoConfig, uint32_t ranks, const void *root, uint32_t rank,
          const void *config, void **made)
{
    INTERCEPT(ranks, A(root), rank, A(config), A(made));
    return np_op_open_communicator(&call, made);
}

INTERPOSE(HcclCommInitClusterInfo, const char *cluster, uint32_t rank, void **made)
{
    INTERCEPT(A(cluster), rank, A(made));
    return np_op_open_communicator(&call, made);
}

INTERPOSE(HcclCommInitClusterInfoConfig, const char *cluster, uint32_t rank, void *config,
          void **made)
{
    INTERCEPT(A(cluster), rank, A(config), A(made));
    return np_op_open_communicator(&call, made);
}

INTERPOSE(HcclCommDestroy, void *communicator)
{
    INTERCEPT(A(communicator));
    return np_op_close_communicator(&call, communicator);
}

int32_t InitInjectionMstx(MstxGetModuleFuncTableFunc get_table)
{
    return np_mstx_add_sink(np_op_mark) && np_mstx_inject(get_table) ? 0 : 1;
}
