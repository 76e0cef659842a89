#include "live/activity/python.h"

#include <npuprof/symbols.h>
#include <stdatomic.h>

/* PyMethodDef. It and the functions below are in CPython's stable ABI. */
typedef struct {
    const char *name;
    void *(*function)(void *self, void *arguments);
    int flags;
    const char *doc;
} Method;

enum {
    METH_NOARGS = 4
};

typedef struct {
    int (*Py_AddPendingCall)(int (*function)(void *), void *argument);
    void *(*PyImport_ImportModule)(const char *name);
    void *(*PyCFunction_NewEx)(Method *method, void *self, void *module);
    void *(*PyObject_CallMethod)(void *object, const char *name, const char *format, ...);
    void *(*Py_BuildValue)(const char *format, ...);
    void (*Py_DecRef)(void *object);
    void (*PyErr_Clear)(void);
    void *(*PyEval_SaveThread)(void);
    void (*PyEval_RestoreThread)(void *state);
} Python;

static int (*_Atomic is_initialized)(void); /* NULL until an interpreter is found. */

/* Set once, before the pending call is added. */
static Python python;
static void (*handler)(void);

static void *call_handler(void *self, void *arguments)
{
    (void)self, (void)arguments;
    void *state = python.PyEval_SaveThread();
    handler();
    python.PyEval_RestoreThread(state);
    return python.Py_BuildValue("");
}

/* Runs on Python's main thread, with the interpreter's lock held. */
static int register_handler(void *unused)
{
    (void)unused;
    static Method method = {"npuprof_flush", call_handler, METH_NOARGS, NULL};
    void *module = python.PyImport_ImportModule("atexit");
    void *function = module ? python.PyCFunction_NewEx(&method, NULL, NULL) : NULL;
    void *result = function ? python.PyObject_CallMethod(module, "register", "O", function) : NULL;
    if (!result)
        python.PyErr_Clear();
    python.Py_DecRef(result);
    python.Py_DecRef(function);
    python.Py_DecRef(module);
    return 0;
}

void np_python_watch(void (*before_end)(void))
{
    static const npuprof_symbol symbols[] = {
        NPUPROF_REQUIRED(Python, Py_AddPendingCall),
        NPUPROF_REQUIRED(Python, PyImport_ImportModule),
        NPUPROF_REQUIRED(Python, PyCFunction_NewEx),
        NPUPROF_REQUIRED(Python, PyObject_CallMethod),
        NPUPROF_REQUIRED(Python, Py_BuildValue),
        NPUPROF_REQUIRED(Python, Py_DecRef),
        NPUPROF_REQUIRED(Python, PyErr_Clear),
        NPUPROF_REQUIRED(Python, PyEval_SaveThread),
        NPUPROF_REQUIRED(Python, PyEval_RestoreThread),
    };
    int (*found)(void) = npuprof_symbol_find(RTLD_DEFAULT, "Py_IsInitialized");
    if (found && found() && !atomic_exchange(&is_initialized, found) &&
        !npuprof_symbols_resolve(RTLD_DEFAULT, symbols, sizeof symbols / sizeof *symbols,
                                 &python)) {
        handler = before_end;
        python.Py_AddPendingCall(register_handler, NULL);
    }
    dlerror();
}

bool np_python_has_ended(void)
{
    int (*ask)(void) = is_initialized;
    return ask && !ask();
}
