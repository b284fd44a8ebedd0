/* Zones, marks and values. There is one Zone for each name, for good, and each thread has a stack of the open ones. */
#include "native.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { enter_method, exit_method, method_count };

typedef struct Zone {
    PyObject base;
    gpum_event_name name;
    PyObject* text;
    PyObject* bound_methods[method_count];
} Zone;

typedef struct OpenZone {
    const Zone* owner;
    gpum_zone zone;
} OpenZone;

typedef struct Stack {
    size_t depth;
    size_t capacity;
    OpenZone open[];
} Stack;

static PyTypeObject* zone_type;
static PyObject* zones_by_text;
static Stack no_stack;
static __thread Stack* stack __attribute__((tls_model("initial-exec"))) = &no_stack;
static pthread_key_t stack_key; /* Only to free it when the thread ends. */

/* ---- The stack ---- */

static void free_stack(void* memory) {
    stack = &no_stack;
    free(memory);
}

static int grow_stack(void) {
    const size_t depth = stack->depth;
    const size_t capacity = (2 * depth) + 32;
    Stack* grown = realloc(stack != &no_stack ? stack : NULL, sizeof(Stack) + (capacity * sizeof(OpenZone)));
    if (grown == NULL) return -1;
    grown->depth = depth;
    grown->capacity = capacity;
    stack = grown;
    pthread_setspecific(stack_key, grown);
    return 0;
}

static PyObject* zone_enter(Zone* self, PyObject* const* arguments, Py_ssize_t count) {
    (void)arguments, (void)count;
    if (stack->depth == stack->capacity && grow_stack() < 0) return PyErr_NoMemory();
    OpenZone* open = &stack->open[stack->depth++];
    open->owner = self;
    open->zone = gpum_zone_begin(self->name);
    return new_reference(self);
}

/* A `with` that spans a yield or an await. The zones above it end early, so that the timeline stays nested. */
static PyObject* exit_out_of_turn(const Zone* self) {
    size_t above = stack->depth;
    while (above > 0 && stack->open[above - 1].owner != self) --above;
    if (above > 0) {
        for (size_t i = stack->depth; i >= above; --i) {
            gpum_zone_end(stack->open[i - 1].zone);
            stack->open[i - 1].zone.id = 0;
        }
        memmove(&stack->open[above - 1], &stack->open[above], (stack->depth-- - above) * sizeof(OpenZone));
    }
    const int result = PyErr_WarnFormat(PyExc_RuntimeWarning, 1,
                                        "The zone %R is not the innermost one of this thread. Around a yield or an "
                                        "await use gpumetrics.span, or decorate the function.",
                                        self->text);
    return result == 0 ? new_reference(Py_None) : NULL;
}

static PyObject* zone_exit(Zone* self, PyObject* const* arguments, Py_ssize_t count) {
    (void)arguments, (void)count;
    if (stack->depth == 0 || stack->open[stack->depth - 1].owner != self) return exit_out_of_turn(self);
    const gpum_zone zone = stack->open[--stack->depth].zone;
    if (zone.id != 0) gpum_zone_end(zone);
    return new_reference(Py_None);
}

static PyMethodDef zone_methods[method_count] = {{"__enter__", AS_METHOD(zone_enter), METH_FASTCALL, NULL},
                                                 {"__exit__", AS_METHOD(zone_exit), METH_FASTCALL, NULL}};

/* ---- Names ---- */

static Zone* make_zone(PyObject* text) {
    const char* bytes = name_text(text);
    if (bytes == NULL) return NULL;
    const gpum_event_name name = gpum_event_name_intern(bytes);
    /* Past the library's limit on names, events are dropped and counted, and the program goes on. */
    static Zone* dropped;
    if (name == 0 && gpum_last_error() != GPUM_ERROR_OUT_OF_MEMORY) return (Zone*)raise_last_error();
    if (name == 0 && dropped != NULL) return dropped;
    Zone* self = (Zone*)PyType_GenericAlloc(zone_type, 0);
    if (self == NULL) return NULL;
    self->name = name;
    self->text = new_reference(text);
    for (int i = 0; i < method_count; ++i) {
        self->bound_methods[i] = PyCFunction_NewEx(&zone_methods[i], &self->base, NULL);
        if (self->bound_methods[i] == NULL) return NULL;
    }
    if (name == 0) dropped = self;
    return PyDict_SetItem(zones_by_text, text, &self->base) == 0 ? self : NULL;
}

/* A literal is the same object each time, so its address finds its zone without hashing. */
typedef struct Recent {
    PyObject* text;
    Zone* zone;
} Recent;

static Recent* recent_for(const PyObject* text) {
    enum { count = 1021 };
    static Recent recent[count];
    return &recent[(uint32_t)((uintptr_t)text >> 4U) % count];
}

static Zone* find_zone(PyObject* text) {
    Recent* recent = recent_for(text);
    if (recent->text == text) return recent->zone;
    Zone* zone = (Zone*)PyDict_GetItemWithError(zones_by_text, text);
    if (zone == NULL && PyErr_Occurred() == NULL) zone = make_zone(text);
    if (zone == NULL) return NULL;
    PyObject* replaced = recent->text;
    *recent = (Recent){new_reference(text), zone};
    Py_XDECREF(replaced);
    return zone;
}

/* ---- Functions ---- */

