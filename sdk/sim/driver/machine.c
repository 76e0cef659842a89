/* Builds the machine from the environment. */
#include "machine.h"

#include <stdlib.h>

SimMachine sim_machine;
pthread_mutex_t sim_mutex = PTHREAD_MUTEX_INITIALIZER;
static bool configured;

static const char *variable(const char *name, const char *fallback)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : fallback;
}

static bool refuse(const char *name, const char *wanted)
{
    sim_complain("%s=%s is not %s; there are no devices", name, variable(name, ""), wanted);
    return false;
}

static bool parse_number(const char *text, int64_t low, int64_t high, int64_t *number)
{
    char *end;
    *number = g_ascii_strtoll(text, &end, 0);
    return end != text && !*end && *number >= low && *number <= high;
}

static bool parse_pair(const char *text, const char *separator, int64_t pair[2])
{
    g_auto(GStrv) words = g_strsplit(text, separator, 2);
    return g_strv_length(words) == 2 && parse_number(words[0], 0, INT64_MAX, &pair[0]) &&
           parse_number(words[1], 0, INT64_MAX, &pair[1]);
}

static bool read_numbers(void)
{
    const struct {
        const char *name, *fallback;
        int64_t low, high;
        uint32_t *field;
    } numbers[] = {
        {"NPUPROF_SIM_API_VERSION", "0x072418", 0, INT32_MAX, &sim_machine.api_version},
        {"NPUPROF_SIM_FIRST_TASK", "0", 0, UINT32_MAX, &sim_machine.first_task_id},
        {"NPUPROF_SIM_RING", "0", 0, 1 << 30, &sim_machine.ring_size},
        {"NPUPROF_SIM_HOST_COUNTER", "0", 0, 1, &sim_machine.host_counter},
        {"NPUPROF_SIM_DRIFT_PPM", "2", -10000, 10000, (uint32_t *)&sim_machine.drift_ppm},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        int64_t number;
        const char *text = variable(numbers[i].name, numbers[i].fallback);
        if (!parse_number(text, numbers[i].low, numbers[i].high, &number))
            return refuse(numbers[i].name, "a number in its range");
        *numbers[i].field = number;
    }
    return true;
}

static bool read_counters(void)
{
    const char *text = variable("NPUPROF_SIM_COUNTERS", "");
    sim_machine.counts_event_ids = g_str_equal(text, "ids");
    g_auto(GStrv) items = g_strsplit(sim_machine.counts_event_ids ? "" : text, ",", 0);
    for (char **item = items; *item; item++) {
        int64_t pair[2];
        if (!parse_pair(*item, "=", pair))
            return refuse("NPUPROF_SIM_COUNTERS", "a list of EVENT=VALUE, or ids");
        npuprof_sim_counter counter = {.event = pair[0], .value = pair[1]};
        g_array_append_val(sim_machine.planted, counter);
    }
    return true;
}

static void use_part(const npuprof_sim_chip *chip, const npuprof_sim_part *part)
{
    sim_machine.chip = chip;
    sim_machine.part = *part;
    sim_machine.counter_khz = chip->counter_khz;
}

static bool read_part(void)
{
    sim_machine.soc = g_strdup(variable("NPUPROF_SIM_SOC", "Ascend910B3"));
    const npuprof_sim_part *part;
    g_autoptr(GString) others = g_string_new(NULL);
    const npuprof_sim_chip *chip = sim_find_model(sim_machine.soc, 0, &part, others);
    if (!chip) {
        sim_complain("NPUPROF_SIM_SOC=%s is not a SoC that can be simulated, such as %s; there are "
                     "no devices. A new chip needs NAME.sim.so beside its plugin, in a folder of "
                     "[plugins] path",
                     sim_machine.soc, others->len ? others->str : "none, since no model was found");
        return false;
    }
    use_part(chip, part);
    return true;
}

static void add_channels(SimDevice *device)
{
    static const npuprof_sim_encoder silent;
    for (uint32_t i = 0; i < PROF_CHANNEL_MAX; i++)
        device->channels[i] =
            (SimChannel){.encoder = &silent, .device = device, .id = i, .claim = -1};
    for (const npuprof_sim_row *row = sim_machine.chip->channels; row->first; row++) {
        for (uint32_t i = row->first; i <= MAX(row->first, row->last); i++) {
            device->channels[i].row = row;
            device->channels[i].encoder = row->encoder ?: &silent;
        }
    }
    sim_machine.task_channel_count = 0;
    for (uint32_t i = 0; i < PROF_CHANNEL_MAX; i++)
        if (device->channels[i].encoder->edge || device->channels[i].encoder->kernel)
            sim_machine.task_channels[sim_machine.task_channel_count++] = i;
}

static SimDevice *add_device(uint32_t id, uint32_t physical_id)
{
    /* calloc leaves the pages of unused devices untouched. */
    if (!sim_machine.devices)
        sim_machine.devices = g_new0(SimDevice, PROF_DEVICE_MAX);
    SimDevice *device = &sim_machine.devices[sim_machine.device_count++];
    device->id = id;
    device->physical_id = physical_id;
    device->mhz = sim_machine.part.mhz;
    device->ticks_at_epoch = (id + 1) * UINT64_C(700000000001);
    add_channels(device);
    return device;
}

