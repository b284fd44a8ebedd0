/* Queues log messages for Python to take later. The library logs under a lock, so a callback that waited for the GIL
 * would deadlock with a thread that holds the GIL and has a scope fail. The queue has no lock, for fork's sake. */
#include "native.h"

#include <stdlib.h>
#include <string.h>

static constexpr uint32_t max_waiting = 4096;

typedef struct Message {
    struct Message* earlier;
    void* sink;
    gpum_log_level level;
    char text[];
} Message;

static Message* latest;
static uint32_t waiting;

static void queue_message(void* sink, gpum_log_level level, const char* text) {
    const uint32_t place = __atomic_add_fetch(&waiting, 1, __ATOMIC_RELAXED);
    if (place > max_waiting) return;
    if (place == max_waiting) text = "Too many log messages are waiting, so later ones are dropped.";
    const size_t size = strlen(text) + 1;
    Message* message = malloc(sizeof *message + size);
    if (message == nullptr) return;
    message->sink = sink;
    message->level = level;
    memcpy(message->text, text, size);
    message->earlier = __atomic_load_n(&latest, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&latest, &message->earlier, message, 1, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
    }
}

static PyObject* take_log(PyObject*, PyObject*) {
    if (__atomic_load_n(&latest, __ATOMIC_RELAXED) == nullptr) Py_RETURN_NONE;
    __atomic_store_n(&waiting, 0, __ATOMIC_RELAXED);
    Message* message = __atomic_exchange_n(&latest, nullptr, __ATOMIC_ACQUIRE);
    PyObject* list = PyList_New(0);
    while (message != nullptr) {
        if (list != nullptr) {
            PyObject* item = Py_BuildValue("nIy", (Py_ssize_t)message->sink, message->level, message->text);
            if (item == nullptr || PyList_Insert(list, 0, item) < 0) Py_CLEAR(list);
            Py_XDECREF(item);
        }
        Message* earlier = message->earlier;
        free(message);
        message = earlier;
    }
    return list;
}

int add_log(PyObject* module) {
    static PyMethodDef functions[] = {{"take_log", take_log, METH_NOARGS, nullptr}, {}};
    if (PyModule_AddIntConstant(module, "LOG_CALLBACK", (long)(intptr_t)queue_message) < 0) return -1;
    return PyModule_AddFunctions(module, functions);
}
