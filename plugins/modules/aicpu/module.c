/*
 * Switches on an AI CPU that runs in this process, which has then loaded libascend_devprof.so.
 * One in a process of its own on the device gets its profConfig bits from the runtime.
 *
 * The bits: src/runtime/core/src/runtime.cc in hicann/runtime.
 */
#include "tables.h"

#include <npuprof/compat/devprof_pub.h>
#include <npuprof/module.h>
#include <npuprof/symbols.h>
#include <unistd.h>

enum {
    AICPU_CHANNEL = 143,
    HIGH_BITS_FROM = 48,
    HIGH_BITS_TO = 16
};

typedef struct {
    __typeof__(AdprofInit) *AdprofInit;
} DeviceSide;

static const npuprof_symbol symbols[] = {NPUPROF_REQUIRED(DeviceSide, AdprofInit)};

static const npuprof_services *services;
static const npuprof_host *host;

static struct {
    uint64_t bits, high_bits;
} switches[MSPROF_MAX_DEV_NUM];

static uint32_t prof_config(uint64_t bits, uint64_t high_bits)
{
    static const struct {
        uint64_t bit;
        uint32_t feature;
    } features[] = {
        {PROF_AICPU_TRACE_MASK, ADPROF_AICPU_TRACE},
        {PROF_AICPU_MODEL_MASK, ADPROF_AICPU_MODEL},
        {PROF_TASK_TIME_MASK, ADPROF_TASK_TIME_L0},
        {PROF_TASK_TIME_L1_MASK, ADPROF_TASK_TIME_L1},
        {PROF_TASK_TIME_L2_MASK, ADPROF_TASK_TIME_L2},
    };
    uint32_t word = (uint32_t)(high_bits >> HIGH_BITS_FROM) << HIGH_BITS_TO;
    for (size_t i = 0; i < sizeof features / sizeof *features; i++)
        if (bits & features[i].bit)
            word |= features[i].feature;
    return word ? word | ADPROF_STARTED : 0;
}

static void send_prof_config(uint32_t device)
{
    void *library = dlopen("libascend_devprof.so", RTLD_NOW | RTLD_NOLOAD);
    if (!library)
        return;
    DeviceSide side;
    struct AicpuStartPara para = {device, (uint32_t)getpid(), AICPU_CHANNEL,
                                  prof_config(switches[device].bits, switches[device].high_bits)};
    bool sent = !npuprof_symbols_resolve(library, symbols, 1, &side) && !side.AdprofInit(&para);
    if (!sent && switches[device].bits & PROF_AICPU_TRACE_MASK)
        services->log(
            "device %u: AI CPU records will be missing: the driver does not take channel %d",
            device, AICPU_CHANNEL);
    dlclose(library);
}

static void follow(const struct MsprofCommandHandle *command, uint32_t device)
{
    if (command->type == PROF_COMMANDHANDLE_TYPE_START) {
        switches[device].bits = command->profSwitch;
        switches[device].high_bits = command->profSwitchHi;
        send_prof_config(device);
    } else if (command->type == PROF_COMMANDHANDLE_TYPE_STOP) {
        switches[device].bits &= ~command->profSwitch;
        switches[device].high_bits &= ~command->profSwitchHi;
        send_prof_config(device);
    }
}

static int32_t on_command(uint32_t kind, void *data, uint32_t size)
{
    const struct MsprofCommandHandle *command = data;
    if (kind != PROF_CTRL_SWITCH || size != sizeof *command)
        return 0;
    for (uint32_t i = 0; i < command->devNums && i < MSPROF_MAX_DEV_NUM; i++)
        if (command->devIdList[i] < MSPROF_MAX_DEV_NUM)
            follow(command, command->devIdList[i]);
    return 0;
}

/* STOP leaves on the bits that other consumers share. */
static void stop(void)
{
    for (uint32_t device = 0; device < MSPROF_MAX_DEV_NUM; device++) {
        bool needs_telling = prof_config(switches[device].bits, switches[device].high_bits);
        switches[device].bits = switches[device].high_bits = 0;
        if (needs_telling)
            send_prof_config(device);
    }
}

static const char *start(const npuprof_host *given)
{
    host = given;
    return NULL;
}

/* A scheduler inside the program shares the stream of the channel, since its records are alike. */
static npuprof_output open_aicpu_output(uint32_t device)
{
    return host->open_output(device, AICPU_STREAM, sizeof(struct MsprofAdditionalInfo));
}

static const char *init(const npuprof_services *given)
{
    services = given;
    return NULL;
}

static const npuprof_module module = {
    .size = sizeof module,
    .id = NPUPROF_MODULE_AICPU,
    .start = start,
    .command = on_command,
    .stop = stop,
    .open_aicpu_output = open_aicpu_output,
};

const npuprof_plugin npuprof_plugin_descriptor = {
    .abi_version = NPUPROF_ABI_VERSION,
    .size = sizeof(npuprof_plugin),
    .name = "aicpu",
    .init = init,
    .module = &module,
    .tables = &aicpu_tables,
};
