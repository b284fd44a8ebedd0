/* Scopes. A recorder has no lock, so these calls keep the GIL, and any call that gives it up claims the recorder. */
#include "native.h"

#include <structmember.h>

typedef struct Recorder {
    PyObject base;
    gpum_recorder handle;
    int is_claimed;
} Recorder;

typedef struct Scope {
    PyObject base;
    Recorder* recorder;
    PyObject* name; /* Keeps the description's text. */
    gpum_scope_desc desc;
    gpum_scope handle;
    char is_open;
} Scope;

static PyTypeObject* scope_type;

/* ---- Recorders ---- */

static int claim(Recorder* self) {
    if (self->is_claimed) {
        raise_error(GPUM_ERROR_BUSY, "Another thread is using the recorder. Only one may at a time.");
        return -1;
    }
    self->is_claimed = 1;
    return 0;
}

static PyObject* recorder_claim(Recorder* self, PyObject* unused) {
    (void)unused;
    return claim(self) == 0 ? new_reference(Py_None) : NULL;
}

static PyObject* recorder_unclaim(Recorder* self, PyObject* unused) {
    (void)unused;
    self->is_claimed = 0;
    return new_reference(Py_None);
}

static Scope* make_scope(Recorder* recorder, PyObject* name) {
    Scope* self = (Scope*)PyType_GenericAlloc(scope_type, 0);
    if (self == NULL) return NULL;
    self->recorder = (Recorder*)new_reference(recorder);
    self->name = new_reference(name);
    self->desc.struct_size = sizeof self->desc;
    return self;
}

/* Options are rare, so Python parses them, and calls _make_scope. */
static PyObject* scope_with_options(Recorder* self, PyObject* const* arguments, Py_ssize_t count, PyObject* names) {
    PyObject* positional = PyTuple_New(count);
    PyObject* keywords = PyDict_New();
    int result = positional != NULL && keywords != NULL ? 0 : -1;
    for (Py_ssize_t i = 0; result == 0 && i < count; ++i)
        result = PyTuple_SetItem(positional, i, new_reference(arguments[i]));
    for (Py_ssize_t i = 0; result == 0 && names != NULL && i < PyTuple_Size(names); ++i)
        result = PyDict_SetItem(keywords, PyTuple_GetItem(names, i), arguments[count + i]);
    PyObject* method = result == 0 ? PyObject_GetAttrString(&self->base, "_scope_with_options") : NULL;
    PyObject* scope = method != NULL ? PyObject_Call(method, positional, keywords) : NULL;
    Py_XDECREF(method);
    Py_XDECREF(keywords);
    Py_XDECREF(positional);
    return scope;
}

static PyObject* recorder_scope(Recorder* self, PyObject* const* arguments, Py_ssize_t count, PyObject* names) {
    if (count != 1 || names != NULL || !Py_IS_TYPE(arguments[0], &PyUnicode_Type))
        return scope_with_options(self, arguments, count, names);
    const char* text = name_text(arguments[0]);
    Scope* scope = text != NULL ? make_scope(self, arguments[0]) : NULL;
    if (scope == NULL) return NULL;
    scope->desc.name = text;
    return &scope->base;
}

static int to_uint64(PyObject* object, uint64_t* out) {
    PyObject* integer = PyNumber_Index(object);
    if (integer == NULL) return 0;
    *out = PyLong_AsUnsignedLongLong(integer);
    Py_DECREF(integer);
    return PyErr_Occurred() == NULL;
}

static PyObject* recorder_make_scope(Recorder* self, PyObject* arguments) {
    PyObject* name = NULL;
    gpum_scope_desc desc = {.struct_size = sizeof desc};
    if (!PyArg_ParseTuple(arguments, "OO&O&O&bO&", &name, to_uint64, &desc.interned_name.id, to_uint64,
                          &desc.reserved_scope.id, to_uint64, &desc.parent.id, &desc.boundary, to_uint64, &desc.tag))
        return NULL;
    if ((desc.interned_name.id | desc.reserved_scope.id) == 0) {
        desc.name = name_text(name);
        if (desc.name == NULL) return NULL;
    }
    Scope* scope = make_scope(self, name);
    if (scope != NULL) scope->desc = desc;
    return (PyObject*)scope;
}

/* ---- Scopes ---- */

