/* Owns a batch's memory. A __del__ could not: in a cycle it may run before another's that still reads the arrays. */
#include "native.h"

typedef struct Lease {
    PyObject base;
    gpum_batch_handle batch;
} Lease;

static PyObject* lease_new(PyTypeObject* type, PyObject* arguments, PyObject* keywords) {
    (void)keywords;
    unsigned long long id = 0;
    if (!PyArg_ParseTuple(arguments, "K", &id)) return NULL;
    Lease* self = (Lease*)PyType_GenericAlloc(type, 0);
    if (self != NULL) self->batch.id = id;
    return (PyObject*)self;
}

static void lease_dealloc(Lease* self) {
    if (gpum_handle_is_alive(self->batch.id)) gpum_batch_release(self->batch);
    free_object(&self->base);
}

int add_lease(PyObject* module) {
    static PyType_Slot slots[] = {{Py_tp_new, lease_new}, {Py_tp_dealloc, lease_dealloc}, {0}};
    static PyType_Spec spec = {"gpumetrics._native.Lease", sizeof(Lease), 0, Py_TPFLAGS_DEFAULT, slots};
    return add_type(module, &spec) != NULL ? 0 : -1;
}
