#include "samplers.hpp"

#include <nlohmann/json.hpp>

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <map>

namespace cli {
namespace {

using gpumetrics::Batch;
using gpumetrics::column_of;

// A partial value is a lower bound, and its status says so.
Json json_of(const Batch& batch, uint32_t column) {
    const uint64_t bits = batch.bits(column, 0);
    const gpum_status status = batch.status(column, 0);
    if (status != GPUM_STATUS_VALID && bits == GPUM_NO_VALUE) return nullptr;
    switch (const gpum_storage storage = column_of(*batch, column).storage) {
    case GPUM_STORAGE_U64:
    case GPUM_STORAGE_U32: return bits;
    case GPUM_STORAGE_I64: return static_cast<int64_t>(bits);
    case GPUM_STORAGE_BOOL: return bits != 0;
    default: return gpum_value_to_double(bits, storage, GPUM_STATUS_VALID);
    }
}

Json json_of(const SampledDevice& device, const Batch& batch) {
    Json values = Json::object();
    Json statuses = Json::object();
    for (uint32_t i = 0; i < batch->column_count; ++i) {
        const char* const name = column_of(*batch, i).name;
        values[name] = json_of(batch, i);
        if (batch.status(i, 0) != GPUM_STATUS_VALID) statuses[name] = gpum_status_string(batch.status(i, 0));
    }
    return {{"type", "sample"},
            {"sample", batch->frames[0]},
            {"pass", batch.completed_frame(0).pass},
            {"start_ns", batch->start_ns[0]},
            {"end_ns", batch->end_ns[0]},
            {"device", device.name},
            {"device_id", device.identity},
            {"values", std::move(values)},
            {"status", std::move(statuses)}};
}

// Those of all devices, in order, each once.
std::vector<std::string> column_names(std::span<const SampledDevice> devices) {
    std::vector<std::string> names;
    for (const SampledDevice& device : devices) {
        const gpum_plan_info info = device.plan.info();
        for (uint32_t i = 0; i < info.column_count; ++i) {
            if (!std::ranges::contains(names, column_of(info, i).name)) names.emplace_back(column_of(info, i).name);
        }
    }
    return names;
}

void print_csv_header(std::span<const std::string> names) {
    std::cout << "start_ns,end_ns,device,device_id";
    for (const std::string& name : names) std::cout << ',' << csv_field(name);
    std::cout << ",status\n";
}

void print_csv_row(const Json& sample, std::span<const std::string> names) {
    std::cout << sample.at("start_ns") << ',' << sample.at("end_ns") << ',' << csv_field(text_of(sample.at("device")))
              << ',' << csv_field(text_of(sample.at("device_id")));
    std::string statuses;
    for (const std::string& name : names) {
        std::cout << ',' << text_of(sample.at("values").value(name, Json()));
        const std::string status =
            sample.at("values").contains(name) ? sample.at("status").value(name, "") : "unsupported";
        if (!status.empty()) statuses.append(statuses.empty() ? "" : " ").append(name).append("=").append(status);
    }
    std::cout << ',' << csv_field(statuses) << '\n';
}

std::string for_people(double number, std::string unit) {
    const bool is_binary = unit.starts_with("bytes");
    const bool takes_prefix = is_binary || unit == "Hz";
    const double step = is_binary ? 1024 : 1000;
    size_t power = 0;
    for (; takes_prefix && std::abs(number) >= step && power < 4; ++power) number /= step;
    if (power > 0) unit = "KMGT"[power - 1] + (is_binary ? "iB" + unit.substr(5) : unit);
    if (unit == "KHz") unit = "kHz";
    std::array<char, 32> text{};
    const bool is_plain = std::abs(number) < 1e15 && (number == 0 || std::abs(number) >= 0.01);
    std::snprintf(text.data(), text.size(),
                  !is_plain                      ? "%.3g"
                  : number == std::floor(number) ? "%.0f"
                                                 : "%.2f",
                  number);
    return text.data() + (unit == "percent" ? "%" : " " + unit);
}

// The latest value of each metric, with a column for each device.
class Table {
public:
    Table(std::span<const SampledDevice> devices, std::span<const std::string> names)
        : devices_(devices), lines_(devices.size() > 1 ? 2 : 1, {""}), has_news_(devices.size()) {
        for (const SampledDevice& device : devices) {
            lines_[0].push_back(device.name);
            if (devices.size() > 1) lines_[1].push_back(device.identity);
        }
        for (const std::string& name : names) {
            rows_[name] = lines_.size();
            lines_.emplace_back(1, name);
            for (const SampledDevice& device : devices)
                lines_.back().emplace_back(
                    gpumetrics::find_column(device.plan.info(), name) == GPUM_NO_INDEX ? "unsupported" : "");
        }
    }

