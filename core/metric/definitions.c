#include "metric/definitions.h"

#include "base/error.h"
#include "base/strv.h"
#include "config/ini.h"

#include <fnmatch.h>
#include <string.h>

#define METRIC_SECTION "metric."
#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
#define ALL_SIDES ((1U << NPUPROF_MAX_SIDES) - 1)

enum {
    MAX_METRICS = 48,
    MAX_COLUMNS = 256,
};

/* In the order of the bits of NpColumnWord, and of npuprof_pipe_role. */
static const char *const column_words[] = {"unprefixed",  "if_not_zero", "if_one_kind",
                                           "no_database", "no_totals",   NULL};
static const char *const pipe_roles[] = {"other", "arithmetic", "scalar", "memory", NULL};

static const char *const list_keys[] = {"task", "op", "default", "passes", "timeline", NULL};

typedef struct {
    NpDefinitions *definitions;
    const char *path; /* Kept in the definitions' texts. */
    bool is_manifest; /* A manifest also has sections that are not about metrics. */
} Reading;

static const char *keep(const Reading *reading, const char *text)
{
    return g_string_chunk_insert(reading->definitions->texts, text);
}

static NpFormula formula_of(const Reading *reading, const NpIniEntry *entry)
{
    return (NpFormula){keep(reading, entry->value), reading->path, entry->line};
}

static GStrv split_words(const char *text, const char *separators)
{
    g_auto(GStrv) pieces = g_strsplit_set(text, separators, -1);
    g_autoptr(GPtrArray) words = np_strv_new();
    for (char **piece = pieces; *piece; piece++)
        if (**piece)
            np_strv_add(words, *piece);
    return np_strv_end(words);
}

static int place_among(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++)
        if (g_ascii_strcasecmp(words[i], word) == 0)
            return i;
    return -1;
}

static bool is_word(const char *text)
{
    return *text && !text[strspn(text, WORD_CHARACTERS)];
}

static unsigned side_with_prefix(const NpDefinitions *definitions, const char *prefix)
{
    unsigned side = 0;
    while (side < definitions->kind_count &&
           g_ascii_strcasecmp(definitions->kinds[side].prefix, prefix) != 0)
        side++;
    return side;
}

static gboolean take_kind(const Reading *reading, const NpIniEntry *entry, GError **error)
{
    NpDefinitions *definitions = reading->definitions;
    unsigned side = side_with_prefix(definitions, entry->key);
    if (!is_word(entry->key) || !is_word(entry->value))
        return np_fail(error, NP_ERROR_INVALID,
                       "a kind of core has a prefix and a name of one word, as in aic = cube");
    if (side == NPUPROF_MAX_SIDES)
        return np_fail(error, NP_ERROR_INVALID, "a chip has at most %d kinds of core",
                       NPUPROF_MAX_SIDES);
    definitions->kinds[side] = (NpCoreKind){keep(reading, entry->key), keep(reading, entry->value)};
    definitions->kind_count = MAX(definitions->kind_count, side + 1);
    return TRUE;
}

static gboolean take_pipe(const Reading *reading, const NpIniEntry *entry, GError **error)
{
    g_auto(GStrv) words = split_words(entry->written_key, " \t");
    int role = g_strv_length(words) == 2 ? place_among(pipe_roles, words[0]) : -1;
    if (role < 0)
        return np_fail(error, NP_ERROR_INVALID,
                       "'%s' must be arithmetic, scalar, memory or other, and then a pipe's name",
                       entry->written_key);
    const npuprof_pipe pipe = {keep(reading, words[1]), (npuprof_pipe_role)role,
                               keep(reading, entry->value)};
    g_array_prepend_val(reading->definitions->pipes, pipe);
    return TRUE;
}

static gboolean refuse_repeat(const char *name, const NpFormula *earlier, GError **error)
{
    return np_fail(error, NP_ERROR_INVALID, "%s is already defined in line %d", name,
                   earlier->line);
}

static gboolean take_term(const Reading *reading, const NpIniEntry *entry, GError **error)
{
    g_auto(GStrv) words = split_words(entry->written_key, " \t(,)");
    guint count = g_strv_length(words);
    bool sound = count == 1 ||
                 (count > 1 && count <= 1 + NP_MAX_OPERANDS && g_str_has_suffix(entry->key, ")"));
    for (guint i = 0; i < count; i++)
        sound &= np_formula_is_free_name(words[i]);
    if (!sound)
        return np_fail(error, NP_ERROR_INVALID,
                       "'%s' must be a name that the language does not use, or one with up to %d "
                       "parameters, as in share(a, b)",
                       entry->written_key, NP_MAX_OPERANDS);
    const NpTerm *earlier = g_hash_table_lookup(reading->definitions->terms, words[0]);
    if (earlier && earlier->formula.path == reading->path)
        return refuse_repeat(words[0], &earlier->formula, error);
    NpTerm *term = g_new0(NpTerm, 1);
    term->formula = formula_of(reading, entry);
    for (guint i = 1; i < count; i++)
        term->parameters[i - 1] = keep(reading, words[i]);
    g_hash_table_insert(reading->definitions->terms, (char *)keep(reading, words[0]), term);
    return TRUE;
}

