/* The part of the binding that cffi cannot do: the hot paths, and what must work without the interpreter. */
#pragma once

#define Py_LIMITED_API 0x030A0000
#include <Python.h>

#include <gpumetrics/gpumetrics.h>

/* Each adds its types and functions to the module, or gives -1. */
int add_lease(PyObject* module);
int add_log(PyObject* module);
int add_scopes(PyObject* module);
int add_zones(PyObject* module);

/* Gives a reference that is never released, or null. */
PyTypeObject* add_type(PyObject* module, PyType_Spec* spec);

/* Frees an object, and lets go of its type. */
void free_object(PyObject* object);

/* The UTF-8 of a name, which lives as long as the object, or null. */
const char* name_text(PyObject* name);

/* These raise the package's exception for a result, and give null. */
PyObject* raise_error(gpum_result code, const char* message);
PyObject* raise_last_error(void);

/* Calls `decorator` of gpumetrics._decorators with `self` and the one function in `arguments`. */
PyObject* decorate(const char* decorator, PyObject* self, PyObject* arguments, PyObject* keywords);

/* Py_NewRef is a call in the stable ABI, and Py_RETURN_NONE of newer headers is wrong for older interpreters. */
static inline PyObject* new_reference(void* object) {
    Py_INCREF((PyObject*)object);
    return object;
}

#define AS_METHOD(function) ((PyCFunction)(void (*)(void))(function))
