/* The part of the binding that cffi cannot do: the hot paths, and what must work without the interpreter. */
#pragma once

/* Not the stable ABI, in which counting a reference is a call, and the running coroutine cannot be seen. */
#include <Python.h>

#include <gpumetrics/gpumetrics.h>

/* Each adds its types and functions to the module, or gives -1. */
int add_guard(PyObject* module);
int add_lease(PyObject* module);
int add_log(PyObject* module);
int add_scopes(PyObject* module);
int add_zones(PyObject* module);

/* Gives a reference that is never released, or null. */
PyTypeObject* add_type(PyObject* module, PySlot* slots);

/* Frees an object, and lets go of its type. */
void free_object(PyObject* object);

/* The UTF-8 of a name, which lives as long as the object, or null. */
const char* name_text(PyObject* name);

/* Calls a function of the package. It consumes `arguments`, which may be null after an error. */
PyObject* call_package(const char* module_name, const char* function_name, PyObject* arguments);

/* These raise the package's exception for a result, and give null. */
PyObject* raise_error(gpum_result code, const char* message);
PyObject* raise_last_error();

/* Calls `decorator` of gpumetrics._decorators with `self` and the one function in `arguments`. */
PyObject* decorate(const char* decorator, PyObject* self, PyObject* arguments, PyObject* keywords);

#define TYPE_SLOTS(name, type, flags)                                                 \
    PySlot_STATIC_DATA(Py_tp_name, name), PySlot_SIZE(Py_tp_basicsize, sizeof(type)), \
        PySlot_UINT64(Py_tp_flags, Py_TPFLAGS_IMMUTABLETYPE | (flags))

#define AS_METHOD(function) ((PyCFunction)(void (*)())(function))
