#include "executor/host/compat/python_exit.hpp"

#include <dlfcn.h>

namespace stoker {

namespace {

using Object = void *;

template <class Signature>
Signature *PythonFunction(const char *name) {
    return reinterpret_cast<Signature *>(dlsym(RTLD_DEFAULT, name));
}

void StopWithoutLock(Object capsule) {
    auto *stop = PythonFunction<void *(Object, const char *)>("PyCapsule_GetPointer")(capsule, nullptr);
    auto *thread = PythonFunction<void *()>("PyEval_SaveThread")();
    reinterpret_cast<void (*)()>(stop)();
    PythonFunction<void(void *)>("PyEval_RestoreThread")(thread);
}

//! A handler of ours would run before those that the program registered earlier, which may still use Stoker. So the
//! handler does nothing, and the stop is its argument's destructor: `atexit` lets go of that after the last handler.
int RegisterHandler(void *stop) {
    auto *call = PythonFunction<Object(Object, Object, ...)>("PyObject_CallFunctionObjArgs");
    auto *attribute = PythonFunction<Object(Object, const char *)>("PyObject_GetAttrString");
    auto *import = PythonFunction<Object(const char *)>("PyImport_ImportModule");
    Object atexit = import("atexit");
    Object builtins = atexit ? import("builtins") : nullptr;
    Object add = builtins ? attribute(atexit, "register") : nullptr;
    Object handler = add ? attribute(builtins, "id") : nullptr;
    auto *new_capsule = PythonFunction<Object(void *, const char *, void (*)(Object))>("PyCapsule_New");
    Object capsule = handler ? new_capsule(stop, nullptr, nullptr) : nullptr;
    Object registered = capsule ? call(add, handler, capsule, nullptr) : nullptr;
    if (registered) {
        PythonFunction<int(Object, void (*)(Object))>("PyCapsule_SetDestructor")(capsule, StopWithoutLock);
    } else {
        // The error would surface in whatever the program is doing.
        PythonFunction<void()>("PyErr_Clear")();
    }
    for (Object object : {registered, capsule, handler, add, builtins, atexit}) {
        PythonFunction<void(Object)>("Py_DecRef")(object);
    }
    return 0;
}

} // namespace

void CallBeforePythonExits(void (*stop)()) {
    auto *is_initialized = PythonFunction<int()>("Py_IsInitialized");
    if (is_initialized && is_initialized()) {
        // Python runs this on its main thread, at the latest just before the exit handlers.
        PythonFunction<int(int (*)(void *), void *)>("Py_AddPendingCall")(RegisterHandler,
                                                                          reinterpret_cast<void *>(stop));
    }
}

} // namespace stoker
