#include "control/bus/bus.h"

#include "base/clock.h"
#include "base/guest.h"
#include "control/bus/callbacks.h"
#include "control/bus/devices.h"
#include "control/lock.h"

#include <npuprof/module.h>

typedef struct MsprofCommandHandle Command;

enum {
    PLACES = MSPROF_MAX_DEV_NUM + 1,
    CATCH_UP_WAIT_MS = 200
};

/* Under the control lock. */
static struct {
    NpBusClient *clients; /* Those that have bits, newest first. */
    NpBusClient foreign;  /* Stands for the tools that send their own commands. */
    /* The last command, if it is an INIT or a subscription: late callbacks get it too. */
    bool has_pending;
    Command pending;
} bus;

/* The places of a set: its devices, or the host when it is empty. */
static bool covers(NpDeviceSet devices, uint32_t place)
{
    return place == NPUPROF_HOST ? !devices : (devices & NP_DEVICE_SET(place)) != 0;
}

static uint64_t wanted_at(uint32_t place)
{
    uint64_t bits = 0;
    for (const NpBusClient *client = bus.clients; client; client = client->next)
        bits |= client->bits[place];
    return bits;
}

static uint64_t high_bits_at(uint32_t place)
{
    uint64_t bits = 0;
    for (const NpBusClient *client = bus.clients; client; client = client->next)
        if (client->bits[place])
            bits |= client->high_bits;
    return bits;
}

static void update_membership(NpBusClient *client)
{
    NpBusClient **link = &bus.clients;
    while (*link && *link != client)
        link = &(*link)->next;
    bool has_bits = np_bus_devices(client) || client->bits[NPUPROF_HOST];
    if (*link && !has_bits) {
        *link = client->next;
    } else if (!*link && has_bits) {
        client->next = bus.clients;
        bus.clients = client;
    }
}

static void add_bits(NpBusClient *client, NpDeviceSet devices, uint64_t bits)
{
    for (uint32_t place = 0; place < PLACES; place++)
        if (covers(devices, place))
            client->bits[place] |= bits;
    update_membership(client);
}

static void remove_bits(NpBusClient *client, NpDeviceSet devices, uint64_t bits)
{
    for (uint32_t place = 0; place < PLACES; place++)
        if (covers(devices, place))
            client->bits[place] &= ~bits;
    update_membership(client);
}

static void send(const Command *command, NpRecipients recipients)
{
    if (recipients == NP_TO_ALL) {
        bus.has_pending = command->type == PROF_COMMANDHANDLE_TYPE_INIT ||
                          command->type == PROF_COMMANDHANDLE_TYPE_MODEL_SUBSCRIBE;
        if (bus.has_pending)
            bus.pending = *command;
        np_callbacks_set_live(bus.has_pending || bus.clients);
    }
    np_callbacks_deliver(command, recipients);
}

static uint32_t copy_text(char *field, size_t size, const char *text)
{
    return (uint32_t)MIN(g_strlcpy(field, text ? text : "", size), size - 1);
}

static void prepare(Command *command, uint32_t type, const NpBusClient *client)
{
    *command = (Command){.type = type};
    struct MsprofCommandHandleParams *params = &command->params;
    params->profDataLen = copy_text(params->profData, sizeof params->profData, client->parameters);
    if (type != PROF_COMMANDHANDLE_TYPE_START && type != PROF_COMMANDHANDLE_TYPE_STOP)
        return;
    command->modelId = UINT32_MAX;
    command->cacheFlag = client->cache_flag;
    params->pathLen = copy_text(params->path, sizeof params->path, client->path);
    params->storageLimit = client->storage_limit;
}

static void send_bare(uint32_t type, const NpBusClient *client, NpRecipients recipients)
{
    Command command;
    prepare(&command, type, client);
    send(&command, recipients);
}

/* Sends each place its word, unless that is 0. It uses up `words`. */
static void send_words(uint32_t type, const NpBusClient *client, uint64_t words[PLACES],
                       NpRecipients recipients)
{
    for (uint32_t first = 0; first < PLACES; first++) {
        if (!words[first])
            continue;
        Command command;
        prepare(&command, type, client);
        command.profSwitch = words[first];
        command.profSwitchHi = type == PROF_COMMANDHANDLE_TYPE_START
                                   ? high_bits_at(first)
                                   : client->high_bits & ~high_bits_at(first);
        for (uint32_t device = first; device < MSPROF_MAX_DEV_NUM; device++) {
            if (words[device] == command.profSwitch) {
                command.devIdList[command.devNums++] = device;
                words[device] = 0;
            }
        }
        send(&command, recipients);
    }
}

/* Tells late callbacks what is on. They may register further ones. */
static void catch_up(void)
{
    while (np_callbacks_admit()) {
        if (bus.clients) {
            NpBusClient newest = *bus.clients;
            uint64_t words[PLACES];
            for (uint32_t place = 0; place < PLACES; place++)
                words[place] = wanted_at(place);
            send_bare(PROF_COMMANDHANDLE_TYPE_INIT, &newest, NP_TO_NEWCOMERS);
            send_words(PROF_COMMANDHANDLE_TYPE_START, &newest, words, NP_TO_NEWCOMERS);
        }
        if (bus.has_pending && (!bus.clients || bus.pending.type != PROF_COMMANDHANDLE_TYPE_INIT))
            send(&bus.pending, NP_TO_NEWCOMERS);
    }
}

