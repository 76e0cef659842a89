#include "collect/names.h"

#include "base/guest.h"
#include "collect/record.h"

#include <inttypes.h>
#include <npuprof/compat/prof_records.h>
#include <stdio.h>
#include <stdlib.h>

/*
 * No GLib here: the program's threads look names up without a lock, a forked child may still ask
 * for hashes, and malloc may fail without harm.
 */

enum {
    FIRST_TABLE_BITS = 10,
    LINE_MAX_SIZE = NP_NAME_MAX + 32
};

typedef struct {
    uint64_t key;
    _Atomic(const char *) text; /* NULL: free. Released after `key` is stored. */
} Slot;

/* Open addressing. An outgrown table is kept, as a reader may still be in it. */
typedef struct Table {
    struct Table *outgrown;
    unsigned bits;
    Slot slots[];
} Table;

typedef struct {
    _Atomic(Table *) table; /* Released when filled. */
    size_t count;
    NpEntryKind kind;
} Dictionary;

/* A type's earlier names stay valid too. */
typedef struct Text {
    struct Text *previous;
    char bytes[];
} Text;

static const struct {
    uint16_t level;
    uint32_t type;
    const char *name;
} built_in_types[] = {
    {MSPROF_REPORT_MODEL_LEVEL, MSPROF_REPORT_MODEL_GRAPH_ID_MAP_TYPE, "graph_id_map"},
    {MSPROF_REPORT_MODEL_LEVEL, MSPROF_REPORT_MODEL_LOGIC_STREAM_TYPE, "logic_stream_info"},
    {MSPROF_REPORT_MODEL_LEVEL, MSPROF_REPORT_MODEL_EXEOM_TYPE, "model_exeom"},
    {MSPROF_REPORT_NODE_LEVEL, MSPROF_REPORT_NODE_BASIC_INFO_TYPE, "node_basic_info"},
    {MSPROF_REPORT_NODE_LEVEL, MSPROF_REPORT_NODE_TENSOR_INFO_TYPE, "tensor_info"},
    {MSPROF_REPORT_NODE_LEVEL, MSPROF_REPORT_NODE_FUSION_OP_INFO_TYPE, "fusion_op_info"},
    {MSPROF_REPORT_NODE_LEVEL, MSPROF_REPORT_NODE_CONTEXT_ID_INFO_TYPE, "context_id_info"},
    {MSPROF_REPORT_NODE_LEVEL, MSPROF_REPORT_NODE_LAUNCH_TYPE, "launch"},
    {MSPROF_REPORT_NODE_LEVEL, MSPROF_REPORT_NODE_TASK_MEMORY_TYPE, "task_memory_info"},
    {MSPROF_REPORT_NODE_LEVEL, MSPROF_REPORT_NODE_ATTR_INFO_TYPE, "node_attr_info"},
    {MSPROF_REPORT_NODE_LEVEL, MSPROF_REPORT_NODE_STATIC_OP_MEM_TYPE, "static_op_mem"},
    {MSPROF_REPORT_HCCL_NODE_LEVEL, MSPROF_REPORT_HCCL_MASTER_TYPE, "master"},
    {MSPROF_REPORT_HCCL_NODE_LEVEL, MSPROF_REPORT_HCCL_SLAVE_TYPE, "slave"},
    {MSPROF_REPORT_TX_LEVEL, MSPROF_REPORT_TX_BASE_TYPE, "msproftx"},
};

/* Guards additions. Taken before the pool's lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Dictionary names = {.kind = NP_ENTRY_NAME}, types = {.kind = NP_ENTRY_TYPE_NAME};
static Text *newest_text;
static NpAudience audience;

/* The slot with this key, or else the free one where it would go. */
static inline Slot *find_slot(Table *table, uint64_t key, const char **text)
{
    size_t mask = ((size_t)1 << table->bits) - 1;
    size_t index = (key * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - table->bits);
    for (;; index = (index + 1) & mask) {
        Slot *slot = &table->slots[index];
        *text = atomic_load_explicit(&slot->text, memory_order_acquire);
        if (!*text || slot->key == key)
            return slot;
    }
}

static inline const char *look_up(Dictionary *dictionary, uint64_t key)
{
    Table *table = atomic_load_explicit(&dictionary->table, memory_order_acquire);
    const char *text = NULL;
    if (table)
        find_slot(table, key, &text);
    return text;
}

/* Returns whether the key is new. */
static bool store(Table *table, uint64_t key, const char *text)
{
    const char *old;
    Slot *slot = find_slot(table, key, &old);
    if (!old)
        slot->key = key;
    atomic_store_explicit(&slot->text, text, memory_order_release);
    return !old;
}

