/*
 * The part of the Ascend driver's interface (libascend_hal.so) that a profiler uses.
 *
 * Declarations: ascend_hal_base.h, ascend_inpackage_hal.h and ascend_hal_error.h, under pkg_inc/ in
 * hicann/driver.
 */
#ifndef NPUPROF_HAL_H
#define NPUPROF_HAL_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    PROF_DEVICE_MAX = 64,
    PROF_CHANNEL_MAX = 160,
    PROF_USER_DATA_MAX = 128,
};

enum {
    PROF_TS_TYPE,
    PROF_PERIPHERAL_TYPE
};

/* Results. Errors have either sign. */
enum {
    PROF_OK = 0,
    PROF_ERROR = -1,
    PROF_STOPPED_ALREADY = -4,
    PROF_NOT_SUPPORT = -7,
    PROF_NOT_ENOUGH_SUB_CHANNEL_RESOURCE = -10,
    PROF_VF_SUB_RESOURCE_FULL = -11,
    DRV_ERROR_NO_DEVICE = 1,
    DRV_ERROR_INVALID_DEVICE = 2,
    DRV_ERROR_INVALID_VALUE = 3,
    DRV_ERROR_INVALID_HANDLE = 4,
    DRV_ERROR_INNER_ERR = 7,
    DRV_ERROR_PARA_ERROR = 8,
    DRV_ERROR_REPEATED_INIT = 10,
    DRV_ERROR_WAIT_TIMEOUT = 16,
    DRV_ERROR_STATUS_FAIL = 30,
    DRV_ERROR_MEMORY_OPT_FAIL = 58,
    DRV_ERROR_NO_PROCESS = 62,
    DRV_ERROR_NO_EVENT = 73,
    DRV_ERROR_RESOURCE_OCCUPIED = 87,
    PROF_NOT_BOUND = 115,
    PROF_INSTR_DATA_LOST = 0x916,
    DRV_ERROR_NOT_SUPPORT = 0xfffe,
};

/* halGetDeviceInfo: whom to ask, and what. */
enum {
    MODULE_TYPE_SYSTEM = 0,
    MODULE_TYPE_AICPU = 1,
    MODULE_TYPE_CCPU = 2,
    MODULE_TYPE_AICORE = 4,
    MODULE_TYPE_TSCPU = 5,
    MODULE_TYPE_VECTOR_CORE = 7,
};
enum {
    INFO_TYPE_ENV = 0,
    INFO_TYPE_VERSION = 1,
    INFO_TYPE_CORE_NUM = 3,
    INFO_TYPE_FREQUE = 4, /* MHz */
    INFO_TYPE_OCCUPY = 8,
    INFO_TYPE_ID = 9,
    INFO_TYPE_ENDIAN = 11,
    INFO_TYPE_SYS_COUNT = 13,
    INFO_TYPE_MONOTONIC_RAW = 14,
    INFO_TYPE_HOST_OSC_FREQUE = 24, /* kHz */
    INFO_TYPE_DEV_OSC_FREQUE = 25,  /* kHz */
    INFO_TYPE_CURRENT_FREQ = 32,    /* MHz, through halGetDeviceInfoByBuff */
};

/* The answers of drvDeviceStatus. */
enum {
    DRV_STATUS_INITING,
    DRV_STATUS_WORK,
    DRV_STATUS_EXCEPTION,
    DRV_STATUS_SLEEP,
    DRV_STATUS_LINK_LOST
};

struct prof_start_para {
    uint32_t channel_type;
    uint32_t sample_period; /* ms */
    uint32_t real_time;
    void *user_data;
    uint32_t user_data_size;
};

struct prof_poll_info {
    uint32_t device_id;
    uint32_t channel_id;
};

struct channel_info {
    char channel_name[32];
    uint32_t channel_type;
    uint32_t channel_id;
};

/* The driver fills only channel_num and each channel_id. */
struct channel_list {
    uint32_t chip_type;
    uint32_t channel_num;
    struct channel_info channel[PROF_CHANNEL_MAX];
};

typedef struct halChipInfo {
    char type[32];
    char name[32];
    char version[32];
} halChipInfo;

struct prof_sample_start_para {
    uint32_t dev_id;
    uint32_t sub_chan_id;
    int32_t target_pid;
    void *user_data;
    uint32_t user_data_len;
    uint8_t is_support_host_move;
    void *out_data;
    uint32_t out_data_len;
    uint32_t out_data_max_len;
    uint32_t phase;
    uint32_t reserved[3];
};

struct prof_sample_para {
    uint32_t dev_id;
    uint32_t sub_chan_id;
    int32_t target_pid;
    uint32_t sample_flag;
    void *buff;
    uint32_t buff_len;
    uint32_t report_len;
    uint32_t reserved[8];
};

struct prof_sample_flush_para {
    uint32_t dev_id;
    uint32_t sub_chan_id;
    uint32_t reserved[8];
};

struct prof_sample_stop_para {
    uint32_t dev_id;
    uint32_t sub_chan_id;
    uint32_t release_flag;
    uint32_t reserved[7];
};

