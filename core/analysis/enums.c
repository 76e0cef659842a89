#include "analysis/enums.h"

#include <npuprof/compat/prof_records.h>

/* clang-format off */
static const NpEnumEntry levels[] = {
    {MSPROF_REPORT_RUNTIME_LEVEL, "runtime"},
    {MSPROF_REPORT_HCCL_NODE_LEVEL, "communication"},
    {MSPROF_REPORT_NODE_LEVEL, "node"},
    {MSPROF_REPORT_MODEL_LEVEL, "model"},
    {MSPROF_REPORT_ACL_LEVEL, "acl"},
    {MSPROF_REPORT_TX_LEVEL, "msproftx"},
    {MSPROF_REPORT_PTA_LEVEL, "pta"},
    {MSPROF_REPORT_PYTORCH_LEVEL, "pytorch"},
    {0},
};

static const NpEnumEntry acl_families[] = {
    {1, "ACL_OP"}, {2, "ACL_MODEL"}, {3, "ACL_RTS"}, {4, "ACL_OTHERS"}, {5, "ACL_NN"},
    {6, "ACL_ASCENDC"}, {7, "HOST_HCCL"}, {9, "ACL_DVPP"}, {10, "ACL_GRAPH"}, {11, "ACL_ATB"}, {0},
};

static const NpEnumEntry op_task_types[] = {
    {0, "AI_CORE"}, {1, "AI_CPU"}, {2, "AI_VECTOR_CORE"}, {3, "WRITE_BACK"}, {4, "MIX_AIC"},
    {5, "MIX_AIV"}, {6, "FFTS_PLUS"}, {7, "DSA_SQE"}, {8, "DVPP"}, {9, "COMMUNICATION"},
    {10, "FUSION"}, {11, "INVALID"}, {256, "HCCL_AI_CPU"}, {0},
};

static const NpEnumEntry data_types[] = {
    {0, "FLOAT"}, {1, "FLOAT16"}, {2, "INT8"}, {3, "INT32"}, {4, "UINT8"}, {6, "INT16"},
    {7, "UINT16"}, {8, "UINT32"}, {9, "INT64"}, {10, "UINT64"}, {11, "DOUBLE"}, {12, "BOOL"},
    {13, "STRING"}, {14, "DUAL_SUB_INT8"}, {15, "DUAL_SUB_UINT8"}, {16, "COMPLEX64"},
    {17, "COMPLEX128"}, {18, "QINT8"}, {19, "QINT16"}, {20, "QINT32"}, {21, "QUINT8"},
    {22, "QUINT16"}, {23, "RESOURCE"}, {24, "STRING_REF"}, {25, "DUAL"}, {26, "DT_VARIANT"},
    {27, "DT_BF16"}, {28, "DT_UNDEFINED"}, {29, "DT_INT4"}, {30, "DT_UINT1"}, {31, "DT_INT2"},
    {32, "DT_UINT2"}, {33, "DT_COMPLEX32"}, {34, "DT_HIFLOAT8"}, {35, "DT_FLOAT8_E5M2"},
    {36, "DT_FLOAT8_E4M3FN"}, {37, "DT_FLOAT8_E8M0"}, {38, "DT_FLOAT6_E3M2"},
    {39, "DT_FLOAT6_E2M3"}, {40, "DT_FLOAT4_E2M1"}, {41, "DT_FLOAT4_E1M2"}, {230, "BOOL_"},
    {231, "INT_"}, {232, "INT8_"}, {233, "INT16_"}, {234, "INT32_"}, {235, "INT64_"},
    {236, "UINT_"}, {237, "UINT8_"}, {238, "UINT16_"}, {239, "UINT32_"}, {240, "UINT64_"},
    {241, "FLOAT_"}, {242, "FLOAT16_"}, {243, "FLOAT32_"}, {244, "FLOAT64_"}, {245, "COMPLEX_"},
    {UINT32_MAX, "UNDEFINED"}, {0},
};

