/*
 * The cells of the analysis of communication, and how the vendor's files show them. The pytorch
 * module lists the same rows by step, so it includes this too.
 */
#pragma once

/* Both tables begin with these. In the rows of the totals, which come last, only the device is
 * known. */
enum {
    COLLECTIVE_START_NS,
    COLLECTIVE_DEVICE,
    COLLECTIVE_NAME,
    COLLECTIVE_GROUP_HASH,
    COLLECTIVE_WIDTH,
};

/* A collective has a row of times, and then each class of links has a row, and one for each size.
 */
typedef enum {
    PART_TIMES,
    PART_CLASS,
    PART_SIZE,
    PART_GROUP, /* Only in the pytorch module: opens a step's sends and receives, or the rest. */
} CommunicationPart;

enum {
    COMMUNICATION_PART = COLLECTIVE_WIDTH,
    COMMUNICATION_ELAPSED_NS,
    COMMUNICATION_TRANSIT_NS,
    COMMUNICATION_WAIT_NS,
    COMMUNICATION_SYNCHRONIZATION_NS,
    COMMUNICATION_WAIT_RATIO,
    COMMUNICATION_SYNCHRONIZATION_RATIO,
    COMMUNICATION_TRANSPORT,
    COMMUNICATION_BYTES,
    COMMUNICATION_GB_PER_S,
    COMMUNICATION_LARGE_RATIO,
    COMMUNICATION_SIZE_BYTES,
    COMMUNICATION_SIZE_COUNT,
    COMMUNICATION_SIZE_NS,
    COMMUNICATION_IS_STORED, /* 1 if the database has a row of bandwidths for it. */
    COMMUNICATION_WIDTH,
};

/* A collective that moved nothing has one row, in which all of these are unknown. */
enum {
    MATRIX_LOCAL_RANK = COLLECTIVE_WIDTH,
    MATRIX_REMOTE_RANK,
    MATRIX_TRANSPORT,
    MATRIX_BYTES,
    MATRIX_TRANSIT_NS,
    MATRIX_GB_PER_S,
    MATRIX_WIDTH,
};

/* Here a megabyte is a million bytes, so one division gives both megabytes and milliseconds. */
#define MILLIONS(value) "(" value ") / 1e6", NPUPROF_STYLE_SHORTEST
#define IDLE_NS "elapsed_ns - transit_ns - wait_ns"

// clang-format off
#define TIMES_JSON_FIELDS \
    {"Start Timestamp(us)", "start_ns | 0", NPUPROF_STYLE_DURATION}, \
    {"Elapse Time(ms)", MILLIONS("elapsed_ns")}, \
    {"Transit Time(ms)", MILLIONS("transit_ns")}, \
    {"Wait Time(ms)", MILLIONS("wait_ns")}, \
    {"Synchronization Time(ms)", MILLIONS("synchronization_ns")}, \
    {"Idle Time(ms)", MILLIONS(IDLE_NS)}, \
    {"Wait Time Ratio", "wait_ratio", NPUPROF_STYLE_SHORTEST}, \
    {"Synchronization Time Ratio", "synchronization_ratio", NPUPROF_STYLE_SHORTEST}

#define TRANSIT_JSON_FIELDS \
    {"Transit Size(MB)", MILLIONS("bytes")}, \
    {"Transit Time(ms)", MILLIONS("transit_ns")}, \
    {"Bandwidth(GB/s)", "gb_per_s", NPUPROF_STYLE_SHORTEST}

#define CLASS_JSON_FIELDS \
    TRANSIT_JSON_FIELDS, {"Large Packet Ratio", "large_ratio", NPUPROF_STYLE_SHORTEST}
#define SIZE_JSON_FIELDS {"", "size_count"}, {"", MILLIONS("size_ns")}
#define LINK_JSON_FIELDS {"Transport Type", "transport"}, TRANSIT_JSON_FIELDS

/* Each table of the database begins with these. */
#define NAME_AND_GROUP_FIELDS(name) {"hccl_op_name TEXT", name}, {"group_name TEXT", "group_hash"}

#define TIMES_TABLE_FIELDS \
    NAME_AND_GROUP_FIELDS("name"), \
    {"start_timestamp NUMERIC", "start_ns / 1000"}, \
    {"elapse_time NUMERIC", MILLIONS("elapsed_ns")}, \
    {"transit_time NUMERIC", MILLIONS("transit_ns")}, \
    {"wait_time NUMERIC", MILLIONS("wait_ns")}, \
    {"synchronization_time NUMERIC", MILLIONS("synchronization_ns")}, \
    {"idle_time NUMERIC", MILLIONS(IDLE_NS)}

#define TRANSIT_TABLE_FIELDS \
    {"transport_type TEXT", "transport"}, \
    {"transit_size NUMERIC", MILLIONS("bytes")}, \
    {"transit_time NUMERIC", MILLIONS("transit_ns")}, \
    {"bandwidth NUMERIC", "gb_per_s"}

#define BANDWIDTH_TABLE_FIELDS \
    NAME_AND_GROUP_FIELDS("name"), \
    TRANSIT_TABLE_FIELDS, \
    {"large_packet_ratio NUMERIC", "large_ratio"}, \
    {"package_size NUMERIC", "size_bytes / 1e6 | 0"}, \
    {"count NUMERIC", "size_count | 0"}, \
    {"total_duration NUMERIC", "size_ns / 1e6 | 0"}

#define MATRIX_TABLE_FIELDS(name) \
    NAME_AND_GROUP_FIELDS(name), \
    {"src_rank TEXT", "local_rank"}, \
    {"dst_rank TEXT", "remote_rank"}, \
    TRANSIT_TABLE_FIELDS
// clang-format on
