/* Owns a batch's memory. A __del__ could not: in a cycle it may run before another's that still reads the arrays. */
#include "native.h"

typedef struct Lease {
    PyObject base;
    gpum_batch_handle batch;
} Lease;

static PyObject* lease_new(PyTypeObject* type, PyObject* arguments, PyObject*) {
    unsigned long long id = 0;
    if (!PyArg_ParseTuple(arguments, "K", &id)) return nullptr;
    Lease* self = (Lease*)PyType_GenericAlloc(type, 0);
    if (self != nullptr) self->batch.id = id;
    return (PyObject*)self;
}

static void lease_dealloc(Lease* self) {
    if (gpum_handle_is_alive(self->batch.id)) gpum_batch_release(self->batch);
    free_object(&self->base);
}

int add_lease(PyObject* module) {
    PySlot slots[] = {TYPE_SLOTS("gpumetrics._native.Lease", Lease, 0), PySlot_FUNC(Py_tp_new, lease_new),
                      PySlot_FUNC(Py_tp_dealloc, lease_dealloc), PySlot_END};
    return add_type(module, slots) != nullptr ? 0 : -1;
}
