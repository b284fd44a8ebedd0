#include "sources/nvidia/counter_config.hpp"

#include <fstream>
#include <iomanip>
#include <set>

namespace gpum::nvidia {

Chip offline_chip(uint32_t profiler, std::string_view name) {
    const auto cupti = std::make_shared<const Cupti>(Cupti::Use::offline);
    if (cupti->state.availability != GPUM_AVAILABLE)
        refuse_to_start(profiler == cupti::range_profiler ? "nvidia.range" : "nvidia.pm", cupti->state);
    const cupti::GetChips listed = (*cupti)(cupti::GetChips{});
    const std::vector<std::string> chips(listed.chips, listed.chips + listed.count);
    const auto found = std::ranges::find(chips, lower(name), lower);
    if (found == chips.end())
        fail(GPUM_ERROR_NOT_FOUND, "CUPTI knows no chip ", in_quotes(name), ". It knows ", join(chips, ", "), ".");
    return {cupti, profiler, *found};
}

ChipHost::ChipHost(const Chip& chip)
    : cupti(chip.cupti),
      handle((*cupti)(cupti::CreateHost{.profiler = chip.profiler,
                                        .chip = chip.name.c_str(),
                                        .available_counters =
                                            chip.available_counters.empty() ? nullptr : chip.available_counters.data()})
                 .host) {}

CounterConfig::CounterConfig(const Chip& chip, std::vector<std::string> metrics)
    : host_(chip), label_(concat(chip.name, chip.profiler == cupti::range_profiler ? "-range" : "-pm")),
      record_folder_(platform::environment("GPUMETRICS_CUPTI_RECORD")), metrics_(std::move(metrics)),
      values_(metrics_.size()) {
    for (const std::string& metric : metrics_) names_.push_back(metric.c_str());
    // CUPTI's number of passes depends on the order, and a plan must get the same as its session.
    for (const std::string_view metric : std::set<std::string_view>(metrics_.begin(), metrics_.end()))
        scheduled_.push_back(metric.data()); // NOLINT(bugprone-suspicious-stringview-data-usage): of whole strings
    if (!record_folder_.empty()) available_counters_ = chip.available_counters;
    const Cupti& call = *host_.cupti;
    cupti::AddMetrics add{.host = host_.handle, .names = scheduled_.data(), .count = scheduled_.size()};
    cupti::GetConfigSize size{.host = host_.handle};
    if (call.attempt(add) != cupti::Result::success || call.attempt(size) != cupti::Result::success) return;
    image_.resize(size.size);
    call(cupti::GetConfig{.host = host_.handle, .size = image_.size(), .config = image_.data()});
    // A metric that is a constant of the chip takes no pass, but a range must still be run.
    passes_ = std::max(
        static_cast<uint32_t>(call(cupti::GetPassCount{.size = image_.size(), .config = image_.data()}).passes), 1U);
}

std::span<const double> CounterConfig::evaluate(std::span<const uint8_t> data, size_t index) {
    (*host_.cupti)(cupti::Evaluate{.host = host_.handle,
                                   .data = data.data(),
                                   .size = data.size(),
                                   .index = index,
                                   .names = names_.data(),
                                   .count = names_.size(),
                                   .values = values_.data()});
    if (!record_folder_.empty()) record(data, index);
    record_folder_.clear();
    return values_;
}

// CUPTI can evaluate the data again with no GPU, so that this can become a test.
void CounterConfig::record(std::span<const uint8_t> data, size_t index) const {
    const std::string stem = concat(record_folder_, "/", label_, "-", passes_, "-pass");
    for (const auto& [ending, bytes] : {std::pair(".data", data), {".available", available_counters_}}) {
        std::ofstream(stem + ending, std::ios::binary)
            .write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
    }
    std::ofstream text(stem + ".txt");
    text.imbue(std::locale::classic());
    text << std::setprecision(17) << "cupti " << host_.cupti->state.library_version << "\nbytes " << data.size()
         << "\nindex " << index << '\n';
    for (size_t i = 0; i < metrics_.size(); ++i) text << metrics_[i] << ' ' << values_[i] << '\n';
}

} // namespace gpum::nvidia
