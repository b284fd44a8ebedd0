// The Trace Event Format, which chrome://tracing, Perfetto and Speedscope read.
#include "core/export/trace.hpp"

#include <utility>

namespace gpum::exports {
namespace {

// Lanes that are not threads take thread ids that Linux never gives.
constexpr uint64_t first_own_thread_id = uint64_t{1} << 30U;

class ChromeTrace final : public TraceExporter {
public:
    ChromeTrace(TextOutput& out, Properties properties) : out_(out), program_(program_in(properties)) {
        out_.put(R"({"displayTimeUnit":"ns","otherData":{)");
        for (const gpum_property& property : properties)
            out_.put(&property != properties.data() ? "," : "", json_string(property.name), ':',
                     json_string(property.value));
        out_.put(R"(},"traceEvents":[)");
        if (program_.process_id == 0) return;
        out_.put(std::exchange(separator_, ",\n"), R"({"ph":"M","name":"process_name","pid":)", program_.process_id,
                 R"(,"args":{"name":)", json_string(program_.name), "}}");
    }

    void finish(const Ending& /*ending*/) override { out_.put("\n]}\n"); }

private:
    void start(std::string_view phase, const Lane& lane, std::string_view name) {
        out_.put(std::exchange(separator_, ",\n"), R"({"ph":")", phase, R"(","name":)", name, R"(,"pid":)",
                 lane.process_id, R"(,"tid":)",
                 lane.kind == Lane::Kind::thread ? lane.thread_id : first_own_thread_id + lane.id);
    }

    void put_microseconds(std::string_view key, int64_t ns) {
        const auto digit = [&](int64_t unit) { return static_cast<char>('0' + (ns / unit % 10)); };
        out_.put(key, ns / 1000, '.', digit(100), digit(10), digit(1));
    }

    void put_arguments(std::span<const Argument> arguments) {
        out_.put(R"(,"args":{)");
        for (const Argument& argument : arguments) {
            // Only a metric's name can need escaping, and it does not last.
            const bool is_plain = std::holds_alternative<uint64_t>(argument.value);
            if (&argument != arguments.data()) out_.put(',');
            if (is_plain) {
                out_.put('"', argument.name, "\":", std::get<uint64_t>(argument.value));
            } else {
                const auto& text = std::get<std::string>(argument.value);
                out_.put(json_string(argument.name), ':', argument.is_number ? text : json_string(text));
            }
        }
        out_.put("}}");
    }

    void put_arrow(const Lane& lane, const Slice& slice, bool is_start) {
        start(is_start ? "s" : "f", lane, R"("submit")");
        put_microseconds(R"(,"ts":)", slice.start_ns);
        out_.put(R"(,"cat":"submit","id":)", slice.submit, is_start ? "}" : R"(,"bp":"e"})");
    }

    void define(const Lane& lane) override {
        if (lane.name.empty()) return;
        start("M", lane, R"("thread_name")");
        const std::string name = lane.kind == Lane::Kind::gpu ? concat("GPU ", lane.gpu, ": ", lane.name) : lane.name;
        out_.put(R"(,"args":{"name":)", json_string(name), "}}");
    }

    void define(const Counter& counter) override {
        counter_names_[counter.id] =
            json_string(counter.gpu ? concat("GPU ", *counter.gpu, ": ", counter.name) : counter.name);
    }

    void begin_zone(const Lane& lane, const Slice& zone) override { add_slice(lane, zone); }

    void end_zone(const Lane& lane, const Slice& zone) override {
        start("E", lane, name_(zone.name));
        put_microseconds(R"(,"ts":)", zone.end_ns);
        out_.put('}');
    }

    void add_slice(const Lane& lane, const Slice& slice) override {
        start(slice.end_ns != GPUM_NO_TIME ? "X" : "B", lane, name_(slice.name));
        put_microseconds(R"(,"ts":)", slice.start_ns);
        if (slice.end_ns != GPUM_NO_TIME) put_microseconds(R"(,"dur":)", slice.end_ns - slice.start_ns);
        put_arguments(slice.arguments);
        if (slice.is_submit) put_arrow(lane, slice, lane.kind == Lane::Kind::thread);
    }

    void add_instant(const Lane& lane, const Slice& instant) override {
        // An arrow needs a slice to start in.
        if (instant.is_submit)
            return add_slice(lane,
                             {instant.name, instant.start_ns, instant.start_ns + (instant.start_ns < INT64_MAX ? 1 : 0),
                              instant.arguments, instant.submit, true});
        start("i", lane, name_(instant.name));
        put_microseconds(R"(,"s":"t","ts":)", instant.start_ns);
        put_arguments(instant.arguments);
    }

    void add_count(const Counter& counter, const Count& value) override {
        out_.put(std::exchange(separator_, ",\n"), R"({"ph":"C","name":)", counter_names_.at(counter.id), R"(,"pid":)",
                 counter.process_id);
        put_microseconds(R"(,"ts":)", value.start_ns);
        const double* const real = std::get_if<double>(&value.number);
        out_.put(R"(,"args":{"value":)",
                 real != nullptr ? number_text(Value::valid(std::bit_cast<uint64_t>(*real)), GPUM_STORAGE_F64)
                                 : concat(std::get<int64_t>(value.number)),
                 "}}");
    }

    TextOutput& out_;
    const Program program_;
    const char* separator_ = "\n";
    EscapedNames name_{json_string};
    std::unordered_map<uint64_t, std::string> counter_names_;
};

} // namespace

std::unique_ptr<Exporter> make_chrome(TextOutput& out, Properties properties) {
    return std::make_unique<ChromeTrace>(out, properties);
}

} // namespace gpum::exports
