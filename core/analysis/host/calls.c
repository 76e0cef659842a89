#include "analysis/host/calls.h"

#include "analysis/enums.h"
#include "analysis/rules/calls.h"
#include "plugin/vendor-names.h"

static guint hash_function(const void *key)
{
    const NpFunction *function = key;
    return (function->type + function->level * 0x10001U) * 0x9E3779B1U;
}

static gboolean functions_equal(const void *first, const void *second)
{
    const NpFunction *a = first, *b = second;
    return a->type == b->type && a->level == b->level;
}

NpOpenCalls *np_open_calls_new(NpHostInput *input)
{
    NpOpenCalls *calls = g_new0(NpOpenCalls, 1);
    calls->input = input;
    calls->zero = np_names_add(input->names, "0");
    calls->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    calls->functions = g_hash_table_new_full(hash_function, functions_equal, g_free, NULL);
    return calls;
}

static void end_call(NpOpenCalls *calls, NpHostThread *thread)
{
    NpScope *scope = thread->open[--thread->depth].scope;
    if (scope)
        np_scope_release(&calls->spare_scopes, scope);
}

static void clear_thread(void *id G_GNUC_UNUSED, void *value, void *user)
{
    NpOpenCalls *calls = user;
    NpHostThread *thread = value;
    while (thread->depth > 0)
        end_call(calls, thread);
    np_scope_release(&calls->spare_scopes, thread->annotation);
    g_free(thread->open);
}

void np_open_calls_free(NpOpenCalls *calls)
{
    g_hash_table_foreach(calls->threads, clear_thread, calls);
    g_hash_table_unref(calls->threads);
    g_hash_table_unref(calls->functions);
    np_scopes_free(calls->spare_scopes);
    g_free(calls);
}

NpHostThread *np_open_calls_find_thread(NpOpenCalls *calls, uint32_t id)
{
    NpHostThread *thread = g_hash_table_lookup(calls->threads, GUINT_TO_POINTER(id));
    if (!thread) {
        thread = g_new(NpHostThread, 1);
        *thread = (NpHostThread){.id = id, .load_end_ns = INT64_MIN};
        g_hash_table_insert(calls->threads, GUINT_TO_POINTER(id), thread);
    }
    return calls->last_thread = thread;
}

static NpFunction *new_function(const NpHostInput *input, uint32_t level, uint32_t type)
{
    NpName type_name = np_dictionary_type(&input->dictionary, level, type)
                           ?: np_names_add_number(input->names, type);
    const char *name = np_names_text(input->names, type_name);
    NpFunction *function = g_new(NpFunction, 1);
    *function = (NpFunction){
        .level = level,
        .type = type,
        .level_name = np_enum_add_name(input->names, NP_ENUM_LEVEL, level),
        .type_name = type_name,
        .mode = level == MSPROF_REPORT_ACL_LEVEL
                    ? np_enum_add_name(input->names, NP_ENUM_ACL_FAMILY, type >> 16)
                    : type_name,
        .has_arrow = level == MSPROF_REPORT_NODE_LEVEL || np_name_means(name, NP_MEANS_EVENT_CALL),
        .is_master = np_is_master_call(type, name),
        .is_step = np_name_means(name, NP_MEANS_STEP),
        .loads_model = np_name_means(name, NP_MEANS_MODEL_LOAD),
    };
    return function;
}

static const NpFunction *find_function(NpOpenCalls *calls, uint32_t level, uint32_t type)
{
    NpFunction key = {level, type};
    const NpFunction **cached = &calls->cached_functions[hash_function(&key) >> 24];
    if (*cached && functions_equal(*cached, &key))
        return *cached;
    NpFunction *function = g_hash_table_lookup(calls->functions, &key);
    if (!function) {
        function = new_function(calls->input, level, type);
        g_hash_table_add(calls->functions, function);
    }
    return *cached = function;
}

