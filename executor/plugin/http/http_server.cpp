#include "executor/plugin/http/http_server.hpp"

#include "common/json.hpp"
#include "common/log.hpp"
#include "common/sql_error.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/errors.hpp"
#include "executor/plugin/http/host_names.hpp"
#include "executor/plugin/http/metrics.hpp"
#include "executor/plugin/http/page_files.hpp"
#include "executor/plugin/http/status_json.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/warmup/warm_up_service.hpp"

#define CPPHTTPLIB_SEND_FLAGS MSG_NOSIGNAL
#include <boost/scope/unique_fd.hpp>
#include <httplib.h>

#include <charconv>
#include <csignal>

namespace stoker {

namespace {

//! More than the six connections that a browser may open ahead of its requests.
constexpr size_t THREADS = 8;
constexpr size_t MAX_WAITING_REQUESTS = 64;
constexpr time_t SILENCE_LIMIT_SECONDS = 5;
constexpr size_t MAX_BODY_BYTES = 1024;
constexpr size_t RUNS_PER_POOL = 300;

constexpr const char *TEXT = "text/plain; charset=utf-8";
constexpr const char *JSON = "application/json";

//! Answers one request on each connection, and hangs up when told to stop. httplib's own server waits for its
//! clients, so a slow one could keep the database from closing.
class InterruptibleServer final : public httplib::Server {
public:
    explicit InterruptibleServer(std::stop_token closing) : closing(std::move(closing)) {}

    [[nodiscard]] bool IsOnLoopback() const { return IsBoundToLoopback(svr_sock_); }

private:
    bool process_and_close_socket(socket_t socket) override {
        const boost::scope::unique_fd owner(socket);
        const std::stop_callback hang_up(closing, [socket] { shutdown(socket, SHUT_RDWR); });
        httplib::detail::SocketStream stream(socket, SILENCE_LIMIT_SECONDS, 0, SILENCE_LIMIT_SECONDS, 0);
        bool is_closed = false;
        return process_request(stream, "", 0, "", 0, true, is_closed, nullptr);
    }

    std::stop_token closing;
};

//! httplib makes the whole process ignore SIGPIPE. That is the host's choice, and MSG_NOSIGNAL does without it.
std::unique_ptr<InterruptibleServer> MakeServer(std::stop_token stop) {
    struct sigaction hosts_action{};
    sigaction(SIGPIPE, nullptr, &hosts_action);
    auto server = std::make_unique<InterruptibleServer>(std::move(stop));
    sigaction(SIGPIPE, &hosts_action, nullptr);
    return server;
}

} // namespace

HttpAddress HttpAddress::Parse(std::string_view text) {
    HttpAddress address;
    auto port = text;
    if (const auto colon = text.rfind(':'); colon != std::string_view::npos) {
        auto host = text.substr(0, colon);
        port = text.substr(colon + 1);
        if (host.starts_with('[') && host.ends_with(']')) {
            host = host.substr(1, host.size() - 2);
        } else if (host.find_first_of(":/") != std::string_view::npos) {
            port = {};
        }
        if (!host.empty()) {
            address.host = host;
        }
    }
    const auto [end, error] = std::from_chars(port.data(), port.data() + port.size(), address.port);
    if (error != std::errc() || end != port.data() + port.size() || address.port == 0) {
        throw SqlError("stoker_http_address must be a port from 1 to 65535, with or without a host: '9464', "
                       "'0.0.0.0:9464' or '[::1]:9464'");
    }
    return address;
}

struct HttpServer::Parts {
    explicit Parts(Runtime &runtime) : runtime(runtime) {}

    void Configure();
    //! Call it once the server is bound.
    void ScreenRequests(const std::string &configured_host);
    void AddRoutes();
    void Route(const char *path, const char *content_type, std::function<std::string()> render);

