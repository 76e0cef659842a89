#include "bus/bus.h"

#include "base/clock.h"
#include "base/guest.h"
#include "base/log.h"
#include "bus/callbacks.h"
#include "bus/devices.h"
#include "bus/lock.h"
#include "collect/descriptions.h"

#include <npuprof/module.h>

typedef struct MsprofCommandHandle Command;

enum {
    PLACES = MSPROF_MAX_DEV_NUM + 1,
    CATCH_UP_WAIT_MS = 200
};

/* The bus's state, guarded by the control lock. */
static struct {
    NpBusClient *clients; /* The clients that have bits, newest first. */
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

static uint64_t wanted_on(NpDeviceSet devices)
{
    uint64_t bits = 0;
    for (uint32_t place = 0; place < PLACES; place++)
        if (covers(devices, place))
            bits |= wanted_at(place);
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
        memset(client->told_of_refusal, 0, sizeof client->told_of_refusal);
    } else if (!*link && has_bits) {
        client->next = bus.clients;
        bus.clients = client;
    }
    np_descriptions_keep((wanted_on(UINT64_MAX) | wanted_on(0)) & PROF_TASK_TIME_MASK);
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

static bool has_bits_on(const NpBusClient *client, NpDeviceSet devices)
{
    return devices ? (np_bus_devices(client) & devices) != 0 : client->bits[NPUPROF_HOST] != 0;
}

/* Each client hears of each module once, however often START is repeated. */
static void tell_of_refusal(const Command *start, uint32_t module, int32_t code)
{
    g_autofree char *sentence = g_strdup_printf(
        "module %u (%s) refused to start profiling, with code %d, so its records may be missing",
        module, np_settings_module_group(module), code);
    NpDeviceSet devices = np_device_set_of(start->devIdList, start->devNums);
    bool is_news = false;
    for (NpBusClient *client = bus.clients; client; client = client->next) {
        bool *told = &client->told_of_refusal[MIN(module, sizeof client->told_of_refusal - 1)];
        if (*told || !has_bits_on(client, devices))
            continue;
        is_news = *told = true;
        if (client->refused)
            client->refused(client, sentence);
    }
    if (is_news)
        np_log("%s", sentence);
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
    NpRefusals refusals = np_callbacks_deliver(command, recipients);
    for (size_t i = 0; command->type == PROF_COMMANDHANDLE_TYPE_START && i < refusals.count; i++)
        tell_of_refusal(command, refusals.items[i].module, refusals.items[i].code);
}

static uint32_t copy_text(char *field, size_t size, const char *text)
{
    return (uint32_t)MIN(g_strlcpy(field, text ? text : "", size), size - 1);
}

/* A module keeps the parameters of the latest START, so one without any repeats a capture's. */
static const NpBusClient *with_parameters(const NpBusClient *client)
{
    for (const NpBusClient *other = bus.clients; other && !client->parameters; other = other->next)
        if (other->parameters)
            return other;
    return client;
}

static void prepare(Command *command, uint32_t type, const NpBusClient *client)
{
    *command = (Command){.type = type};
    const NpBusClient *source =
        type == PROF_COMMANDHANDLE_TYPE_START ? with_parameters(client) : client;
    struct MsprofCommandHandleParams *params = &command->params;
    params->profDataLen = copy_text(params->profData, sizeof params->profData, source->parameters);
    if (type != PROF_COMMANDHANDLE_TYPE_START && type != PROF_COMMANDHANDLE_TYPE_STOP)
        return;
    command->modelId = UINT32_MAX;
    command->cacheFlag = client->cache_flag;
    params->pathLen = copy_text(params->path, sizeof params->path, source->path);
    params->storageLimit = source->storage_limit;
}

static void send_bare(uint32_t type, const NpBusClient *client, NpRecipients recipients)
{
    Command command;
    prepare(&command, type, client);
    send(&command, recipients);
}

/* The first of the places whose word has the fewest bits, but some. PLACES if all are 0. */
static uint32_t poorest_place(const uint64_t words[PLACES])
{
    uint32_t poorest = PLACES;
    for (uint32_t place = 0; place < PLACES; place++)
        if (words[place] && (poorest == PLACES || __builtin_popcountll(words[place]) <
                                                      __builtin_popcountll(words[poorest])))
            poorest = place;
    return poorest;
}

/*
 * Sends each place its word, unless that is 0. It uses up `words`. The richest goes last, since
 * Ascend C takes its one flag from the last command.
 */
static void send_words(uint32_t type, const NpBusClient *client, uint64_t words[PLACES],
                       NpRecipients recipients)
{
    for (uint32_t first; (first = poorest_place(words)) < PLACES; words[first] = 0) {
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
    /* A place that wants more is named again, for modules that go by the last command alone. */
    uint64_t words[PLACES], named = wanted_on(devices);
    for (uint32_t place = 0; place < PLACES; place++)
        words[place] = covers(devices, place) || wanted_at(place) & ~named ? wanted_at(place) : 0;
    send_words(PROF_COMMANDHANDLE_TYPE_START, client, words, NP_TO_ALL);
    catch_up();
}

/*
 * Whatever bits and devices a STOP names, aclnn and ATB clear all their flags on it, and the
 * runtime turns AI CPU profiling off. A START puts back all that is still wanted.
 */
static void restart_others(void)
{
    uint64_t words[PLACES];
    for (uint32_t place = 0; place < PLACES; place++)
        words[place] = wanted_at(place);
    send_words(PROF_COMMANDHANDLE_TYPE_START, &(NpBusClient){0}, words, NP_TO_ALL);
}

void np_bus_repeat(void)
{
    NP_CONTROL_SCOPE;
    restart_others();
}

/* Returns whether a STOP was sent. */
static bool send_stop(NpBusClient *client, NpDeviceSet devices, uint64_t bits)
{
    uint64_t words[PLACES];
    for (uint32_t place = 0; place < PLACES; place++)
        words[place] = client->bits[place] & ~client->stop_omits;
    remove_bits(client, devices, bits);
    for (uint32_t place = 0; place < PLACES; place++)
        words[place] &= ~wanted_at(place);
    bool any = poorest_place(words) < PLACES;
    send_words(PROF_COMMANDHANDLE_TYPE_STOP, client, words, NP_TO_ALL);
    return any;
}

void np_bus_stop(NpBusClient *client, NpDeviceSet devices, uint64_t bits)
{
    NP_CONTROL_SCOPE;
    if (send_stop(client, devices, bits))
        restart_others();
}

void np_bus_stop_each(NpBusClient *client)
{
    NP_CONTROL_SCOPE;
    bool sent = send_stop(client, 0, NP_ALL_BITS);
    for (NpDeviceSet rest = np_bus_devices(client); rest;)
        sent |= send_stop(client, NP_DEVICE_SET(np_device_set_take(&rest)), NP_ALL_BITS);
    if (sent)
        restart_others();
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

void np_bus_send(const Command *command)
{
    NP_CONTROL_SCOPE;
    Command merged = *command;
    NpDeviceSet devices = np_device_set_of(command->devIdList, command->devNums);
    if (command->type == PROF_COMMANDHANDLE_TYPE_START) {
        bus.foreign.high_bits = command->profSwitchHi;
        add_bits(&bus.foreign, devices, command->profSwitch);
        merged.profSwitch = wanted_on(devices);
        for (uint32_t place = 0; place < PLACES; place++)
            merged.profSwitchHi |= covers(devices, place) ? high_bits_at(place) : 0;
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
    if (command->type == PROF_COMMANDHANDLE_TYPE_STOP ||
        command->type == PROF_COMMANDHANDLE_TYPE_INIT ||
        command->type == PROF_COMMANDHANDLE_TYPE_MODEL_UNSUBSCRIBE)
        restart_others();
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

/* The consumers stay the parent's. Another tool in the child still has what it switched on. */
static void forget_clients(void)
{
    if (np_in_forked_child())
        return;
    bool has_foreign = false;
    for (const NpBusClient *client = bus.clients; client; client = client->next)
        has_foreign = has_foreign || client == &bus.foreign;
    bus.foreign.next = NULL;
    bus.clients = has_foreign ? &bus.foreign : NULL;
}
NP_IN_FORKED_CHILD(forget_clients)
