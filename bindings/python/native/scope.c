/* Scopes. A recorder has no lock, so these calls keep the GIL, and any call that gives it up claims the recorder. */
#include "native.h"

#include <stddef.h>

typedef struct Recorder {
    PyObject base;
    gpum_recorder handle;
    const void* claimant;
} Recorder;

/* Claims recorders for a `with` block. Written in Python, Ctrl-C could leave them claimed. */
typedef struct Claim {
    PyObject base;
    PyObject* recorders;
} Claim;

typedef struct Scope {
    PyObject base;
    Recorder* recorder;
    PyObject* name; /* Keeps the description's text. */
    gpum_scope_desc desc;
    gpum_scope handle;
    bool is_open;
} Scope;

static PyTypeObject* recorder_type;
static PyTypeObject* scope_type;

/* ---- Claims ---- */

static int claim(Recorder* recorder, const void* claimant) {
    if (recorder->claimant != nullptr) {
        raise_error(GPUM_ERROR_BUSY, "Another thread is using the recorder. Only one may at a time.");
        return -1;
    }
    recorder->claimant = claimant;
    return 0;
}

static PyObject* claim_new(PyTypeObject* type, PyObject* recorders, PyObject*) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(recorders); ++i) {
        PyObject* item = PyTuple_GET_ITEM(recorders, i);
        if (!PyObject_TypeCheck(item, recorder_type))
            return PyErr_Format(PyExc_TypeError, "Expected a recorder, not %R.", item);
    }
    Claim* self = PyObject_New(Claim, type);
    if (self != nullptr) self->recorders = Py_NewRef(recorders);
    return (PyObject*)self;
}

static void unclaim_all(const Claim* self) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(self->recorders); ++i) {
        Recorder* recorder = (Recorder*)PyTuple_GET_ITEM(self->recorders, i);
        if (recorder->claimant == self) recorder->claimant = nullptr;
    }
}

static PyObject* claim_enter(Claim* self, PyObject*) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(self->recorders); ++i) {
        Recorder* recorder = (Recorder*)PyTuple_GET_ITEM(self->recorders, i);
        if (recorder->claimant != self && claim(recorder, self) < 0) {
            unclaim_all(self);
            return nullptr;
        }
    }
    Py_RETURN_NONE;
}

static PyObject* claim_exit(Claim* self, PyObject* const*, Py_ssize_t) {
    unclaim_all(self);
    Py_RETURN_NONE;
}

static void claim_dealloc(Claim* self) {
    unclaim_all(self);
    Py_DECREF(self->recorders);
    free_object(&self->base);
}

/* ---- Recorders ---- */

static Scope* make_scope(Recorder* recorder, PyObject* name) {
    Scope* self = PyObject_New(Scope, scope_type);
    if (self == nullptr) return nullptr;
    self->recorder = (Recorder*)Py_NewRef(recorder);
    self->name = Py_NewRef(name);
    self->desc = (gpum_scope_desc){.struct_size = sizeof self->desc};
    self->handle = (gpum_scope){};
    self->is_open = false;
    return self;
}

/* Options are rare, so Python parses them, and calls _make_scope. */
static PyObject* scope_with_options(Recorder* self, PyObject* const* arguments, Py_ssize_t count, PyObject* names) {
    PyObject* method = PyObject_GetAttrString(&self->base, "_scope_with_options");
    PyObject* scope = method != nullptr ? PyObject_Vectorcall(method, arguments, count, names) : nullptr;
    Py_XDECREF(method);
    return scope;
}

static PyObject* recorder_scope(Recorder* self, PyObject* const* arguments, Py_ssize_t count, PyObject* names) {
    if (count != 1 || names != nullptr || !PyUnicode_Check(arguments[0]))
        return scope_with_options(self, arguments, count, names);
    const char* text = name_text(arguments[0]);
    Scope* scope = text != nullptr ? make_scope(self, arguments[0]) : nullptr;
    if (scope == nullptr) return nullptr;
    scope->desc.name = text;
    return &scope->base;
}

static int to_uint64(PyObject* object, uint64_t* out) { return PyLong_AsUInt64(object, out) == 0; }

static PyObject* recorder_make_scope(Recorder* self, PyObject* arguments) {
    PyObject* name = nullptr;
    gpum_scope_desc desc = {.struct_size = sizeof desc};
    if (!PyArg_ParseTuple(arguments, "OO&O&O&bO&", &name, to_uint64, &desc.interned_name.id, to_uint64,
                          &desc.reserved_scope.id, to_uint64, &desc.parent.id, &desc.boundary, to_uint64, &desc.tag))
        return nullptr;
    if ((desc.interned_name.id | desc.reserved_scope.id) == 0) {
        desc.name = name_text(name);
        if (desc.name == nullptr) return nullptr;
    }
    Scope* scope = make_scope(self, name);
    if (scope != nullptr) scope->desc = desc;
    return (PyObject*)scope;
}

/* ---- Scopes ---- */

