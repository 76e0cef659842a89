#include "line.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

void open_line(Line *line, bool is_pipe, aclprofAicoreMetrics metrics)
{
    int ends[2];
    if (is_pipe) {
        OK(pipe(ends));
    } else {
        ends[1] = memfd_create("records", 0);
        g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", ends[1]);
        ends[0] = open(path, O_RDONLY);
    }
    *line = (Line){ends[1], ends[0], aclprofCreateSubscribeConfig(1, metrics, &line->given)};
}

GArray *read_line(Line *line)
{
    g_assert_cmpint(line->given, ==, -1);
    GArray *records = g_array_new(FALSE, FALSE, sizeof(NpOpRecord));
    NpOpRecord some[64];
    for (ssize_t size; (size = read(line->kept, some, sizeof some)) > 0;) {
        uint32_t count;
        OK(aclprofGetOpNum(some, size, &count));
        g_array_append_vals(records, some, count);
    }
    close(line->kept);
    OK(aclprofDestroySubscribeConfig(line->config));
    return records;
}

uint32_t job_load(void)
{
    uint32_t model;
    OK(aclmdlLoadFromMem(&job_model, sizeof job_model, &model));
    return model;
}

void job_execute(uint32_t model, unsigned times, aclrtStream stream)
{
    for (unsigned i = 0; i < times; i++)
        OK(aclmdlExecuteAsync(model, NULL, NULL, stream));
    OK(aclrtSynchronizeStream(stream));
}