static PyObject* scope_enter(Scope* self, PyObject* unused) {
    (void)unused;
    if (self->is_open) return raise_error(GPUM_ERROR_INVALID_OPERATION, "The scope is open already.");
    /* Even here, because a GL session may call back into Python, which lets other threads run. */
    if (claim(self->recorder) < 0) return NULL;
    const gpum_result result = gpum_scope_begin_with(self->recorder->handle, &self->desc, &self->handle);
    /* A scope past the session's limit is dropped and counted, and the program goes on. */
    self->is_open = (char)(result == GPUM_SUCCESS || result == GPUM_ERROR_OUT_OF_MEMORY);
    if (!self->is_open) {
        raise_last_error();
        if (self->handle.id != 0) gpum_scope_end(self->recorder->handle, self->handle);
    }
    self->recorder->is_claimed = 0;
    return self->is_open ? new_reference(self) : NULL;
}

static PyObject* scope_exit(Scope* self, PyObject* const* arguments, Py_ssize_t count) {
    if (claim(self->recorder) < 0) return NULL;
    const gpum_result result = gpum_scope_end(self->recorder->handle, self->handle);
    self->recorder->is_claimed = 0;
    self->is_open = 0;
    /* An exception on its way out says more than the failure that it caused. */
    const int is_unwinding = count > 0 && arguments[0] != Py_None;
    return result == GPUM_SUCCESS || is_unwinding ? new_reference(Py_None) : raise_last_error();
}

static PyObject* scope_hide(Scope* self, PyObject* unused) {
    (void)unused;
    if (claim(self->recorder) < 0) return NULL;
    const gpum_result result = gpum_scope_hide(self->recorder->handle, self->handle);
    self->recorder->is_claimed = 0;
    return result == GPUM_SUCCESS ? new_reference(Py_None) : raise_last_error();
}

static PyObject* scope_copy(Scope* self, PyObject* unused) {
    (void)unused;
    Scope* copy = make_scope(self->recorder, self->name);
    if (copy != NULL) copy->desc = self->desc;
    return (PyObject*)copy;
}

static PyObject* scope_call(PyObject* self, PyObject* arguments, PyObject* keywords) {
    return decorate("decorate_with_scope", self, arguments, keywords);
}

static void scope_dealloc(Scope* self) {
    Py_DECREF(self->name);
    Py_DECREF(self->recorder);
    free_object(&self->base);
}

static int add_recorder(PyObject* module) {
    static PyMethodDef methods[] = {
        {"scope", AS_METHOD(recorder_scope), METH_FASTCALL | METH_KEYWORDS,
         "scope($self, name, *, boundary=2, tag=0, parent=None)\n--\n\nA GPU scope, for `with` or as a decorator."},
        {"_make_scope", AS_METHOD(recorder_make_scope), METH_VARARGS, NULL},
        {"_claim", AS_METHOD(recorder_claim), METH_NOARGS, NULL},
        {"_unclaim", AS_METHOD(recorder_unclaim), METH_NOARGS, NULL},
        {NULL}};
    static PyMemberDef members[] = {{"_id", T_ULONGLONG, offsetof(Recorder, handle), 0, NULL}, {NULL}};
    static PyType_Slot slots[] = {{Py_tp_methods, methods}, {Py_tp_members, members}, {0}};
    static PyType_Spec spec = {"gpumetrics._native.ScopeRecorder", sizeof(Recorder), 0, Py_TPFLAGS_BASETYPE, slots};
    return add_type(module, &spec) != NULL ? 0 : -1;
}

int add_scopes(PyObject* module) {
    static PyMethodDef methods[] = {
        {"__enter__", AS_METHOD(scope_enter), METH_NOARGS, NULL},
        {"__exit__", AS_METHOD(scope_exit), METH_FASTCALL, NULL},
        {"hide", AS_METHOD(scope_hide), METH_NOARGS, "Takes away its row. Its work and children go to its parent."},
        {"_copy", AS_METHOD(scope_copy), METH_NOARGS, NULL},
        {NULL}};
    static PyMemberDef members[] = {{"id", T_ULONGLONG, offsetof(Scope, handle), READONLY, NULL}, {NULL}};
    static PyType_Slot slots[] = {{Py_tp_call, scope_call},
                                  {Py_tp_dealloc, scope_dealloc},
                                  {Py_tp_members, members},
                                  {Py_tp_methods, methods},
                                  {0}};
    static PyType_Spec spec = {"gpumetrics.Scope", sizeof(Scope), 0, Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    scope_type = add_type(module, &spec);
    return scope_type != NULL ? add_recorder(module) : -1;
}
