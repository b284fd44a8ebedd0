#include "core/session/session_catalog.hpp"

#include "core/base/error.hpp"
#include "core/session/query_plan.hpp"

namespace gpum {

SessionCatalog::SessionCatalog(std::shared_ptr<Context> context, std::vector<SourceFactory> factories)
    : context_(std::move(context)), factories_(std::move(factories)) {
    if (!factories_.empty()) open(factories_.front());
    const auto lock = context_->lock_catalogs();
    for (Provider* provider : context_->listed_providers()) {
        const ProviderInfo info = provider->info();
        if (info.needs_gpu || is_open(info.name) || context_->probe(*provider, {}).availability != GPUM_AVAILABLE)
            continue;
        source_->add_child(context_->create_source({.name = info.name}));
    }
}

bool SessionCatalog::is_open(std::string_view name) const {
    return std::ranges::any_of(source_->children(), [name](const auto& child) { return child->info().name == name; });
}

void SessionCatalog::open(const SourceFactory& factory) {
    source_->add_child(
        std::make_shared<AdapterSource>(factory.info, factory.open(), CatalogFilter{.extra_groups = true}));
}

void SessionCatalog::open_matching(std::string_view pattern) {
    for (const SourceFactory& factory : factories_) {
        const std::string& name = factory.info.name;
        if (!matches_pattern(pattern, name) || is_open(name) || context_->is_disabled(name)) continue;
        try {
            open(factory);
        } catch (const Error& error) {
            context_->log().write(GPUM_LOG_INFO, error.what());
        }
    }
}

void SessionCatalog::open_named(std::string_view name) {
    if (is_open(name)) return;
    const auto factory =
        std::ranges::find(factories_, name, [](const SourceFactory& known) { return known.info.name; });
    if (factory != factories_.end() && !context_->is_disabled(name)) return open(*factory);

    const auto lock = context_->lock_catalogs();
    const ProviderInfo info = context_->provider_named(name).info();
    if (info.needs_gpu && factory == factories_.end()) {
        fail(GPUM_ERROR_UNSUPPORTED, "The source ", in_quotes(name), " does not work in this kind of session.");
    }
    source_->add_child(context_->create_source({.flags = GPUM_SOURCE_EXTRA_GROUPS, .name = info.name}));
}

std::shared_ptr<const Plan> SessionCatalog::plan(std::string_view text, gpum_pass_mode mode) {
    for (const SelectionTerm& term : references_in(text)) {
        const std::string_view source = term.source();
        if (source.contains('*')) {
            open_matching(source);
        } else if (!source.empty()) {
            open_named(lower(source));
        } else if (term.is_pattern()) {
            open_matching(term.name.substr(0, term.name.find('*') + 1));
        }
    }
    return std::make_shared<const Plan>(source_, text, mode, [this](const Metric& metric, const Supplier& supplier) {
        if (metric.is_from_timestamps) {
            const bool is_ours = !factories_.empty() && metric.source == factories_.front().info.name;
            return is_ours ? "" : "This session takes its timestamps from another source.";
        }
        const auto* const adapter = dynamic_cast<const ScopeAdapter*>(supplier.adapter);
        return adapter != nullptr && adapter->measures_scopes(metric) ? "" : "It is measured over time, not per scope.";
    });
}

std::shared_ptr<IMetricsSource> SessionCatalog::whole() {
    open_matching("*");
    return source_;
}

} // namespace gpum
