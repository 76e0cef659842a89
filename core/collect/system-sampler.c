#include "collect/system-sampler.h"

#include "base/error.h"
#include "driver/driver.h"

#include <npuprof/bytes.h>
#include <npuprof/symbols.h>
#include <npuprof/tsd.h>
#include <unistd.h>

#define LIBRARY "libtsdclient.so"
#define PACKET_MARK 0x5a5a5a5a

enum {
    LENGTH_AT = 24,
    BYTES_AT = 40,
    NAME_AT = 1072,
    MOST_ARGUMENTS = 8,
};

typedef struct {
    __typeof__(TsdCapabilityGet) *TsdCapabilityGet;
    __typeof__(TsdProcessOpen) *TsdProcessOpen;
    __typeof__(ProcessCloseSubProcList) *ProcessCloseSubProcList;
} Client;

static gboolean load_client(Client *client, GError **error)
{
    static const npuprof_symbol symbols[] = {
        NPUPROF_REQUIRED(Client, TsdCapabilityGet),
        NPUPROF_REQUIRED(Client, TsdProcessOpen),
        NPUPROF_REQUIRED(Client, ProcessCloseSubProcList),
    };
    void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_NODELETE);
    if (!library)
        return np_fail(error, NP_ERROR_UNSUPPORTED, "%s; put CANN's libraries on LD_LIBRARY_PATH",
                       dlerror());
    const char *missing = npuprof_symbols_resolve(library, symbols, G_N_ELEMENTS(symbols), client);
    dlclose(library);
    return !missing || np_fail(error, NP_ERROR_UNSUPPORTED, LIBRARY " lacks %s", missing);
}

static uint32_t physical_id(uint32_t device)
{
    uint32_t physical;
    const NpDriver *driver = np_driver(NULL);
    bool known = driver->drvDeviceGetPhyIdByIndex &&
                 driver->drvDeviceGetPhyIdByIndex(device, &physical) == 0;
    return known ? physical : device;
}

static GPtrArray *command_line(uint32_t device, const NpSettings *settings)
{
    static const struct {
        const char *name, *on, *hertz;
    } parts[] = {{"sys", "collect.sys_profiling", "collect.sys_sampling_freq"},
                 {"pid", "collect.sys_pid_profiling", "collect.sys_pid_sampling_freq"}};
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, g_strdup("adprof"));
    g_ptr_array_add(words, g_strdup_printf("host_pid:%d", (int)getpid()));
    g_ptr_array_add(words, g_strdup_printf("dev_id:%u", physical_id(device)));
    g_ptr_array_add(words, g_strdup("profiling_period:-1"));
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (!np_settings_flag(settings, parts[i].on))
            continue;
        int period_ms = (int)(1000 / MAX(np_settings_number(settings, parts[i].hertz), 1));
        g_ptr_array_add(words, g_strdup_printf("%s_profiling:on", parts[i].name));
        g_ptr_array_add(words,
                        g_strdup_printf("%s_sampling_interval:%d", parts[i].name, period_ms));
    }
    return words;
}

int32_t np_system_sampler_start(uint32_t device, const NpSettings *settings, GError **error)
{
    Client client;
    bool capable = false;
    if (!load_client(&client, error))
        return 0;
    if (client.TsdCapabilityGet(device, TSD_CAPABILITY_ADPROF, (uintptr_t)&capable) || !capable)
        return np_fail(error, NP_ERROR_UNSUPPORTED, "the device's firmware does not have it");
    g_autoptr(GPtrArray) words = command_line(device, settings);
    struct ProcExtParam parameters[MOST_ARGUMENTS];
    for (guint i = 0; i < words->len; i++)
        parameters[i] = (struct ProcExtParam){words->pdata[i], strlen(words->pdata[i])};
    int32_t pid = 0;
    struct ProcOpenArgs request = {TSD_SUB_PROC_ADPROF, .extParamList = parameters,
                                   .extParamCnt = words->len, .subPid = &pid};
    uint32_t result = client.TsdProcessOpen(device, &request);
    if (result != 0 || pid <= 0)
        return np_fail(error, NP_ERROR_FAILED, "TsdProcessOpen gave %u", result);
    return pid;
}

/* A failure is of no consequence: the device ends a host's processes when that host ends. */
void np_system_sampler_stop(uint32_t device, int32_t pid)
{
    Client client;
    const struct ProcStatusParam process = {pid, TSD_SUB_PROC_ADPROF};
    if (load_client(&client, NULL))
        client.ProcessCloseSubProcList(device, &process, 1);
}

int np_system_sampler_unpack(const uint8_t *packet, NpFilePiece *piece)
{
    uint64_t size = npuprof_u64(packet, LENGTH_AT);
    if (npuprof_u32(packet, 0) != PACKET_MARK || size > NAME_AT - BYTES_AT)
        return -1;
    /* The name may have a folder before it, and has a tag after it, where "null" is none. */
    char path[sizeof piece->name + 1] = "";
    memcpy(path, packet + NAME_AT, sizeof piece->name);
    if (g_str_has_suffix(path, ".null") || g_str_has_suffix(path, "."))
        *strrchr(path, '.') = '\0';
    const char *slash = strrchr(path, '/');
    memset(piece->name, 0, sizeof piece->name);
    g_strlcpy(piece->name, slash ? slash + 1 : path, sizeof piece->name);
    memcpy(piece->bytes, packet + BYTES_AT, size);
    return (int)size;
}
