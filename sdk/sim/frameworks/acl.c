/* ACL's public functions: each reports its call and forwards to its Impl. */
#include "acl-impl.h"

enum {
    MODULE_ACL = 48
};

#define NUMBER(name, parameters, arguments) CALL_##name,
enum {
    NPUPROF_SIM_ACL_FUNCTIONS(NUMBER) CALL_COUNT
};

#define NAME(name, parameters, arguments) {MSPROF_REPORT_ACL_LEVEL, 0, #name},
static SimTypeName names[CALL_COUNT + 1] = {NPUPROF_SIM_ACL_FUNCTIONS(NAME)};

static SimModule module = {names};

/* An operator type has two calls: the query of its workspace, and then its execution. */
typedef struct {
    uint32_t query_type;
    unsigned starts; /* The module's count of starts when these names were registered. */
} OperatorCalls;

static pthread_mutex_t operators_mutex = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *operators; /* OperatorCalls by operator type. */

static int32_t obey(uint32_t kind, void *data, uint32_t size)
{
    sim_module_obey(&module, kind, data, size);
    return 0;
}

static uint32_t family_of(const char *name)
{
    if (g_str_has_prefix(name, "aclrt"))
        return MSPROF_REPORT_ACL_RUNTIME_BASE_TYPE;
    return g_str_has_prefix(name, "aclmdl") ? MSPROF_REPORT_ACL_MODEL_BASE_TYPE
                                            : MSPROF_REPORT_ACL_OTHERS_BASE_TYPE;
}

__attribute__((constructor)) static void register_module(void)
{
    operators = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < CALL_COUNT; i++)
        names[i].type = family_of(names[i].name) + i;
    if (sim_prof.MsprofRegisterCallback)
        sim_prof.MsprofRegisterCallback(MODULE_ACL, obey);
}

static bool is_on(void)
{
    return sim_module_wants(&module, SIM_ANY, PROF_ACL_API_MASK);
}

/* aclFinalize ends the capture, so its own call cannot be in it. */
#define FORWARD(name, parameters, arguments)                                                       \
    aclError name parameters                                                                       \
    {                                                                                              \
        SIM_CALL_SCOPE(is_on() && strcmp(#name, "aclFinalize") != 0, MSPROF_REPORT_ACL_LEVEL,      \
                       names[CALL_##name].type);                                                   \
        return name##Impl arguments;                                                               \
    }
NPUPROF_SIM_ACL_FUNCTIONS(FORWARD)

const char *aclrtGetSocName(void)
{
    return sim_soc();
}

static uint32_t query_type_of(const char *operator_type)
{
    SIM_HOLD(&operators_mutex);
    OperatorCalls *calls = g_hash_table_lookup(operators, operator_type);
    if (!calls) {
        calls = g_new0(OperatorCalls, 1);
        calls->query_type = MSPROF_REPORT_ACL_NN_BASE_TYPE + 2 * g_hash_table_size(operators);
        g_hash_table_insert(operators, g_strdup(operator_type), calls);
    }
    if (calls->starts != module.starts) {
        calls->starts = module.starts;
        g_autofree char *execution = g_strconcat("aclnn", operator_type, NULL);
        g_autofree char *query = g_strconcat(execution, "GetWorkspaceSize", NULL);
        sim_prof.MsprofRegTypeInfo(MSPROF_REPORT_ACL_LEVEL, calls->query_type, query);
        sim_prof.MsprofRegTypeInfo(MSPROF_REPORT_ACL_LEVEL, calls->query_type + 1, execution);
    }
    return calls->query_type;
}

aclError npuprof_sim_op_execute(const npuprof_sim_op *op, aclrtStream stream)
{
    bool on = is_on();
    SimCall query = sim_call_begin(on, MSPROF_REPORT_ACL_LEVEL, on ? query_type_of(op->type) : 0);
    sim_call_end(&query);
    SIM_CALL_SCOPE(on, MSPROF_REPORT_ACL_LEVEL, query.type + 1);
    return npuprof_sim_ge_launch(op, stream);
}
