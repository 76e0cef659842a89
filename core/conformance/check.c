#include "conformance/check.h"

#include <npuprof/plugin.h>

void np_check_conclude(NpChecker *checker, const char *check, const GError *error,
                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    checker->failures += error != NULL;
    checker->report(error ? NP_CHECK_FAILED : NP_CHECK_PASSED, check,
                    error ? error->message : detail, checker->data);
}

void np_check_skip(NpChecker *checker, const char *check, const char *reason)
{
    checker->skips++;
    checker->report(NP_CHECK_SKIPPED, check, reason, checker->data);
}

bool np_stream_repeats(const npuprof_decoder *decoder, const npuprof_stream *stream)
{
    for (const npuprof_stream *earlier = decoder->streams; earlier < stream; earlier++)
        if (g_str_equal(earlier->name, stream->name) && earlier->format == stream->format)
            return true;
    return false;
}
