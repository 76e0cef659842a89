/* A device at work: tasks get their times when they are queued, and leave records as those pass. */
#include "channel.h"

#include <inttypes.h>

enum {
    DOORBELL_NS = 3000, /* From a launch to the start on an idle stream. */
    DISPATCH_NS = 200,  /* Between two tasks of a stream. */
    SHORTEST_SLEEP_NS = 20000,
};

static _Thread_local uint64_t time_held_up;

static bool is_sooner(const SimEdge *a, const SimEdge *b)
{
    return a->time != b->time ? a->time < b->time : a->order < b->order;
}

static void push_edge(SimDevice *device, SimEdge edge)
{
    size_t at = device->edge_count++;
    for (; at && is_sooner(&edge, &device->edges[(at - 1) / 2]); at = (at - 1) / 2)
        device->edges[at] = device->edges[(at - 1) / 2];
    device->edges[at] = edge;
}

static SimEdge pop_edge(SimDevice *device)
{
    SimEdge *edges = device->edges;
    SimEdge soonest = edges[0], last = edges[--device->edge_count];
    size_t at = 0;
    for (size_t child = 1; child < device->edge_count; at = child, child = 2 * at + 1) {
        if (child + 1 < device->edge_count && is_sooner(&edges[child + 1], &edges[child]))
            child++;
        if (!is_sooner(&edges[child], &last))
            break;
        edges[at] = edges[child];
    }
    edges[at] = last;
    return soonest;
}

/* The channel, if its encoder is what fills it now. */
static SimChannel *encoding(SimDevice *device, uint32_t id)
{
    SimChannel *channel = sim_producing(device, id);
    return channel && !channel->registered ? channel : NULL;
}

static void encode_edge(SimDevice *device, const SimTask *task, bool end)
{
    for (uint32_t i = 0; i < sim_machine.task_channel_count; i++) {
        SimChannel *channel = encoding(device, sim_machine.task_channels[i]);
        if (!channel)
            continue;
        if (channel->encoder->edge)
            channel->encoder->edge(&channel->run, task, end);
        if (channel->encoder->kernel && end && task->kind == NPUPROF_SIM_TASK_KERNEL &&
            channel->run.started <= task->start)
            channel->encoder->kernel(&channel->run, task);
    }
}

static void end_task(SimDevice *device, const SimTask *task)
{
    encode_edge(device, task, true);
    if (task->kind != NPUPROF_SIM_TASK_KERNEL)
        return;
    device->kernel_cycles += (task->end - task->start) * device->mhz / NPUPROF_SIM_US;
    device->latest_kernel = *task;
    /* The planted counters need not outlive the task. */
    device->latest_kernel.kernel.counter_count = 0;
}

void sim_device_advance(SimDevice *device, uint64_t now)
{
    while (device->edge_count && device->edges[0].time <= now) {
        SimEdge edge = pop_edge(device);
        if (edge.running) {
            end_task(device, edge.task);
            g_free(edge.task);
            continue;
        }
        device->halted = device->halted || sim_fault_locked("halt", device->id, SIM_ANY, NULL);
        if (device->halted) {
            g_free(edge.task);
            continue;
        }
        encode_edge(device, edge.task, false);
        device->lost |= sim_fault_locked("lost", device->id, SIM_ANY, NULL);
        push_edge(device, (SimEdge){edge.task->end, edge.order, edge.task, true});
    }
}

static void wait_for_room(SimDevice *device)
{
    while (device->edge_count == SIM_QUEUE_DEPTH) {
        uint64_t now = sim_now();
        if (device->edges[0].time > now)
            sim_sleep_unlocked(device->edges[0].time - now);
        sim_device_advance(device, sim_now());
    }
}

/* The conformance kit holds a plugin's results against these lines. */
static void log_kernel(uint32_t device, const SimTask *task)
{
    if (!sim_log_is_on())
        return;
    uint64_t cycles = 0;
    for (int side = 0; task->kind == NPUPROF_SIM_TASK_KERNEL && side <= NPUPROF_SIM_SIDE_VECTOR;
         side++)
        cycles += npuprof_sim_count(task, side, NPUPROF_SIM_WHOLE_TASK, NULL, 0, NULL);
    sim_log("kernel device=%u name=%s blocks=%u ns=%" PRIu64 " cycles=%" PRIu64, device,
            task->kernel.name, task->blocks, task->end - task->start, cycles);
}

bool sim_device_submit(uint32_t device_id, SimTask *task, uint64_t not_before)
{
    uint64_t called = sim_now();
    SIM_LOCK_SCOPE();
    SimDevice *device = sim_device(device_id);
    wait_for_room(device);
    if (device->lost)
        return false;

    uint64_t now = sim_now();
    bool is_kernel = task->kind == NPUPROF_SIM_TASK_KERNEL;
    uint64_t duration = is_kernel ? sim_kernel_duration(task, device->mhz) : task->duration;
    task->fused = is_kernel && sim_machine.chip->has_ccu &&
                  sim_fault_locked("fuse", device_id, SIM_ANY, NULL);
    task->start = MAX(now + DOORBELL_NS, not_before + DISPATCH_NS);
    task->end = MAX(task->start + duration, task->until);
    if (is_kernel || task->kind == NPUPROF_SIM_TASK_AICPU)
        log_kernel(device_id, task);
    push_edge(device, (SimEdge){task->start, device->submitted++, g_memdup(task, sizeof *task)});
    sim_link_wake();
    time_held_up += now - called;
    return true;
}

uint64_t npuprof_sim_time_held_up(void)
{
    return time_held_up;
}

bool sim_device_wait(uint32_t device_id, uint64_t time)
{
    for (uint64_t now = sim_now(); now < time; now = sim_now())
        if (time - now >= SHORTEST_SLEEP_NS)
            sim_sleep(time - now);
    SIM_LOCK_SCOPE();
    SimDevice *device = sim_device(device_id);
    sim_device_advance(device, sim_now());
    return !device->lost;
}

void npuprof_sim_set_core_mhz(uint32_t device_id, uint32_t mhz)
{
    SIM_LOCK_SCOPE();
    SimDevice *device = sim_device(device_id);
    if (!device || !mhz)
        return;
    uint64_t now = sim_now();
    sim_device_advance(device, now);
    device->mhz = mhz;
    for (uint32_t id = 0; id < PROF_CHANNEL_MAX; id++) {
        SimChannel *channel = encoding(device, id);
        if (channel && channel->encoder->clock)
            channel->encoder->clock(&channel->run, now);
    }
}

uint32_t npuprof_sim_core_mhz(const npuprof_sim_channel *channel)
{
    return ((const SimChannel *)channel)->device->mhz;
}

const SimTask *npuprof_sim_latest_kernel(const npuprof_sim_channel *channel, uint64_t *cycles)
{
    const SimDevice *device = ((const SimChannel *)channel)->device;
    *cycles = device->kernel_cycles;
    return &device->latest_kernel;
}
