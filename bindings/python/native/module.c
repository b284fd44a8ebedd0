#include "native.h"

#include <string.h>

PyTypeObject* add_type(PyObject* module, PySlot* slots) {
    PyTypeObject* type = (PyTypeObject*)PyType_FromSlots(slots);
    return type != nullptr && PyModule_AddType(module, type) == 0 ? type : nullptr;
}

void free_object(PyObject* object) {
    PyTypeObject* type = Py_TYPE(object);
    type->tp_free(object);
    Py_DECREF(type);
}

const char* name_text(PyObject* name) {
    if (!PyUnicode_Check(name)) {
        PyErr_Format(PyExc_TypeError, "A name must be a str, not %R.", name);
        return nullptr;
    }
    Py_ssize_t size = 0;
    const char* text = PyUnicode_AsUTF8AndSize(name, &size);
    if (text == nullptr || strlen(text) == (size_t)size) return text;
    PyErr_Format(PyExc_ValueError, "%R has an embedded NUL character.", name);
    return nullptr;
}

PyObject* call_package(const char* module_name, const char* function_name, PyObject* arguments) {
    PyObject* function = arguments != nullptr ? PyImport_ImportModuleAttrString(module_name, function_name) : nullptr;
    PyObject* result = function != nullptr ? PyObject_CallObject(function, arguments) : nullptr;
    Py_XDECREF(function);
    Py_XDECREF(arguments);
    return result;
}

PyObject* raise_error(gpum_result code, const char* message) {
    PyObject* text = PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace");
    PyObject* error = call_package("gpumetrics._errors", "error_for", Py_BuildValue("iN", code, text));
    if (error != nullptr) PyErr_SetObject((PyObject*)Py_TYPE(error), error);
    Py_XDECREF(error);
    return nullptr;
}

PyObject* raise_last_error() { return raise_error(gpum_last_error(), gpum_last_error_message()); }

PyObject* decorate(const char* decorator, PyObject* self, PyObject* arguments, PyObject* keywords) {
    static char* names[] = {"function", nullptr};
    PyObject* function = nullptr;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O", names, &function)) return nullptr;
    return call_package("gpumetrics._decorators", decorator, PyTuple_Pack(2, self, function));
}

static PyObject* do_nothing(PyObject*, PyObject*) { Py_RETURN_NONE; }

static int add_everything(PyObject* module) {
    const bool has_failed = add_guard(module) < 0 || add_lease(module) < 0 || add_log(module) < 0 ||
                            add_scopes(module) < 0 || add_zones(module) < 0;
    return has_failed ? -1 : 0;
}

PyMODEXPORT_FUNC PyModExport__native() { /* NOLINT(readability-identifier-naming, bugprone-reserved-identifier) */
    PyABIInfo_VAR(abi);
    static PyMethodDef functions[] = {{"do_nothing", do_nothing, METH_O, "The benchmark's floor."}, {}};
    /* The module's state is the process's, as the timeline is, and the GIL guards it. */
    static PySlot slots[] = {PySlot_STATIC_DATA(Py_mod_abi, &abi),
                             PySlot_STATIC_DATA(Py_mod_methods, functions),
                             PySlot_FUNC(Py_mod_exec, add_everything),
                             PySlot_DATA(Py_mod_multiple_interpreters, Py_MOD_MULTIPLE_INTERPRETERS_NOT_SUPPORTED),
                             PySlot_DATA(Py_mod_gil, Py_MOD_GIL_USED),
                             PySlot_END};
    return slots;
}
