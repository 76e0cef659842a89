#include "report/model/hang.h"

// clang-format off

const NpSchema np_hang_device_schema = NP_RECORD(NpHangDevice,
    NP_WHOLE(NpHangDevice, rank),
    NP_WHOLE(NpHangDevice, capture),
    NP_WHOLE(NpHangDevice, device),
    NP_TEXT(NpHangDevice, host),
    NP_TEXT(NpHangDevice, state),
    NP_TEXT(NpHangDevice, task),
    NP_WHOLE(NpHangDevice, for_ns),
    NP_FLAG(NpHangDevice, not_joined));

const NpSchema np_hang_schema = NP_RECORD(NpHang,
    NP_TEXT(NpHang, collective),
    NP_TEXT(NpHang, group),
    NP_WHOLE(NpHang, waited_ns),
    NP_LIST(NpHang, waiting, np_whole_schema),
    NP_LIST(NpHang, not_joined, np_whole_schema),
    NP_LIST(NpHang, undecided, np_whole_schema),
    NP_LIST(NpHang, missing, np_whole_schema),
    NP_LIST(NpHang, devices, np_hang_device_schema));

// clang-format on
