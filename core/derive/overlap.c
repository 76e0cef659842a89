#include "derive/overlap.h"

/* A span that holds no time, and that every later one begins after. */
#define NO_SPAN ((NpSpan){INT64_MIN, INT64_MIN})
#define NO_CALL (-1)

/* One device's sweep through its tasks and collectives, in the order of their starts. */
typedef struct {
    int64_t device;
    NpSpan computing; /* The latest union of each kind, which may still grow. */
    NpSpan communication;
    int64_t settled_ns;  /* Time before this is shared out. NP_END_OF_TIME before the first task. */
    int64_t last_end_ns; /* The latest end of any task: free time stops here. */
    /* The call of the collective whose tasks stand in for it until its row comes. */
    int64_t late_call;
} Sweep;

typedef struct {
    NpTableId table;
    npuprof_cell names[NP_SHARES];
    NpChunk *chunk;
    size_t sweep_count;
    Sweep sweeps[];
} Overlap;

static void add_span(const Overlap *overlap, const Sweep *sweep, NpShare share, NpSpan span)
{
    if (span.start_ns >= span.end_ns)
        return;
    npuprof_cell *row = np_chunk_add_row(overlap->chunk, overlap->table);
    row[NP_OVERLAP_START_NS].integer = span.start_ns;
    row[NP_OVERLAP_END_NS].integer = span.end_ns;
    row[NP_OVERLAP_DEVICE].integer = sweep->device;
    row[NP_OVERLAP_SHARE].integer = share;
    row[NP_OVERLAP_NAME] = overlap->names[share];
}

static void close_computing(const Overlap *overlap, Sweep *sweep)
{
    add_span(overlap, sweep, NP_SHARE_COMPUTING, sweep->computing);
    sweep->computing = NO_SPAN;
}

/* Shares out the time up to `ns`, in which nothing more begins. */
static void settle(const Overlap *overlap, Sweep *sweep, int64_t ns)
{
    if (sweep->computing.end_ns >= ns)
        return;
    close_computing(overlap, sweep);
    if (sweep->settled_ns >= ns)
        return;
    int64_t exposed_end_ns = CLAMP(sweep->communication.end_ns, sweep->settled_ns, ns);
    add_span(overlap, sweep, NP_SHARE_EXPOSED, (NpSpan){sweep->settled_ns, exposed_end_ns});
    add_span(overlap, sweep, NP_SHARE_FREE, (NpSpan){exposed_end_ns, ns});
    sweep->settled_ns = ns;
}

static void add_communication(const Overlap *overlap, Sweep *sweep, NpSpan span)
{
    if (span.start_ns > sweep->communication.end_ns && span.start_ns < span.end_ns) {
        settle(overlap, sweep, span.start_ns);
        add_span(overlap, sweep, NP_SHARE_COMMUNICATION, sweep->communication);
        sweep->communication = span;
    } else if (span.start_ns <= sweep->communication.end_ns) {
        sweep->communication.end_ns = MAX(sweep->communication.end_ns, span.end_ns);
    }
}

static void sweep_task(const Overlap *overlap, Sweep *sweep, const npuprof_cell *task)
{
    NpSpan span = {task[NP_TASK_START_NS].integer, task[NP_TASK_END_NS].integer};
    int64_t flags = task[NP_TASK_FLAGS].integer;
    if (!(flags & (NP_TASK_PARENT | NP_TASK_PROFILER))) {
        if (sweep->settled_ns == NP_END_OF_TIME)
            sweep->settled_ns = span.start_ns;
        sweep->last_end_ns = MAX(sweep->last_end_ns, span.end_ns);
    }
    if (flags & NP_TASK_BEFORE_COLLECTIVE) {
        bool goes_on = task[NP_TASK_CALL].integer == sweep->late_call;
        sweep->late_call = task[NP_TASK_CALL].integer;
        add_communication(
            overlap, sweep,
            (NpSpan){goes_on ? sweep->communication.end_ns : span.start_ns, span.end_ns});
    }
    if (!(flags & NP_TASK_COMPUTING))
        return;
    if (span.start_ns > sweep->computing.end_ns) {
        settle(overlap, sweep, span.start_ns);
        sweep->computing = span;
    }
    sweep->settled_ns = sweep->computing.end_ns = MAX(sweep->computing.end_ns, span.end_ns);
}