/* A later file's column takes the place of an earlier one's, or removes it with an empty value. */
static gboolean put_column(GArray *columns, const NpDefinition *column, GError **error)
{
    for (guint i = 0; i < columns->len; i++) {
        NpDefinition *earlier = &g_array_index(columns, NpDefinition, i);
        if (!g_str_equal(earlier->name, column->name) || !(earlier->sides & column->sides))
            continue;
        if (earlier->formula.path == column->formula.path)
            return refuse_repeat(column->name, &earlier->formula, error);
        *earlier = *column;
        if (!*column->formula.text)
            g_array_remove_index(columns, i);
        return TRUE;
    }
    if (!*column->formula.text)
        return np_fail(error, NP_ERROR_INVALID, "%s has no formula", column->name);
    g_array_append_vals(columns, column, 1);
    return columns->len <= MAX_COLUMNS ||
           np_fail(error, NP_ERROR_INVALID, "a section has at most %d columns", MAX_COLUMNS);
}

static gboolean put_pipe(const Reading *reading, GArray *columns, NpDefinition column,
                         GError **error)
{
    static const char *const parts[][2] = {{"time", "_time(us)"}, {"ratio", "_ratio"}};
    column.pipe = column.name;
    if (!is_word(column.pipe))
        return np_fail(error, NP_ERROR_INVALID, "the pipe %s may have no unit", column.pipe);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *name = g_strconcat(column.pipe, parts[i][1], NULL);
        column.name = keep(reading, name);
        column.function = parts[i][0];
        if (!put_column(columns, &column, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean take_column(const Reading *reading, const NpIniEntry *entry, GArray *columns,
                            GError **error)
{
    g_auto(GStrv) words = split_words(entry->written_key, " \t");
    NpDefinition column = {.formula = formula_of(reading, entry)};
    bool is_pipe = false;
    char **word = words;
    for (; *word && word[1]; word++) {
        unsigned side = side_with_prefix(reading->definitions, *word);
        int flag = place_among(column_words, *word);
        if (side < reading->definitions->kind_count)
            column.sides |= 1U << side;
        else if (flag >= 0)
            column.words |= 1U << flag;
        else if (g_ascii_strcasecmp(*word, "pipe") == 0)
            is_pipe = true;
        else
            return np_fail(error, NP_ERROR_INVALID,
                           "'%s' is neither a prefix in [cores] nor a word such as pipe or "
                           "unprefixed; a column's name has no blanks",
                           *word);
    }
    const char *name = *word ? *word : "";
    size_t length = strspn(name, WORD_CHARACTERS);
    if (!length || name[length + strspn(name + length, WORD_CHARACTERS "()%/")] ||
        (name[length] && name[length] != '('))
        return np_fail(error, NP_ERROR_INVALID,
                       "a column's name is letters, digits and _, and then its unit in brackets; "
                       "not '%s'",
                       name);
    column.name = keep(reading, name);
    column.sides = column.sides ? column.sides : ALL_SIDES;
    return is_pipe ? put_pipe(reading, columns, column, error)
                   : put_column(columns, &column, error);
}

static GArray *new_columns(void)
{
    return g_array_new(FALSE, FALSE, sizeof(NpDefinition));
}

static gboolean take_metric(const Reading *reading, const NpIniEntry *entry, GError **error)
{
    g_autofree char *section = g_strstrip(g_strdup(entry->written_section));
    const char *name = section + strlen(METRIC_SECTION);
    if (!is_word(name))
        return np_fail(error, NP_ERROR_INVALID,
                       "a metric's name is letters, digits and _; not '%s'", name);
    const NpMetric *metric = np_definitions_metric(reading->definitions, name);
    if (!metric) {
        if (reading->definitions->metrics->len == MAX_METRICS)
            return np_fail(error, NP_ERROR_INVALID, "a chip has at most %d metrics", MAX_METRICS);
        NpMetric *added = g_new(NpMetric, 1);
        *added = (NpMetric){keep(reading, name), new_columns()};
        g_ptr_array_add(reading->definitions->metrics, added);
        metric = added;
    }
    return take_column(reading, entry, metric->columns, error);
}

static gboolean take_entry(const NpIniEntry *entry, void *data, GError **error)
{
    static const struct {
        const char *section;
        gboolean (*take)(const Reading *reading, const NpIniEntry *entry, GError **error);
        size_t list; /* Without `take`, the offset of the list that gets the section's columns. */
    } sections[] = {
        {"terms", take_term},
        {"cores", take_kind},
        {"pipes", take_pipe},
        {"paths", NULL, offsetof(NpDefinitions, paths)},
        {"roofline", NULL, offsetof(NpDefinitions, roofline)},
        {"checks", NULL, offsetof(NpDefinitions, checks)},
    };
    const Reading *reading = data;
    if (g_str_has_prefix(entry->section, METRIC_SECTION))
        return take_metric(reading, entry, error);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        if (!g_str_equal(entry->section, sections[i].section))
            continue;
        if (sections[i].take)
            return sections[i].take(reading, entry, error);
        return take_column(reading, entry,
                           G_STRUCT_MEMBER(GArray *, reading->definitions, sections[i].list),
                           error);
    }
    if (reading->is_manifest && g_str_equal(entry->section, "metrics"))
        return place_among(list_keys, entry->key) >= 0 ||
               np_fail(error, NP_ERROR_INVALID,
                       "[metrics] has the keys task, op, default, passes and timeline, not '%s'",
                       entry->written_key);
    return (reading->is_manifest && !g_str_has_prefix(entry->section, "metric")) ||
           np_fail(error, NP_ERROR_INVALID,
                   "[%s] is none of [metric.NAME], [terms], [cores], [pipes], [paths], [roofline] "
                   "and [checks]",
                   entry->written_section);
}

static gboolean read_file(NpDefinitions *definitions, const char *path, bool is_manifest,
                          GError **error)
{
    Reading reading = {definitions, g_string_chunk_insert(definitions->texts, path), is_manifest};
    return np_ini_read(path, take_entry, &reading, error);
}

char *np_definitions_find_file(const char *manifest, const char *installed, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(manifest);
    g_autofree char *beside = g_canonicalize_filename(name, folder);
    g_autofree char *shared = g_build_filename(installed, name, NULL);
    return g_file_test(beside, G_FILE_TEST_EXISTS) || !g_file_test(shared, G_FILE_TEST_EXISTS)
               ? g_steal_pointer(&beside)
               : g_steal_pointer(&shared);
}

static void free_metric(void *data)
{
    NpMetric *metric = data;
    g_array_unref(metric->columns);
    g_free(metric);
}

NpDefinitions *np_definitions_read(const char *manifest, const char *files, const char *installed,
                                   NpMetricUse use, GError **error)
{
    g_autoptr(NpDefinitions) definitions = g_new(NpDefinitions, 1);
    *definitions = (NpDefinitions){
        .metrics = g_ptr_array_new_with_free_func(free_metric),
        .terms = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .pipes = g_array_new(FALSE, FALSE, sizeof(npuprof_pipe)),
        .paths = new_columns(),
        .roofline = new_columns(),
        .checks = new_columns(),
        .texts = g_string_chunk_new(4096),
    };
    const char *const shared[] = {"cores.ini", use == NP_METRICS_OF_TASKS ? "task.ini" : "op.ini"};
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++) {
        g_autofree char *path = g_build_filename(installed, "metrics", shared[i], NULL);
        if (!read_file(definitions, path, false, error))
            return NULL;
    }
    g_auto(GStrv) names = split_words(files ? files : "", ",");
    for (char **name = names; *name; name++) {
        g_autofree char *path = np_definitions_find_file(manifest, installed, g_strstrip(*name));
        if (!read_file(definitions, path, false, error))
            return NULL;
    }
    return read_file(definitions, manifest, true, error) ? g_steal_pointer(&definitions) : NULL;
}

void np_definitions_free(NpDefinitions *definitions)
{
    if (!definitions)
        return;
    g_ptr_array_unref(definitions->metrics);
    g_hash_table_unref(definitions->terms);
    g_array_unref(definitions->pipes);
    g_array_unref(definitions->paths);
    g_array_unref(definitions->roofline);
    g_array_unref(definitions->checks);
    g_string_chunk_free(definitions->texts);
    g_free(definitions);
}

const NpMetric *np_definitions_metric(const NpDefinitions *definitions, const char *name)
{
    for (guint i = 0; name && i < definitions->metrics->len; i++) {
        const NpMetric *metric = definitions->metrics->pdata[i];
        if (g_ascii_strcasecmp(metric->name, name) == 0)
            return metric;
    }
    return NULL;
}

const npuprof_pipe *np_definitions_pipe(const NpDefinitions *definitions, const char *name)
{
    for (guint i = 0; i < definitions->pipes->len; i++) {
        const npuprof_pipe *pipe = &g_array_index(definitions->pipes, npuprof_pipe, i);
        if (fnmatch(pipe->name, name, 0) == 0)
            return pipe;
    }
    return NULL;
}
