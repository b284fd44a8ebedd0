#include "sources/intel/md_set.hpp"

namespace gpum::intel {
namespace {

constexpr uint32_t md_reports_per_read = 256;

double number_in(const md::TypedValue& value) {
    switch (value.tag) {
    case md::Tag::u32: return static_cast<uint32_t>(value.bits);
    case md::Tag::u64: return static_cast<double>(value.bits);
    case md::Tag::f32: return std::bit_cast<float>(static_cast<uint32_t>(value.bits));
    case md::Tag::boolean: return static_cast<uint8_t>(value.bits);
    default: return std::numeric_limits<double>::quiet_NaN();
    }
}

template <class T> uint32_t bytes_of(const std::vector<T>& items) {
    return static_cast<uint32_t>(items.size() * sizeof(T));
}

class MdSet final : public Set {
public:
    MdSet(md::Unit& unit, md::Set& set, Uses use) : unit_(unit), set_(set), api_(api_of(use)) {
        check(set_.filter(api_), "SetApiFiltering");
        const md::SetParams& params = *set_.params();
        for (uint32_t i = 0; i < params.metric_count; ++i)
            symbols.emplace_back(or_empty(set_.metric(i)->params()->counter.symbol));
        for (uint32_t i = 0; i < params.information_count; ++i)
            symbols.emplace_back(or_empty(set_.information(i)->params()->symbol));
        query_bytes = params.query_report_bytes;
        gl_query_name = or_empty(params.gl_query_name);
        report_bytes_ = use == use::stream ? params.stream_report_bytes : params.query_report_bytes;
        if (report_bytes_ == 0 || symbols.empty())
            fail(GPUM_ERROR_UNSUPPORTED, "The set ", in_quotes(or_empty(params.symbol)),
                 " cannot be collected that way.");
    }

    std::unique_ptr<Stream> open_stream(uint64_t interval_ns) override;

    void activate(void* /*context*/) override {
        filter();
        if (const md::Code code = set_.activate(); code != md::Code::ok)
            refuse_stream(concat("Activate gave ", static_cast<uint32_t>(code)));
    }
    void deactivate(void* /*context*/) noexcept override { set_.deactivate(); }

    // For a stream it remembers the last report, so each is decoded once, in order.
    void decode(std::span<const std::byte> reports, Rows& rows) override {
        uint32_t count = 0;
        filter();
        typed_.resize(reports.size() / report_bytes_ * symbols.size());
        if (!typed_.empty()) {
            check(set_.calculate(reports.data(), static_cast<uint32_t>(reports.size()), typed_.data(), bytes_of(typed_),
                                 &count),
                  "CalculateMetrics");
        }
        rows.values.resize(std::min(count * symbols.size(), typed_.size()));
        for (size_t i = 0; i < rows.values.size(); ++i) rows.values[i] = number_in(typed_[i]);
    }

private:
    friend class MdStream;

    // The library's set serves every use, and its filter decides what a row holds.
    void filter() {
        if (set_.params()->apis != api_) check(set_.filter(api_), "SetApiFiltering");
    }

    md::Unit& unit_;
    md::Set& set_;
    const uint32_t api_;
    size_t report_bytes_ = 0;
    std::vector<md::TypedValue> typed_;
};

class MdStream final : public Stream {
public:
    MdStream(MdSet& set, uint64_t asked_ns)
        : set_(set), reports_(md_reports_per_read * set.report_bytes_), flags_(set.unit_.params()->stream_flag_count) {
        set_.filter();
        auto granted_ns = static_cast<uint32_t>(asked_ns);
        uint32_t buffer_bytes = 16U << 20U;
        if (const md::Code code = set_.unit_.open_stream(&set_.set_, &granted_ns, &buffer_bytes);
            code != md::Code::ok) {
            if (code == md::Code::not_supported || code == md::Code::no_memory) check(code, "OpenIoStream");
            refuse_stream(concat("OpenIoStream gave ", static_cast<uint32_t>(code)));
        }
        interval_ns = granted_ns;
    }
    ~MdStream() override { set_.unit_.close_stream(); }
    MdStream(const MdStream&) = delete;
    MdStream& operator=(const MdStream&) = delete;

    Progress read(Rows& rows) override {
        uint32_t count = md_reports_per_read;
        if (const md::Code code = set_.unit_.read_stream(&count, reports_.data()); code != md::Code::read_pending)
            check(code, "ReadIoStream");
        set_.decode(std::span(reports_).first(std::min(count, md_reports_per_read) * set_.report_bytes_), rows);
        const Loss loss = loss_in_last_read();
        // The kernel gives news of a loss in place of reports, so even a short read may have left some behind.
        return {loss, count == md_reports_per_read || loss != Loss::none};
    }

private:
    Loss loss_in_last_read() {
        if (!flags_.empty())
            check(set_.set_.get_stream_flags(flags_.data(), bytes_of(flags_)), "CalculateIoMeasurementInformation");
        Loss loss = Loss::none;
        for (uint32_t i = 0; i < flags_.size(); ++i) {
            if (number_in(flags_[i]) == 0) continue;
            const std::string_view flag = or_empty(set_.unit_.stream_flag(i)->params()->symbol);
            if (flag == "BufferOverflow" || flag == "CountersOverflow") return Loss::buffer;
            if (flag == "ReportLost") loss = Loss::some_reports;
        }
        return loss;
    }

    MdSet& set_;
    std::vector<std::byte> reports_;
    std::vector<md::TypedValue> flags_;
};

std::unique_ptr<Stream> MdSet::open_stream(uint64_t interval_ns) {
    return std::make_unique<MdStream>(*this, interval_ns);
}

} // namespace

void check(md::Code code, std::string_view call) {
    switch (code) {
    case md::Code::ok: return;
    case md::Code::no_memory: fail(GPUM_ERROR_OUT_OF_MEMORY, call, " ran out of memory in Metrics Discovery.");
    case md::Code::not_supported: fail(GPUM_ERROR_UNSUPPORTED, "Metrics Discovery does not support ", call, " here.");
    case md::Code::access_denied: fail(GPUM_ERROR_PERMISSION_DENIED, "Metrics Discovery denied ", call, ".");
    default:
        fail(GPUM_ERROR_FAILED, call, " failed in Metrics Discovery, with code ", static_cast<uint32_t>(code), ".");
    }
}

uint32_t api_of(Uses use) {
    if (use == use::stream) return md::api_stream;
    return use == use::opengl ? md::api_opengl : md::api_vulkan;
}

std::unique_ptr<Set> wrap_set(md::Unit& unit, md::Set& set, Uses use) {
    return std::make_unique<MdSet>(unit, set, use);
}

} // namespace gpum::intel
