// The loadable extension has its own copy of the C++ runtime, and exceptions pass between that copy and the host's.
// Were each to count its own uncaught exceptions, one crossing would leave the host's count wrong for good, and DuckDB
// skips rollbacks and the closing checkpoint while it believes that the stack is unwinding. So use the host's state.

#include <cxxabi.h>
#include <dlfcn.h>

namespace __cxxabiv1 {

extern "C" __cxa_eh_globals *__cxa_get_globals() noexcept {
    static const auto shared = reinterpret_cast<__cxa_eh_globals *(*)()>(dlsym(RTLD_NEXT, "__cxa_get_globals"));
    return shared();
}

extern "C" __cxa_eh_globals *__cxa_get_globals_fast() noexcept {
    return __cxa_get_globals();
}

} // namespace __cxxabiv1
