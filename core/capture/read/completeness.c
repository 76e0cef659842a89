#include "capture/read/completeness.h"

#include "base/text.h"
#include "capture/problems.h"

#define MAX_LINES 1000

static void free_counts(void *counts)
{
    g_free(((NpStreamCounts *)counts)->stream);
    g_free(counts);
}

NpCompleteness *np_completeness_new(void)
{
    NpCompleteness *completeness = g_new0(NpCompleteness, 1);
    completeness->streams = g_ptr_array_new_with_free_func(free_counts);
    completeness->problems = g_ptr_array_new_with_free_func(g_free);
    completeness->notes = g_ptr_array_new_with_free_func(g_free);
    completeness->scopes = g_hash_table_new(NULL, NULL);
    pthread_mutex_init(&completeness->lock, NULL);
    return completeness;
}

void np_completeness_free(NpCompleteness *completeness)
{
    if (!completeness)
        return;
    g_ptr_array_unref(completeness->streams);
    g_ptr_array_unref(completeness->problems);
    g_ptr_array_unref(completeness->notes);
    g_hash_table_unref(completeness->scopes);
    pthread_mutex_destroy(&completeness->lock);
    g_free(completeness);
}

NpStreamCounts *np_completeness_counts(NpCompleteness *completeness, const char *stream)
{
    g_autofree char *name = np_text_printable(stream);
    NP_LOCK_SCOPE(&completeness->lock);
    for (guint i = 0; i < completeness->streams->len; i++) {
        NpStreamCounts *counts = completeness->streams->pdata[i];
        if (g_str_equal(counts->stream, name))
            return counts;
    }
    NpStreamCounts *counts = g_new(NpStreamCounts, 1);
    *counts = (NpStreamCounts){
        .stream = g_steal_pointer(&name), .reported = NP_UNKNOWN_COUNT, .kept = NP_UNKNOWN_COUNT};
    g_ptr_array_add(completeness->streams, counts);
    return counts;
}

static void add_line(NpCompleteness *completeness, GPtrArray *lines, NpProblemScope scope,
                     const char *format, va_list arguments)
{
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    NP_LOCK_SCOPE(&completeness->lock);
    if (lines->len >= MAX_LINES) {
        completeness->unlisted += lines == completeness->problems;
        return;
    }
    char *printable = np_text_printable(line);
    g_ptr_array_add(lines, printable);
    if (scope != NP_PROBLEM_OF_WHOLE)
        g_hash_table_insert(completeness->scopes, printable, GINT_TO_POINTER(scope));
}

void np_completeness_problem(NpCompleteness *completeness, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(completeness, completeness->problems, NP_PROBLEM_OF_WHOLE, format, arguments);
    va_end(arguments);
}

void np_completeness_problem_in(NpCompleteness *completeness, NpProblemScope scope,
                                const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(completeness, completeness->problems, scope, format, arguments);
    va_end(arguments);
}

void np_completeness_note(NpCompleteness *completeness, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(completeness, completeness->notes, NP_PROBLEM_OF_WHOLE, format, arguments);
    va_end(arguments);
}

gboolean np_completeness_lost_device(NpCompleteness *completeness, int device)
{
    g_autofree char *line = g_strdup_printf("device %d: " NP_PROBLEM_DEVICE_LOST, device);
    NP_LOCK_SCOPE(&completeness->lock);
    return g_ptr_array_find_with_equal_func(completeness->problems, line, g_str_equal, NULL);
}

/* A lost device is the cause of all else. */
static int place_of(const char *line, GHashTable *scopes)
{
    return g_str_has_suffix(line, NP_PROBLEM_DEVICE_LOST)
               ? -1
               : GPOINTER_TO_INT(g_hash_table_lookup(scopes, line));
}

static int compare_lines(const void *left, const void *right, void *scopes)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    int order = place_of(a, scopes) - place_of(b, scopes);
    return order ? order : strverscmp(a, b);
}

static int compare_counts(const void *a, const void *b)
{
    return strverscmp((*(NpStreamCounts *const *)a)->stream, (*(NpStreamCounts *const *)b)->stream);
}

void np_completeness_sort(NpCompleteness *completeness)
{
    g_ptr_array_sort(completeness->streams, compare_counts);
    g_ptr_array_sort_with_data(completeness->problems, compare_lines, completeness->scopes);
    g_ptr_array_sort_with_data(completeness->notes, compare_lines, completeness->scopes);
}

gboolean np_is_complete(const NpCompleteness *completeness)
{
    return completeness->problems->len == 0;
}
