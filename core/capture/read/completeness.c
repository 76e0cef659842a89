#include "capture/read/completeness.h"

#include "base/text.h"

#define MAX_LINES 1000

static void free_tally(void *tally)
{
    g_free(((NpTally *)tally)->stream);
    g_free(tally);
}

NpCompleteness *np_completeness_new(void)
{
    NpCompleteness *completeness = g_new0(NpCompleteness, 1);
    completeness->tallies = g_ptr_array_new_with_free_func(free_tally);
    completeness->problems = g_ptr_array_new_with_free_func(g_free);
    completeness->notes = g_ptr_array_new_with_free_func(g_free);
    g_mutex_init(&completeness->lock);
    return completeness;
}

void np_completeness_free(NpCompleteness *completeness)
{
    if (!completeness)
        return;
    g_ptr_array_unref(completeness->tallies);
    g_ptr_array_unref(completeness->problems);
    g_ptr_array_unref(completeness->notes);
    g_mutex_clear(&completeness->lock);
    g_free(completeness);
}

NpTally *np_completeness_tally(NpCompleteness *completeness, const char *stream)
{
    g_autofree char *name = np_text_printable(stream);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&completeness->lock);
    for (guint i = 0; i < completeness->tallies->len; i++) {
        NpTally *tally = completeness->tallies->pdata[i];
        if (g_str_equal(tally->stream, name))
            return tally;
    }
    NpTally *tally = g_new(NpTally, 1);
    *tally = (NpTally){
        .stream = g_steal_pointer(&name), .reported = NP_UNKNOWN_COUNT, .kept = NP_UNKNOWN_COUNT};
    g_ptr_array_add(completeness->tallies, tally);
    return tally;
}

static void add_line(NpCompleteness *completeness, GPtrArray *lines, const char *format,
                     va_list arguments)
{
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&completeness->lock);
    if (lines->len < MAX_LINES)
        g_ptr_array_add(lines, np_text_printable(line));
    else if (lines == completeness->problems)
        completeness->unlisted++;
}

void np_completeness_problem(NpCompleteness *completeness, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(completeness, completeness->problems, format, arguments);
    va_end(arguments);
}

void np_completeness_note(NpCompleteness *completeness, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(completeness, completeness->notes, format, arguments);
    va_end(arguments);
}

static int compare_lines(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static int compare_tallies(const void *a, const void *b)
{
    return strverscmp((*(NpTally *const *)a)->stream, (*(NpTally *const *)b)->stream);
}

void np_completeness_sort(NpCompleteness *completeness)
{
    g_ptr_array_sort(completeness->tallies, compare_tallies);
    g_ptr_array_sort(completeness->problems, compare_lines);
    g_ptr_array_sort(completeness->notes, compare_lines);
}

gboolean np_is_complete(const NpCompleteness *completeness)
{
    return completeness->problems->len == 0;
}
