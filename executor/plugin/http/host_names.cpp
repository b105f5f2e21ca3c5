#include "executor/plugin/http/host_names.hpp"

#include "common/sql_text.hpp"

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <string>

namespace stoker {

namespace {

bool IsAddress(int family, std::string_view text) {
    in6_addr address{};
    return inet_pton(family, std::string(text).c_str(), &address) == 1;
}

} // namespace

bool IsBoundToLoopback(int socket) {
    sockaddr_storage storage{};
    socklen_t length = sizeof(storage);
    auto *address = reinterpret_cast<sockaddr *>(&storage);
    std::array<char, NI_MAXHOST> buffer{};
    if (getsockname(socket, address, &length) != 0 ||
        getnameinfo(address, length, buffer.data(), buffer.size(), nullptr, 0, NI_NUMERICHOST) != 0) {
        return true;
    }
    const std::string_view text(buffer.data());
    return text == "::1" || text.starts_with("127.") || text.starts_with("::ffff:127.");
}

bool NamesLocalServer(std::string_view host_header, std::string_view configured_host) {
    if (host_header.starts_with('[')) {
        return IsAddress(AF_INET6, host_header.substr(1, host_header.find(']') - 1));
    }
    auto name = host_header.substr(0, host_header.find(':'));
    if (name.ends_with('.')) {
        name.remove_suffix(1);
    }
    // A browser always sends the header. Simple health checks may not.
    return host_header.empty() || IsAddress(AF_INET, name) || EqualsIgnoringCase(name, "localhost") ||
           EqualsIgnoringCase(name, configured_host);
}

} // namespace stoker