static PyObject* scope_enter(Scope* self, PyObject*) {
    if (self->is_open) return raise_error(GPUM_ERROR_INVALID_OPERATION, "The scope is open already.");
    /* Even here, because a GL session may call back into Python, which lets other threads run. */
    if (claim(self->recorder, self) < 0) return nullptr;
    const gpum_result result = gpum_scope_begin_with(self->recorder->handle, &self->desc, &self->handle);
    /* A scope past the session's limit is dropped and counted, and the program goes on. */
    self->is_open = result == GPUM_SUCCESS || result == GPUM_ERROR_OUT_OF_MEMORY;
    if (!self->is_open) {
        raise_last_error();
        if (self->handle.id != 0) gpum_scope_end(self->recorder->handle, self->handle);
    }
    self->recorder->claimant = nullptr;
    return self->is_open ? Py_NewRef(self) : nullptr;
}

static PyObject* scope_exit(Scope* self, PyObject* const* arguments, Py_ssize_t count) {
    if (claim(self->recorder, self) < 0) return nullptr;
    const gpum_result result = gpum_scope_end(self->recorder->handle, self->handle);
    self->recorder->claimant = nullptr;
    self->is_open = false;
    /* An exception on its way out says more than the failure that it caused. */
    const bool is_unwinding = count > 0 && arguments[0] != Py_None;
    return result == GPUM_SUCCESS || is_unwinding ? Py_None : raise_last_error();
}

static PyObject* scope_hide(Scope* self, PyObject*) {
    if (claim(self->recorder, self) < 0) return nullptr;
    const gpum_result result = gpum_scope_hide(self->recorder->handle, self->handle);
    self->recorder->claimant = nullptr;
    return result == GPUM_SUCCESS ? Py_None : raise_last_error();
}

static PyObject* scope_copy(Scope* self, PyObject*) {
    Scope* copy = make_scope(self->recorder, self->name);
    if (copy != nullptr) copy->desc = self->desc;
    return (PyObject*)copy;
}

static PyObject* scope_call(PyObject* self, PyObject* arguments, PyObject* keywords) {
    return decorate("decorate_with_scope", self, arguments, keywords);
}

static PyObject* scope_repr(Scope* self) { return PyUnicode_FromFormat("<Scope %R>", self->name); }

static void scope_dealloc(Scope* self) {
    Py_DECREF(self->name);
    Py_DECREF(self->recorder);
    free_object(&self->base);
}

/* ---- Types ---- */

static int add_claim(PyObject* module) {
    static PyMethodDef methods[] = {
        {"__enter__", AS_METHOD(claim_enter), METH_NOARGS}, {"__exit__", AS_METHOD(claim_exit), METH_FASTCALL}, {}};
    PySlot slots[] = {TYPE_SLOTS("gpumetrics._native.Claim", Claim, 0), PySlot_FUNC(Py_tp_new, claim_new),
                      PySlot_FUNC(Py_tp_dealloc, claim_dealloc), PySlot_STATIC_DATA(Py_tp_methods, methods),
                      PySlot_END};
    return add_type(module, slots) != nullptr ? 0 : -1;
}

static int add_recorder(PyObject* module) {
    static PyMethodDef methods[] = {
        {"scope", AS_METHOD(recorder_scope), METH_FASTCALL | METH_KEYWORDS,
         "scope($self, name, *, boundary=2, tag=0, parent=None)\n--\n\nA GPU scope, for `with` or as a decorator."},
        {"_make_scope", AS_METHOD(recorder_make_scope), METH_VARARGS},
        {}};
    static PyMemberDef members[] = {{"_id", Py_T_ULONGLONG, offsetof(Recorder, handle)}, {}};
    PySlot slots[] = {TYPE_SLOTS("gpumetrics._native.ScopeRecorder", Recorder, Py_TPFLAGS_BASETYPE),
                      PySlot_STATIC_DATA(Py_tp_methods, methods), PySlot_STATIC_DATA(Py_tp_members, members),
                      PySlot_END};
    recorder_type = add_type(module, slots);
    return recorder_type != nullptr ? 0 : -1;
}

int add_scopes(PyObject* module) {
    static PyMethodDef methods[] = {
        {"__enter__", AS_METHOD(scope_enter), METH_NOARGS},
        {"__exit__", AS_METHOD(scope_exit), METH_FASTCALL},
        {"hide", AS_METHOD(scope_hide), METH_NOARGS, "Takes away its row. Its work and children go to its parent."},
        {"_copy", AS_METHOD(scope_copy), METH_NOARGS},
        {}};
    static PyMemberDef members[] = {{"id", Py_T_ULONGLONG, offsetof(Scope, handle), Py_READONLY}, {}};
    PySlot slots[] = {TYPE_SLOTS("gpumetrics.Scope", Scope, Py_TPFLAGS_DISALLOW_INSTANTIATION),
                      PySlot_FUNC(Py_tp_call, scope_call),
                      PySlot_FUNC(Py_tp_repr, scope_repr),
                      PySlot_FUNC(Py_tp_dealloc, scope_dealloc),
                      PySlot_STATIC_DATA(Py_tp_members, members),
                      PySlot_STATIC_DATA(Py_tp_methods, methods),
                      PySlot_END};
    scope_type = add_type(module, slots);
    return scope_type != nullptr && add_claim(module) == 0 ? add_recorder(module) : -1;
}
