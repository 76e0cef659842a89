#include "replay/ranks.h"

#include "base/error.h"
#include "base/strv.h"
#include "base/wait.h"
#include "bus/lock.h"
#include "capture/write/files.h"
#include "capture/write/metadata.h"
#include "operator/dump.h"
#include "operator/folder.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* No rank selects a later launch by the flags' counts alone, so the notes of a long job end here.
 */
#define LAUNCHES_NOTED_MAX 6000

/* Each launch has a file of votes, with a line from each rank. */
#define VOTES_PREFIX ".votes."
#define YES "y"
#define NO "n"
#define VOTES_SIZE_MAX (1 << 20)
#define VOTE_POLL_US 2000

/* The fields of a note, which are separated by spaces. */
enum {
    FIELD_KERNEL,
    FIELD_NUMBER, /* Counts the rank's launches of that kernel, from 1. */
    FIELD_RUNS,
    FIELD_DUMP, /* Relative to the folder; empty for a launch that was not selected. */
    FIELD_COUNT
};

unsigned np_ranks_count_launch(uint32_t device, const char *kernel)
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

typedef enum {
    VOTE_OPEN,
    VOTE_AGREED,
    VOTE_REFUSED,
} VoteResult;

/* Lines are appended in one order for all, and the first `ranks` decide, so all ranks read alike.
 */
static VoteResult read_votes(const char *path, int64_t ranks)
{
    g_autofree char *votes = np_file_read_small(path, VOTES_SIZE_MAX, NULL);
    const char *vote = votes ?: NO;
    for (; ranks > 0 && g_str_has_prefix(vote, YES "\n"); ranks--)
        vote += strlen(YES "\n");
    return ranks == 0 ? VOTE_AGREED : *vote == *NO ? VOTE_REFUSED : VOTE_OPEN;
}

gboolean np_ranks_agree(const char *folder, const NpSharedLaunch *launch, bool can_replay,
                        uint64_t wait_ms, GError **error)
{
    static atomic_bool has_waited_in_vain;
    int64_t ranks = np_launcher_rank_count();
    if (ranks < 2)
        return can_replay;
    g_autofree char *kernel = np_op_folder_name(launch->kernel);
    g_autofree char *name = g_strdup_printf(VOTES_PREFIX "%s.%u", kernel, launch->number);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    bool has_voted = np_dump_append_line(folder, name, can_replay ? YES : NO);
    if (!can_replay)
        return FALSE;
    int64_t deadline_ns = np_now_ns() + (has_waited_in_vain ? 0 : (int64_t)wait_ms * NP_NS_PER_MS);
    VoteResult result = has_voted ? read_votes(path, ranks) : VOTE_OPEN;
    for (; has_voted && result == VOTE_OPEN && np_now_ns() < deadline_ns;
         result = read_votes(path, ranks))
        g_usleep(VOTE_POLL_US);
    if (result == VOTE_REFUSED)
        return np_fail(error, NP_ERROR_FAILED, "another rank cannot replay it");
    /* A rank that gives up tells the others, unless the last vote has come just before. */
    if (result == VOTE_AGREED ||
        (np_dump_append_line(folder, name, NO) && read_votes(path, ranks) == VOTE_AGREED))
        return TRUE;
    has_waited_in_vain = true;
    return np_fail(error, NP_ERROR_FAILED,
                   "not all of the job's %" G_GINT64_FORMAT
                   " ranks selected it under this command, within --wait-limit",
                   ranks);
}

static void remove_votes(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_prefix(name, VOTES_PREFIX))
            unlink(path);
    }
}

void np_ranks_note_launch(const char *folder, const NpSharedLaunch *launch,
                          const NpSelectedLaunch *selected)
{
    if (!selected && launch->number > LAUNCHES_NOTED_MAX)
        return;
    g_autofree char *name = np_op_folder_name(launch->kernel);
    g_autofree char *note =
        g_strdup_printf("%s %u %u %s", name, launch->number, 1 + (selected ? selected->replays : 0),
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
    remove_votes(folder);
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
