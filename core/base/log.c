#include "base/log.h"

#include "base/fd.h"
#include "base/guest.h"
#include "base/path-alias.h"
#include "base/text.h"

#include <string.h>

void np_log(const char *format, ...)
{
    NP_KEEP_ERRNO;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *shown = np_paths_as_shown(message);
    g_autofree char *printable = np_text_printable(shown);
    g_autofree char *line = g_strconcat("npuprof: ", printable, "\n", NULL);
    np_write_to_stderr(line, strlen(line));
}
