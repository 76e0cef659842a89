#include "derive/work.h"

#include <math.h>
#include <string.h>

#include "analysis/enums.h"
#include "config/manifest.h"
#include "derive/tensors.h"
#include "metric/formula.h"
#include "plugin/peaks.h"
#include "table/row-set.h"

/* A job with more kinds of call than this has them worked out anew. */
#define MOST_REMEMBERED 65536

/* A section's formulas, in the order of NpWorkAmount. */
static const char *const keys[] = {"flops", "cube_cycles", "bytes", "bus_bytes"};

static const NpWorkAmount unknown_amount = {NAN, NAN, NAN, NAN};

typedef enum {
    OF_RANK,
    OF_ELEMENTS,
    OF_ROWS,
    OF_COLUMNS,
    OF_SHAPE, /* Each further dimension takes the next number. */
} Property;

/* A name such as "in1.rows". */
typedef struct {
    bool is_output;
    guint tensor;
    Property property;
} TensorInput;

/* The inputs of a section's formulas. Those about single tensors follow. */
enum {
    INPUT_TENSOR_BYTES,
    INPUT_COUNT_BYTES,
    INPUT_RANKS,
    FIXED_INPUTS
};

typedef struct {
    const char *types; /* Patterns of the types that it applies to. */
    NpProgram *program;
    GArray *inputs; /* TensorInput */
} Section;

/* The first cells are the key: the type, then the lists of tensors or the collective's size. */
typedef struct {
    npuprof_cell key[7];
    NpWorkAmount amount;
} Remembered;

struct NpWorkFormulas {
    const NpReading *reading;
    NpNames *names;
    GArray *sections;
    NpProgram *of_counters; /* NULL if the capture's counters give nothing. */
    NpRowSet operators, collectives;
};

static bool resolve_tensor(const char *name, NpMeaning *meaning, void *inputs)
{
    static const char *const fixed[FIXED_INPUTS] = {"tensor_bytes", "count_bytes", "ranks"};
    static const char *const properties[OF_SHAPE] = {"rank", "elements", "rows", "columns"};
    meaning->is_input = true;
    for (meaning->input = 0; meaning->input < FIXED_INPUTS; meaning->input++) {
        if (g_str_equal(name, fixed[meaning->input]))
            return true;
    }
    g_autoptr(GRegex) form =
        g_regex_new("^(in|out)(\\d\\d?)\\.(?:([a-z]+)|shape\\[([0-7])\\])$", 0, 0, NULL);
    g_auto(GStrv) parts = g_regex_split(form, name, 0);
    if (g_strv_length(parts) < 4)
        return false;
    TensorInput input = {*parts[1] == 'o', (guint)strtoul(parts[2], NULL, 10), OF_RANK};
    while (input.property < OF_SHAPE && !g_str_equal(parts[3], properties[input.property]))
        input.property++;
    if (input.property == OF_SHAPE && *parts[3])
        return false;
    if (input.property == OF_SHAPE)
        input.property += g_ascii_digit_value(*parts[4]);
    meaning->input = FIXED_INPUTS + ((GArray *)inputs)->len;
    g_array_append_val(inputs, input);
    return true;
}

/* A counter that was not collected is unknown. */
static bool resolve_counter(const char *name, NpMeaning *meaning, void *data)
{
    const NpReading *reading = data;
    meaning->constant = NAN;
    for (size_t i = 0; i < MIN(reading->counter_count, NP_MAX_COLUMNS); i++) {
        if (g_strcmp0(reading->counters[i].name, name) == 0)
            *meaning = (NpMeaning){.is_input = true, .input = i};
    }
    return true;
}

static NpFormula find_formula(const NpManifest *manifest, const char *section, const char *key)
{
    NpFormula formula = {"unknown", manifest->path};
    for (const NpManifestEntry *entry = manifest->entries; entry->key; entry++) {
        if (g_str_equal(entry->section, section) && g_str_equal(entry->key, key))
            formula = (NpFormula){entry->value, manifest->path, entry->line};
    }
    return formula;
}

static NpProgram *compile(const NpWorkFormulas *formulas, const NpManifest *manifest,
                          const char *section, const NpFormulaScope *scope)
{
    g_autoptr(NpProgram) program = np_program_new(NP_ARITHMETIC_DOUBLE);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const NpFormula formula = find_formula(manifest, section, keys[i]);
        g_autoptr(GError) error = NULL;
        if (!np_program_add(program, &formula, scope, &error)) {
            np_completeness_note(formulas->reading->capture->completeness,
                                 "no efficiency from [%s]: %s", section, error->message);
            return NULL;
        }
    }
    return g_steal_pointer(&program);
}

static void add_sections(NpWorkFormulas *formulas, const NpManifest *manifest)
{
    for (const NpManifestEntry *entry = manifest->entries; entry->key; entry++) {
        if (!g_str_has_prefix(entry->section, "work.") || !g_str_equal(entry->key, "types"))
            continue;
        Section section = {entry->value, .inputs = g_array_new(FALSE, FALSE, sizeof(TensorInput))};
        section.program = compile(formulas, manifest, entry->section,
                                  &(NpFormulaScope){NULL, resolve_tensor, section.inputs});
        g_array_append_val(formulas->sections, section);
    }
}