static PyObject* zone_of_function(PyObject* function) {
    PyObject* text = PyObject_GetAttrString(function, "__qualname__");
    Zone* zone = text != NULL ? find_zone(text) : NULL;
    Py_XDECREF(text);
    return zone != NULL ? PyObject_CallFunctionObjArgs(&zone->base, function, NULL) : NULL;
}

static PyObject* get_zone(PyObject* module, PyObject* argument) {
    (void)module;
    if (!Py_IS_TYPE(argument, &PyUnicode_Type) && PyCallable_Check(argument)) return zone_of_function(argument);
    Zone* zone = find_zone(argument);
    return zone != NULL ? new_reference(zone) : NULL;
}

static PyObject* next_zone(PyObject* module, PyObject* text) {
    (void)module;
    const Zone* next = find_zone(text);
    if (next == NULL) return NULL;
    if (stack->depth == 0) return raise_error(GPUM_ERROR_INVALID_OPERATION, "No zone is open on this thread.");
    OpenZone* open = &stack->open[stack->depth - 1];
    open->zone = gpum_zone_next(open->zone, next->name);
    return new_reference(Py_None);
}

static PyObject* mark(PyObject* module, PyObject* text) {
    (void)module;
    const Zone* zone = find_zone(text);
    if (zone == NULL) return NULL;
    gpum_mark(zone->name);
    return new_reference(Py_None);
}

static PyObject* value(PyObject* module, PyObject* const* arguments, Py_ssize_t count) {
    (void)module;
    if (count != 2) return PyErr_Format(PyExc_TypeError, "value() takes a name and a number (%zd given)", count);
    const Zone* zone = find_zone(arguments[0]);
    if (zone == NULL) return NULL;
    if (PyIndex_Check(arguments[1])) {
        const long long integer = PyLong_AsLongLong(arguments[1]);
        if (integer == -1 && PyErr_Occurred() != NULL) return NULL;
        gpum_value_i64(zone->name, integer);
    } else {
        const double real = PyFloat_AsDouble(arguments[1]);
        if (real == -1 && PyErr_Occurred() != NULL) return NULL;
        gpum_value_f64(zone->name, real);
    }
    return new_reference(Py_None);
}

/* ---- Types ---- */

/* Gives `with` a zone's own bound method. Before Python 3.14 it would otherwise allocate two for every zone. */
typedef struct BoundOnce {
    PyObject base;
    int index;
    PyObject* unbound;
} BoundOnce;

static PyObject* bound_once_get(BoundOnce* self, PyObject* instance, PyObject* type) {
    (void)type;
    const int is_zone = instance != NULL && Py_IS_TYPE(instance, zone_type);
    return new_reference(is_zone ? ((Zone*)instance)->bound_methods[self->index] : self->unbound);
}

static int add_zone_methods(PyObject* module) {
    static PyType_Slot slots[] = {{Py_tp_descr_get, bound_once_get}, {0}};
    static PyType_Spec spec = {"gpumetrics._native.BoundOnce", sizeof(BoundOnce), 0, Py_TPFLAGS_DISALLOW_INSTANTIATION,
                               slots};
    const int with_binds_methods = PyLong_AsLong(PySys_GetObject("hexversion")) < 0x030E0000;
    PyTypeObject* type = add_type(module, &spec);
    for (int i = 0; i < method_count; ++i) {
        BoundOnce* method = type != NULL ? (BoundOnce*)PyType_GenericAlloc(type, 0) : NULL;
        if (method == NULL) return -1;
        method->index = i;
        method->unbound = PyDescr_NewMethod(zone_type, &zone_methods[i]);
        if (method->unbound == NULL) return -1;
        PyObject* attribute = with_binds_methods ? &method->base : method->unbound;
        if (PyObject_SetAttrString((PyObject*)zone_type, zone_methods[i].ml_name, attribute) < 0) return -1;
    }
    return 0;
}

static PyObject* zone_call(PyObject* self, PyObject* arguments, PyObject* keywords) {
    return decorate("decorate_with_zone", self, arguments, keywords);
}

static PyObject* zone_get_name(Zone* self, void* closure) {
    (void)closure;
    return new_reference(self->text);
}

int add_zones(PyObject* module) {
    static PyGetSetDef properties[] = {{"name", (getter)zone_get_name, NULL, NULL, NULL}, {NULL}};
    static PyType_Slot slots[] = {{Py_tp_call, zone_call}, {Py_tp_getset, properties}, {0}};
    static PyType_Spec spec = {"gpumetrics.Zone", sizeof(Zone), 0, Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    static PyMethodDef functions[] = {
        {"zone", get_zone, METH_O, "zone(name, /)\n--\n\nA CPU zone, for `with` or as a decorator."},
        {"next_zone", next_zone, METH_O, "next_zone(name, /)\n--\n\nEnds the innermost zone and begins another."},
        {"mark", mark, METH_O, "mark(name, /)\n--\n\nRecords an instant."},
        {"value", AS_METHOD(value), METH_FASTCALL, "value(name, number, /)\n--\n\nRecords an integer or a float."},
        {NULL}};
    if (pthread_key_create(&stack_key, free_stack) != 0) {
        PyErr_NoMemory();
        return -1;
    }
    zones_by_text = PyDict_New();
    zone_type = zones_by_text != NULL ? add_type(module, &spec) : NULL;
    return zone_type != NULL && add_zone_methods(module) == 0 ? PyModule_AddFunctions(module, functions) : -1;
}
