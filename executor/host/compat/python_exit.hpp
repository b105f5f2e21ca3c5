#pragma once

namespace stoker {

//! In a Python process, calls `stop` after the program's last exit handler, without Python's global lock. In any other
//! process it does nothing. Call it once. It takes no lock, so it is safe wherever DuckDB calls us.
//!
//! Once Python has begun to finalize, it ends any other thread that asks for the global lock, in a way that aborts the
//! process if that thread is inside DuckDB. A refresh that calls a Python function is such a thread, and C's exit
//! handlers run too late to stop it. Python's functions are looked up by name, and are all of its stable ABI.
void CallBeforePythonExits(void (*stop)());

} // namespace stoker
