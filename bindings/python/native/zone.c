/* Zones, marks and values. There is one Zone for each name, for good, and each thread has a stack of the open ones. */
#include "native.h"

#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef struct Zone {
    PyObject base;
    gpum_event_name name;
    PyObject* text;
} Zone;

typedef struct OpenZone {
    const Zone* owner;
    const void* coroutine; /* Only where the zone below has the same owner, which then cannot tell them apart. */
    gpum_zone zone;
} OpenZone;

/* Its first entry is no zone, so that there always is a top. */
typedef struct Stack {
    OpenZone* top;
    OpenZone* last;
    OpenZone open[];
} Stack;

static PyTypeObject* zone_type;
static PyObject* zones_by_text;
static OpenZone no_zone;
static Stack no_stack = {&no_zone, &no_zone};
[[gnu::tls_model("initial-exec")]] static thread_local Stack* stack = &no_stack;
static pthread_key_t stack_key; /* Only to free it when the thread ends. */

/* ---- The stack ---- */

static void free_stack(void* memory) {
    stack = &no_stack;
    free(memory);
}

static int grow_stack() {
    const bool is_first = stack == &no_stack;
    const size_t depth = is_first ? 0 : stack->top - stack->open;
    const size_t capacity = (2 * depth) + 32;
    Stack* grown = realloc(is_first ? nullptr : stack, sizeof(Stack) + (capacity * sizeof(OpenZone)));
    if (grown == nullptr) return -1;
    grown->open[0] = no_zone;
    grown->top = &grown->open[depth];
    grown->last = &grown->open[capacity - 1];
    stack = grown;
    pthread_setspecific(stack_key, grown);
    return 0;
}

/* Each generator and coroutine has its own exception state, which the functions that it calls share. */
static const void* running_coroutine() { return PyThreadState_Get()->exc_info; }

static inline PyObject* push(Zone* self, const void* coroutine) {
    OpenZone* open = ++stack->top;
    open->owner = self;
    open->coroutine = coroutine;
    open->zone = gpum_zone_begin(self->name);
    return Py_NewRef(self);
}

[[gnu::noinline]] static PyObject* enter_slowly(Zone* self) {
    if (stack->top == stack->last && grow_stack() < 0) return PyErr_NoMemory();
    return push(self, stack->top->owner == self ? running_coroutine() : nullptr);
}

static PyObject* zone_enter(Zone* self, PyObject*) {
    return stack->top == stack->last || stack->top->owner == self ? enter_slowly(self) : push(self, nullptr);
}

/* After a `with` that spans a yield or an await, the zones above it end early, so that the timeline stays nested. */
[[gnu::noinline]] static PyObject* exit_slowly(const Zone* self) {
    const void* coroutine = running_coroutine();
    OpenZone* own = stack->top;
    while (own->owner != nullptr && (own->owner != self || (own->coroutine != nullptr && own->coroutine != coroutine)))
        --own;
    const bool is_in_turn = own->owner != nullptr && own == stack->top;
    if (own->owner != nullptr) {
        const size_t above = stack->top - own;
        for (OpenZone* open = stack->top--; open >= own; --open) {
            if (open->zone.id != 0) gpum_zone_end(open->zone);
            open->zone.id = 0;
        }
        memmove(own, own + 1, above * sizeof *own);
    }
    if (is_in_turn) Py_RETURN_NONE;
    const int result = PyErr_WarnFormat(PyExc_RuntimeWarning, 1,
                                        "The zone %R is not the innermost one of this thread. Around a yield or an "
                                        "await use gpumetrics.span, or decorate the function.",
                                        self->text);
    return result == 0 ? Py_None : nullptr;
}

static PyObject* zone_exit(Zone* self, PyObject* const*, Py_ssize_t) {
    const OpenZone* open = stack->top;
    if (open->owner != self || open->coroutine != nullptr) return exit_slowly(self);
    --stack->top;
    if (open->zone.id != 0) gpum_zone_end(open->zone);
    Py_RETURN_NONE;
}

/* ---- Names ---- */

static Zone* make_zone(PyObject* text) {
    const char* bytes = name_text(text);
    if (bytes == nullptr) return nullptr;
    const gpum_event_name name = gpum_event_name_intern(bytes);
    /* Past the library's limit on names, events are dropped and counted, and the program goes on. */
    static Zone* dropped;
    if (name == 0 && gpum_last_error() != GPUM_ERROR_OUT_OF_MEMORY) return (Zone*)raise_last_error();
    if (name == 0 && dropped != nullptr) return dropped;
    Zone* self = (Zone*)PyType_GenericAlloc(zone_type, 0);
    if (self == nullptr) return nullptr;
    self->name = name;
    self->text = Py_NewRef(text);
    PyUnstable_SetImmortal(&self->base);
    if (name == 0) dropped = self;
    return PyDict_SetItem(zones_by_text, text, &self->base) == 0 ? self : nullptr;
}

/* A literal is the same object each time, so its address finds its zone without hashing. */
typedef struct Recent {
    PyObject* text;
    Zone* zone;
} Recent;

static Recent* recent_for(const PyObject* text) {
    constexpr uint32_t count = 1024;
    static Recent recent[count];
    return &recent[((uintptr_t)text >> 4U) % count];
}