static NpName name_item(NpOpenCalls *calls, const NpFunction *function, uint64_t item)
{
    if (item == 0)
        return calls->zero;
    /* Other node calls have a number there, such as a step's. */
    if (function->level == MSPROF_REPORT_HCCL_NODE_LEVEL ||
        (function->level == MSPROF_REPORT_NODE_LEVEL &&
         function->type == MSPROF_REPORT_NODE_LAUNCH_TYPE))
        return np_host_input_name(calls->input, item, true);
    return np_host_input_name(calls->input, item, false);
}

/* At the limit, the calls that have ended go; if none has, the outermost does. */
static void make_room(NpOpenCalls *calls, NpHostThread *thread, uint64_t ticks)
{
    if (thread->capacity < NP_MAX_CALL_DEPTH) {
        thread->capacity = MAX(2 * thread->capacity, 4);
        thread->open = g_renew(NpOpenCall, thread->open, thread->capacity);
        return;
    }
    uint32_t dropped = 0;
    for (uint32_t i = 0; i < thread->depth && thread->open[dropped].end_ticks > ticks; i++)
        if (thread->open[i].end_ticks <= ticks)
            dropped = i;
    np_scope_release(&calls->spare_scopes, thread->open[dropped].scope);
    memmove(&thread->open[dropped], &thread->open[dropped + 1],
            (--thread->depth - dropped) * sizeof *thread->open);
}

void np_open_calls_begin(NpOpenCalls *calls, const NpHostCursor *cursor, const NpDueRecord *due,
                         NpHostCall *call)
{
    const NpCallRecord *record = np_host_cursor_record(cursor, due);
    NpHostThread *thread = np_open_calls_thread(calls, record->call.threadId);
    while (thread->depth > 0 && thread->open[thread->depth - 1].end_ticks <= due->ticks)
        end_call(calls, thread);
    if (thread->depth == thread->capacity)
        make_room(calls, thread, due->ticks);
    uint32_t around = thread->depth;
    while (around > 0 && thread->open[around - 1].end_ticks < due->end_ticks)
        around--;

    const NpFunction *function = find_function(calls, record->call.level, record->call.type);
    int64_t end_ns = np_host_input_ns(calls->input, due->end_ticks);
    if (function->loads_model)
        thread->load_end_ns = MAX(thread->load_end_ns, end_ns);
    NpName item = name_item(calls, function, record->call.itemId);
    int64_t start_ns = np_host_input_ns(calls->input, due->ticks);
    NpOpenCall *open = &thread->open[thread->depth++];
    const NpHostCall begun = {
        .start_ns = start_ns,
        .end_ns = end_ns,
        .id = calls->count++,
        .parent = around > 0 ? thread->open[around - 1].call.id : NPUPROF_UNKNOWN,
        .function = function,
        .thread = thread->id,
        .item = item,
        .has_arrow = function->has_arrow,
        .in_model_load = end_ns <= thread->load_end_ns,
    };
    open->call = begun;
    *call = begun;
    open->end_ticks = due->end_ticks;
    open->scope = NULL;
    open->is_static = cursor->is_static;
}

static void enter(NpCallNest *nest, NpOpenCall *open)
{
    uint32_t level = open->call.function->level;
    if (level == MSPROF_REPORT_NODE_LEVEL && !nest->node)
        nest->node = open;
    else if (level == MSPROF_REPORT_MODEL_LEVEL && !nest->model)
        nest->model = open;
    else if (level == MSPROF_REPORT_HCCL_NODE_LEVEL && !nest->communication)
        nest->communication = open;
    else if (level != MSPROF_REPORT_ACL_LEVEL)
        return;
    if (!nest->innermost)
        nest->innermost = open;
}

NpCallNest np_open_calls_nest(NpOpenCalls *calls, NpHostThread *thread, uint64_t ticks)
{
    while (thread->depth > 0 && thread->open[thread->depth - 1].end_ticks < ticks)
        end_call(calls, thread);
    NpCallNest nest = {0};
    for (uint32_t i = thread->depth; i-- > 0;)
        if (ticks <= thread->open[i].end_ticks)
            enter(&nest, &thread->open[i]);
    return nest;
}
