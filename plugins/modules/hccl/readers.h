/* What the module derives from the core's tables `collectives` and `transfers`. */
#pragma once

#include <npuprof/reader.h>

/* The numbers in HCCL's records. */
enum {
    TRANSPORT_SDMA,
    TRANSPORT_RDMA,
};
enum {
    LINK_ON_CHIP,
    LINK_HCCS,
    LINK_PCIE,
    LINK_SIO = 4,
    LINK_HCCS_SWITCH,
};
enum {
    RDMA_SEND_NOTIFY,
    RDMA_SEND_PAYLOAD,
};

extern const npuprof_reader hccl_type_reader;     /* Each device's collectives, summed by type. */
extern const npuprof_reader hccl_link_reader;     /* The bytes that they moved, summed by link. */
extern const npuprof_reader hccl_analysis_reader; /* The vendor's `msprof --analyze`. */
