/* The hidden tables that ccu-records.c fills and ccu.c joins. */
#pragma once

enum {
    CCU_RANKS = 16,
    CCU_CHANNELS = 128
};

/* _ccu_instructions: a loop or a wait that a die ran. */
enum {
    CCU_END_NS,
    CCU_START_NS,
    CCU_DEVICE,
    CCU_DIE,
    CCU_TASK_ID,
    CCU_INSTRUCTION,
    CCU_IS_WAIT,
    CCU_RANK_END_NS, /* For a wait: when each rank's signal came. */
    CCU_INSTRUCTION_WIDTH = CCU_RANK_END_NS + CCU_RANKS
};

/* _ccu_waits and _ccu_groups: what the host asked of an instruction. */
enum {
    CCU_REQUEST_TASK_ID,
    CCU_REQUEST_INSTRUCTION,
    CCU_REQUEST_THREAD,
    CCU_REQUEST_LASTS,
    CCU_REQUEST_VALUE, /* A wait's mask, or a loop's bytes. */
    /* A wait's channels as 128 bits; or a loop's reduction, input type and output type. */
    CCU_REQUEST_DETAILS,
    CCU_REQUEST_WIDTH = CCU_REQUEST_DETAILS + 3
};

// clang-format off
#define CCU_REQUEST_KEYS(X) \
    X("task_id"), X("instruction"), X("thread"), X("lasts"), X("value"), \
    X("detail_0"), X("detail_1"), X("detail_2")
#define CCU_SIXTEEN(X, prefix) \
    X(prefix "0"), X(prefix "1"), X(prefix "2"), X(prefix "3"), X(prefix "4"), X(prefix "5"), \
    X(prefix "6"), X(prefix "7"), X(prefix "8"), X(prefix "9"), X(prefix "10"), X(prefix "11"), \
    X(prefix "12"), X(prefix "13"), X(prefix "14"), X(prefix "15")
// clang-format on