static void sweep_collective(const Overlap *overlap, Sweep *sweep, const npuprof_cell *collective)
{
    if (collective[NP_COLLECTIVE_CALL].integer == sweep->late_call)
        sweep->late_call = NO_CALL;
    add_communication(overlap, sweep,
                      (NpSpan){collective[NP_COLLECTIVE_START_NS].integer,
                               collective[NP_COLLECTIVE_END_NS].integer});
}

static void sweep_chunk(const Overlap *overlap, Sweep *sweep)
{
    npuprof_rows tasks = np_chunk_rows(overlap->chunk, NP_TABLE_TASKS);
    npuprof_rows collectives = np_chunk_rows(overlap->chunk, NP_TABLE_COLLECTIVES);
    for (size_t t = 0, c = 0; t < tasks.count || c < collectives.count;) {
        const npuprof_cell *task = t < tasks.count ? npuprof_row_at(tasks, t) : NULL;
        const npuprof_cell *collective =
            c < collectives.count ? npuprof_row_at(collectives, c) : NULL;
        if (task && task[NP_TASK_DEVICE].integer != sweep->device)
            t++;
        else if (collective && collective[NP_COLLECTIVE_DEVICE].integer != sweep->device)
            c++;
        else if (task && (!collective || task[NP_TASK_START_NS].integer <=
                                             collective[NP_COLLECTIVE_START_NS].integer))
            sweep_task(overlap, sweep, npuprof_row_at(tasks, t++));
        else
            sweep_collective(overlap, sweep, npuprof_row_at(collectives, c++));
    }
}

static void derive(void *self, NpChunk *chunk)
{
    Overlap *overlap = self;
    overlap->chunk = chunk;
    for (Sweep *sweep = overlap->sweeps; sweep < overlap->sweeps + overlap->sweep_count; sweep++) {
        sweep_chunk(overlap, sweep);
        if (chunk->until_ns != NP_END_OF_TIME)
            continue;
        settle(overlap, sweep, sweep->last_end_ns);
        close_computing(overlap, sweep);
        add_span(overlap, sweep, NP_SHARE_COMMUNICATION, sweep->communication);
    }
}

static bool start(void *self, NpPipeline *pipeline)
{
    if (!np_pipeline_wants(pipeline, ((Overlap *)self)->table))
        return false;
    np_pipeline_want(pipeline, NP_TABLE_TASKS);
    np_pipeline_want(pipeline, NP_TABLE_COLLECTIVES);
    return true;
}

NpTableId np_pipeline_add_overlap(NpPipeline *pipeline, const NpReading *reading)
{
    static const npuprof_column columns[] = {NP_OVERLAP_COLUMNS(NP_COLUMN_DECLARATION)};
    static const npuprof_table table = {NPUPROF_TABLE("overlap", columns)};
    static const NpNodeOps ops = {.start = start, .derive = derive, .free = g_free};
    static const char *const names[NP_SHARES] = {
        [NP_SHARE_COMPUTING] = "Computing",
        [NP_SHARE_COMMUNICATION] = "Communication",
        [NP_SHARE_EXPOSED] = "Communication(Not Overlapped)",
        [NP_SHARE_FREE] = "Free",
    };
    Overlap *overlap = g_malloc0(sizeof *overlap + reading->device_count * sizeof(Sweep));
    overlap->table = np_pipeline_declare(pipeline, &table);
    for (NpShare share = 0; share < NP_SHARES; share++)
        overlap->names[share] =
            np_name_cell(np_names_add(np_pipeline_names(pipeline), names[share]));
    overlap->sweep_count = reading->device_count;
    for (size_t d = 0; d < overlap->sweep_count; d++)
        overlap->sweeps[d] = (Sweep){.device = reading->devices[d].id,
                                     .computing = NO_SPAN,
                                     .communication = NO_SPAN,
                                     .settled_ns = NP_END_OF_TIME,
                                     .last_end_ns = INT64_MIN,
                                     .late_call = NO_CALL};
    np_pipeline_add(pipeline, &ops, overlap);
    return overlap->table;
}
