#include "native.h"

#include <string.h>

PyTypeObject* add_type(PyObject* module, PyType_Spec* spec) {
    PyTypeObject* type = (PyTypeObject*)PyType_FromSpec(spec);
    return type != NULL && PyModule_AddType(module, type) == 0 ? type : NULL;
}

void free_object(PyObject* object) {
    PyTypeObject* type = Py_TYPE(object);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

const char* name_text(PyObject* name) {
    if (!Py_IS_TYPE(name, &PyUnicode_Type) && !PyUnicode_Check(name)) {
        PyErr_Format(PyExc_TypeError, "A name must be a str, not %R.", name);
        return NULL;
    }
    Py_ssize_t size = 0;
    const char* text = PyUnicode_AsUTF8AndSize(name, &size);
    if (text == NULL || strlen(text) == (size_t)size) return text;
    PyErr_Format(PyExc_ValueError, "%R has an embedded NUL character.", name);
    return NULL;
}

/* Consumes `arguments`, which may be null after an error. */
static PyObject* call_package(const char* module_name, const char* function_name, PyObject* arguments) {
    PyObject* module = arguments != NULL ? PyImport_ImportModule(module_name) : NULL;
    PyObject* function = module != NULL ? PyObject_GetAttrString(module, function_name) : NULL;
    PyObject* result = function != NULL ? PyObject_CallObject(function, arguments) : NULL;
    Py_XDECREF(function);
    Py_XDECREF(module);
    Py_XDECREF(arguments);
    return result;
}

PyObject* raise_error(gpum_result code, const char* message) {
    PyObject* text = PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace");
    PyObject* error = call_package("gpumetrics._errors", "error_for", Py_BuildValue("iN", code, text));
    if (error != NULL) PyErr_SetObject((PyObject*)Py_TYPE(error), error);
    Py_XDECREF(error);
    return NULL;
}

PyObject* raise_last_error(void) { return raise_error(gpum_last_error(), gpum_last_error_message()); }

PyObject* decorate(const char* decorator, PyObject* self, PyObject* arguments, PyObject* keywords) {
    static char* names[] = {"function", NULL};
    PyObject* function = NULL;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O", names, &function)) return NULL;
    return call_package("gpumetrics._decorators", decorator, PyTuple_Pack(2, self, function));
}

static PyObject* do_nothing(PyObject* module, PyObject* argument) {
    (void)module, (void)argument;
    return new_reference(Py_None);
}

static PyMethodDef functions[] = {{"do_nothing", do_nothing, METH_O, "The benchmark's floor."}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "gpumetrics._native", NULL, -1, functions};

PyMODINIT_FUNC PyInit__native(void) { /* NOLINT(readability-identifier-naming) */
    PyObject* module = PyModule_Create(&definition);
    if (module == NULL) return NULL;
    if (add_lease(module) == 0 && add_log(module) == 0 && add_scopes(module) == 0 && add_zones(module) == 0)
        return module;
    Py_DECREF(module);
    return NULL;
}