static const NpEnumEntry formats[] = {
    {0, "NCHW"}, {1, "NHWC"}, {2, "ND"}, {3, "NC1HWC0"}, {4, "FRACTAL_Z"}, {5, "NC1C0HWPAD"},
    {6, "NHWC1C0"}, {7, "FSR_NCHW"}, {8, "FRACTAL_DECONV"}, {9, "C1HWNC0"},
    {10, "FRACTAL_DECONV_TRANSPOSE"}, {11, "FRACTAL_DECONV_SP_STRIDE_TRANS"}, {12, "NC1HWC0_C04"},
    {13, "FRACTAL_Z_C04"}, {14, "CHWN"}, {15, "FRACTAL_DECONV_SP_STRIDE8_TRANS"}, {16, "HWCN"},
    {17, "NC1KHKWHWC0"}, {18, "BN_WEIGHT"}, {19, "FILTER_HWCK"}, {20, "HASHTABLE_LOOKUP_LOOKUPS"},
    {21, "HASHTABLE_LOOKUP_KEYS"}, {22, "HASHTABLE_LOOKUP_VALUE"},
    {23, "HASHTABLE_LOOKUP_OUTPUT"}, {24, "HASHTABLE_LOOKUP_HITS"}, {25, "C1HWNCoC0"}, {26, "MD"},
    {27, "NDHWC"}, {28, "FRACTAL_ZZ"}, {29, "FRACTAL_NZ"}, {30, "NCDHW"}, {31, "DHWCN"},
    {32, "NDC1HWC0"}, {33, "FRACTAL_Z_3D"}, {34, "CN"}, {35, "NC"}, {36, "DHWNC"},
    {37, "FRACTAL_Z_3D_TRANSPOSE"}, {38, "FRACTAL_ZN_LSTM"}, {39, "FRACTAL_Z_G"},
    {40, "RESERVED"}, {41, "ALL"}, {42, "NULL"}, {43, "ND_RNN_BIAS"}, {44, "FRACTAL_ZN_RNN"},
    {45, "END"}, {47, "NCL"}, {48, "FRACTAL_Z_WINO"}, {49, "C1HWC0"}, {50, "FRACTAL_NZ_C0_16"},
    {51, "FRACTAL_NZ_C0_32"}, {52, "FRACTAL_NZ_C0_2"}, {53, "FRACTAL_NZ_C0_4"},
    {54, "FRACTAL_NZ_C0_8"}, {200, "UNKNOWN_"}, {201, "DEFAULT_"}, {202, "NC1KHKWHWC0_"},
    {203, "ND_"}, {204, "NCHW_"}, {205, "NHWC_"}, {206, "HWCN_"}, {207, "NC1HWC0_"},
    {208, "FRAC_Z_"}, {209, "C1HWNCOC0_"}, {210, "FRAC_NZ_"}, {211, "NC1HWC0_C04_"},
    {212, "FRACTAL_Z_C04_"}, {213, "NDHWC_"}, {214, "FRACTAL_ZN_LSTM_"}, {215, "FRACTAL_ZN_RNN_"},
    {216, "ND_RNN_BIAS_"}, {217, "NDC1HWC0_"}, {218, "NCDHW_"}, {219, "FRACTAL_Z_3D_"},
    {220, "DHWNC_"}, {221, "DHWCN_"}, {UINT32_MAX, "UNDEFINED"}, {0},
};

static const NpEnumEntry hccl_data_types[] = {
    {0, "INT8"}, {1, "INT16"}, {2, "INT32"}, {3, "FP16"}, {4, "FP32"}, {5, "INT64"},
    {6, "UINT64"}, {7, "UINT8"}, {8, "UINT16"}, {9, "UINT32"}, {10, "FP64"}, {11, "BFP16"},
    {12, "INT128"}, {14, "HIF8"}, {15, "FP8E4M3"}, {16, "FP8E5M2"}, {17, "FP8E8M0"},
    {255, "RESERVED"}, {UINT32_MAX, "INVALID_TYPE"}, {0},
};

static const NpEnumEntry hccl_links[] = {
    {0, "ON_CHIP"}, {1, "HCCS"}, {2, "PCIE"}, {3, "ROCE"}, {4, "SIO"}, {5, "HCCS_SW"},
    {6, "STANDARD_ROCE"}, {7, "UB"}, {8, "UBoE"}, {255, "RESERVED"}, {UINT32_MAX, "INVALID_TYPE"},
    {0},
};

static const NpEnumEntry hccl_transports[] = {
    {0, "SDMA"}, {1, "RDMA"}, {2, "LOCAL"}, {3, "UB"}, {4, "ROCE"}, {255, "RESERVED"},
    {UINT32_MAX, "INVALID_TYPE"}, {0},
};

static const NpEnumEntry hccl_rdma_kinds[] = {
    {0, "RDMA_SEND_NOTIFY"}, {1, "RDMA_SEND_PAYLOAD"}, {255, "RESERVED"},
    {UINT32_MAX, "INVALID_TYPE"}, {0},
};

static const NpEnumEntry mark_events[] = {
    {0, "marker"}, {1, "push/pop"}, {2, "start/end"}, {3, "marker_ex"}, {0},
};

static const NpEnumEntry copy_directions[] = {
    {0, "host to host"}, {1, "host to device"}, {2, "device to host"}, {3, "device to device"},
    {4, "managed memory"}, {5, "addr device to device"}, {6, "host to device ex"},
    {7, "device to host ex"}, {65535, "other"}, {0},
};
/* clang-format on */

static const NpEnumEntry *const sets[] = {
    [NP_ENUM_LEVEL] = levels,
    [NP_ENUM_ACL_FAMILY] = acl_families,
    [NP_ENUM_OP_TASK_TYPE] = op_task_types,
    [NP_ENUM_DATA_TYPE] = data_types,
    [NP_ENUM_FORMAT] = formats,
    [NP_ENUM_HCCL_DATA_TYPE] = hccl_data_types,
    [NP_ENUM_HCCL_LINK] = hccl_links,
    [NP_ENUM_HCCL_TRANSPORT] = hccl_transports,
    [NP_ENUM_HCCL_RDMA_KIND] = hccl_rdma_kinds,
    [NP_ENUM_MARK_EVENT] = mark_events,
    [NP_ENUM_COPY_DIRECTION] = copy_directions,
};

const NpEnumEntry *np_enum_entries(NpEnum set)
{
    return sets[set];
}

const char *np_enum_name(NpEnum set, uint32_t value)
{
    const NpEnumEntry *entry = sets[set];
    while (entry->name && entry->value != value)
        entry++;
    return entry->name;
}

NpName np_enum_add_name(NpNames *names, NpEnum set, uint32_t value)
{
    const char *name = np_enum_name(set, value);
    return name ? np_names_add(names, name) : np_names_add_number(names, value);
}
