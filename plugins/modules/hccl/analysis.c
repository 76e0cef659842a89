/*
 * Where each collective's time went, and what it moved over which links. The definitions are those
 * of msparser/cluster/ in Ascend/msprof, because msprof-analyze and torch_npu read the result.
 */
#include "analysis-tables.h"
#include "readers.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* The files list the classes before LOCAL, in this order. SDMA also sums HCCS, PCIE and SIO. */
typedef enum {
    CLASS_RDMA,
    CLASS_HCCS,
    CLASS_PCIE,
    CLASS_SDMA,
    CLASS_SIO,
    CLASS_LOCAL,
    CLASS_COUNT,
} LinkClass;

static const struct {
    const char *name;
    double large_bytes; /* A transfer above this size counts as large. */
} classes[CLASS_COUNT] = {{"RDMA", 0.5e6},    {"HCCS", 32e6}, {"PCIE", 32e6},
                          {"SDMA", INFINITY}, {"SIO", 32e6},  {"LOCAL", INFINITY}};

/* A sum of transfers of one size, or between two ranks. */
typedef struct {
    int64_t key[2]; /* The size and 0, or the local and the remote rank. */
    LinkClass class;
    int64_t count;
    double bytes, ns;
} Traffic;

/* Sums in the order in which their keys first came. */
typedef struct {
    Traffic **list;
    size_t count, room;
    void *tree; /* A tree for tsearch. It owns the sums. */
    bool lacks_memory;
} TrafficSet;

/* The sums of one collective, or of all. */
typedef struct {
    double elapsed_ns, transit_ns, wait_ns, synchronization_ns;
    TrafficSet sizes[CLASS_LOCAL];
    TrafficSet links;
} Sums;

enum {
    ID,
    DEVICE,
    NAME,
    GROUP_HASH,
    COLLECTIVE_KEYS
};
enum {
    OWNER,
    START,
    END,
    TASK_NAME,
    PLANE,
    IS_MASTER,
    IS_WAIT,
    LOCAL_RANK,
    REMOTE_RANK,
    TRANSPORT,
    LINK,
    RDMA_KIND,
    TRANSIT_BYTES,
    TRANSIT_NS,
    TRANSFER_KEYS
};

typedef struct {
    bool communicates;
    Sums all;
    DeviceView views[ANALYSIS_VIEW_COUNT];
} Device;

typedef struct {
    int collectives, transfers;
    size_t collective_at[COLLECTIVE_KEYS], at[TRANSFER_KEYS];
    npuprof_cell class_names[CLASS_COUNT], copy_name, reduce_name;
    Device *devices; /* In the order of the reading's devices. */
    npuprof_cell first_device;
    Sums one;
} Analysis;

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof((Traffic *)0)->key);
}

/* False if there is no memory. */
static bool append_traffic(TrafficSet *set, Traffic first)
{
    if (set->count == set->room) {
        Traffic **list =
            (Traffic **)realloc((void *)set->list, (2 * set->room + 8) * sizeof(Traffic *));
        if (!list)
            return false;
        set->list = list;
        set->room = 2 * set->room + 8;
    }
    Traffic *added = malloc(sizeof *added);
    if (!added)
        return false;
    *added = first;
    if (!tsearch(added, &set->tree, compare_keys)) {
        free(added);
        return false;
    }
    set->list[set->count++] = added;
    return true;
}

static void add_traffic(TrafficSet *set, Traffic more)
{
    Traffic **found = (Traffic **)tfind(&more, &set->tree, compare_keys);
    if (!found) {
        set->lacks_memory |= !append_traffic(set, more);
        return;
    }
    Traffic *sum = *found;
    sum->class = more.class;
    sum->count += more.count;
    sum->bytes += more.bytes;
    sum->ns += more.ns;
}

static void clear_traffic(TrafficSet *set)
{
    tdestroy(set->tree, free);
    free((void *)set->list);
    *set = (TrafficSet){0};
}

