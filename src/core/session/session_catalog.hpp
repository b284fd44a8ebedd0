#pragma once

#include "core/catalog/composite_source.hpp"
#include "core/context.hpp"
#include "core/plan/plan.hpp"

namespace gpum {

// One of a graphics API's sources, on a device that the application owns.
struct SourceFactory {
    SourceInfo info;
    // Fails, with the remedy, if the source cannot start.
    std::function<std::unique_ptr<Adapter>()> open;
};

// What a session can select: its API's sources, and the context's that need no GPU. Not thread-safe.
class SessionCatalog {
public:
    // All but the first factory wait for a selection that names them, since listing counters can be slow.
    SessionCatalog(std::shared_ptr<Context> context, std::vector<SourceFactory> factories);

    std::shared_ptr<const Plan> plan(std::string_view text, gpum_pass_mode mode);
    // With every source that can start.
    std::shared_ptr<IMetricsSource> whole();

private:
    [[nodiscard]] bool is_open(std::string_view name) const;
    void open(const SourceFactory& factory);
    void open_matching(std::string_view pattern);
    void open_named(std::string_view name);

    std::shared_ptr<Context> context_;
    std::vector<SourceFactory> factories_;
    std::shared_ptr<CompositeSource> source_ =
        std::make_shared<CompositeSource>(std::vector<std::shared_ptr<IMetricsSource>>());
};

} // namespace gpum
