#include "bus/callbacks.h"

#include "bus/lock.h"
#include "config/vendor.h"

#include <link.h>
#include <npuprof/module.h>

enum {
    MAX_CALLBACKS = 256
};

typedef enum {
    WAITING,
    NEWCOMER,
    ORDINARY
} Standing;

typedef struct {
    uint32_t module;
    ProfCommandHandle function;
    uint64_t library; /* Tells whether the code that was registered is still mapped. */
    bool plugin;
    Standing standing;
} Callback;

/* The registered callbacks, guarded by the table lock. */
static struct {
    Callback callbacks[MAX_CALLBACKS]; /* Sorted by module id. */
    size_t count;
    NpSettings *filter;
    bool live;
    bool exiting;
} registry;

typedef struct {
    uintptr_t address;
    uint64_t library;
} LibrarySearch;

static int check_library(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size;
    LibrarySearch *search = data;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->address - library->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            search->library = library->dlpi_addr + g_str_hash(library->dlpi_name);
            return 1;
        }
    }
    return 0;
}

/* Nothing unregisters a callback, and executors unload the library that holds theirs. */
static uint64_t library_of(ProfCommandHandle function)
{
    LibrarySearch search = {.address = (uintptr_t)function};
    dl_iterate_phdr(check_library, &search);
    return search.library;
}

static bool insert(Callback callback)
{
    if (registry.count == MAX_CALLBACKS)
        return false;
    size_t at = registry.count++;
    for (; at && registry.callbacks[at - 1].module > callback.module; at--)
        registry.callbacks[at] = registry.callbacks[at - 1];
    registry.callbacks[at] = callback;
    return true;
}

bool np_callbacks_add(uint32_t module, ProfCommandHandle function, bool *late)
{
    uint64_t library = library_of(function);
    NP_TABLES_SCOPE;
    *late = false;
    for (Callback *known = registry.callbacks; known < registry.callbacks + registry.count;
         known++) {
        if (known->module == module && known->function == function) {
            known->library = library;
            return true;
        }
    }
    *late = registry.live && module != NPUPROF_MODULE_AICPU;
    return insert((Callback){module, function, library, false, *late ? WAITING : ORDINARY});
}

void np_callbacks_set_live(bool live)
{
    NP_TABLES_SCOPE;
    registry.live = live;
}

bool np_callbacks_admit(void)
{
    NP_TABLES_SCOPE;
    bool any = false;
    for (size_t i = 0; i < registry.count; i++) {
        Standing *standing = &registry.callbacks[i].standing;
        *standing = *standing == WAITING ? NEWCOMER : ORDINARY;
        any = any || *standing == NEWCOMER;
    }
    return any;
}

bool np_callbacks_add_plugin(uint32_t module, ProfCommandHandle function)
{
    uint64_t library = library_of(function);
    NP_TABLES_SCOPE;
    return insert((Callback){module, function, library, true, ORDINARY});
}

void np_callbacks_remove_plugin(ProfCommandHandle function)
{
    NP_TABLES_SCOPE;
    size_t kept = 0;
    for (size_t i = 0; i < registry.count; i++)
        if (!registry.callbacks[i].plugin || registry.callbacks[i].function != function)
            registry.callbacks[kept++] = registry.callbacks[i];
    registry.count = kept;
}

void np_callbacks_set_filter(const NpSettings *settings)
{
    NpSettings *copy = np_settings_copy(settings);
    NP_TABLES_SCOPE;
    g_clear_pointer(&registry.filter, np_settings_free);
    registry.filter = copy;
}

/* Commands also flow before the first capture, and without one. A bad INI file is told elsewhere.
 */
static void ensure_filter(void)
{
    np_tables_lock();
    bool needed = registry.count && !registry.filter;
    np_tables_unlock();
    if (!needed)
        return;
    g_autoptr(NpSettings) settings = np_settings_load(NULL, NULL) ?: np_settings_new();
    np_settings_apply_filters(settings);
    NP_TABLES_SCOPE;
    if (!registry.filter)
        registry.filter = g_steal_pointer(&settings);
}

void np_callbacks_note_exit(void)
{
    NP_TABLES_SCOPE;
    registry.exiting = true;
}

static bool receives(const Callback *callback, NpRecipients recipients)
{
    if (callback->plugin)
        return recipients == NP_TO_ALL;
    if ((callback->module == NPUPROF_MODULE_AICPU) != (recipients == NP_TO_AICPU))
        return false;
    if (callback->standing != (recipients == NP_TO_NEWCOMERS ? NEWCOMER : ORDINARY))
        return false;
    if (registry.exiting && callback->module != NPUPROF_MODULE_RUNTIME)
        return false;
    return !registry.filter || np_settings_module_enabled(registry.filter, callback->module, NULL);
}

enum {
    LAST_TURN = 3
};

/* The stack is switched on from the bottom up, and off from the top down. The rest follow. */
static int turn_of(uint32_t module, uint32_t type)
{
    bool ending = type == PROF_COMMANDHANDLE_TYPE_STOP ||
                  type == PROF_COMMANDHANDLE_TYPE_FINALIZE ||
                  type == PROF_COMMANDHANDLE_TYPE_MODEL_UNSUBSCRIBE;
    switch (module) {
    case NPUPROF_MODULE_RUNTIME:
        return ending ? 2 : 0;
    case NPUPROF_MODULE_ACL:
        return 1;
    case NPUPROF_MODULE_GE:
        return ending ? 0 : 2;
    default:
        return LAST_TURN;
    }
}

static size_t select_in_order(uint32_t type, NpRecipients recipients, Callback *selected)
{
    NP_TABLES_SCOPE;
    size_t count = 0;
    for (int turn = 0; turn <= LAST_TURN; turn++) {
        for (size_t i = 0; i < registry.count; i++) {
            const Callback *callback = &registry.callbacks[i];
            if (turn_of(callback->module, type) == turn && receives(callback, recipients))
                selected[count++] = *callback;
        }
    }
    return count;
}

/* No module knows the bit for shapes. At level 0, those that report shapes are told level 1. */
static uint64_t bits_for(uint32_t module, uint64_t bits)
{
    const uint64_t levels = PROF_TASK_TIME_MASK | PROF_TASK_TIME_L1_MASK | PROF_TASK_TIME_L2_MASK |
                            PROF_TASK_TIME_L3_MASK;
    bool reports_shapes = module == NPUPROF_MODULE_GE || module == NPUPROF_MODULE_HSS;
    if (reports_shapes && bits & PROF_AICORE_SHAPE_MASK && (bits & levels) == PROF_TASK_TIME_MASK)
        bits |= PROF_TASK_TIME_L1_MASK;
    return bits & ~PROF_AICORE_SHAPE_MASK;
}

NpRefusals np_callbacks_deliver(const struct MsprofCommandHandle *command, NpRecipients recipients)
{
    ensure_filter();
    NpRefusals refusals = {0};
    Callback selected[MAX_CALLBACKS];
    size_t count = select_in_order(command->type, recipients, selected);
    for (const Callback *callback = selected; callback < selected + count; callback++) {
        if (library_of(callback->function) != callback->library)
            continue;
        struct MsprofCommandHandle copy = *command;
        copy.profSwitch = bits_for(callback->module, copy.profSwitch);
        int32_t code = callback->function(PROF_CTRL_SWITCH, &copy, sizeof copy);
        if (code && refusals.count < G_N_ELEMENTS(refusals.items)) {
            refusals.items[refusals.count].module = callback->module;
            refusals.items[refusals.count++].code = code;
        }
    }
    return refusals;
}
