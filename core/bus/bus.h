/*
 * The switch bus: it tells ACL, GE, the runtime and the modules what to report. For each device it
 * keeps the union of what its clients want. Any thread; the functions take the control lock, and
 * the callbacks have run when they return.
 */
#pragma once

#include "bus/devices.h"

#include <npuprof/compat/aprof_pub.h>

/* A consumer's place on the bus. Start it zeroed, and keep it until it has stopped everywhere. */
typedef struct NpBusClient {
    /* The client sets these fields, and the bus copies them into its commands. */
    const char *parameters; /* The parameter JSON, or NULL. */
    const char *path;       /* The path of the client's capture, or NULL. */
    uint64_t high_bits;     /* The command's profSwitchHi. */
    uint64_t stop_omits;    /* Bits that its STOP does not mention. */
    uint32_t storage_limit; /* In MB. */
    uint32_t cache_flag;
    /*
     * Optional. Called when a module has refused a START with this client's bits. The refusal is
     * already logged.
     */
    void (*refused)(struct NpBusClient *client, const char *sentence);

    /* The remaining fields are private to the bus. */
    uint64_t bits[MSPROF_MAX_DEV_NUM + 1]; /* A word for each device, and then the host's. */
    bool told_of_refusal[128];             /* Indexed by module id. Higher ids share the last. */
    struct NpBusClient *next;
} NpBusClient;

/*
 * Adds to the client's bits, and sends START with the union. An empty set means the host alone, as
 * in pure-CPU mode. Devices share one command as far as their bits are equal.
 */
void np_bus_start(NpBusClient *client, NpDeviceSet devices, uint64_t bits);

#define NP_ALL_BITS UINT64_MAX

/*
 * Takes bits from the client, and sends STOP with those that nobody wants now, if there are any.
 * A START follows it with all that is still wanted, on any device.
 */
void np_bus_stop(NpBusClient *client, NpDeviceSet devices, uint64_t bits);

/* Takes all of the client's bits, with one STOP for each device, as the vendor sends them. */
void np_bus_stop_each(NpBusClient *client);

/* Sends START again with all that is wanted, if anything is. */
void np_bus_repeat(void);

/* The devices on which the client has bits. */
NpDeviceSet np_bus_devices(const NpBusClient *client);

/* Sends INIT. A START should follow, since some modules switch off on it. */
void np_bus_init(const NpBusClient *client);

/* Sends FINALIZE, unless another client still has bits. */
void np_bus_finalize(const NpBusClient *client);

bool np_bus_is_idle(void);

/* Sends a command that another tool made. Its bits count like those of any client. */
void np_bus_send(const struct MsprofCommandHandle *command);

/*
 * Registers a program's callback. If bits are on already, it gets INIT and START for every device.
 * This does not wait for the control lock. False when memory is short.
 */
bool np_bus_register(uint32_t module, ProfCommandHandle callback);
