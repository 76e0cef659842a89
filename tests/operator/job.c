/* Programs to profile. Each checks its own results, and aborts if one is wrong. */
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <glib.h>
#include <npuprof/bytes.h>
#include <npuprof/sim/acl.h>
#include <npuprof/sim/control.h>
#include <npuprof/sim/hccl.h>
#include <npuprof/sim/mstx.h>
#include <npuprof/sim/rt.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define OK(call) g_assert_cmpint(call, ==, 0)

enum {
    ENTRY_POINTS = 13,
    PLANTED_EVENTS = 1900,
    MAPPING_SIZE = 2 << 20,
    FLOODED_CHANNEL = 12,
    MODULE_HCCL = 3,
};

/* One in-place kernel, loaded in every way, and a counter for it to raise. */
typedef struct {
    npuprof_sim_kernel kernel;
    void *image, *registered, *loaded, *function, *stream;
    size_t size;
    uint32_t blocks;
    int32_t *counter;
    int32_t launches;
} Job;

static void increment(const void *args)
{
    ++**(int32_t *const *)args;
}

static npuprof_sim_kernel plain_kernel(const char *name)
{
    return (npuprof_sim_kernel){name, NPUPROF_SIM_VECTOR, 2000, .busy = {10, 50}, .run = increment};
}

static Job *job_new(npuprof_sim_kernel kernel, uint32_t blocks)
{
    Job *job = g_new0(Job, 1);
    size_t size;
    *job = (Job){kernel, npuprof_sim_binary_new(&kernel, 1, &size), .blocks = blocks};
    job->size = size;
    OK(rtDevBinaryRegister(&(rtDevBinary_t){RT_DEV_BINARY_MAGIC_ELF, 0, job->image, size},
                           &job->registered));
    OK(rtFunctionRegister(job->registered, job, kernel.name, kernel.name, 0));
    OK(aclrtBinaryLoadFromData(job->image, size, NULL, &job->loaded));
    OK(aclrtBinaryGetFunction(job->loaded, kernel.name, &job->function));
    OK(rtStreamCreate(&job->stream, 0));
    OK(rtMalloc((void **)&job->counter, sizeof *job->counter, 0, 0));
    return job;
}

