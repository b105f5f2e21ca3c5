#pragma once

#include <string_view>

namespace stoker {

//! Whether a listening socket can be reached from this machine alone.
bool IsBoundToLoopback(int socket);

//! Whether a request's `Host` header names a server on loopback that was configured as `configured_host`. Any web
//! site can point a name of its own at 127.0.0.1, and so have its visitors' browsers read such a server for it. It
//! cannot do that with an address, or with `localhost`.
bool NamesLocalServer(std::string_view host_header, std::string_view configured_host);

} // namespace stoker