static void remove_devices(void)
{
    for (uint32_t i = 0; i < sim_machine.device_count; i++)
        for (size_t j = 0; j < sim_machine.devices[i].edge_count; j++)
            g_free(sim_machine.devices[i].edges[j].task);
    g_clear_pointer(&sim_machine.devices, g_free);
    sim_machine.device_count = 0;
}

static bool read_devices(void)
{
    const char *text = variable("NPUPROF_SIM_DEVICES", "1");
    int64_t count;
    if (parse_number(text, 0, PROF_DEVICE_MAX, &count)) {
        for (uint32_t id = 0; id < count; id++)
            add_device(id, id);
        return true;
    }
    g_auto(GStrv) items = g_strsplit(text, ",", 0);
    for (char **item = items; *item; item++) {
        int64_t ids[2];
        if (!parse_pair(*item, ":", ids) || ids[0] >= PROF_DEVICE_MAX || sim_device(ids[0]))
            return refuse("NPUPROF_SIM_DEVICES", "a count or a list of LOGICAL:PHYSICAL");
        add_device(ids[0], ids[1]);
    }
    return true;
}

static void configure(void)
{
    remove_devices();
    g_free(sim_machine.soc);
    g_free(sim_machine.claims_folder);
    g_clear_pointer(&sim_machine.planted, g_array_unref);
    sim_machine = (SimMachine){
        .planted = g_array_new(false, false, sizeof(npuprof_sim_counter)),
        .claims_folder = g_strdup(variable("NPUPROF_SIM_MACHINE", NULL)),
    };
    sim_log_open(variable("NPUPROF_SIM_LOG", NULL));
    if (!read_part() || !read_numbers() || !read_counters() || !read_devices() ||
        !sim_faults_parse(variable("NPUPROF_SIM_FAULTS", "")))
        remove_devices();
    configured = true;
}

void sim_lock(void)
{
    pthread_mutex_lock(&sim_mutex);
    if (!configured)
        configure();
}

void sim_unlock(void)
{
    pthread_mutex_unlock(&sim_mutex);
}

static void lock_for_fork(void)
{
    pthread_mutex_lock(&sim_mutex);
}

/* A fork must not copy the simulator's lock while it is held. A real device has no such lock. */
__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(lock_for_fork, sim_unlock, sim_unlock);
}

void npuprof_sim_reset(void)
{
    pthread_mutex_lock(&sim_mutex);
    configure();
    sim_unlock();
}

bool sim_imitate(const SimOriginal *original)
{
    SIM_LOCK_SCOPE();
    if (!sim_machine.chip || sim_machine.chip->chip_id != original->chip_id) {
        const npuprof_sim_part *part;
        const npuprof_sim_chip *chip = sim_find_model(NULL, original->chip_id, &part, NULL);
        if (!chip)
            return false;
        g_free(sim_machine.soc);
        sim_machine.soc = sim_part_name(part);
        use_part(chip, part);
    }
    /* The original's own records say how it encoded its ids. */
    sim_machine.imitated_chip = *sim_machine.chip;
    sim_machine.imitated_chip.wide_stream_ids = false;
    sim_machine.chip = &sim_machine.imitated_chip;
    sim_machine.part.cube_cores = original->cube_cores;
    sim_machine.part.vector_cores = original->vector_cores;
    sim_machine.part.mhz = original->mhz;
    sim_machine.api_version = original->api_version;
    sim_machine.counter_khz = original->counter_khz;
    sim_machine.drift_ppm = 0;
    sim_machine.host_counter = 0;
    sim_machine.imitating = sim_machine.epoch_pending = true;
    remove_devices();
    for (uint32_t i = 0; i < original->device_count; i++) {
        SimDevice *device = add_device(original->ids[i], original->ids[i]);
        device->ticks_at_epoch = original->ticks_at_epoch[i];
        device->monotonic_at_epoch = original->monotonic_at_epoch[i];
    }
    return true;
}

SimDevice *sim_device(uint32_t id)
{
    for (uint32_t i = 0; i < sim_machine.device_count; i++)
        if (sim_machine.devices[i].id == id)
            return &sim_machine.devices[i];
    return NULL;
}

SimChannel *sim_channel(uint32_t device, uint32_t id)
{
    SimDevice *found = sim_device(device);
    return found && id < PROF_CHANNEL_MAX ? &found->channels[id] : NULL;
}

const npuprof_sim_chip *sim_chip(void)
{
    SIM_LOCK_SCOPE();
    return sim_machine.chip;
}

const char *sim_soc(void)
{
    SIM_LOCK_SCOPE();
    return sim_machine.soc;
}

uint32_t sim_first_task_id(void)
{
    SIM_LOCK_SCOPE();
    return sim_machine.first_task_id;
}

void npuprof_sim_core_counts(uint32_t *cube, uint32_t *vector)
{
    SIM_LOCK_SCOPE();
    const npuprof_sim_part *part = &sim_machine.part;
    *cube = part->cube_cores;
    *vector = sim_machine.chip && sim_machine.chip->split_cores ? part->vector_cores : 0;
}
