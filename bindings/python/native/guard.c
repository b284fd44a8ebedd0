/* A lock for memory that the library owns. Written in Python, Ctrl-C could land in its __exit__ and leave it held. */
#include "native.h"

#include <unistd.h>

typedef struct Guard {
    PyObject base;
    PyMutex mutex;
    pid_t process;
    unsigned long holder;
} Guard;

static PyObject* guard_enter(Guard* self, PyObject*) {
    const unsigned long thread = PyThread_get_thread_ident();
    const pid_t process = getpid();
    if (self->process != process) { /* A thread that held it did not come through the fork. */
        self->process = process;
        self->mutex = (PyMutex){};
        self->holder = 0;
    }
    if (self->holder == thread)
        return raise_error(GPUM_ERROR_BUSY,
                           "A signal handler, a finalizer or a log function used an object in the middle of a call.");
    PyMutex_Lock(&self->mutex);
    self->holder = thread;
    Py_RETURN_NONE;
}

static PyObject* guard_exit(Guard* self, PyObject* const*, Py_ssize_t) {
    if (self->holder == PyThread_get_thread_ident()) {
        self->holder = 0;
        PyMutex_Unlock(&self->mutex);
    }
    Py_RETURN_NONE;
}

int add_guard(PyObject* module) {
    static PyMethodDef methods[] = {
        {"__enter__", AS_METHOD(guard_enter), METH_NOARGS}, {"__exit__", AS_METHOD(guard_exit), METH_FASTCALL}, {}};
    PySlot slots[] = {TYPE_SLOTS("gpumetrics._native.Guard", Guard, 0), PySlot_STATIC_DATA(Py_tp_methods, methods),
                      PySlot_END};
    return add_type(module, slots) != nullptr ? 0 : -1;
}
