#include "sample.h"

#include "stat-line.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Every file that is read whole fits; of /proc/stat only the first line is wanted. */
typedef struct {
    char text[4096];
} SmallFile;

static int open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool read_small(SmallFile *file, const char *folder, const char *name)
{
    int fd = open_in(folder, name);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, file->text, sizeof file->text - 1);
    close(fd);
    file->text[size > 0 ? size : 0] = '\0';
    return size > 0;
}

/* A thread chooses its own name, which must not shift the fields or begin a new line. */
static bool read_stat(SmallFile *file, const char *folder, StatLine *stat)
{
    if (!read_small(file, folder, "stat") || !stat_line_parse(file->text, stat))
        return false;
    char *name = file->text + (stat->name - file->text);
    for (int i = 0; i < stat->name_length; i++)
        if ((unsigned char)name[i] <= ' ' || (unsigned char)name[i] > '~')
            name[i] = '_';
    return true;
}

/* Size, resident and shared, in pages. */
static bool read_pages(const char *folder, uint64_t pages[3])
{
    SmallFile file;
    return read_small(&file, folder, "statm") &&
           sscanf(file.text, "%" SCNu64 " %" SCNu64 " %" SCNu64, pages, pages + 1, pages + 2) == 3;
}

/* Visits each process or thread below `parent`. One that ends meanwhile is left out. */
static bool for_each_task(const char *parent, void (*visit)(const char *folder, FILE *out),
                          FILE *out)
{
    DIR *tasks = opendir(parent);
    if (!tasks)
        return false;
    for (const struct dirent *task; (task = readdir(tasks));) {
        char folder[64 + NAME_MAX];
        snprintf(folder, sizeof folder, "%s/%s", parent, task->d_name);
        if (isdigit((unsigned char)task->d_name[0]))
            visit(folder, out);
    }
    closedir(tasks);
    return true;
}

static void write_thread(const char *folder, FILE *out)
{
    SmallFile file;
    StatLine stat;
    if (read_stat(&file, folder, &stat))
        fputs(file.text, out);
}

bool sample_cpu(Sampler *sampler, FILE *out)
{
    SmallFile uptime;
    if (!read_small(&uptime, "/proc", "uptime"))
        return false;
    fprintf(out, "time %" PRId64 "\n%s", sampler->now_ns, uptime.text);
    char threads[sizeof sampler->process + sizeof "/task"];
    snprintf(threads, sizeof threads, "%s/task", sampler->process);
    return for_each_task(threads, write_thread, out);
}

bool sample_memory(Sampler *sampler, FILE *out)
{
    uint64_t pages[3];
    if (!read_pages(sampler->process, pages))
        return false;
    uint64_t units = sysconf(_SC_PAGESIZE) / 1024 / MEMORY_UNIT_KB;
    fprintf(out, "%" PRId64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", sampler->now_ns,
            pages[0] * units, pages[1] * units, pages[2] * units);
    return true;
}

static bool find_count(const SmallFile *file, const char *label, uint64_t *count)
{
    const char *place = strstr(file->text, label);
    if (place)
        *count = strtoull(place + strlen(label), NULL, 10);
    return place != NULL;
}

static uint64_t per_second(uint64_t count, int64_t ns)
{
    return (uint64_t)((double)count * NS_PER_S / (double)ns);
}

/* The lines are iotop's, which the vendor runs; its column for the time of day holds our clock. */
bool sample_disk(Sampler *sampler, FILE *out)
{
    SmallFile io;
    uint64_t bytes_read = 0;
    uint64_t bytes_written = 0;
    if (!read_small(&io, sampler->process, "io") ||
        !find_count(&io, "\nread_bytes:", &bytes_read) ||
        !find_count(&io, "\nwrite_bytes:", &bytes_written))
        return false;
    int64_t elapsed = sampler->now_ns - sampler->disk_ns;
    if (!sampler->disk_ns)
        fprintf(out, "start_time %" PRId64 "\n", sampler->now_ns);
    else if (elapsed > 0)
        fprintf(out, "%" PRId64 " %d - - %" PRIu64 " B/s %" PRIu64 " B/s ?unavailable?\n",
                sampler->disk_ns, sampler->pid,
                per_second(bytes_read - sampler->disk_read, elapsed),
                per_second(bytes_written - sampler->disk_written, elapsed));
    sampler->disk_ns = sampler->now_ns;
    sampler->disk_read = bytes_read;
    sampler->disk_written = bytes_written;
    return true;
}

