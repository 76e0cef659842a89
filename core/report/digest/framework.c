/* A framework's own operators, with their time on the host and on the device. */
#include <npuprof/framework.h>

#include "report/digest/parts.h"
#include "table/row-set.h"

/* The calls of one operator from one source line. The first two members are the key. */
typedef struct {
    npuprof_cell name, source;
    double count, host_ns, self_host_ns, device_ns, self_device_ns;
    bool is_step;
} Site;

typedef struct {
    NpTableId operators, tasks;
    NpRowSet sites;
} Framework;

static void *start(const NpDigesting *digesting)
{
    Framework *framework = g_new(Framework, 1);
    *framework = (Framework){np_want_table(digesting, "framework_operators"),
                             np_want_table(digesting, "framework_tasks"),
                             np_row_set(sizeof(Site), 2 * sizeof(npuprof_cell))};
    return framework;
}

static double known_or_nan(npuprof_cell cell)
{
    return npuprof_is_known(cell) ? (double)cell.integer : NAN;
}

static void take_operators(Framework *framework, const NpChunk *chunk)
{
    NP_EACH_ROW (row, chunk, framework->operators) {
        Site *site =
            np_row_set_get(&framework->sites, (npuprof_cell[]){row[NPUPROF_OPERATOR_NAME],
                                                               row[NPUPROF_OPERATOR_SOURCE]});
        site->count++;
        site->host_ns += (double)np_elapsed(row[NPUPROF_OPERATOR_START_NS].integer,
                                            row[NPUPROF_OPERATOR_END_NS].integer);
        site->self_host_ns += known_or_nan(row[NPUPROF_OPERATOR_SELF_NS]);
        site->device_ns += known_or_nan(row[NPUPROF_OPERATOR_DEVICE_NS]);
        site->is_step |= (row[NPUPROF_OPERATOR_FLAGS].integer & NPUPROF_OPERATOR_IS_STEP) != 0;
    }
}

/* These rows name the operator around a launcher, which is the one that users know. */
static void take_tasks(Framework *framework, const NpChunk *chunk)
{
    NP_EACH_ROW (row, chunk, framework->tasks) {
        /* A stream's wait lasts as long as other operators' kernels do. */
        if (row[NPUPROF_OWNED_IS_EVENT].integer == 1)
            continue;
        Site *site =
            np_row_set_get(&framework->sites, (npuprof_cell[]){row[NPUPROF_OWNED_OPERATOR_NAME],
                                                               row[NPUPROF_OWNED_SOURCE]});
        site->self_device_ns += (double)np_elapsed(row[NPUPROF_OWNED_START_NS].integer,
                                                   row[NPUPROF_OWNED_END_NS].integer);
    }
}

static void take(void *state, const NpDigesting *digesting G_GNUC_UNUSED, const NpChunk *chunk)
{
    Framework *framework = state;
    if (framework->operators != NP_NO_TABLE)
        take_operators(framework, chunk);
    if (framework->tasks != NP_NO_TABLE)
        take_tasks(framework, chunk);
}

/* All sites of one operator. `name` is the key. */
typedef struct {
    npuprof_cell name;
    Site sum;
    const Site *heaviest; /* The heaviest of the sites that have a source line. */
} Operator;

static bool outweighs(const NpDigesting *digesting, const Site *site, const Site *other)
{
    int order = np_compare_descending(site->self_device_ns, other->self_device_ns);
    order = order ? order : np_compare_descending(site->self_host_ns, other->self_host_ns);
    order = order ? order
                  : strcmp(np_cell_text(digesting, site->source),
                           np_cell_text(digesting, other->source));
    return order < 0;
}

static void add_site(Operator *merged, const NpDigesting *digesting, const Site *site)
{
    Site *sum = &merged->sum;
    sum->count += site->count;
    sum->host_ns += site->host_ns;
    sum->self_host_ns += site->self_host_ns;
    sum->device_ns += site->device_ns;
    sum->self_device_ns += site->self_device_ns;
    if (npuprof_is_known(site->source) &&
        (!merged->heaviest || outweighs(digesting, site, merged->heaviest)))
        merged->heaviest = site;
}

static void describe(NpFrameworkOperator *row, const NpDigesting *digesting, const Operator *merged)
{
    const Site *sum = &merged->sum, *heaviest = merged->heaviest;
    row->name = g_strdup(np_cell_text(digesting, merged->name));
    row->count = sum->count;
    row->host_ns = sum->host_ns;
    row->self_host_ns = sum->self_host_ns;
    /* An operator's row holds the sum of all its tasks, of which a selection may keep only some. */
    row->device_ns = digesting->digest->filtered ? NAN : sum->device_ns;
    row->self_device_ns = isnan(sum->device_ns) ? NAN : sum->self_device_ns;
    if (!heaviest)
        return;
    row->source = g_strdup(np_cell_text(digesting, heaviest->source));
    row->source_ns = sum->self_device_ns > 0 ? heaviest->self_device_ns : heaviest->self_host_ns;
}

static void finish(void *state, const NpDigesting *digesting)
{
    const Framework *framework = state;
    /* Each step has a name of its own. What it does itself is outside any operator. */
    npuprof_cell outside = np_name_cell(np_names_add(digesting->names, "(outside operators)"));
    g_auto(NpRowSet) operators = np_row_set(sizeof(Operator), sizeof(npuprof_cell));
    NP_EACH (Site, site, framework->sites.rows) {
        if (site->is_step)
            *site = (Site){outside,
                           npuprof_unknown(),
                           site->count,
                           site->self_host_ns,
                           site->self_host_ns,
                           isnan(site->device_ns) ? NAN : site->self_device_ns,
                           site->self_device_ns};
        add_site(np_row_set_get(&operators, &site->name), digesting, site);
    }
    GArray *list = digesting->digest->framework_operators;
    NP_EACH (const Operator, merged, operators.rows)
        describe(np_list_add(list, &np_framework_operator_schema), digesting, merged);
    np_framework_operators_finish(list);
}

static void free_framework(void *state)
{
    np_row_set_clear(&((Framework *)state)->sites);
    g_free(state);
}

const NpDigestPart np_part_framework = {start, take, finish, free_framework};
