#include "core/export/export.hpp"

#include "core/base/enum_names.hpp"
#include "core/export/exporter.hpp"

#include <cstdio>
#include <utility>

namespace gpum {
namespace exports {

const char* type_of(const gpum_event& event) {
    constexpr std::array<const char*, 9> types{nullptr, "zone", "mark",   "value",   "value",
                                               nullptr, "span", "buffer", "activity"};
    return types.at(event.kind);
}

std::string identity_of(const gpum_device_id& id) {
    std::array<char, 48> text{};
    if (id.has_pci_address != 0) {
        std::snprintf(text.data(), text.size(), "%04x:%02x:%02x.%x", id.pci_domain, id.pci_bus, id.pci_device,
                      id.pci_function);
        return text.data();
    }
    if (std::ranges::count(id.uuid, 0) == std::ssize(id.uuid)) return "";
    std::string uuid = to_hex(std::as_bytes(std::span(id.uuid)));
    for (const size_t place : {20, 16, 12, 8}) uuid.insert(place, "-");
    return uuid;
}

std::vector<uint32_t> chain_of(const Batch& batch, size_t row) {
    constexpr size_t max_names = 1024;
    std::vector<uint32_t> chain;
    for (uint32_t path = batch.paths[row]; path != 0 && chain.size() + 1 < max_names;
         path = batch.path_view.parents[path])
        chain.push_back(path);
    chain.push_back(0);
    std::ranges::reverse(chain);
    return chain;
}

} // namespace exports

namespace {

using capture::FileReader;
using namespace exports;

// Null at the end, or where the file is damaged, which `failure` then holds.
Reader::Taken next_of(Reader& reader, std::exception_ptr& failure) {
    try {
        return reader.take(0);
    } catch (const Error&) {
        failure = std::current_exception();
        return {};
    }
}

// A header has to name them all, and a selection can change anywhere.
std::vector<std::string> all_columns(const std::shared_ptr<const capture::Input>& input) {
    const auto reader = Reader::of(std::make_shared<FileReader>(input, FileReader::Wanted::rows));
    std::vector<std::string> names;
    std::unordered_set<std::string> seen;
    std::shared_ptr<const Selection> last;
    std::exception_ptr failure;
    while (const auto batch = next_of(*reader, failure).batch) {
        if (std::exchange(last, batch->selection) == batch->selection) continue;
        for (const gpum_column& column : batch->columns()) {
            if (seen.insert(column.name).second) names.emplace_back(column.name);
        }
        if (names.size() > Selection::max_columns)
            fail(GPUM_ERROR_UNSUPPORTED, "The capture has over ", Selection::max_columns,
                 " metrics. Export it as JSON lines.");
    }
    return names;
}

std::unique_ptr<Exporter> make_exporter(gpum_export_format format, TextOutput& out, const FileReader& file) {
    const gpum_file_info info = file.info();
    const Properties properties(info.properties, info.property_count);
    switch (format) {
    case GPUM_EXPORT_PERFETTO: return make_perfetto(out, properties);
    case GPUM_EXPORT_CHROME: return make_chrome(out, properties);
    case GPUM_EXPORT_JSONL: return make_jsonl(out, properties);
    default: return make_csv(out, all_columns(file.input()));
    }
}

} // namespace

gpum_result export_file(const std::shared_ptr<const capture::Input>& input, const gpum_export_desc& desc, Log& log) {
    check_enum("`format`", desc.format, names::export_formats.size());
    if (input->is_at(desc.output.path))
        fail(GPUM_ERROR_INVALID_PARAMETER, "The output is the capture itself. Choose another file.");
    const auto file = std::make_shared<FileReader>(input);
    const auto reader = Reader::of(file);
    TextOutput out(desc.output);
    const std::unique_ptr<Exporter> exporter = make_exporter(desc.format, out, *file);

    Ending ending;
    std::exception_ptr failure;
    uint64_t reported = 0;
    for (Reader::Taken taken; (taken = next_of(*reader, failure)).batch;) {
        taken.batch->log ? exporter->add_events(*taken.batch) : exporter->add_rows(*taken.batch);
        ending = {false, taken.dropped_rows, taken.dropped_events};
        const uint64_t read = file->info().bytes_read;
        if (desc.progress == nullptr || std::exchange(reported, read) == read) continue;
        if (desc.progress(desc.progress_user_data, static_cast<double>(read) / static_cast<double>(input->size())) != 0)
            fail(GPUM_ERROR_FAILED, "The export was stopped.");
    }
    for (const auto& batch : reader->unfinished_zones()) exporter->add_events(*batch);
    ending.is_cut_short = failure || file->info().is_cut_short != 0;
    exporter->finish(ending);
    out.close();

    if (exporter->unplaced != 0) {
        log.write(GPUM_LOG_WARNING,
                  concat(exporter->unplaced, " scopes or events have no usable time or overlap over 4,096 others, and "
                                             "are not in the trace. JSON lines and CSV have them."));
    }
    if (exporter->crossed != 0) {
        log.write(GPUM_LOG_WARNING,
                  concat(exporter->crossed, " zones were still open when the zone around them ended, and are cut "
                                            "there. Zones must nest: look for a missing end, or use spans."));
    }
    if (ending.dropped_rows != 0 || ending.dropped_events != 0) {
        log.write(GPUM_LOG_WARNING, concat(ending.dropped_rows, " rows and ", ending.dropped_events,
                                           " events were dropped while the capture was recorded."));
    }
    if (failure) std::rethrow_exception(failure);
    return ending.is_cut_short ? GPUM_INCOMPLETE : GPUM_SUCCESS;
}

} // namespace gpum