    void add(size_t device, const Batch& batch) {
        for (uint32_t i = 0; i < batch->column_count; ++i) {
            const gpum_column& column = column_of(*batch, i);
            const gpum_status status = batch.status(i, 0);
            if (status == GPUM_STATUS_NOT_IN_THIS_PASS) continue;
            const Json value = json_of(batch, i);
            std::string text = value.is_null() ? gpum_status_string(status) : value.dump();
            if (value.is_number())
                text =
                    (status == GPUM_STATUS_PARTIAL ? "at least " : "") + for_people(value.get<double>(), column.unit);
            lines_[rows_.at(column.name)][device + 1] = std::move(text);
        }
        is_drawn_ = false;
        has_news_[device] = true;
        for (size_t i = 0; i < devices_.size(); ++i) {
            if (!has_news_[i] && !devices_[i].is_done && !is_live_) return;
        }
        if (!is_live_ || std::chrono::steady_clock::now() - drawn_at_ > std::chrono::milliseconds(50)) draw();
    }

    void draw() {
        if (std::exchange(is_drawn_, true)) return;
        has_news_.assign(devices_.size(), false);
        drawn_at_ = std::chrono::steady_clock::now();
        if (!is_live_) {
            print_table(lines_);
            std::cout << '\n';
            return;
        }
        // Lines that wrapped or scrolled away could not be drawn over.
        winsize size{};
        const bool has_size = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 3;
        auto shown = lines_;
        if (has_size && shown.size() >= size.ws_row) {
            shown.resize(size.ws_row - 2U);
            shown.push_back({std::to_string(lines_.size() - shown.size()) + " more do not fit"});
        }
        if (lines_drawn_ > 0) std::cout << "\x1b[" << lines_drawn_ << "F\x1b[J";
        std::cout << "\x1b[?7l";
        print_table(shown);
        std::cout << "\x1b[?7h" << std::flush;
        lines_drawn_ = shown.size();
    }

private:
    const bool is_live_ = isatty(STDOUT_FILENO) != 0;
    std::span<const SampledDevice> devices_;
    std::vector<std::vector<std::string>> lines_;
    std::vector<bool> has_news_;
    std::map<std::string, size_t, std::less<>> rows_;
    std::chrono::steady_clock::time_point drawn_at_;
    size_t lines_drawn_ = 0;
    bool is_drawn_ = !is_live_;
};

void mention_losses(const SampledDevice& device, uint64_t dropped) {
    if (const uint64_t missed = device.sampler.info().missed_ticks; missed != 0)
        std::cerr << "gpumetrics: " << missed << " ticks were missed on " << device.name
                  << ". Later windows cover them.\n";
    if (dropped != 0)
        std::cerr << "gpumetrics: " << dropped << " samples were lost, because the output was not read.\n";
}

} // namespace

bool sample(const gpumetrics::Context& context, const CommonOptions& common, const SamplingOptions& options,
            const SampleOptions& own) {
    if (own.capture && (*own.capture == "-" || export_format_of(*own.capture)))
        throw UsageError("-o writes a capture, such as a.gpum. For text, give --format and redirect the output.");
    // So that the capture is closed.
    if (own.capture) std::signal(SIGPIPE, SIG_IGN);
    Samplers samplers(context, common, options);
    gpumetrics::Capture capture;
    if (own.capture) capture = gpumetrics::Capture(context, {.codec = own.codec, .output = {own.capture->c_str()}});
    const std::span<SampledDevice> devices = samplers.devices();
    const std::vector<std::string> names = column_names(devices);
    Table table(devices, names);
    std::vector<uint64_t> taken(devices.size());
    std::vector<uint64_t> dropped(devices.size());
    const char* separator = "\n";
    if (common.format == Format::table) table.draw();
    if (common.format == Format::csv) print_csv_header(names);
    if (common.format == Format::json) std::cout << '[';

    const auto take = [&](size_t index, const Batch& batch) {
        SampledDevice& device = devices[index];
        if (own.capture) capture.add(batch);
        switch (common.format) {
        case Format::table: table.add(index, batch); break;
        case Format::json: std::cout << std::exchange(separator, ",\n") << json_of(device, batch); break;
        case Format::jsonl:
            if (own.prints) std::cout << json_of(device, batch) << '\n';
            break;
        case Format::csv: print_csv_row(json_of(device, batch), names);
        }
        std::cout.flush();
        dropped[index] = batch->dropped_rows;
        if (++taken[index] != own.count) return;
        device.sampler.stop();
        // The last that was asked for may be the one that found the loss.
        device.is_done = device.sampler.info().is_device_lost == 0 || device.sampler.info().samples > own.count;
    };
    const bool all_lasted =
        samplers.run(take, [&] { return std::cout && !std::ranges::all_of(devices, &SampledDevice::is_done); });

    if (common.format == Format::table) table.draw();
    if (common.format == Format::json) std::cout << "\n]\n";
    for (size_t i = 0; i < devices.size(); ++i) mention_losses(devices[i], dropped[i]);
    // The caller reports why the output failed.
    const int output_error = errno;
    if (own.capture) capture.close();
    errno = output_error;
    return all_lasted;
}

} // namespace cli