static void section_clear(void *data)
{
    Section *section = data;
    g_clear_pointer(&section->program, np_program_free);
    g_array_unref(section->inputs);
}

static bool gives_any(const NpProgram *program)
{
    for (size_t i = 0; program && i < G_N_ELEMENTS(keys); i++) {
        if (!np_program_is_unknown(program, i))
            return true;
    }
    return false;
}

/* The first plugin whose formulas give anything for the capture's counters has the say on them. */
static void add_plugin(NpWorkFormulas *formulas, const NpPlugin *plugin)
{
    const NpManifest *manifest = np_manifest_at(np_plugin_manifest_path(plugin));
    add_sections(formulas, manifest);
    if (formulas->of_counters)
        return;
    g_autoptr(NpProgram) program =
        compile(formulas, manifest, "work.counters",
                &(NpFormulaScope){NULL, resolve_counter, (void *)formulas->reading});
    if (gives_any(program))
        formulas->of_counters = g_steal_pointer(&program);
}

NpWorkFormulas *np_work_formulas_new(NpPipeline *pipeline, const NpReading *reading,
                                     NpRegistry *plugins)
{
    NpWorkFormulas *formulas = g_new(NpWorkFormulas, 1);
    *formulas = (NpWorkFormulas){
        reading,
        np_pipeline_names(pipeline),
        g_array_new(FALSE, FALSE, sizeof(Section)),
        .operators = np_row_set(sizeof(Remembered), offsetof(Remembered, amount)),
        .collectives = np_row_set(sizeof(Remembered), offsetof(Remembered, amount)),
    };
    g_array_set_clear_func(formulas->sections, section_clear);
    if (reading->plugin)
        add_plugin(formulas, reading->plugin);
    for (NpPlugin *const *module = np_registry_modules(plugins); *module; module++)
        add_plugin(formulas, *module);
    return formulas;
}

void np_work_formulas_free(NpWorkFormulas *formulas)
{
    g_array_unref(formulas->sections);
    g_clear_pointer(&formulas->of_counters, np_program_free);
    np_row_set_clear(&formulas->operators);
    np_row_set_clear(&formulas->collectives);
    g_free(formulas);
}

void np_work_formulas_want_counters(const NpWorkFormulas *formulas, NpPipeline *pipeline)
{
    for (size_t i = 0; formulas->of_counters && i < formulas->reading->counter_count; i++) {
        if (np_program_reads(formulas->of_counters, i))
            np_pipeline_want_column(pipeline, NP_TABLE_TASKS, NP_TASK_WIDTH + i);
    }
}

static NpWorkAmount run(const NpProgram *program, const double *inputs)
{
    double results[G_N_ELEMENTS(keys)];
    np_program_run(program, inputs, results);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        results[i] = results[i] > 0 && isfinite(results[i]) ? results[i] : NAN;
    return (NpWorkAmount){results[0], results[1], results[2], results[3]};
}

NpWorkAmount np_work_by_counters(const NpWorkFormulas *formulas, const npuprof_cell *task)
{
    if (!formulas->of_counters || !(task[NP_TASK_FLAGS].integer & NP_TASK_COUNTED))
        return unknown_amount;
    double inputs[NP_MAX_COLUMNS];
    for (size_t i = 0; i < MIN(formulas->reading->counter_count, NP_MAX_COLUMNS); i++)
        inputs[i] = npuprof_is_known(task[NP_TASK_WIDTH + i]) ? task[NP_TASK_WIDTH + i].real : NAN;
    return run(formulas->of_counters, inputs);
}

static const char *text_of(const NpWorkFormulas *formulas, npuprof_cell cell)
{
    return npuprof_is_known(cell) ? np_names_text(formulas->names, np_cell_name(cell)) : NULL;
}

/* The first that names the type, or NULL. */
static const Section *find_section(const NpWorkFormulas *formulas, npuprof_cell type)
{
    for (guint i = 0; npuprof_is_known(type) && i < formulas->sections->len; i++) {
        const Section *section = &g_array_index(formulas->sections, Section, i);
        if (section->program && np_patterns_match(section->types, text_of(formulas, type)))
            return section;
    }
    return NULL;
}

static double property_of(const GArray *tensors, const TensorInput *input)
{
    static const NpTensor absent = {.rows = NAN, .columns = NAN};
    const NpTensor *tensor =
        input->tensor < tensors->len ? &g_array_index(tensors, NpTensor, input->tensor) : &absent;
    const double values[OF_SHAPE] = {tensor->rank, tensor->elements, tensor->rows, tensor->columns};
    if (input->property < OF_SHAPE)
        return values[input->property];
    unsigned dimension = input->property - OF_SHAPE;
    return dimension < tensor->rank ? tensor->shape[dimension] : NAN;
}

