// A Level Zero metric group, and its streamer.
#include "sources/intel/ze_unit.hpp"

#include <numeric>

namespace gpum::intel {
namespace {

constexpr uint32_t ze_reports_per_read = 256;
// It sizes the driver's buffer too.
constexpr uint32_t reports_per_notice = 16'384;

double number_in(const ze::TypedValue& value) {
    switch (value.type) {
    case ze::ValueType::u32: return static_cast<uint32_t>(value.bits);
    case ze::ValueType::u64: return static_cast<double>(value.bits);
    case ze::ValueType::f32: return std::bit_cast<float>(static_cast<uint32_t>(value.bits));
    case ze::ValueType::f64: return std::bit_cast<double>(value.bits);
    case ze::ValueType::boolean: return static_cast<uint8_t>(value.bits);
    default: return std::numeric_limits<double>::quiet_NaN();
    }
}

class ZeSet final : public Set {
public:
    ZeSet(ZeUnit& unit, ze::Handle group) : unit_(unit) {
        handle = group;
        for (Counter& counter : unit.counters_of(group, 0)) symbols.push_back(std::move(counter.symbol));
        if (!find(time_symbol)) fail(GPUM_ERROR_UNSUPPORTED, "Level Zero's group of those metrics has no GpuTime.");
    }

    std::unique_ptr<Stream> open_stream(uint64_t interval_ns) override;

    void activate(void* context) override {
        check(unit_.call().zetContextActivateMetricGroups(context, unit_.handle(), 1, &handle),
              "zetContextActivateMetricGroups");
    }
    void deactivate(void* context) noexcept override {
        unit_.call().zetContextActivateMetricGroups(context, unit_.handle(), 0, nullptr);
    }

    // The plain call refuses the data of a GPU that has several tiles.
    void decode(std::span<const std::byte> reports, Rows& rows) override {
        rows.values.clear();
        uint32_t tiles = 0;
        uint32_t total = 0;
        const auto calculate = [&](uint32_t* counts, ze::TypedValue* values) {
            const ze::Result result = unit_.call().zetMetricGroupCalculateMultipleMetricValuesExp(
                handle, 0, reports.size(), reports.data(), &tiles, &total, counts, values);
            // These say that the data has no report for some tile, or for any.
            const bool lacks_reports =
                result == ze::Result::not_ready || (result == ze::Result::invalid_size && total == 0);
            if (!lacks_reports && result != ze::Result::dropped_data)
                check(result, "zetMetricGroupCalculateMultipleMetricValuesExp");
        };
        if (!reports.empty()) calculate(nullptr, nullptr);
        if (tiles == 0 || total == 0) return;
        counts_.assign(tiles, 0);
        typed_.resize(total);
        calculate(counts_.data(), typed_.data());
        rows.tiles = tiles;
        rows.values.resize(std::min(std::accumulate(counts_.begin(), counts_.end(), size_t{0}), typed_.size()));
        for (size_t i = 0; i < rows.values.size(); ++i) rows.values[i] = number_in(typed_[i]);
    }

private:
    ZeUnit& unit_;
    std::vector<uint32_t> counts_;
    std::vector<ze::TypedValue> typed_;
};

class ZeStream final : public Stream {
public:
    ZeStream(ZeUnit& unit, ZeSet& set, uint64_t asked_ns)
        : call_(unit.call()), set_(set), context_(unit.own_context()) {
        ze::StreamerDesc desc{.reports_per_notice = reports_per_notice, .interval_ns = static_cast<uint32_t>(asked_ns)};
        set_.activate(context_);
        const ze::Result result =
            call_.zetMetricStreamerOpen(context_, unit.handle(), set.handle, &desc, nullptr, &streamer_);
        interval_ns = desc.interval_ns;
        if (result == ze::Result::success) return;
        set_.deactivate(context_);
        if (result == ze::Result::object_in_use) refuse_stream("other code in this process has a streamer open");
        if (result == ze::Result::not_available) refuse_stream("other code in this process has metric queries");
        if (result == ze::Result::unknown) refuse_stream("zetMetricStreamerOpen failed");
        check(result, "zetMetricStreamerOpen");
    }
    ~ZeStream() override {
        call_.zetMetricStreamerClose(streamer_);
        set_.deactivate(context_);
    }
    ZeStream(const ZeStream&) = delete;
    ZeStream& operator=(const ZeStream&) = delete;

    Progress read(Rows& rows) override {
        Loss loss = Loss::none;
        size_t bytes = 0;
        const auto read_into = [&](void* data) {
            const ze::Result result = call_.zetMetricStreamerReadData(streamer_, ze_reports_per_read, &bytes, data);
            if (result == ze::Result::dropped_data) {
                loss = Loss::buffer;
            } else {
                check(result, "zetMetricStreamerReadData");
            }
        };
        read_into(nullptr);
        if (reports_.size() < bytes) reports_.resize(bytes);
        if (bytes != 0) read_into(reports_.data());
        set_.decode(std::span(reports_).first(std::min(bytes, reports_.size())), rows);
        // The first report gives no row, and one tile may have more than another.
        return {loss, rows.values.size() >= (ze_reports_per_read - 1) * set_.symbols.size() || loss != Loss::none};
    }

private:
    const ze::Functions& call_;
    ZeSet& set_;
    ze::Handle context_;
    ze::Handle streamer_ = nullptr;
    std::vector<std::byte> reports_;
};

std::unique_ptr<Stream> ZeSet::open_stream(uint64_t interval_ns) {
    return std::make_unique<ZeStream>(unit_, *this, interval_ns);
}

} // namespace

std::unique_ptr<Set> wrap_group(ZeUnit& unit, ze::Handle group) { return std::make_unique<ZeSet>(unit, group); }

} // namespace gpum::intel
