#include "sources/intel/queries.hpp"

#include <utility>

namespace gpum::intel {
namespace {

class ListingAdapter final : public UnitAdapter<ScopeAdapter> {
public:
    using UnitAdapter::UnitAdapter;
    void add_queries(LaneBuilder& /*builder*/) override {}
};

} // namespace

PassDecoder::PassDecoder(ReportCollector& collector, Set& set, std::span<const MeterRequest::Entry> entries)
    : collector_(collector), set_(set), time_(set.find(time_symbol)) {
    for (const MeterRequest::Entry& entry : entries) columns_.emplace_back(set, entry, *collector.unit_);
    const auto watch = [&](gpum_status status, std::initializer_list<const char*> flags) {
        for (const char* const flag : flags) {
            if (const std::optional<size_t> place = set.find(flag)) faults_.emplace_back(*place, status);
        }
    };
    watch(GPUM_STATUS_DROPPED, {"ReportError", "ReportLost", "ReportQueryNotExecuted", "OverrunOccured"});
    // Another context's work is in the values. After a mere split, the driver has taken it out.
    watch(GPUM_STATUS_DISJOINT, {"ReportCtxSwitchLost"});
}

bool PassDecoder::try_enter() { return collector_.try_enter(*this); }

void PassDecoder::leave() noexcept { --collector_.recorders_; }

gpum_status PassDecoder::decode(std::span<const std::byte> report, uint64_t* values) {
    std::fill_n(values, columns_.size(), GPUM_NO_VALUE);
    try {
        const std::scoped_lock lock(collector_.unit_->mutex);
        set_.decode(report, rows_);
    } catch (const std::exception&) {
        return GPUM_STATUS_DROPPED;
    }
    const size_t width = set_.symbols.size();
    if (rows_.tiles == 0 || rows_.values.size() != width * rows_.tiles) return GPUM_STATUS_DROPPED;
    for (const double* row = rows_.values.data(); row != rows_.values.data() + rows_.values.size(); row += width) {
        for (const auto& [place, status] : faults_) {
            if (row[place] != 0) return status;
        }
        if (time_ && row[*time_] > static_cast<double>(collector_.traits_.longest_query_ns))
            return GPUM_STATUS_DISJOINT;
    }
    for (size_t i = 0; i < columns_.size(); ++i) {
        const Column& column = columns_[i];
        double number = 0;
        for (size_t tile = 0; tile < rows_.tiles; ++tile)
            number += column.value_in(&rows_.values[tile * width], rows_.tiles);
        if (column.metric->aggregation != GPUM_AGGREGATION_SUM) number /= rows_.tiles;
        if (column.is_present() && std::abs(number) < 0x1p63) values[i] = to_bits(number, column.metric->storage);
    }
    return GPUM_STATUS_VALID;
}

class ReportCollector::QueryAdapter final : public UnitAdapter<ScopeAdapter> {
public:
    explicit QueryAdapter(ReportCollector& collector)
        : UnitAdapter(collector.unit_, collector.traits_.use), collector_(collector), traits_(collector.traits_) {}

    [[nodiscard]] PassRules pass_rules() const override {
        PassRules rules = UnitAdapter::pass_rules();
        rules.nests = traits_.nests;
        return rules;
    }

    void claim(std::span<const Plan::Entry> entries) override { collector_.claim(decoder_for(entries)); }

    void add_queries(LaneBuilder& builder) override {
        const std::shared_ptr<SlotPool> pool = builder.pool({builder.pass, builder.traits.family}, [&] {
            try {
                return collector_.make_pool(decoder_for(builder.wanted), builder);
            } catch (const Error&) {
                return std::shared_ptr<SlotPool>();
            }
        });
        if (pool) return builder.add_lane(pool, builder.wanted);
        for (const Plan::Entry& entry : builder.wanted) builder.refuse(entry);
    }

private:
    [[nodiscard]] PassDecoder decoder_for(std::span<const Plan::Entry> planned) const {
        std::vector<MeterRequest::Entry> entries;
        entries.reserve(planned.size());
        for (const Plan::Entry& entry : planned) entries.push_back({entry.metric, entry.supplier.instance});
        const std::scoped_lock lock(catalog_.unit()->mutex);
        return {collector_, catalog_.set_for(entries, traits_.use), entries};
    }

    ReportCollector& collector_;
    const Traits traits_;
};

std::unique_ptr<Adapter> ReportCollector::make_adapter() { return std::make_unique<QueryAdapter>(*this); }

// The lease lasts as long as the session, since the application may keep commands that need it.
void ReportCollector::claim(const PassDecoder& decoder) {
    check(decoder);
    const std::scoped_lock lock(unit_->mutex);
    if (lease_) return;
    lease_.emplace(*unit_, "a session");
    try {
        // A query says that the unit is busy only when it is read, or by losing the device. A stream says so now.
        const std::optional<uint32_t> index = any_set(*unit_, use::stream);
        if (index && close_other_queries()) unit_->listed_set(*index, use::stream).open_stream(10'000'000);
    } catch (...) {
        lease_.reset();
        throw;
    }
}

bool ReportCollector::try_enter(const PassDecoder& decoder) {
    Set& set = decoder.set();
    try {
        const std::scoped_lock lock(unit_->mutex);
        if (active_ != &set) {
            if (recorders_ != 0 || !before_switch(decoder)) return false;
            if (active_ != nullptr) std::exchange(active_, nullptr)->deactivate(traits_.context);
            set.activate(traits_.context);
            try {
                after_switch();
            } catch (...) {
                set.deactivate(traits_.context);
                throw;
            }
            active_ = &set;
        }
        ++recorders_;
        return true;
    } catch (const Error& error) {
        warn_once(error.what());
        return false;
    }
}

void ReportCollector::warn_once(std::string_view cause) {
    if (!has_warned_.exchange(true))
        context_->log().write(GPUM_LOG_WARNING,
                              concat("The source ", in_quotes(unit_->source), " is missing values. ", cause));
}

ReportCollector::~ReportCollector() {
    const std::scoped_lock lock(unit_->mutex);
    if (active_ != nullptr) active_->deactivate(traits_.context);
}

std::unique_ptr<Adapter> make_listing_adapter(std::shared_ptr<Unit> unit, Uses use) {
    return std::make_unique<ListingAdapter>(std::move(unit), use);
}

} // namespace gpum::intel