[[gnu::noinline]] static Zone* look_up_zone(PyObject* text) {
    Recent* recent = recent_for(text);
    Zone* zone = PyUnicode_Check(text) ? (Zone*)PyDict_GetItemWithError(zones_by_text, text) : nullptr;
    if (zone == nullptr && PyErr_Occurred() == nullptr) zone = make_zone(text);
    if (zone == nullptr) return nullptr;
    PyObject* replaced = recent->text;
    *recent = (Recent){Py_NewRef(text), zone};
    Py_XDECREF(replaced);
    return zone;
}

static Zone* find_zone(PyObject* text) {
    const Recent* recent = recent_for(text);
    return recent->text == text ? recent->zone : look_up_zone(text);
}

/* ---- Functions ---- */

static PyObject* get_zone(PyObject*, PyObject* argument) {
    if (PyUnicode_Check(argument)) return Py_XNewRef(find_zone(argument));
    return call_package("gpumetrics._decorators", "decorate_with_own_zone", PyTuple_Pack(1, argument));
}

static PyObject* next_zone(PyObject*, PyObject* text) {
    const Zone* next = find_zone(text);
    if (next == nullptr) return nullptr;
    OpenZone* open = stack->top;
    if (open->owner == nullptr) return raise_error(GPUM_ERROR_INVALID_OPERATION, "No zone is open on this thread.");
    open->zone = gpum_zone_next(open->zone, next->name);
    Py_RETURN_NONE;
}

static PyObject* mark(PyObject*, PyObject* text) {
    const Zone* zone = find_zone(text);
    if (zone == nullptr) return nullptr;
    gpum_mark(zone->name);
    Py_RETURN_NONE;
}

static PyObject* value(PyObject*, PyObject* const* arguments, Py_ssize_t count) {
    if (count != 2) return PyErr_Format(PyExc_TypeError, "value() takes a name and a number (%zd given)", count);
    const Zone* zone = find_zone(arguments[0]);
    if (zone == nullptr) return nullptr;
    if (PyIndex_Check(arguments[1])) {
        int64_t integer = 0;
        if (PyLong_AsInt64(arguments[1], &integer) == 0) {
            gpum_value_i64(zone->name, integer);
            Py_RETURN_NONE;
        }
        /* An array or a tensor has __index__ whatever it holds. */
        if (!PyErr_ExceptionMatches(PyExc_TypeError)) return nullptr;
        PyErr_Clear();
    }
    const double real = PyFloat_AsDouble(arguments[1]);
    if (real == -1 && PyErr_Occurred() != nullptr) return nullptr;
    gpum_value_f64(zone->name, real);
    Py_RETURN_NONE;
}

/* ---- The type ---- */

static PyObject* zone_call(PyObject* self, PyObject* arguments, PyObject* keywords) {
    return decorate("decorate_with_zone", self, arguments, keywords);
}

static PyObject* zone_repr(Zone* self) { return PyUnicode_FromFormat("zone(%R)", self->text); }

static PyObject* zone_reduce(Zone* self, PyObject*) {
    return Py_BuildValue("N(O)", PyImport_ImportModuleAttrString("gpumetrics._native", "zone"), self->text);
}

int add_zones(PyObject* module) {
    static PyMethodDef methods[] = {{"__enter__", AS_METHOD(zone_enter), METH_NOARGS},
                                    {"__exit__", AS_METHOD(zone_exit), METH_FASTCALL},
                                    {"__reduce__", AS_METHOD(zone_reduce), METH_NOARGS},
                                    {}};
    static PyMemberDef members[] = {{"name", Py_T_OBJECT_EX, offsetof(Zone, text), Py_READONLY}, {}};
    PySlot slots[] = {TYPE_SLOTS("gpumetrics.Zone", Zone, Py_TPFLAGS_DISALLOW_INSTANTIATION),
                      PySlot_FUNC(Py_tp_call, zone_call),
                      PySlot_FUNC(Py_tp_repr, zone_repr),
                      PySlot_STATIC_DATA(Py_tp_members, members),
                      PySlot_STATIC_DATA(Py_tp_methods, methods),
                      PySlot_END};
    static PyMethodDef functions[] = {
        {"zone", get_zone, METH_O, "zone(name, /)\n--\n\nA CPU zone, for `with` or as a decorator."},
        {"next_zone", next_zone, METH_O, "next_zone(name, /)\n--\n\nEnds the innermost zone and begins another."},
        {"mark", mark, METH_O, "mark(name, /)\n--\n\nRecords an instant."},
        {"value", AS_METHOD(value), METH_FASTCALL, "value(name, number, /)\n--\n\nRecords an integer or a float."},
        {}};
    if (zones_by_text == nullptr) { /* Otherwise the module is being imported anew. */
        if (pthread_key_create(&stack_key, free_stack) != 0) {
            PyErr_NoMemory();
            return -1;
        }
        zones_by_text = PyDict_New();
    }
    zone_type = zones_by_text != nullptr ? add_type(module, slots) : nullptr;
    return zone_type != nullptr ? PyModule_AddFunctions(module, functions) : -1;
}
