#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace stoker {

class Runtime;

struct HttpAddress {
    //! Reads `9464`, `host:9464` or `[::1]:9464`. Throws an SqlError.
    static HttpAddress Parse(std::string_view text);
    bool operator==(const HttpAddress &) const = default;

    std::string host = "127.0.0.1";
    uint16_t port = 0;
};

//! Serves a runtime's status, read-only, for as long as it exists. Destroy it before the runtime.
class HttpServer {
public:
    //! Runs no SQL. Throws an SqlError if it cannot listen.
    HttpServer(const HttpAddress &address, Runtime &runtime);
    //! Interrupts the requests in progress and joins their threads.
    ~HttpServer();

    //! Frees the port at once, for a successor.
    void StopListening();

private:
    struct Parts;
    std::unique_ptr<Parts> parts;
};

} // namespace stoker
