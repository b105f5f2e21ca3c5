#pragma once

#include <dlfcn.h>

#include <typeinfo>

namespace stoker {

//! Finds a method, by its mangled name, in the extension that defines `type`. A process can load one extension from
//! several files, so the type must be that of the object itself. Null if the extension does not export it.
//!
//! `Function` takes the object as its first argument.
template <class Function>
Function FindExportedMethod(const std::type_info &type, const char *symbol) {
    Dl_info origin{};
    void *library = dladdr(&type, &origin) ? dlopen(origin.dli_fname, RTLD_NOW | RTLD_NOLOAD) : nullptr;
    return reinterpret_cast<Function>(library ? dlsym(library, symbol) : nullptr);
}

} // namespace stoker
