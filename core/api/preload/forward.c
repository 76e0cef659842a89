/*
 * A library for LD_PRELOAD that has the soname and the functions of one of ours. A preloaded
 * library answers every later request for its soname, ahead of DT_RPATH and LD_LIBRARY_PATH.
 *
 * Every subprocess of a job inherits it, so it needs only libc. The real library, and GLib with it,
 * is opened by the first call.
 *
 * The build defines TARGET, the real library's path from this folder; FUNCTIONS, a header with a
 * FUNCTION(name) for each of its exports; and ABSENT, the result of a call that has nowhere to go.
 */
#include <errno.h>
#include <limits.h>
#include <npuprof/symbols.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

/*
 * The functions take integers and pointers, which both supported ABIs pass alike and a callee with
 * fewer parameters ignores. The profiling interfaces need six at most, as clang-tidy checks in
 * api/host. Those are all in registers, so forwarding a report call is one jump. The runtime's
 * launches need twelve.
 */
typedef uintptr_t Word;
#ifdef TWELVE_WORDS
#define PARAMETERS                                                                                 \
    Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l
#else
#define PARAMETERS Word a, Word b, Word c, Word d, Word e, Word f
#define ARGUMENTS a, b, c, d, e, f
#endif
typedef Word Function(PARAMETERS);

typedef struct {
#define FUNCTION(name) Function *name;
#include FUNCTIONS
#undef FUNCTION
} Table;

static const npuprof_symbol symbols[] = {
#define FUNCTION(name) NPUPROF_OPTIONAL(Table, name),
#include FUNCTIONS
#undef FUNCTION
};

static void *open_from_own_folder(const char *relative_path)
{
    Dl_info own;
    char path[PATH_MAX];
    const char *slash = dladdr(symbols, &own) ? strrchr(own.dli_fname, '/') : NULL;
    if (!slash)
        return NULL;
    snprintf(path, sizeof path, "%.*s/%s", (int)(slash - own.dli_fname), own.dli_fname,
             relative_path);
    return dlopen(path, RTLD_NOW);
}

#ifdef ALSO_LOAD
/* Another forwarder, which is to answer later requests for its soname and define nothing globally.
 */
__attribute__((constructor)) static void load_other_forwarder(void)
{
    int saved_errno = errno;
    if (!open_from_own_folder(ALSO_LOAD))
        dlerror(); /* Clear the error, or the program's own dlerror() would return it. */
    errno = saved_errno;
}
#endif

/* If the real library cannot be opened, calls go on to the next definition, if there is one. */
static void *open_target(void)
{
    void *library = open_from_own_folder(TARGET);
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    if (!library && !atomic_flag_test_and_set(&reported))
        dprintf(STDERR_FILENO, "npuprof: the program runs without the profiler: %s\n",
                dlerror() ?: TARGET);
    return library ? library : RTLD_NEXT;
}

static void bind_all(void);

/* Each function jumps through a pointer, which at first leads to bind_all. */
#define FUNCTION(name)                                                                             \
    static Function first_##name;                                                                  \
    static Function *_Atomic target_##name = first_##name;                                         \
    EXPORTED Function name;                                                                        \
    Word name(PARAMETERS)                                                                          \
    {                                                                                              \
        return atomic_load_explicit(&target_##name, memory_order_acquire)(ARGUMENTS);              \
    }                                                                                              \
    static Word first_##name(PARAMETERS)                                                           \
    {                                                                                              \
        bind_all();                                                                                \
        Function *target = target_##name;                                                          \
        return target == first_##name ? ABSENT : target(ARGUMENTS);                                \
    }
#include FUNCTIONS
#undef FUNCTION

static void publish(Function *_Atomic *target, Function *found)
{
    if (found)
        atomic_store_explicit(target, found, memory_order_release);
}

/*
 * Threads that come here together store the same addresses. A lock would deadlock with a caller
 * that is a library's constructor, which holds the dynamic loader's.
 */
static void bind_all(void)
{
    int saved_errno = errno;
    Table found;
    npuprof_symbols_resolve(open_target(), symbols, sizeof symbols / sizeof *symbols, &found);
#define FUNCTION(name) publish(&target_##name, found.name);
#include FUNCTIONS
#undef FUNCTION
    dlerror(); /* Clear the error, or the program's own dlerror() would return it. */
    errno = saved_errno;
}

/* Tells `doctor` and MSPTI that the library with this soname leads to ours. */
EXPORTED extern const char npuprof_preloaded;
const char npuprof_preloaded = 1;

/* A program built with AddressSanitizer would otherwise refuse to start behind any preload. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