/* Asking a card for its speed takes a lock of the kernel's, so it is done once. */
static void learn_speed(Sampler *sampler, const char *card)
{
    char folder[64];
    snprintf(folder, sizeof folder, "/sys/class/net/%s", card);
    SmallFile file;
    long megabits = read_small(&file, folder, "speed") ? strtol(file.text, NULL, 10) : 0;
    size_t used = strlen(sampler->speeds);
    char line[64];
    size_t length = snprintf(line, sizeof line, "speed %s %ld\n", card, megabits);
    if (megabits > 0 && used + length < sizeof sampler->speeds)
        memcpy(sampler->speeds + used, line, length + 1);
}

bool sample_network(Sampler *sampler, FILE *out)
{
    char path[sizeof sampler->process + sizeof "/net/dev"];
    snprintf(path, sizeof path, "%s/net/dev", sampler->process);
    FILE *cards = fopen(path, "re");
    if (!cards)
        return false;
    fprintf(out, "time %" PRId64 "\n", sampler->now_ns);
    char line[512];
    while (fgets(line, sizeof line, cards)) {
        char card[32];
        if (!strchr(line, ':') || sscanf(line, " %31[^:]", card) != 1)
            continue;
        if (!sampler->speeds_known)
            learn_speed(sampler, card);
        fputs(line, out);
    }
    fclose(cards);
    sampler->speeds_known = true;
    /* Each sample repeats the speeds, since a storage limit may delete the first. */
    fputs(sampler->speeds, out);
    return true;
}

/* The line of all CPUs together, without its newline. */
static bool read_cpu_total(SmallFile *file)
{
    if (!read_small(file, "/proc", "stat"))
        return false;
    file->text[strcspn(file->text, "\n")] = '\0';
    return true;
}

bool sample_system_cpu(Sampler *sampler, FILE *out)
{
    SmallFile total;
    if (!read_cpu_total(&total))
        return false;
    fprintf(out, "TimeStamp:%" PRId64 "\n%s\n\n", sampler->now_ns, total.text);
    return true;
}

bool sample_system_memory(Sampler *sampler, FILE *out)
{
    SmallFile memory;
    if (!read_small(&memory, "/proc", "meminfo"))
        return false;
    fprintf(out, "TimeStamp:%" PRId64 "\n%s\n", sampler->now_ns, memory.text);
    return true;
}

static void write_process_cpu(const char *folder, FILE *out)
{
    SmallFile file;
    StatLine stat;
    if (read_stat(&file, folder, &stat))
        fprintf(out, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %.*s\n", stat.id, stat.start, stat.ticks,
                stat.name_length, stat.name);
}

bool sample_all_cpu(Sampler *sampler, FILE *out)
{
    return sample_system_cpu(sampler, out) && for_each_task("/proc", write_process_cpu, out);
}

static void write_process_memory(const char *folder, FILE *out)
{
    SmallFile file;
    StatLine stat;
    uint64_t pages[3];
    if (read_stat(&file, folder, &stat) && read_pages(folder, pages))
        fprintf(out, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %.*s\n", stat.id,
                stat.start, pages[0], pages[1], pages[2], stat.name_length, stat.name);
}

bool sample_all_memory(Sampler *sampler, FILE *out)
{
    fprintf(out, "TimeStamp:%" PRId64 "\n", sampler->now_ns);
    return for_each_task("/proc", write_process_memory, out);
}