    Runtime &runtime;
    std::stop_source closing;
    std::unique_ptr<InterruptibleServer> server = MakeServer(closing.get_token());
    std::thread listener;
};

void HttpServer::Parts::Configure() {
    server->new_task_queue = [] { return new httplib::ThreadPool(1, THREADS, MAX_WAITING_REQUESTS); };
    // httplib's default, SO_REUSEPORT, would let two processes share a port and answer by turns.
    server->set_socket_options([](socket_t socket) {
        const int enabled = 1;
        setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &enabled, sizeof(enabled));
    });
    server->set_payload_max_length(MAX_BODY_BYTES);
    server->set_default_headers({{"Cache-Control", "no-store"},
                                 {"X-Content-Type-Options", "nosniff"},
                                 {"Content-Security-Policy", "default-src 'self'; img-src data:"}});
}

void HttpServer::Parts::ScreenRequests(const std::string &configured_host) {
    // A server that was opened to a network is asked for under names that it cannot know.
    const bool checks_host = server->IsOnLoopback();
    server->set_pre_routing_handler([=](const httplib::Request &request, httplib::Response &response) {
        if (checks_host && !NamesLocalServer(request.get_header_value("Host"), configured_host)) {
            response.status = httplib::Forbidden_403;
            response.set_content("Ask for this server by its address, as localhost, or by the host that "
                                 "stoker_http_address names.\n",
                                 TEXT);
            return httplib::Server::HandlerResponse::Handled;
        }
        if (request.method == "GET" || request.method == "HEAD") {
            return httplib::Server::HandlerResponse::Unhandled;
        }
        response.status = httplib::MethodNotAllowed_405;
        response.set_header("Allow", "GET, HEAD");
        return httplib::Server::HandlerResponse::Handled;
    });
}

void HttpServer::Parts::Route(const char *path, const char *content_type, std::function<std::string()> render) {
    server->Get(path,
                [content_type, render = std::move(render)](const httplib::Request &, httplib::Response &response) {
                    MarkBackgroundThread();
                    try {
                        response.set_content(render(), content_type);
                    } catch (const std::exception &error) {
                        response.status = httplib::ServiceUnavailable_503;
                        response.set_content(ErrorText(error) + "\n", TEXT);
                    }
                });
}

void HttpServer::Parts::AddRoutes() {
    const auto stop = closing.get_token();
    Route("/", "text/html; charset=utf-8", [] { return std::string(STATUS_HTML); });
    Route("/status.css", "text/css; charset=utf-8", [] { return std::string(STATUS_CSS); });
    Route("/status.js", "text/javascript; charset=utf-8", [] { return std::string(STATUS_JS); });
    Route("/api/status", JSON, [this, stop] {
        const auto &services = runtime.Services();
        const auto running = ReadQueue(services.ForPools(), stop, 0);
        const auto history = ReadHistory(services.ForPools(), stop, RUNS_PER_POOL);
        return DumpJson(PageJson(ReadStatus(runtime, stop), running, history));
    });
    Route("/api/warmup_event_driven_stats", JSON,
          [this, stop] { return DumpJson(EventDrivenStatsJson(runtime.WarmUp().Status(stop))); });
    Route("/metrics", "text/plain; version=0.0.4; charset=utf-8",
          [this, stop] { return RenderMetrics(ReadStatus(runtime, stop)); });
    Route("/ready", TEXT, [this] {
        if (const auto reason = WhyNotReady(runtime); !reason.empty()) {
            throw SqlError("not ready: {}", reason);
        }
        return "ready\n";
    });
}

HttpServer::HttpServer(const HttpAddress &address, Runtime &runtime) : parts(std::make_unique<Parts>(runtime)) {
    parts->Configure();
    parts->AddRoutes();
    if (!parts->server->bind_to_port(address.host, address.port)) {
        throw SqlError("cannot listen on port {} of {}. Check that the port is free and that the host is this machine",
                       address.port, address.host);
    }
    parts->ScreenRequests(address.host);
    parts->listener = std::thread([&server = *parts->server] {
        try {
            server.listen_after_bind();
        } catch (const std::exception &error) {
            // The process is out of threads or memory. Losing the endpoints is better than ending the host.
            LogFailure("the HTTP server has stopped", error);
            server.decommission();
        }
    });
    // Until then, stop() would have no effect.
    parts->server->wait_until_ready();
}

void HttpServer::StopListening() {
    if (parts->closing.request_stop()) {
        parts->server->stop();
    }
}

HttpServer::~HttpServer() {
    StopListening();
    parts->listener.join();
}

} // namespace stoker