/* A function from a library's own handle, whose calls no preloaded library sees. */
#define UNSEEN(library, name)                                                                      \
    ((__typeof__(name) *)dlsym(dlopen(library, RTLD_NOW | RTLD_NOLOAD), #name))

aclError aclrtKernelArgsInitImpl(aclrtFuncHandle function, aclrtArgsHandle *args);

static int launch_with_config(Job *job, bool seen)
{
    void *args;
    void *parameter;
    OK((seen ? aclrtKernelArgsInit
             : UNSEEN("libascendcl.so", aclrtKernelArgsInitImpl))(job->function, &args));
    OK(aclrtKernelArgsAppend(args, &job->counter, sizeof job->counter, &parameter));
    OK(aclrtKernelArgsFinalize(args));
    return aclrtLaunchKernelWithConfig(job->function, job->blocks, job->stream, NULL, args, NULL);
}

/* Those that take a tiling key need a kernel whose name ends in _7. */
static int launch_through(Job *job, int entry_point)
{
    void *args = &job->counter;
    const uint32_t size = sizeof job->counter;
    rtArgsEx_t described = {.args = args, .argsSize = size};
    job->launches++;
    switch (entry_point) {
    case 0:
        return rtKernelLaunch(job, job->blocks, args, size, NULL, job->stream);
    case 1:
        return rtKernelLaunchWithFlagV2(job, job->blocks, &described, NULL, job->stream, 0, NULL);
    case 2:
        return rtKernelLaunchWithHandle(job->registered, 7, job->blocks, &described, NULL,
                                        job->stream, NULL);
    case 3:
        return rtKernelLaunchWithHandleV2(job->registered, 7, job->blocks, &described, NULL,
                                          job->stream, NULL);
    case 4:
        return aclrtLaunchKernel(job->function, job->blocks, args, size, job->stream);
    case 5:
        return aclrtLaunchKernelV2(job->function, job->blocks, args, size, NULL, job->stream);
    case 6:
        return launch_with_config(job, true);
    case 7:
        return rtKernelLaunchWithFlag(job, job->blocks, &described, NULL, job->stream, 0);
    case 8:
        return rtVectorCoreKernelLaunch(job, job->blocks, &described, NULL, job->stream, 0, NULL);
    case 9:
        return rtVectorCoreKernelLaunchWithHandle(job->registered, 7, job->blocks, &described, NULL,
                                                  job->stream, NULL);
    case 10:
        return rtsLaunchKernelWithHostArgs(job->function, job->blocks, job->stream, NULL, args,
                                           size, NULL, 0);
    case 11:
        return rtsLaunchKernelWithDevArgs(job->function, job->blocks, job->stream, NULL, args, size,
                                          NULL);
    default:
        return aclrtLaunchKernelWithHostArgs(job->function, job->blocks, job->stream, NULL, args,
                                             size, NULL, 0);
    }
}

static void launch(Job *job)
{
    errno = EDOM;
    OK(launch_through(job, 0));
    g_assert_cmpint(errno, ==, EDOM);
}

/* An injected time-out may strike this wait. */
static void check(const Job *job)
{
    int32_t value;
    while (rtStreamSynchronize(job->stream) == ACL_ERROR_RT_STREAM_SYNC_TIMEOUT)
        continue;
    OK(rtMemcpy(&value, sizeof value, job->counter, sizeof value, RT_MEMCPY_DEVICE_TO_HOST));
    g_assert_cmpint(value, ==, job->launches);
}

static void finish(Job *job)
{
    check(job);
    OK(rtFree(job->counter));
    OK(rtStreamDestroy(job->stream));
    OK(aclrtBinaryUnLoad(job->loaded));
    OK(rtDevBinaryUnRegister(job->registered));
    free(job->image);
    g_free(job);
}

static void launch_once(npuprof_sim_kernel kernel, uint32_t blocks)
{
    Job *job = job_new(kernel, blocks);
    uint64_t range = mstxRangeStartA(kernel.name, NULL);
    launch(job);
    mstxRangeEnd(range);
    finish(job);
}

/* NAME...: one launch of each, in a range of the same name. */
static void named(char **arguments)
{
    for (; *arguments; arguments++)
        launch_once(plain_kernel(*arguments), 2);
}

/* COUNT BLOCKS */
static void repeated(char **arguments)
{
    Job *job = job_new(plain_kernel("repeated"), (uint32_t)atoi(arguments[1]));
    for (int i = 0; i < atoi(arguments[0]); i++)
        launch(job);
    finish(job);
}

/* FILE: the kernel has one block more in each run. */
static void unsteady(char **arguments)
{
    FILE *runs = fopen(arguments[0], "a");
    g_assert_nonnull(runs);
    fputc('.', runs);
    launch_once(plain_kernel("unsteady"), (uint32_t)ftell(runs));
    fclose(runs);
}

static void entry_points(G_GNUC_UNUSED char **arguments)
{
    Job *job = job_new(plain_kernel("entered_7"), 1);
    for (int entry_point = 0; entry_point < ENTRY_POINTS; entry_point++) {
        job->blocks = entry_point + 1;
        OK(launch_through(job, entry_point));
    }
    finish(job);
}

/* ACL's public function comes from the library's own handle, as PyTorch and ctypes take it. */
static void looked_up(G_GNUC_UNUSED char **arguments)
{
    Job *job = job_new(plain_kernel("looked_up"), 1);
    void *library = dlopen("libascendcl.so", RTLD_NOW | RTLD_LOCAL);
    __typeof__(aclrtLaunchKernel) *launch_kernel = dlsym(library, "aclrtLaunchKernel");
    OK(launch_kernel(job->function, 1, &job->counter, sizeof job->counter, job->stream));
    job->launches++;
    finish(job);
    dlclose(library);
}

static void mapped(G_GNUC_UNUSED char **arguments)
{
    Job *job = job_new(plain_kernel("mapped"), 1);
    int32_t *allocated = job->counter;
    OK(rtReserveMemAddress((void **)&job->counter, MAPPING_SIZE, 0, NULL, 0));
    OK(rtMapMem(job->counter, MAPPING_SIZE, 0, NULL, 0));
    launch(job);
    check(job);
    /* A second replay would crash on memory that it had not seen go. */
    OK(rtUnmapMem(job->counter));
    OK(rtReleaseMemAddress(job->counter));
    job->counter = allocated;
    job->launches = 0;
    launch(job);
    finish(job);
}

static void *map_physical(bool exported)
{
    void *address, *physical;
    uint64_t shared;
    OK(aclrtReserveMemAddress(&address, MAPPING_SIZE, 0, NULL, 0));
    OK(aclrtMallocPhysical(&physical, MAPPING_SIZE, NULL, 0));
    OK(aclrtMapMem(address, MAPPING_SIZE, 0, physical, 0));
    if (exported)
        OK(aclrtMemExportToShareableHandle(physical, 0, 0, &shared));
    OK(aclrtFreePhysical(physical));
    return address;
}

static void *allocate_by(const char *way)
{
    const size_t size = sizeof(int32_t);
    static int32_t plain;
    char key[64];
    void *memory = &plain;
    if (g_str_equal(way, "align32") || g_str_equal(way, "exported"))
        OK(aclrtMallocAlign32(&memory, size, 0));
    else if (g_str_equal(way, "cached"))
        OK(aclrtMallocCached(&memory, size, 0));
    else if (g_str_equal(way, "scheduler"))
        OK(aclrtMallocForTaskScheduler(&memory, size, 0, NULL));
    else if (g_str_equal(way, "pinned"))
        OK(aclrtMallocHost(&memory, size));
    else if (g_str_equal(way, "window"))
        OK(rtMalloc(&memory, size, 0, MODULE_HCCL));
    else if (g_str_equal(way, "unseen"))
        OK(UNSEEN("libruntime.so", rtMalloc)(&memory, size, 0, 0));
    else if (g_str_has_prefix(way, "mapping"))
        memory = map_physical(g_str_equal(way, "mapping-exported"));
    if (g_str_equal(way, "exported"))
        OK(aclrtIpcMemGetExportKey(memory, size, key, sizeof key, 0));
    return memory;
}

/* Tables on the device that lead from a kernel's argument to its counter. */
typedef struct {
    const char *name;
    int depth;
    size_t offset; /* Of the address, which ends each table. */
} Tables;

static Tables tables;

static void increment_through_tables(const void *args)
{
    const char *at = *(char *const *)args;
    for (int i = 0; i < tables.depth; i++)
        memcpy((void *)&at, at + tables.offset, sizeof at);
    increment((const void *)&at);
}

/* WAY [handle|TABLES]: an in-place kernel runs three times on memory that is allocated that way. */
static void operand(char **arguments)
{
    /* The last address is packed, across the border between two pieces of the search. */
    static const Tables kinds[] = {{"table", 1}, {"tables", 3}, {"large-table", 1, (4 << 20) - 4}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_strcmp0(arguments[1], kinds[i].name) == 0)
            tables = kinds[i];
    npuprof_sim_kernel kernel = plain_kernel("in_place");
    kernel.run = increment_through_tables;
    Job *job = job_new(kernel, 1);
    int32_t *counter = job->counter = allocate_by(arguments[0]);
    void *freed;
    OK(aclrtMalloc(&freed, MAPPING_SIZE, 0));
    for (int i = 0; i < tables.depth; i++) {
        void *table;
        OK(aclrtMalloc(&table, tables.offset + sizeof counter, 0));
        OK(aclrtMemcpy((char *)table + tables.offset, sizeof counter, &job->counter, sizeof counter,
                       ACL_MEMCPY_HOST_TO_DEVICE));
        job->counter = table;
    }
    OK(aclrtFreeWithDevSync(freed)); /* A replay would crash on memory that it had not seen go. */
    uint64_t range = mstxRangeStartA(kernel.name, NULL);
    for (int i = 0; i < 3; i++)
        OK(launch_through(job, g_strcmp0(arguments[1], "handle") == 0 ? 6 : 0));
    mstxRangeEnd(range);
    job->counter = counter;
    check(job);
}

/* Inside a range, each of ACL's waits and copies must find the earlier launches done. */
static void acl_in_range(G_GNUC_UNUSED char **arguments)
{
    Job *job = job_new(plain_kernel("ordered"), 1);
    uint64_t range = mstxRangeStartA("range", NULL);
    launch(job);
    OK(aclrtSynchronizeStream(job->stream));
    g_assert_cmpint(*job->counter, ==, 1);
    launch(job);
    OK(aclrtSynchronizeDevice());
    g_assert_cmpint(*job->counter, ==, 2);
    launch(job);
    OK(aclrtMemset(job->counter, sizeof *job->counter, 0, sizeof *job->counter));
    job->launches = 0;
    mstxRangeEnd(range);
    finish(job);
}

static void ffts_plus(char **arguments)
{
    OK(rtFftsPlusTaskLaunch(arguments, NULL));
}

/* BLOCKS. Every event has a value of its own, and no difference in a formula is negative. */
static void planted(char **arguments)
{
    static const char *const names[] = {"cube", "vector", "mixed"};
    static npuprof_sim_counter counters[PLANTED_EVENTS];
    for (uint32_t event = 0; event < PLANTED_EVENTS; event++)
        counters[event] = (npuprof_sim_counter){event, 20011 - 9 * event};
    counters[524].value = 16001;
    counters[1058].value = 19009;
    counters[1801].value = 17011;
    for (npuprof_sim_kernel_kind kind = NPUPROF_SIM_CUBE; kind <= NPUPROF_SIM_MIXED; kind++)
        launch_once((npuprof_sim_kernel){names[kind], kind, 50000, .counters = counters,
                                         .counter_count = PLANTED_EVENTS, .run = increment},
                    (uint32_t)atoi(arguments[0]));
}

static void *keep_launching(void *device)
{
    OK(rtSetDevice(GPOINTER_TO_INT(device)));
    Job *job = job_new(plain_kernel("threaded"), 1);
    for (int32_t round = 0; round < 30; round++) {
        launch(job);
        check(job);
        job->launches += 100;
        OK(rtMemcpy(job->counter, sizeof round, &job->launches, sizeof round,
                    RT_MEMCPY_HOST_TO_DEVICE));
    }
    finish(job);
    OK(rtDeviceReset(GPOINTER_TO_INT(device)));
    return NULL;
}

/* DEVICE...: a thread for each. */
static void threads(char **arguments)
{
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    for (; *arguments; arguments++)
        g_ptr_array_add(running,
                        g_thread_new("job", keep_launching, GINT_TO_POINTER(atoi(*arguments))));
    for (unsigned i = 0; i < running->len; i++)
        g_thread_join(running->pdata[i]);
}

/* A range in which the program reads a result and uses a second stream. */
static void busy_range(G_GNUC_UNUSED char **arguments)
{
    Job *first = job_new(plain_kernel("first"), 1);
    Job *second = job_new(plain_kernel("second"), 2);
    uint64_t outer = mstxRangeStartA("outer", NULL);
    launch(first);
    mstxRangeEnd(mstxRangeStartA("inner", NULL));
    launch(first);
    check(first);
    launch(first);
    launch(second);
    mstxRangeEnd(outer);
    launch(second);
    finish(first);
    finish(second);
}

/* Its binary has the section of an LCCL kernel: the kernel's name serves as the section's. */
static void make_lccl(Job *job)
{
    Elf64_Ehdr *header = job->image;
    Elf64_Shdr *sections = (Elf64_Shdr *)((char *)job->image + header->e_shoff);
    for (unsigned i = 0; i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB) {
            const Elf64_Sym *symbols = (Elf64_Sym *)((char *)job->image + sections[i].sh_offset);
            header->e_shstrndx = (Elf64_Half)sections[i].sh_link;
            sections[i].sh_name = symbols[1].st_name;
        }
    OK(aclrtBinaryUnLoad(job->loaded));
    OK(aclrtBinaryLoadFromData(job->image, job->size, NULL, &job->loaded));
    OK(aclrtBinaryGetFunction(job->loaded, job->kernel.name, &job->function));
}

/* The arguments of a collective kernel. */
typedef struct {
    int32_t *operand;
    int32_t *window;
    int32_t **table;
} Exchange;

static int32_t *exchanged[3]; /* The operand, HCCL's window and an exported one. */
static int32_t exchanges, stale_inputs;

/* Windows count every run, as a peer's flags do. */
static void exchange(G_GNUC_UNUSED const void *args)
{
    exchanges++;
    stale_inputs += *exchanged[0] != 0;
    for (size_t i = 0; i < G_N_ELEMENTS(exchanged); i++)
        ++*exchanged[i];
}

static void *allocate(uint16_t module)
{
    void *memory;
    OK(rtMalloc(&memory, sizeof(Exchange), 0, module));
    return memory;
}

static Exchange prepare_exchange(const Job *job, const char *way)
{
    char name[64];
    exchanged[0] = job->counter;
    exchanged[1] = allocate(MODULE_HCCL);
    exchanged[2] = allocate(0);
    OK(rtIpcSetMemoryName(exchanged[2], sizeof(int32_t), name, sizeof name));
    Exchange args = {exchanged[0], exchanged[1], allocate(0)};
    args.table[0] = exchanged[2];
    if (g_str_equal(way, "table"))
        args.table[1] = g_steal_pointer(&args.operand);
    else if (g_str_equal(way, "exported"))
        args.window = exchanged[2];
    return g_str_equal(way, "unknown") ? (Exchange){0} : args;
}

static void launch_exchange(Job *job, Exchange *args, const char *way)
{
    if (g_str_equal(way, "handle")) {
        OK(launch_with_config(job, false));
    } else if (g_str_equal(way, "device")) {
        void *block = memcpy(allocate(0), args, sizeof *args);
        OK(aclrtLaunchKernel(job->function, 1, block, sizeof *args, job->stream));
    } else {
        OK(aclrtLaunchKernelWithHostArgs(job->function, 1, job->stream, NULL, args, sizeof *args,
                                         NULL, 0));
    }
    job->launches++;
}

/* mc2|lccl WAY: an in-place kernel, and how it gets its arguments. */
static void collective(char **arguments)
{
    bool mc2 = g_str_equal(arguments[0], "mc2");
    npuprof_sim_kernel kernel = plain_kernel(mc2 ? "fused" : "Attr_Section_Lcal");
    kernel.run = exchange;
    Job *job = job_new(kernel, 1);
    Exchange args = prepare_exchange(job, arguments[1]);
    HcclComm group;
    void *aicpu_stream;
    OK(HcclCommInitRootInfo(2, NULL, 0, &group));
    OK(rtStreamCreate(&aicpu_stream, 0));
    uint64_t range = mstxRangeStartA(kernel.name, NULL);
    if (mc2)
        OK(rtAicpuKernelLaunchExWithArgs(0, "fusedMc2AicpuKernel", 1, &(rtAicpuArgsEx_t){0}, NULL,
                                         aicpu_stream, 0));
    else
        make_lccl(job);
    launch_exchange(job, &args, arguments[1]);
    mstxRangeEnd(range);
    finish(job);
    g_assert_cmpint(stale_inputs, ==, 0);
    g_assert_cmpint(*exchanged[1], ==, exchanges);
    g_assert_cmpint(*exchanged[2], ==, exchanges);
    printf("it ran %d times\n", exchanges);
    OK(rtStreamDestroy(aicpu_stream));
    OK(HcclCommDestroy(group));
}

static size_t flood_size;

/* As PC samples, these are of one address, and each has a 1 for its last kind of stall. */
static void flood(const void *args)
{
    static uint8_t piece[64 * 1024];
    increment(args);
    for (size_t at = 0; at < sizeof piece; at += 16) {
        npuprof_put_u32(piece, at, 0xabcdef);
        piece[at + 11] = 1;
    }
    for (size_t sent = 0; sent < flood_size; sent += sizeof piece)
        if (npuprof_sim_channel_produce(0, FLOODED_CHANNEL, piece, sizeof piece))
            npuprof_sim_wait_for_readers();
}

/* MIB: so much instruction data on one channel. */
static void flooding(char **arguments)
{
    npuprof_sim_kernel kernel = plain_kernel("flooding");
    kernel.run = flood;
    flood_size = (size_t)atoi(arguments[0]) << 20;
    launch_once(kernel, 1);
}

/* With an argument, the child launches a kernel too. */
static void forking(char **arguments)
{
    Job *job = job_new(plain_kernel("forking"), 1);
    launch(job);
    check(job);
    pid_t child = fork();
    if (child == 0 && arguments[0])
        launch(job);
    if (child == 0)
        _exit(rtFree(job->counter));
    int status;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_cmpint(status, ==, 0);
    finish(job);
}

static void worker(G_GNUC_UNUSED char **arguments)
{
    finish(job_new(plain_kernel("unused"), 1));
    OK(rtDeviceReset(0));
    pid_t child = fork();
    OK(rtSetDevice(0));
    if (child == 0) {
        launch_once(plain_kernel("worker"), 1);
        _exit(0);
    }
    int status;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_cmpint(status, ==, 0);
}

static void die(G_GNUC_UNUSED const void *args)
{
    static int runs;
    if (++runs == 3)
        raise(SIGKILL);
}

/* It is killed in the kernel's third run. */
static void dying(G_GNUC_UNUSED char **arguments)
{
    npuprof_sim_kernel kernel = plain_kernel("dying");
    kernel.run = die;
    launch_once(kernel, 1);
}

/* Runs one mixed kernel and then does nothing, as a server does after its last request. */
static void idle(G_GNUC_UNUSED char **arguments)
{
    npuprof_sim_kernel kernel = plain_kernel("last_mix_aic");
    kernel.kind = NPUPROF_SIM_MIXED;
    Job *job = job_new(kernel, 1);
    launch(job);
    OK(rtStreamSynchronize(job->stream));
    pause();
}

static const struct {
    const char *name;
    void (*run)(char **arguments);
} scenarios[] = {
    {"named", named},           {"repeated", repeated},
    {"unsteady", unsteady},     {"mapped", mapped},
    {"planted", planted},       {"entry-points", entry_points},
    {"threads", threads},       {"flooding", flooding},
    {"busy-range", busy_range}, {"forking", forking},
    {"worker", worker},         {"dying", dying},
    {"collective", collective}, {"looked-up", looked_up},
    {"operand", operand},       {"acl-in-range", acl_in_range},
    {"ffts-plus", ffts_plus},   {"idle", idle},
};

int job_main(int argc, char **argv);
int job_main(int argc, char **argv)
{
    size_t chosen = 0;
    while (argc > 1 && chosen < G_N_ELEMENTS(scenarios) &&
           !g_str_equal(argv[1], scenarios[chosen].name))
        chosen++;
    g_assert_true(argc > 1 && chosen < G_N_ELEMENTS(scenarios));
    OK(rtSetDevice(0));
    scenarios[chosen].run(argv + 2);
    OK(rtDeviceReset(0));
    puts("results are right");
    return 0;
}