struct prof_sample_register_para {
    uint32_t sub_chan_num;
    int (*start_func)(struct prof_sample_start_para *para);
    int (*sample_func)(struct prof_sample_para *para);
    int (*flush_func)(struct prof_sample_flush_para *para);
    int (*stop_func)(struct prof_sample_stop_para *para);
};

struct prof_data_report_para {
    void *data;
    uint32_t data_len;
};

/* The event scheduler, by which the AI CPU tells the host that its channel exists. */
#define PROF_AICPU_GROUP "prof_aicpu_grp"
#define PROF_CUS_AICPU_GROUP "prof_cus_grp"
#define PROF_ADPROF_GROUP "prof_adprof_grp"
enum {
    PROF_CHANNEL_AICPU = 143,
    PROF_CHANNEL_CUS_AICPU = 144,
    PROF_CHANNEL_ADPROF = 145,
    DEVDRV_PROCESS_CP1 = 0, /* The AI CPU's scheduler. */
    GRP_TYPE_BIND_CP_CPU = 2,
    QUERY_TYPE_LOCAL_GRP_ID = 0,
    QUERY_TYPE_REMOTE_GRP_ID = 1,
    EVENT_USR_START = 48,
    CCPU_HOST = 3,
    EVENT_MAX_GRP_NAME_LEN = 16,
};

struct halQueryDevpidInfo {
    int hostpid;
    uint32_t devid;
    uint32_t vfid;
    uint32_t proc_type;
    char resv[8];
};

struct esched_grp_para {
    uint32_t type;
    uint32_t threadNum;
    char grp_name[EVENT_MAX_GRP_NAME_LEN];
    int rsv[3];
};

struct esched_query_gid_input {
    int pid;
    char grp_name[EVENT_MAX_GRP_NAME_LEN];
};

/* The vendor's esched_input_info and esched_output_info. */
struct esched_buffer {
    void *bytes;
    uint32_t size;
};

struct event_summary {
    int pid;
    uint32_t grp_id;
    uint32_t event_id;
    uint32_t subevent_id;
    uint32_t msg_len;
    const char *msg;
    uint32_t dst_engine;
    uint32_t policy;
    uint32_t tid;
    int rsv[3];
};

struct event_info {
    uint32_t event_id;
    uint32_t subevent_id;
    int pid;
    int host_pid;
    uint32_t grp_id;
    uint64_t submit_timestamp;
    uint64_t sched_timestamp;
    uint32_t msg_len;
    char msg[128];
};

int prof_drv_get_channels(uint32_t device, struct channel_list *channels);
int prof_drv_start(uint32_t device, uint32_t channel, struct prof_start_para *para);
int prof_stop(uint32_t device, uint32_t channel);
int prof_channel_read(uint32_t device, uint32_t channel, char *buffer, uint32_t size);
int prof_channel_poll(struct prof_poll_info *ready, int capacity, int timeout_s);
int halProfDataFlush(uint32_t device, uint32_t channel, uint32_t *pending);

int halProfSampleRegister(uint32_t device, uint32_t channel,
                          struct prof_sample_register_para *para);
int halProfSampleRegisterEx(uint32_t device, uint32_t channel,
                            struct prof_sample_register_para *para);
int halProfSampleDataReport(uint32_t device, uint32_t channel, uint32_t sub_channel,
                            struct prof_data_report_para *para);
int halProfQueryAvailBufLen(uint32_t device, uint32_t channel, uint32_t *free_bytes);

int halQueryDevpid(struct halQueryDevpidInfo query, int *pid);
int halEschedAttachDevice(uint32_t device);
int halEschedDettachDevice(uint32_t device);
int halEschedCreateGrpEx(uint32_t device, struct esched_grp_para *para, uint32_t *id);
int halEschedSubscribeEvent(uint32_t device, uint32_t id, uint32_t thread, uint64_t events);
int halEschedQueryInfo(uint32_t device, uint32_t type, struct esched_buffer *input,
                       struct esched_buffer *output);
int halEschedSubmitEvent(uint32_t device, struct event_summary *event);
int halEschedWaitEvent(uint32_t device, uint32_t id, uint32_t thread, int timeout_ms,
                       struct event_info *event);

int drvGetDevNum(uint32_t *count);
int drvGetDevIDs(uint32_t *ids, uint32_t capacity);
int drvDeviceGetPhyIdByIndex(uint32_t logical, uint32_t *physical);
int drvDeviceGetIndexByPhyId(uint32_t physical, uint32_t *logical);
int drvDeviceStatus(uint32_t device, uint32_t *status);
int drvGetPlatformInfo(uint32_t *side);
int halGetDeviceInfo(uint32_t device, int32_t module, int32_t info, int64_t *value);
int halGetDeviceInfoByBuff(uint32_t device, int32_t module, int32_t info, void *buffer,
                           int32_t *size);
int halGetChipInfo(uint32_t device, halChipInfo *info);
int halGetSocVersion(uint32_t device, char *soc, uint32_t size);
int halGetAPIVersion(int *version);
int halGetDeviceSplitMode(uint32_t device, uint32_t *mode);

/* Not the vendor's. A driver that has it is a simulator, and its captures carry this text. */
const char *npuprof_sim_label(void);

#ifdef __cplusplus
}
#endif

#endif