static double bytes_of(const GArray *tensors)
{
    double bytes = tensors->len > 0 ? 0 : NAN;
    for (guint i = 0; i < tensors->len; i++)
        bytes += g_array_index(tensors, NpTensor, i).bytes;
    return bytes;
}

/* `lists` are the shapes, types and formats, as they follow each other in `tasks`. */
static GArray *tensors_of(const NpWorkFormulas *formulas, const npuprof_cell *lists)
{
    return np_tensors_parse(text_of(formulas, lists[0]), text_of(formulas, lists[1]),
                            text_of(formulas, lists[2]));
}

/* What one cube core does in a cycle, for the type of the operator's first input. */
static double flops_per_cycle(const NpWorkFormulas *formulas, const npuprof_cell *task)
{
    const char *types = text_of(formulas, task[NP_TASK_INPUT_DATA_TYPES]);
    if (!types || !formulas->reading->plugin)
        return NAN;
    g_autofree char *type = g_strndup(types, strcspn(types, ";"));
    const NpReading *reading = formulas->reading;
    return np_peak_operations_per_s(reading->plugin, NULL, "cube", type, 1, 1) / 1e6;
}

static NpWorkAmount work_out_operator(const NpWorkFormulas *formulas, const Section *section,
                                      const npuprof_cell *task)
{
    g_autoptr(GArray) in = tensors_of(formulas, task + NP_TASK_INPUT_SHAPES);
    g_autoptr(GArray) out = tensors_of(formulas, task + NP_TASK_OUTPUT_SHAPES);
    g_autofree double *inputs = g_new(double, FIXED_INPUTS + section->inputs->len);
    inputs[INPUT_TENSOR_BYTES] = bytes_of(in) + bytes_of(out);
    inputs[INPUT_COUNT_BYTES] = inputs[INPUT_RANKS] = NAN;
    for (guint i = 0; i < section->inputs->len; i++) {
        const TensorInput *input = &g_array_index(section->inputs, TensorInput, i);
        inputs[FIXED_INPUTS + i] = property_of(input->is_output ? out : in, input);
    }
    NpWorkAmount amount = run(section->program, inputs);
    if (isnan(amount.cube_cycles))
        amount.cube_cycles = amount.flops / flops_per_cycle(formulas, task);
    return amount;
}

static double number_of(npuprof_cell cell)
{
    return npuprof_is_known(cell) ? (double)cell.integer : NAN;
}

static NpWorkAmount work_out_collective(const NpWorkFormulas *formulas G_GNUC_UNUSED,
                                        const Section *section, const npuprof_cell *collective)
{
    g_autofree double *inputs = g_new(double, FIXED_INPUTS + section->inputs->len);
    for (guint i = 0; i < FIXED_INPUTS + section->inputs->len; i++)
        inputs[i] = NAN;
    npuprof_cell type = collective[NP_COLLECTIVE_DATA_TYPE];
    if (npuprof_is_known(type))
        inputs[INPUT_COUNT_BYTES] =
            number_of(collective[NP_COLLECTIVE_COUNT]) *
            np_element_bytes(np_enum_name(NP_ENUM_HCCL_DATA_TYPE, (uint32_t)type.integer));
    inputs[INPUT_RANKS] = number_of(collective[NP_COLLECTIVE_GROUP_SIZE]);
    return run(section->program, inputs);
}

typedef NpWorkAmount WorkOut(const NpWorkFormulas *formulas, const Section *section,
                             const npuprof_cell *row);

static NpWorkAmount recall(const NpWorkFormulas *formulas, NpRowSet *memory, const Remembered *call,
                           WorkOut *work_out, const npuprof_cell *row)
{
    const Remembered *known = np_row_set_lookup(memory, call->key);
    if (known)
        return known->amount;
    if (memory->rows->len == MOST_REMEMBERED) {
        np_row_set_clear(memory);
        *memory = np_row_set(sizeof(Remembered), offsetof(Remembered, amount));
    }
    const Section *section = find_section(formulas, call->key[0]);
    Remembered *added = np_row_set_get(memory, call->key);
    added->amount = section ? work_out(formulas, section, row) : unknown_amount;
    return added->amount;
}

NpWorkAmount np_work_by_shapes(NpWorkFormulas *formulas, const npuprof_cell *task)
{
    if (!npuprof_is_known(task[NP_TASK_INPUT_SHAPES]))
        return unknown_amount;
    Remembered call = {{task[NP_TASK_TYPE]}};
    memcpy(call.key + 1, task + NP_TASK_INPUT_SHAPES, sizeof call.key - sizeof *call.key);
    return recall(formulas, &formulas->operators, &call, work_out_operator, task);
}

NpWorkAmount np_work_of_collective(NpWorkFormulas *formulas, const npuprof_cell *collective)
{
    const Remembered call = {{collective[NP_COLLECTIVE_TYPE], collective[NP_COLLECTIVE_DATA_TYPE],
                              collective[NP_COLLECTIVE_COUNT],
                              collective[NP_COLLECTIVE_GROUP_SIZE]}};
    return recall(formulas, &formulas->collectives, &call, work_out_collective, collective);
}