static void move_traffic(TrafficSet *to, TrafficSet *from)
{
    for (size_t i = 0; i < from->count; i++)
        add_traffic(to, *from->list[i]);
    to->lacks_memory |= from->lacks_memory;
    clear_traffic(from);
}

static void move_sums(Sums *to, Sums *from)
{
    to->elapsed_ns += from->elapsed_ns;
    to->transit_ns += from->transit_ns;
    to->wait_ns += from->wait_ns;
    to->synchronization_ns += from->synchronization_ns;
    from->elapsed_ns = from->transit_ns = from->wait_ns = from->synchronization_ns = 0;
    for (size_t i = 0; i < CLASS_LOCAL; i++)
        move_traffic(&to->sizes[i], &from->sizes[i]);
    move_traffic(&to->links, &from->links);
}

/* To four decimals. The files' readers need a number, so it is 0 where it is not defined. */
static npuprof_cell ratio(double dividend, double divisor)
{
    return npuprof_real(divisor > 0 ? rint(dividend / divisor * 1e4) / 1e4 : 0);
}

static void begin_row(npuprof_cell *row, size_t width, const npuprof_cell *collective)
{
    for (size_t i = 0; i < width; i++)
        row[i] = i < COLLECTIVE_WIDTH ? collective[i] : npuprof_unknown();
}

static void add_row(npuprof_reading *reading, int table, const npuprof_cell *row)
{
    const Analysis *analysis = reading->state;
    bool is_first = row[COLLECTIVE_DEVICE].integer == analysis->first_device.integer;
    reading->add_row(reading, is_first ? table : FURTHER_COMMUNICATION_TABLE + table, row);
}

static void write_times(npuprof_reading *reading, const npuprof_cell *collective, const Sums *sums)
{
    npuprof_cell row[COMMUNICATION_WIDTH];
    begin_row(row, COMMUNICATION_WIDTH, collective);
    row[COMMUNICATION_PART].integer = PART_TIMES;
    row[COMMUNICATION_ELAPSED_NS].real = sums->elapsed_ns;
    row[COMMUNICATION_TRANSIT_NS].real = sums->transit_ns;
    row[COMMUNICATION_WAIT_NS].real = sums->wait_ns;
    row[COMMUNICATION_SYNCHRONIZATION_NS].real = sums->synchronization_ns;
    row[COMMUNICATION_WAIT_RATIO] = ratio(sums->wait_ns, sums->wait_ns + sums->transit_ns);
    row[COMMUNICATION_SYNCHRONIZATION_RATIO] =
        ratio(sums->synchronization_ns, sums->synchronization_ns + sums->transit_ns);
    add_row(reading, COMMUNICATION_TABLE, row);
}

static void write_class(npuprof_reading *reading, const npuprof_cell *collective, const Sums *sums,
                        LinkClass class)
{
    Traffic total = {0};
    int64_t large_count = 0;
    for (LinkClass part = 0; part < CLASS_LOCAL; part++) {
        bool counts = part == class || (class == CLASS_SDMA && part != CLASS_RDMA);
        for (size_t i = 0; counts && i < sums->sizes[part].count; i++) {
            const Traffic *size = sums->sizes[part].list[i];
            total.count += size->count;
            total.bytes += size->bytes;
            total.ns += size->ns;
            large_count += (double)size->key[0] > classes[class].large_bytes ? size->count : 0;
        }
    }
    bool is_total = !npuprof_is_known(collective[COLLECTIVE_NAME]);
    size_t size_count = class == CLASS_SDMA && is_total ? 0 : sums->sizes[class].count;
    npuprof_cell row[COMMUNICATION_WIDTH];
    begin_row(row, COMMUNICATION_WIDTH, collective);
    row[COMMUNICATION_PART].integer = PART_CLASS;
    row[COMMUNICATION_TRANSPORT] = ((const Analysis *)reading->state)->class_names[class];
    row[COMMUNICATION_BYTES].real = total.bytes;
    row[COMMUNICATION_TRANSIT_NS].real = total.ns;
    row[COMMUNICATION_GB_PER_S] = ratio(total.bytes, total.ns);
    row[COMMUNICATION_LARGE_RATIO] = ratio((double)large_count, (double)total.count);
    row[COMMUNICATION_IS_STORED].integer = size_count == 0 && total.bytes > 0;
    add_row(reading, COMMUNICATION_TABLE, row);

    row[COMMUNICATION_PART].integer = PART_SIZE;
    row[COMMUNICATION_IS_STORED].integer = 1;
    for (size_t i = 0; i < size_count; i++) {
        const Traffic *size = sums->sizes[class].list[i];
        row[COMMUNICATION_SIZE_BYTES].real = (double)size->key[0];
        row[COMMUNICATION_SIZE_COUNT].integer = size->count;
        row[COMMUNICATION_SIZE_NS].real = size->ns;
        add_row(reading, COMMUNICATION_TABLE, row);
    }
}

