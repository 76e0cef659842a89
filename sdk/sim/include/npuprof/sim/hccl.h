/* The stand-in for libhccl.so. Collectives take device time and are reported, but move no data. */
#ifndef NPUPROF_SIM_HCCL_H
#define NPUPROF_SIM_HCCL_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t HcclResult; /* 0 is success. */
typedef void *HcclComm;

/* Data types: 0 INT8, 1 INT16, 2 INT32, 3 FP16, 4 FP32, 5 INT64 and so on. */
typedef struct HcclSendRecvItem {
    int32_t sendRecvType;
    void *buf;
    uint64_t count;
    int32_t dataType;
    uint32_t remoteRank;
} HcclSendRecvItem;

/* Simulated ranks never talk to each other, so `root_info` is not looked at. */
HcclResult HcclCommInitRootInfo(uint32_t ranks, const void *root_info, uint32_t rank,
                                HcclComm *comm);
HcclResult HcclCommDestroy(HcclComm comm);
HcclResult HcclGetCommName(HcclComm comm, char *name); /* Room for 128 bytes. */
HcclResult HcclGetRankSize(HcclComm comm, uint32_t *ranks);

/*
 * How long each later collective of this rank waits for the slowest peer. For a peer that never
 * joins, give NPUPROF_SIM_FOREVER_NS.
 */
void npuprof_sim_hccl_set_wait(HcclComm comm, uint64_t nanoseconds);

/* Makes this rank's later transfers take that many times as long. */
void npuprof_sim_hccl_slow_link(HcclComm comm, uint32_t factor);

/* Each HcclAllReduce of the group then runs as MC2, fused with a matrix product. */
void npuprof_sim_hccl_fuse(HcclComm comm);

HcclResult HcclAllReduce(void *send, void *receive, uint64_t count, int32_t type, int32_t op,
                         HcclComm comm, void *stream);
HcclResult HcclBroadcast(void *buffer, uint64_t count, int32_t type, uint32_t root, HcclComm comm,
                         void *stream);
HcclResult HcclAllGather(void *send, void *receive, uint64_t count, int32_t type, HcclComm comm,
                         void *stream);
HcclResult HcclReduceScatter(void *send, void *receive, uint64_t count, int32_t type, int32_t op,
                             HcclComm comm, void *stream);
HcclResult HcclReduce(void *send, void *receive, uint64_t count, int32_t type, int32_t op,
                      uint32_t root, HcclComm comm, void *stream);
HcclResult HcclAlltoAll(const void *send, uint64_t send_count, int32_t send_type,
                        const void *receive, uint64_t receive_count, int32_t receive_type,
                        HcclComm comm, void *stream);
HcclResult HcclAlltoAllV(const void *send, const void *send_counts, const void *send_offsets,
                         int32_t send_type, const void *receive, const void *receive_counts,
                         const void *receive_offsets, int32_t receive_type, HcclComm comm,
                         void *stream);
HcclResult HcclScatter(void *send, void *receive, uint64_t count, int32_t type, uint32_t root,
                       HcclComm comm, void *stream);
HcclResult HcclSend(void *send, uint64_t count, int32_t type, uint32_t peer, HcclComm comm,
                    void *stream);
HcclResult HcclRecv(void *receive, uint64_t count, int32_t type, uint32_t peer, HcclComm comm,
                    void *stream);
HcclResult HcclBatchSendRecv(HcclSendRecvItem *items, uint32_t count, HcclComm comm, void *stream);
HcclResult HcclBarrier(HcclComm comm, void *stream);

#ifdef __cplusplus
}
#endif

#endif
