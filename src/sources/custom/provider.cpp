// A user's source as a provider, and its queries.
#include "sources/custom/custom.hpp"

namespace gpum::custom {
namespace {

constexpr size_t max_sources = 8;

SlotTraits traits_of(const UserSource& source, size_t values) {
    const bool is_on_host = (source.desc.flags & GPUM_CUSTOM_ON_HOST) != 0;
    return {.values_per_slot = static_cast<uint32_t>(values),
            .extent = is_on_host ? SlotTraits::Extent::on_host : SlotTraits::Extent::anywhere,
            .nests = (source.desc.flags & GPUM_CUSTOM_NESTS) != 0};
}

class QueryPool final : public NumberedPool {
public:
    QueryPool(const std::shared_ptr<UserSource>& source, std::vector<uint32_t> metrics)
        : NumberedPool(source, traits_of(*source, metrics.size())), metrics_(std::move(metrics)) {}

    void begin(void* commands, Slot slot) override {
        const gpum_custom_query query = query_for(number_of(slot));
        source_->desc.begin_query(source_->desc.user_data, commands, &query);
    }

    void end(void* commands, Slot slot) override {
        const gpum_custom_query query = query_for(number_of(slot));
        source_->desc.end_query(source_->desc.user_data, commands, &query);
    }

    Readout read(Slot first, uint32_t count, uint64_t* words) override {
        for (uint32_t i = 0; i < count; ++i, words += words_per_slot()) {
            uint64_t& written = words[metrics_.size()];
            if (written != 0) continue;
            const gpum_custom_query query = query_for(number_of(first) + i);
            std::fill_n(words, metrics_.size(), GPUM_NO_VALUE);
            const Readout readout = readout_of(source_->desc.read_query(source_->desc.user_data, &query, words));
            if (readout == Readout::pending || readout == Readout::lost) return readout;
            written = written_with(readout == Readout::complete ? GPUM_STATUS_VALID : GPUM_STATUS_DROPPED);
        }
        return Readout::complete;
    }

private:
    [[nodiscard]] gpum_custom_query query_for(uint32_t slot) const {
        return {slot, static_cast<uint32_t>(metrics_.size()), metrics_.data()};
    }

    std::vector<uint32_t> metrics_;
};

class UserAdapter final : public ScopeAdapter {
public:
    explicit UserAdapter(std::shared_ptr<UserSource> source) : source_(std::move(source)) {}

    std::vector<GroupSpec> groups() override { return source_->groups; }
    [[nodiscard]] PassRules pass_rules() const override {
        return {.nests = (source_->desc.flags & GPUM_CUSTOM_NESTS) != 0};
    }
    [[nodiscard]] bool measures_scopes(const Metric& /*metric*/) const override {
        return source_->desc.begin_query != nullptr;
    }

    [[nodiscard]] bool measures_time(const Metric& metric) const override {
        return source_->desc.read_now != nullptr && !metric.is_from_timestamps;
    }

    Value read(const Metric& metric, const Instance* /*instance*/) override {
        if (!measures_time(metric)) return Value::missing(GPUM_STATUS_UNSUPPORTED);
        uint64_t bits = GPUM_NO_VALUE;
        switch (source_->desc.read_now(source_->desc.user_data, metric.ordinal, &bits)) {
        case GPUM_SUCCESS: return Value::valid(bits);
        case GPUM_ERROR_DEVICE_LOST: return Value::missing(GPUM_STATUS_DEVICE_LOST);
        case GPUM_ERROR_UNSUPPORTED: return Value::missing(GPUM_STATUS_UNSUPPORTED);
        default: return Value::missing(GPUM_STATUS_DROPPED);
        }
    }

    void add_queries(LaneBuilder& builder) override {
        const std::vector<uint32_t> metrics = ordinals_of(builder.wanted);
        builder.add_lane(builder.pool(metrics, [&] { return std::make_shared<QueryPool>(source_, metrics); }),
                         builder.wanted);
    }

private:
    std::shared_ptr<UserSource> source_;
};

gpum_source_type type_of(const UserSource& source) {
    const bool measures_scopes = source.desc.write_timestamp != nullptr || source.desc.begin_query != nullptr;
    return measures_scopes ? GPUM_SOURCE_VENDOR_QUERY : GPUM_SOURCE_TIME_BASED;
}

class UserProvider final : public Provider {
public:
    explicit UserProvider(std::shared_ptr<UserSource> given) : source(std::move(given)) {}

    [[nodiscard]] ProviderInfo info() const override {
        return {.name = source->name.c_str(),
                .description = source->description.c_str(),
                .type = type_of(*source),
                .needs_gpu = false};
    }
    Probe probe(const Device* /*device*/) override { return {}; }
    std::unique_ptr<Adapter> open(const Target& /*target*/) override { return std::make_unique<UserAdapter>(source); }

    const std::shared_ptr<UserSource> source;
};

} // namespace

std::shared_ptr<UserSource> source_of(Provider& provider) {
    const auto* const users = dynamic_cast<const UserProvider*>(&provider);
    return users != nullptr ? users->source : nullptr;
}

SourceFactory factory_for(const std::shared_ptr<UserSource>& source) {
    return {{source->name, type_of(*source)}, [source] { return std::make_unique<UserAdapter>(source); }};
}

void add_source(Context& context, const gpum_custom_source_desc& desc) {
    const auto is_users = [](Provider* provider) { return source_of(*provider) != nullptr; };
    if (std::ranges::count_if(context.listed_providers(), is_users) == max_sources) {
        fail(GPUM_ERROR_OUT_OF_MEMORY, "A context holds at most ", max_sources, " sources of your own.");
    }
    const auto source = std::make_shared<UserSource>(desc);
    context.add_provider(std::make_unique<UserProvider>(source));
    source->owns_user_data = true;
}

} // namespace gpum::custom
