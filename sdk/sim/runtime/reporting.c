#include "reporting.h"

#include <npuprof/symbols.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

SimProfApi sim_prof;

static _Thread_local uint32_t thread_id;

void *sim_open_library(const char *folder, const char *name)
{
    void *library = dlopen(name, RTLD_NOW);
    Dl_info self;
    if (library || !dladdr((void *)sim_open_library, &self))
        return library;
    g_autofree char *here = g_path_get_dirname(self.dli_fname);
    g_autofree char *path = g_build_filename(here, "..", folder, name, NULL);
    return dlopen(path, RTLD_NOW);
}

static void forget_thread_id(void)
{
    thread_id = 0;
}

/* Runs before the modules' constructors, which register their callbacks. */
__attribute__((constructor(101))) static void find_collector(void)
{
#define SYMBOL(name) NPUPROF_REQUIRED(SimProfApi, name)
    static const npuprof_symbol symbols[] = {
        SYMBOL(MsprofInit),
        SYMBOL(MsprofFinalize),
        SYMBOL(MsprofRegisterCallback),
        SYMBOL(MsprofNotifySetDevice),
        SYMBOL(MsprofRegTypeInfo),
        SYMBOL(MsprofGetHashId),
        SYMBOL(MsprofSysCycleTime),
        SYMBOL(MsprofReportApi),
        SYMBOL(MsprofReportEvent),
        SYMBOL(MsprofReportCompactInfo),
        SYMBOL(MsprofReportAdditionalInfo),
        SYMBOL(MsprofSetDeviceIdByGeModelIdx),
        SYMBOL(MsprofUnsetDeviceIdByGeModelIdx),
    };
    pthread_atfork(NULL, NULL, forget_thread_id);
    void *library = sim_open_library("compat", "libprofapi.so");
    const char *missing =
        library ? npuprof_symbols_resolve(library, symbols, G_N_ELEMENTS(symbols), &sim_prof)
                : NULL;
    if (missing)
        sim_complain("libprofapi.so lacks %s, so nothing is reported", missing);
}

static void switch_device(SimModule *module, uint32_t device,
                          const struct MsprofCommandHandle *command)
{
    if (command->type == PROF_COMMANDHANDLE_TYPE_STOP) {
        module->bits[device] &= ~command->profSwitch;
        return;
    }
    if (command->profSwitch & module->describing & ~module->bits[device])
        module->epoch[device]++;
    module->bits[device] |= command->profSwitch;
}

static void switch_devices(SimModule *module, const struct MsprofCommandHandle *command)
{
    if (!command->devNums)
        switch_device(module, SIM_HOST, command);
    for (uint32_t i = 0; i < MIN(command->devNums, MSPROF_MAX_DEV_NUM); i++)
        switch_device(module, MIN(command->devIdList[i], SIM_HOST), command);
}

const struct MsprofCommandHandle *sim_module_obey(SimModule *module, uint32_t kind,
                                                  const void *data, uint32_t size)
{
    const struct MsprofCommandHandle *command = data;
    if (kind != PROF_CTRL_SWITCH || !command || size != sizeof *command || !sim_prof.MsprofInit)
        return NULL;
    bool start = command->type == PROF_COMMANDHANDLE_TYPE_START;
    module->starts += start;
    for (const SimTypeName *name = module->names; start && name->name; name++)
        sim_prof.MsprofRegTypeInfo(name->level, name->type, name->name);
    if (start || command->type == PROF_COMMANDHANDLE_TYPE_STOP)
        switch_devices(module, command);

    uint64_t any = 0;
    for (int device = 0; device <= SIM_HOST; device++) {
        if (command->type == PROF_COMMANDHANDLE_TYPE_FINALIZE)
            module->bits[device] = 0;
        any |= module->bits[device];
    }
    module->any_bits = any;
    return start ? command : NULL;
}

uint64_t sim_hash(const char *text)
{
    return sim_prof.MsprofGetHashId(text, strlen(text));
}

static uint32_t this_thread(void)
{
    if (!thread_id)
        thread_id = syscall(SYS_gettid);
    return thread_id;
}

/* Records are matched by time, and a simulated call can be shorter than a tick of the clock. */
static uint64_t distinct_time(void)
{
    static _Thread_local uint64_t last;
    uint64_t now;
    do
        now = sim_prof.MsprofSysCycleTime();
    while (now == last);
    return last = now;
}

SimCall sim_call_begin(bool wanted, uint16_t level, uint32_t type)
{
    return (SimCall){.level = level, .type = type, .begin = wanted ? distinct_time() : 0};
}

void sim_call_end(SimCall *call)
{
    if (!call->begin)
        return;
    struct MsprofApi api = {MSPROF_REPORT_DATA_MAGIC_NUM,
                            call->level,
                            call->type,
                            this_thread(),
                            .beginTime = call->begin,
                            .endTime = distinct_time(),
                            .itemId = call->item};
    sim_prof.MsprofReportApi(!call->lasting, &api);
}

void sim_report_event(uint16_t level, uint32_t type, uint64_t item)
{
    struct MsprofEvent event = {MSPROF_REPORT_DATA_MAGIC_NUM,
                                level,
                                type,
                                this_thread(),
                                .timeStamp = distinct_time(),
                                .eventFlag = MSPROF_EVENT_FLAG,
                                .itemId = item};
    sim_prof.MsprofReportEvent(false, &event);
}

void sim_report_compact(bool lasting, uint16_t level, uint32_t type, uint64_t time,
                        const void *payload, size_t size)
{
    struct MsprofCompactInfo record = {
        MSPROF_REPORT_DATA_MAGIC_NUM, level, type, this_thread(), size,
        time ? time : distinct_time()};
    memcpy(record.data.info, payload, size);
    sim_prof.MsprofReportCompactInfo(!lasting, &record, sizeof record);
}

void sim_fill_additional(struct MsprofAdditionalInfo *record, uint16_t level, uint32_t type,
                         uint64_t time, const void *payload, size_t size)
{
    *record = (struct MsprofAdditionalInfo){
        MSPROF_REPORT_DATA_MAGIC_NUM, level, type, this_thread(), size,
        time ? time : distinct_time()};
    memcpy(record->data, payload, size);
}

void sim_report_additional(bool lasting, uint16_t level, uint32_t type, uint64_t time,
                           const void *payload, size_t size)
{
    struct MsprofAdditionalInfo record;
    sim_fill_additional(&record, level, type, time, payload, size);
    sim_prof.MsprofReportAdditionalInfo(!lasting, &record, sizeof record);
}