static void write_links(npuprof_reading *reading, const npuprof_cell *collective,
                        const TrafficSet *links)
{
    const Analysis *analysis = reading->state;
    npuprof_cell row[MATRIX_WIDTH];
    begin_row(row, MATRIX_WIDTH, collective);
    if (links->count == 0)
        add_row(reading, MATRIX_TABLE, row);
    for (size_t i = 0; i < links->count; i++) {
        const Traffic *link = links->list[i];
        row[MATRIX_LOCAL_RANK].integer = link->key[0];
        row[MATRIX_REMOTE_RANK].integer = link->key[1];
        row[MATRIX_TRANSPORT] =
            link->class == CLASS_SDMA ? npuprof_unknown() : analysis->class_names[link->class];
        row[MATRIX_BYTES].real = link->bytes;
        row[MATRIX_TRANSIT_NS].real = link->ns;
        row[MATRIX_GB_PER_S] = ratio(link->bytes, link->ns);
        add_row(reading, MATRIX_TABLE, row);
    }
}

/* `collective` has the rows' first cells. */
static void write_sums(npuprof_reading *reading, const npuprof_cell *collective, const Sums *sums)
{
    write_times(reading, collective, sums);
    for (LinkClass class = 0; class < CLASS_LOCAL; class ++)
        write_class(reading, collective, sums, class);
    write_links(reading, collective, &sums->links);
}

/* CLASS_COUNT if the task does not begin a transfer. */
static LinkClass class_of(const Analysis *analysis, const npuprof_cell *task)
{
    const size_t *at = analysis->at;
    int64_t name = task[at[TASK_NAME]].integer;
    if (!npuprof_is_known(task[at[TRANSIT_NS]]))
        return CLASS_COUNT;
    if (task[at[RDMA_KIND]].integer == RDMA_SEND_PAYLOAD)
        return CLASS_RDMA;
    if (task[at[TRANSPORT]].integer != TRANSPORT_SDMA ||
        (name != analysis->copy_name.integer && name != analysis->reduce_name.integer))
        return CLASS_COUNT;
    switch (task[at[LINK]].integer) {
    case LINK_ON_CHIP:
        return CLASS_LOCAL;
    case LINK_HCCS:
    case LINK_HCCS_SWITCH:
        return CLASS_HCCS;
    case LINK_PCIE:
        return CLASS_PCIE;
    case LINK_SIO:
        return CLASS_SIO;
    default:
        return CLASS_SDMA;
    }
}

static void add_transfer(Analysis *analysis, const npuprof_cell *task, LinkClass class)
{
    const size_t *at = analysis->at;
    int64_t bytes = task[at[TRANSIT_BYTES]].integer;
    Traffic traffic = {{bytes}, class, 1, (double)bytes, (double)task[at[TRANSIT_NS]].integer};
    if (class != CLASS_LOCAL)
        add_traffic(&analysis->one.sizes[class], traffic);
    npuprof_cell local = task[at[LOCAL_RANK]], remote = task[at[REMOTE_RANK]];
    traffic.key[0] = local.integer;
    traffic.key[1] = npuprof_is_known(remote) ? remote.integer : local.integer;
    if (npuprof_is_known(local))
        add_traffic(&analysis->one.links, traffic);
}

