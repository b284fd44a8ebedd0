#include "exposition.hpp"
#include "http.hpp"

#include <charconv>
#include <iostream>

namespace cli {
namespace {

struct Address {
    std::string host;
    uint16_t port = 0;
};

// With no host it is loopback, so that nothing is exposed by accident.
Address parse_address(const std::string& text) {
    const size_t colon = text.rfind(':');
    Address address{colon != std::string::npos && colon != 0 ? text.substr(0, colon) : "127.0.0.1"};
    const bool is_bracketed = address.host.starts_with('[') && address.host.ends_with(']');
    if (is_bracketed) address.host = address.host.substr(1, address.host.size() - 2);
    const char* const end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data() + (colon + 1), end, address.port);
    if (parsed.ec == std::errc{} && parsed.ptr == end && !address.host.empty() &&
        (is_bracketed || !address.host.contains(':')))
        return address;
    throw UsageError("--listen: '" + text + "' is not an address such as 127.0.0.1:9464 or [::1]:9464.");
}

} // namespace

bool serve(const gpumetrics::Context& context, const CommonOptions& common, const SamplingOptions& options,
           const std::string& address) {
    const auto [host, port] = parse_address(address);
    Samplers samplers(context, common, options);
    Exposition exposition(samplers.devices(), options.pid);
    const MetricsServer server(host, port, [&] { return exposition.text(); });
    const bool needs_brackets = host.contains(':');
    std::cerr << "Serving http://" + (needs_brackets ? '[' + host + ']' : host) + ':' + std::to_string(server.port()) +
                     "/metrics\n";
    return samplers.run([&](size_t device, const gpumetrics::Batch& batch) { exposition.add(device, batch); },
                        [] { return true; });
}

} // namespace cli
