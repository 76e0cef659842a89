#include "failure.h"

#include <npuprof/compat/prof_api.h>
#include <npuprof/loader.h>
#include <npuprof/symbols.h>

#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COLLECTOR "libprofapi.so"
#define GE_MODULE 45
#define TASK_TIME_BIT (UINT64_C(1) << 11)

typedef struct {
    __typeof__(MsprofInit) *MsprofInit;
    __typeof__(MsprofRegisterCallback) *MsprofRegisterCallback;
    __typeof__(MsprofGetHashId) *MsprofGetHashId;
    __typeof__(MsprofSysCycleTime) *MsprofSysCycleTime;
    __typeof__(MsprofReportAdditionalInfo) *MsprofReportAdditionalInfo;
    __typeof__(MsprofFinalize) *MsprofFinalize;
    __typeof__(MsprofNotifySetDevice) *MsprofNotifySetDevice;
} Collector;

static const npuprof_symbol symbols[] = {
    NPUPROF_REQUIRED(Collector, MsprofInit),
    NPUPROF_REQUIRED(Collector, MsprofRegisterCallback),
    NPUPROF_REQUIRED(Collector, MsprofGetHashId),
    NPUPROF_REQUIRED(Collector, MsprofSysCycleTime),
    NPUPROF_REQUIRED(Collector, MsprofReportAdditionalInfo),
    NPUPROF_REQUIRED(Collector, MsprofFinalize),
    NPUPROF_REQUIRED(Collector, MsprofNotifySetDevice),
};

static void *library; /* Not NULL exactly while `collector` is filled. */
static Collector collector;
static atomic_bool enabled; /* Relaxed: it guards no data, since init precedes every reader. */
static _Thread_local char last_error[512];

int npuprof_loader_fail(const char *what, const char *why)
{
    snprintf(last_error, sizeof last_error, "%s: %s", what, why);
    return NPUPROF_LOADER_FAILED;
}

static int check(const char *function, int32_t result)
{
    if (result == 0)
        return NPUPROF_LOADER_OK;
    char why[32];
    snprintf(why, sizeof why, "returned %d", result);
    return npuprof_loader_fail(function, why);
}

const char *npuprof_loader_error(void)
{
    return last_error;
}

/* As in the vendor's executor, only the bit counts: a STOP that carries it leaves the flag set. */
int32_t npuprof_loader_callback(uint32_t kind, void *data, uint32_t length)
{
    const struct MsprofCommandHandle *command = data;
    if (!command || (kind == PROF_CTRL_SWITCH && length != sizeof *command))
        return NPUPROF_LOADER_FAILED;
    if (kind == PROF_CTRL_SWITCH)
        atomic_store_explicit(&enabled, command->profSwitch & TASK_TIME_BIT, memory_order_relaxed);
    return NPUPROF_LOADER_OK;
}

bool npuprof_loader_enabled(void)
{
    return atomic_load_explicit(&enabled, memory_order_relaxed);
}

static int open_collector(void)
{
    void *opened = dlopen(COLLECTOR, RTLD_NOW);
    if (!opened) {
        const char *why = dlerror();
        return npuprof_loader_fail("no collector", why ? why : "cannot load " COLLECTOR);
    }
    const char *missing =
        npuprof_symbols_resolve(opened, symbols, sizeof symbols / sizeof *symbols, &collector);
    if (missing) {
        dlclose(opened);
        return npuprof_loader_fail(COLLECTOR " lacks a function", missing);
    }
    library = opened;
    return NPUPROF_LOADER_OK;
}

int npuprof_loader_init(const char *options)
{
    if (!options)
        return NPUPROF_LOADER_OK;
    if (!library && open_collector() != NPUPROF_LOADER_OK)
        return NPUPROF_LOADER_FAILED;
    /* Registration comes first, so that no command is missed. */
    int result = check("MsprofRegisterCallback",
                       collector.MsprofRegisterCallback(GE_MODULE, npuprof_loader_callback));
    if (result != NPUPROF_LOADER_OK)
        return result;
    return check("MsprofInit", collector.MsprofInit(MSPROF_CTRL_INIT_ACL_JSON, (void *)options,
                                                    (uint32_t)strlen(options)));
}

int npuprof_loader_set_device(uint32_t chip, uint32_t device)
{
    if (!library)
        return NPUPROF_LOADER_OK;
    return check("MsprofNotifySetDevice", collector.MsprofNotifySetDevice(chip, device, true));
}

int npuprof_loader_model_loaded(uint32_t model_id, const char *name)
{
    if (!library || !npuprof_loader_enabled())
        return NPUPROF_LOADER_OK;
    if (!name)
        return npuprof_loader_fail("cannot record the model", "it has no name");
    struct MsprofExeomLoadInfo model = {.modelId = model_id};
    struct MsprofAdditionalInfo record = {
        .magicNumber = MSPROF_REPORT_DATA_MAGIC_NUM,
        .level = MSPROF_REPORT_MODEL_LEVEL,
        .type = MSPROF_REPORT_MODEL_EXEOM_TYPE,
        .threadId = (uint32_t)syscall(SYS_gettid),
        .dataLen = sizeof model,
        .timeStamp = collector.MsprofSysCycleTime(),
    };
    model.modelName = collector.MsprofGetHashId(name, strlen(name));
    memcpy(record.data, &model, sizeof model);
    return check("MsprofReportAdditionalInfo",
                 collector.MsprofReportAdditionalInfo(0, &record, sizeof record));
}

int npuprof_loader_finalize(void)
{
    if (!library)
        return NPUPROF_LOADER_OK;
    atomic_store_explicit(&enabled, false, memory_order_relaxed);
    check("MsprofFinalize", collector.MsprofFinalize());
    /* The collector's last STOP may have set it again. */
    atomic_store_explicit(&enabled, false, memory_order_relaxed);
    dlclose(library);
    library = NULL;
    collector = (Collector){0};
    return NPUPROF_LOADER_OK;
}