void np_bus_start(NpBusClient *client, NpDeviceSet devices, uint64_t bits)
{
    NP_CONTROL_SCOPE;
    add_bits(client, devices, bits);
    uint64_t words[PLACES];
    for (uint32_t place = 0; place < PLACES; place++)
        words[place] = covers(devices, place) ? wanted_at(place) : 0;
    send_words(PROF_COMMANDHANDLE_TYPE_START, client, words, NP_TO_ALL);
    catch_up();
}

/*
 * The runtime and GE keep some switches once for the whole process, so a STOP on one device also
 * silences other clients' devices. A START puts those back.
 */
static void restore_others(const NpBusClient *leaver, uint64_t stopped)
{
    uint64_t words[PLACES] = {0};
    NpBusClient sender = {0};
    for (const NpBusClient *client = bus.clients; client; client = client->next) {
        for (uint32_t place = 0; client != leaver && place < PLACES; place++) {
            if (client->bits[place] & stopped) {
                words[place] = wanted_at(place);
                sender.parameters = client->parameters;
            }
        }
    }
    send_words(PROF_COMMANDHANDLE_TYPE_START, &sender, words, NP_TO_ALL);
}

void np_bus_stop(NpBusClient *client, NpDeviceSet devices, uint64_t bits)
{
    NP_CONTROL_SCOPE;
    uint64_t words[PLACES];
    for (uint32_t place = 0; place < PLACES; place++)
        words[place] = client->bits[place] & ~client->stop_omits;
    remove_bits(client, devices, bits);
    uint64_t stopped = 0;
    for (uint32_t place = 0; place < PLACES; place++) {
        words[place] &= ~wanted_at(place);
        stopped |= words[place];
    }
    send_words(PROF_COMMANDHANDLE_TYPE_STOP, client, words, NP_TO_ALL);
    restore_others(client, stopped);
}

NpDeviceSet np_bus_devices(const NpBusClient *client)
{
    NP_CONTROL_SCOPE;
    NpDeviceSet devices = 0;
    for (uint32_t device = 0; device < MSPROF_MAX_DEV_NUM; device++)
        if (client->bits[device])
            devices |= NP_DEVICE_SET(device);
    return devices;
}

void np_bus_init(const NpBusClient *client)
{
    NP_CONTROL_SCOPE;
    send_bare(PROF_COMMANDHANDLE_TYPE_INIT, client, NP_TO_ALL);
}

void np_bus_finalize(const NpBusClient *client)
{
    NP_CONTROL_SCOPE;
    if (!bus.clients)
        send_bare(PROF_COMMANDHANDLE_TYPE_FINALIZE, client, NP_TO_ALL);
}

bool np_bus_is_idle(void)
{
    NP_CONTROL_SCOPE;
    return !bus.clients;
}

static uint64_t wanted_on(NpDeviceSet devices)
{
    uint64_t bits = 0;
    for (uint32_t place = 0; place < PLACES; place++)
        if (covers(devices, place))
            bits |= wanted_at(place);
    return bits;
}

void np_bus_send(const Command *command)
{
    NP_CONTROL_SCOPE;
    Command merged = *command;
    NpDeviceSet devices = np_device_set_of(command->devIdList, command->devNums);
    if (command->type == PROF_COMMANDHANDLE_TYPE_START) {
        bus.foreign.high_bits = command->profSwitchHi;
        add_bits(&bus.foreign, devices, command->profSwitch);
        merged.profSwitch = wanted_on(devices);
    } else if (command->type == PROF_COMMANDHANDLE_TYPE_STOP) {
        remove_bits(&bus.foreign, devices, command->profSwitch);
        merged.profSwitch &= ~wanted_on(devices);
        if (command->profSwitch && !merged.profSwitch)
            return;
    } else if (command->type == PROF_COMMANDHANDLE_TYPE_FINALIZE) {
        memset(bus.foreign.bits, 0, sizeof bus.foreign.bits);
        update_membership(&bus.foreign);
        if (bus.clients)
            return;
    }
    send(&merged, NP_TO_ALL);
    if (command->type == PROF_COMMANDHANDLE_TYPE_STOP)
        restore_others(&bus.foreign, merged.profSwitch);
}

static void *run_catch_up(void *unused)
{
    NP_CONTROL_SCOPE;
    catch_up();
    return unused;
}

/*
 * The caller may hold a lock that its callback takes, so the callback runs on another thread.
 * A short wait for that thread normally lets the caller go on with its bits already set.
 */
static void catch_up_on_a_thread(void)
{
    pthread_t thread;
    if (!np_thread_start(&thread, "npuprof-late", run_catch_up, NULL)) {
        run_catch_up(NULL);
        return;
    }
    int64_t wait_ns = np_control_is_held() ? 0 : CATCH_UP_WAIT_MS * NP_NS_PER_MS;
    struct timespec deadline = np_timespec(np_clock_ns(CLOCK_REALTIME) + wait_ns);
    if (pthread_timedjoin_np(thread, NULL, &deadline))
        pthread_detach(thread);
}

bool np_bus_register(uint32_t module, ProfCommandHandle callback)
{
    bool late;
    if (!np_callbacks_add(module, callback, &late))
        return false;
    if (late)
        catch_up_on_a_thread();
    return true;
}