/* The times are those of the first master task's plane. The transfers are those of every plane. */
static void add_tasks(Analysis *analysis, npuprof_rows tasks, const npuprof_cell *master)
{
    const size_t *at = analysis->at;
    Sums *sums = &analysis->one;
    int64_t start_ns = INT64_MAX, end_ns = INT64_MIN;
    bool has_transferred = false;
    for (size_t i = 0; i < tasks.count; i++) {
        const npuprof_cell *task = npuprof_row_at(tasks, i);
        LinkClass class = class_of(analysis, task);
        if (class != CLASS_COUNT)
            add_transfer(analysis, task, class);
        if (task[at[PLANE]].integer != master[at[PLANE]].integer)
            continue;
        if (task[at[START]].integer < start_ns)
            start_ns = task[at[START]].integer;
        if (task[at[END]].integer > end_ns)
            end_ns = task[at[END]].integer;
        if (class < CLASS_LOCAL) {
            sums->transit_ns += (double)task[at[TRANSIT_NS]].integer;
            has_transferred = true;
        } else if (task[at[IS_WAIT]].integer) {
            double wait_ns = (double)(task[at[END]].integer - task[at[START]].integer);
            sums->wait_ns += wait_ns;
            sums->synchronization_ns += has_transferred ? 0 : wait_ns;
        }
    }
    sums->elapsed_ns = (double)(end_ns - start_ns);
}

/* NULL if HCCL described none of the tasks. Without a master, the first task. */
static const npuprof_cell *first_master(const size_t *at, npuprof_rows tasks)
{
    const npuprof_cell *master = NULL;
    bool is_described = false;
    for (size_t i = tasks.count; i-- > 0;) {
        const npuprof_cell *task = npuprof_row_at(tasks, i);
        is_described |= npuprof_is_known(task[at[LOCAL_RANK]]);
        if (task[at[IS_MASTER]].integer)
            master = task;
    }
    if (!is_described)
        return NULL;
    return master ? master : tasks.cells;
}

static void add_collective(npuprof_reading *reading, const npuprof_cell *row, npuprof_rows tasks)
{
    Analysis *analysis = reading->state;
    const size_t *at = analysis->collective_at;
    while (tasks.count > 0 && tasks.cells[analysis->at[START]].integer < reading->begin_ns)
        tasks = (npuprof_rows){tasks.cells + tasks.width, tasks.count - 1, tasks.width};
    const npuprof_cell *master = first_master(analysis->at, tasks);
    size_t place = 0;
    while (place < reading->device_count && reading->devices[place] != row[at[DEVICE]].integer)
        place++;
    if (!master || place == reading->device_count)
        return;
    if (!npuprof_is_known(analysis->first_device))
        analysis->first_device = row[at[DEVICE]];
    analysis->devices[place].communicates = true;
    const npuprof_cell collective[COLLECTIVE_WIDTH] = {master[analysis->at[START]], row[at[DEVICE]],
                                                       row[at[NAME]], row[at[GROUP_HASH]]};
    add_tasks(analysis, tasks, master);
    write_sums(reading, collective, &analysis->one);
    move_sums(&analysis->devices[place].all, &analysis->one);
}

