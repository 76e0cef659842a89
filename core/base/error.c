#include "base/error.h"

#include <errno.h>

GQuark np_error_quark(void)
{
    return g_quark_from_static_string("npuprof");
}

gboolean np_fail(GError **error, NpErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(NP_ERROR, code, format, arguments));
    va_end(arguments);
    return FALSE;
}

gboolean np_fail_errno(GError **error, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *action = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return np_fail(error, NP_ERROR_FAILED, "%s: %s", action, cause);
}
