#include "readers.h"

bool npuprof_has_absolute_stamps(npuprof_reading *reading)
{
    const char *version = reading->metadata(reading, "version");
    return version && strcmp(version, "2.0") == 0;
}

int64_t npuprof_sample_time(npuprof_reading *reading, uint64_t elapsed_us)
{
    return reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_ELAPSED, elapsed_us * 1000);
}

int64_t npuprof_sample_time32(npuprof_reading *reading, uint64_t *last_us, uint32_t elapsed_us)
{
    int32_t step = (int32_t)(elapsed_us - (uint32_t)*last_us);
    *last_us = *last_us ? *last_us + step : elapsed_us;
    return npuprof_sample_time(reading, *last_us);
}

double npuprof_sample_seconds(const npuprof_reading *reading, uint64_t *usual_ns,
                              int64_t previous_ns, int64_t now_ns)
{
    if (!previous_ns || now_ns <= previous_ns)
        return NAN;
    uint64_t interval_ns = (uint64_t)now_ns - (uint64_t)previous_ns;
    if (reading->may_lack_records && *usual_ns && (double)interval_ns > 1.75 * (double)*usual_ns)
        return NAN;
    *usual_ns = interval_ns;
    return (double)interval_ns / 1e9;
}

size_t npuprof_measure_stars(const void *bytes, size_t available, size_t size)
{
    const uint16_t mark = 0x6bd3;
    if (available < sizeof(uint32_t))
        return 0;
    return npuprof_u16(bytes, 2) == mark ? size : NPUPROF_NO_RECORD;
}

bool npuprof_is_heading(const char *line)
{
    line += strspn(line, " \t");
    for (const char *at = line; *at; at++)
        if ((*at < ' ' && *at != '\t') || *at > '~' || (*at >= '0' && *at <= '9' && at == line))
            return false;
    return true;
}

/* False without a digit, or with more than 64 bits can hold. */
static bool read_digits(const char **text, uint64_t *number)
{
    const char *at = *text;
    for (*number = 0; *at >= '0' && *at <= '9'; at++)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, *at - '0', number))
            return false;
    bool found = at != *text;
    *text = at;
    return found;
}

size_t npuprof_read_numbers(const char **text, uint64_t *numbers, size_t capacity)
{
    size_t count = 0;
    for (uint64_t number; count < capacity; numbers[count++] = number) {
        const char *at = *text + strspn(*text, " \t");
        if (!read_digits(&at, &number) || (*at && *at != ' ' && *at != '\t'))
            break;
        *text = at;
    }
    return count;
}

bool npuprof_read_sampler_time(npuprof_reading *reading, const char **text, int64_t *ns)
{
    const uint64_t ns_per_s = 1000000000;
    uint64_t seconds, rest;
    *text += strspn(*text, " \t");
    if (!read_digits(text, &seconds) || **text != ':')
        return false;
    ++*text;
    if (!npuprof_read_numbers(text, &rest, 1) || rest >= ns_per_s)
        return false;
    *ns = reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_MONOTONIC, seconds * ns_per_s + rest);
    return true;
}