/* A collective's tasks come in the same batch as it does, and in the same order. */
static void take(npuprof_reading *reading, int64_t until_ns)
{
    (void)until_ns;
    const Analysis *analysis = reading->state;
    npuprof_rows collectives = reading->rows(reading, analysis->collectives);
    npuprof_rows tasks = reading->rows(reading, analysis->transfers);
    for (size_t i = 0, first = 0, end = 0; i < collectives.count; i++, first = end) {
        const npuprof_cell *row = npuprof_row_at(collectives, i);
        int64_t id = row[analysis->collective_at[ID]].integer;
        while (end < tasks.count && npuprof_row_at(tasks, end)[analysis->at[OWNER]].integer == id)
            end++;
        if (end > first)
            add_collective(reading, row,
                           (npuprof_rows){npuprof_row_at(tasks, first), end - first, tasks.width});
    }
}

static void finish(npuprof_reading *reading)
{
    const Analysis *analysis = reading->state;
    bool lacks_memory = false;
    for (size_t d = 0; d < reading->device_count; d++) {
        const Device *device = &analysis->devices[d];
        const npuprof_cell totals[COLLECTIVE_WIDTH] = {
            npuprof_unknown(), {reading->devices[d]}, npuprof_unknown(), npuprof_unknown()};
        if (device->communicates)
            write_sums(reading, totals, &device->all);
        lacks_memory |= device->all.links.lacks_memory;
        for (size_t i = 0; i < CLASS_LOCAL; i++)
            lacks_memory |= device->all.sizes[i].lacks_memory;
    }
    if (lacks_memory)
        reading->problem(reading, "there is no memory for all of the analysis of communication");
}

static bool open_analysis(npuprof_reading *reading)
{
    static const char *const collective_keys[] = {"id", "device", "name", "group_hash", NULL};
    static const char *const transfer_keys[] = {
        "collective", "start_ns",  "end_ns",        "name",        "plane",
        "is_master",  "is_wait",   "local_rank",    "remote_rank", "transport",
        "link",       "rdma_kind", "transit_bytes", "transit_ns",  NULL};
    /* At level 0, HCCL describes only some of a collective's tasks. */
    const char *level =
        reading->metadata(reading, "profLevel") ?: reading->metadata(reading, "prof_level");
    if (level && strchr(level, '0'))
        return false;
    Analysis *analysis = reading->state;
    analysis->first_device = npuprof_unknown();
    analysis->devices = calloc(reading->device_count + 1, sizeof *analysis->devices);
    if (!analysis->devices) {
        reading->problem(reading, "there is no memory for the analysis of communication");
        return false;
    }
    for (size_t d = 0; reading->device_count > 1 && d < reading->device_count; d++)
        add_device_views(reading, reading->devices[d], analysis->devices[d].views);
    analysis->copy_name = npuprof_text(reading, "Memcpy");
    analysis->reduce_name = npuprof_text(reading, "Reduce_Inline");
    for (size_t i = 0; i < CLASS_COUNT; i++)
        analysis->class_names[i] = npuprof_text(reading, classes[i].name);
    analysis->collectives =
        reading->input(reading, "collectives", collective_keys, analysis->collective_at);
    analysis->transfers = reading->input(reading, "transfers", transfer_keys, analysis->at);
    return analysis->collectives != NPUPROF_NO_TABLE && analysis->transfers != NPUPROF_NO_TABLE;
}

static void clear_sums(Sums *sums)
{
    for (size_t i = 0; i < CLASS_LOCAL; i++)
        clear_traffic(&sums->sizes[i]);
    clear_traffic(&sums->links);
}

static void close_analysis(npuprof_reading *reading)
{
    Analysis *analysis = reading->state;
    clear_sums(&analysis->one);
    for (size_t d = 0; analysis->devices && d < reading->device_count; d++)
        clear_sums(&analysis->devices[d].all);
    free(analysis->devices);
}

const npuprof_reader hccl_analysis_reader = {
    .size = sizeof(npuprof_reader),
    .state_size = sizeof(Analysis),
    NPUPROF_TABLES(hccl_analysis_tables),
    NPUPROF_VIEWS(hccl_analysis_views),
    .open = open_analysis,
    .take = take,
    .finish = finish,
    .close = close_analysis,
};