static bool make_room(Dictionary *dictionary)
{
    Table *old = dictionary->table;
    size_t capacity = old ? (size_t)1 << old->bits : 0;
    if (dictionary->count < capacity / 2)
        return true;
    unsigned bits = old ? old->bits + 1 : FIRST_TABLE_BITS;
    Table *table = calloc(1, sizeof(Table) + (sizeof(Slot) << bits));
    if (!table)
        return false;
    table->outgrown = old;
    table->bits = bits;
    for (size_t i = 0; i < capacity; i++)
        if (old->slots[i].text)
            store(table, old->slots[i].key, old->slots[i].text);
    atomic_store_explicit(&dictionary->table, table, memory_order_release);
    return true;
}

static size_t format_line(char line[LINE_MAX_SIZE], NpEntryKind kind, uint64_t key,
                          const char *text)
{
    char *end =
        line + (kind == NP_ENTRY_NAME ? snprintf(line, LINE_MAX_SIZE, "%" PRIu64 ":", key)
                                      : snprintf(line, LINE_MAX_SIZE,
                                                 "%u_%u:", (uint32_t)(key >> 32), (uint32_t)key));
    for (; *text; text++)
        *end++ = *text == '\n' || *text == '\r' ? ' ' : *text;
    *end++ = '\n';
    return end - line;
}

/* The line is recorded first: another thread may use the name as soon as it is in the table. */
static void add(Dictionary *dictionary, uint64_t key, const char *bytes, size_t length)
{
    static char line[LINE_MAX_SIZE];
    length = length < NP_NAME_MAX ? length : NP_NAME_MAX;
    Text *text = make_room(dictionary) ? malloc(sizeof(Text) + length + 1) : NULL;
    if (!text)
        return;
    text->previous = newest_text;
    newest_text = text;
    memcpy(text->bytes, bytes, length);
    text->bytes[length] = '\0';
    if (audience)
        np_record(audience, dictionary->kind, false, line,
                  format_line(line, dictionary->kind, key, text->bytes));
    dictionary->count += store(dictionary->table, key, text->bytes);
}

__attribute__((noinline)) static void add_name(uint64_t hash, const char *text, size_t length)
{
    NP_KEEP_ERRNO;
    pthread_mutex_lock(&lock);
    if (!look_up(&names, hash))
        add(&names, hash, text, length);
    pthread_mutex_unlock(&lock);
}

uint64_t np_name_intern(const char *text, size_t length)
{
    uint64_t hash = np_name_hash(text, length);
    if (!look_up(&names, hash))
        add_name(hash, text, length);
    return hash;
}

const char *np_name_lookup(uint64_t hash)
{
    return look_up(&names, hash);
}

static uint64_t type_key(uint16_t level, uint32_t type)
{
    return (uint64_t)level << 32 | type;
}

void np_type_register(uint16_t level, uint32_t type, const char *name)
{
    NP_KEEP_ERRNO;
    pthread_mutex_lock(&lock);
    const char *known = np_type_lookup(level, type);
    if (!known || strncmp(known, name, NP_NAME_MAX) != 0)
        add(&types, type_key(level, type), name, strlen(name));
    pthread_mutex_unlock(&lock);
}

const char *np_type_lookup(uint16_t level, uint32_t type)
{
    return look_up(&types, type_key(level, type));
}

void np_names_record_for(NpAudience consumer, bool record)
{
    pthread_mutex_lock(&lock);
    audience = record ? audience | consumer : audience & ~consumer;
    pthread_mutex_unlock(&lock);
}

bool np_names_visit(NpEntryKind dictionary, NpLineVisitor visit, void *data)
{
    Table *table = atomic_load_explicit(dictionary == NP_ENTRY_NAME ? &names.table : &types.table,
                                        memory_order_acquire);
    char line[LINE_MAX_SIZE];
    for (size_t i = 0; table && i < (size_t)1 << table->bits; i++) {
        const char *text = atomic_load_explicit(&table->slots[i].text, memory_order_acquire);
        if (text && !visit(data, line, format_line(line, dictionary, table->slots[i].key, text)))
            return false;
    }
    return true;
}

/* The tables are sound at every instant, so a child needs only a fresh lock. */
static void unlock_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    audience = 0;
}
NP_IN_FORKED_CHILD(unlock_in_child)

__attribute__((constructor)) static void start_names(void)
{
    for (size_t i = 0; i < sizeof built_in_types / sizeof *built_in_types; i++)
        np_type_register(built_in_types[i].level, built_in_types[i].type, built_in_types[i].name);
}
