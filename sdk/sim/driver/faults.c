/* Injected faults: NAME[@CHANNEL][/DEVICE][#N][=VALUE], separated by commas. */
#include "machine.h"

#include <stdatomic.h>

typedef struct {
    const char *name;
    int value;
    int channel, device, occasion;
    int64_t seen;
} Fault;

/* The names, with their default values. */
static const Fault known[] = {
    {"start", PROF_ERROR},
    {"stop", PROF_ERROR},
    {"flush", PROF_ERROR},
    {"read", PROF_ERROR},
    {"poll", PROF_ERROR},
    {"list", PROF_ERROR},
    {"query", DRV_ERROR_NOT_SUPPORT},
    {"slow-start", 100},
    {"slow-flush", 100},
    {"slow-stop", 100},
    {"slow-list", 100},
    {"group", DRV_ERROR_INNER_ERR},
    {"unbound"},
    {"unlisted"},
    {"hold"},
    {"drop"},
    {"lost"},
    {"halt"},
    {"launch"},
    {"sync"},
    {"refuse", 507000},
    {"maintenance"},
    {"malloc"},
    {"sampler"},
    {"fuse"},
};

static Fault faults[32];
static atomic_size_t fault_count; /* Read without the lock only to see that it is 0. */

static bool parse_name(const char **text, Fault *fault)
{
    size_t length = strcspn(*text, "@/#=");
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (strlen(known[i].name) != length || strncmp(known[i].name, *text, length) != 0)
            continue;
        *fault = (Fault){known[i].name, known[i].value, SIM_ANY, SIM_ANY, SIM_ANY};
        *text += length;
        return true;
    }
    return false;
}

static bool parse_fault(const char *text, Fault *fault)
{
    static const char marks[] = "@/#=";
    int *const fields[] = {&fault->channel, &fault->device, &fault->occasion, &fault->value};

    if (!parse_name(&text, fault))
        return false;
    while (*text) {
        const char *mark = strchr(marks, *text);
        char *end;
        int64_t number = g_ascii_strtoll(text + 1, &end, 0);
        if (!mark || end == text + 1 || number < INT32_MIN || number > INT32_MAX)
            return false;
        *fields[mark - marks] = number;
        text = end;
    }
    return true;
}

bool sim_faults_parse(const char *text)
{
    g_auto(GStrv) items = g_strsplit(text, ",", 0);
    for (fault_count = 0; items[fault_count]; fault_count++) {
        const char *item = items[fault_count];
        if (fault_count < G_N_ELEMENTS(faults) && parse_fault(item, &faults[fault_count]))
            continue;
        sim_complain("cannot use the fault \"%s\": write NAME[@CHANNEL][/DEVICE][#N][=VALUE], "
                     "at most %zu times",
                     item, G_N_ELEMENTS(faults));
        fault_count = 0;
        return false;
    }
    return true;
}

static bool matches(int wanted, int64_t actual)
{
    return wanted == SIM_ANY || wanted == actual;
}

bool sim_fault_locked(const char *name, int device, int channel, int *value)
{
    bool strikes = false;
    for (Fault *fault = faults; fault < faults + fault_count; fault++) {
        if (strcmp(fault->name, name) != 0 || !matches(fault->device, device) ||
            !matches(fault->channel, channel) || !matches(fault->occasion, ++fault->seen))
            continue;
        strikes = true;
        if (value)
            *value = fault->value;
    }
    return strikes;
}

bool sim_fault(const char *name, int device, int channel, int *value)
{
    if (!fault_count)
        return false;
    SIM_LOCK_SCOPE();
    return sim_fault_locked(name, device, channel, value);
}

bool npuprof_sim_set_faults(const char *faults_text)
{
    SIM_LOCK_SCOPE();
    sim_machine.fault_lists++;
    return sim_faults_parse(faults_text);
}
