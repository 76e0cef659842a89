#include "replay/ranks.h"

#include "base/strv.h"
#include "bus/lock.h"
#include "operator/folder.h"

#include <string.h>

/* No rank selects a later launch by the flags' counts alone, so the notes of a long job end here.
 */
#define LAUNCHES_NOTED_MAX 6000

/* The fields of a note, which are separated by spaces. */
enum {
    FIELD_KERNEL,
    FIELD_NUMBER, /* Counts the rank's launches of that kernel, from 1. */
    FIELD_RUNS,
    FIELD_DUMP, /* Relative to the folder; empty for a launch that was not selected. */
    FIELD_COUNT
};

static unsigned count_launch(uint32_t device, const char *kernel)
{
    static GHashTable *counts; /* Under the table lock. */
    char *key = g_strdup_printf("%u %s", device, kernel);
    NP_TABLES_SCOPE;
    if (!counts)
        counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1;
    g_hash_table_insert(counts, key, GUINT_TO_POINTER(number));
    return number;
}

void np_ranks_note_launch(const char *folder, uint32_t device, const char *kernel,
                          const NpSelectedLaunch *selected)
{
    unsigned number = count_launch(device, kernel);
    if (!selected && number > LAUNCHES_NOTED_MAX)
        return;
    g_autofree char *name = np_op_folder_name(kernel);
    g_autofree char *note =
        g_strdup_printf("%s %u %u %s", name, number, 1 + (selected ? selected->replays : 0),
                        selected ? selected->dump + strlen(folder) : "");
    np_op_folder_note(folder, NP_NOTE_RUNS, note);
}

/* What the ranks noted about the same launch. */
typedef struct {
    int fewest_runs, most_runs;
} Runs;

static Runs *runs_of(GHashTable *launches, char *const *fields)
{
    char *key = g_strjoin(" ", fields[FIELD_KERNEL], fields[FIELD_NUMBER], NULL);
    Runs *runs = g_hash_table_lookup(launches, key);
    if (runs) {
        g_free(key);
        return runs;
    }
    runs = g_new(Runs, 1);
    *runs = (Runs){G_MAXINT, 0};
    g_hash_table_insert(launches, key, runs);
    return runs;
}

static GPtrArray *read_notes(const char *folder)
{
    g_auto(GStrv) lines = np_op_folder_take_notes(folder, NP_NOTE_RUNS);
    GPtrArray *notes = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, " ", FIELD_COUNT);
        if (g_strv_length(fields) == FIELD_COUNT)
            g_ptr_array_add(notes, g_steal_pointer(&fields));
    }
    return notes;
}

GStrv np_ranks_check(const char *folder)
{
    g_autoptr(GPtrArray) notes = read_notes(folder);
    g_autoptr(GHashTable) launches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (unsigned i = 0; i < notes->len; i++) {
        char **fields = notes->pdata[i];
        Runs *runs = runs_of(launches, fields);
        int count = (int)g_ascii_strtoll(fields[FIELD_RUNS], NULL, 10);
        *runs = (Runs){MIN(runs->fewest_runs, count), MAX(runs->most_runs, count)};
    }

    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) sentences = np_strv_new();
    for (unsigned i = 0; i < notes->len; i++) {
        char **fields = notes->pdata[i];
        const Runs *runs = runs_of(launches, fields);
        if (runs->fewest_runs == runs->most_runs)
            continue;
        g_autofree char *cause =
            g_strdup_printf("the ranks fell out of step: it ran %d times on one and %d on another",
                            runs->most_runs, runs->fewest_runs);
        g_autofree char *dump = g_build_filename(folder, fields[FIELD_DUMP], NULL);
        if (*fields[FIELD_DUMP])
            np_replay_record_missing(dump, "a trustworthy result", cause);
        g_autofree char *sentence = g_strdup_printf(
            "launch %s of %s: %s. The counters and the program's results may be wrong; "
            "--replay-mode=application keeps the ranks in step",
            fields[FIELD_NUMBER], fields[FIELD_KERNEL], cause);
        if (g_hash_table_add(told, fields[FIELD_KERNEL]))
            np_strv_add(sentences, sentence);
    }
    return np_strv_end(sentences);
}
