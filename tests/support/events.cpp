#include "support/events.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace fs = std::filesystem;

std::ostream& operator<<(std::ostream& out, const Event& event) {
    return out << gpum_event_kind_string(event.kind) << " '" << event.name << "' from " << event.start_ns << " at "
               << event.time_ns << ", context " << event.context_id << ", value " << event.value << ", cpu "
               << event.cpu;
}

Events::Events(gpum_reader reader) {
    auto view = gpumetrics::sized<gpum_batch>();
    while ((result = gpum_reader_poll(reader, &view)) == GPUM_SUCCESS) {
        const gpumetrics::Batch batch(view);
        dropped = view.dropped_events;
        for (uint32_t i = 0; i < view.event_count; ++i) {
            const gpum_event& event = batch.event(i);
            const gpum_track& track = batch.track(event.track);
            if (view.path_names[event.name_id] != event.name) FAIL("An event's name is not that of its id");
            all.push_back(
                {event.kind, event.name, event.time_ns, event.start_ns, event.context_id, event.value, event.version,
                 event.data != nullptr ? std::string(static_cast<const char*>(event.data), event.value) : "", event.cpu,
                 track.name, track.id, track.flags, track.process_id, track.thread_id, track.priority});
        }
    }
}

std::string Events::outline() const {
    std::string text;
    for (const Event& event : all)
        text.append(text.empty() ? "" : " ").append(1, "+-!==()#@"[event.kind]).append(event.name);
    return text;
}

std::vector<Event> Events::of_kind(gpum_event_kind kind) const {
    std::vector<Event> found;
    for (const Event& event : all) {
        if (event.kind == kind) found.push_back(event);
    }
    return found;
}

gpum_result record(const char* name, gpum_event_desc desc) {
    desc.struct_size = sizeof desc;
    desc.name = gpum_event_name_intern(name);
    return gpum_event_record(&desc);
}

gpum_result record_at(int64_t time_ns, gpum_event_kind kind, const char* name, gpum_event_desc desc) {
    desc.kind = kind;
    desc.flags = GPUM_EVENT_HAS_TIME;
    desc.time_ns = time_ns;
    return record(name, desc);
}

gpum_output output_to(std::string& bytes) {
    const auto append = [](void* text, const void* more, uint64_t size) {
        static_cast<std::string*>(text)->append(static_cast<const char*>(more), size);
        return 0;
    };
    return {.write = append, .user_data = &bytes};
}

gpumetrics::File open_bytes(gpum_context context, const std::string& bytes) {
    return {context, gpum_file_desc{.data = bytes.data(), .size = bytes.size()}};
}

std::string export_of(gpumetrics::File& file, gpum_export_format format) {
    std::string bytes;
    file.export_as({.format = format, .output = output_to(bytes)});
    return bytes;
}

Scratch::Scratch() : folder_(fs::temp_directory_path() / "gpumetrics-XXXXXX") {
    REQUIRE(mkdtemp(folder_.data()) != nullptr);
}

Scratch::~Scratch() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
}

std::string Scratch::read(const std::string& name) const {
    std::ostringstream bytes;
    bytes << std::ifstream(path(name), std::ios::binary).rdbuf();
    return bytes.str();
}

void Scratch::write(const std::string& name, const std::string& bytes) const {
    std::ofstream(path(name), std::ios::binary) << bytes;
}

std::vector<std::string> Scratch::names() const {
    std::vector<std::string> found;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) found.push_back(entry.path().filename());
    std::ranges::sort(found);
    return found;
}
