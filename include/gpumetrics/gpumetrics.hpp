// Header-only C++17 owners for the C handles. Each converts to its handle, so every C function takes it too.
//
// Failures throw gpumetrics::Error, except in Scope, in Zone and in destructors. Built without exceptions, a failure
// leaves an empty object or returns its result, and gpum_last_error_message says why.
#ifndef GPUMETRICS_GPUMETRICS_HPP
#define GPUMETRICS_GPUMETRICS_HPP

#include "gpumetrics.h"

#include <chrono>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gpumetrics {

class Error : public std::runtime_error {
public:
    explicit Error(gpum_result code) : std::runtime_error(gpum_last_error_message()), code_(code) {}
    [[nodiscard]] gpum_result code() const noexcept { return code_; }

private:
    gpum_result code_;
};

// Throws if a C call has failed.
inline gpum_result check(gpum_result result) {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    if (result < 0) throw Error(result);
#endif
    return result;
}

// A struct with `struct_size` set and all else zero.
template <class Struct> constexpr Struct sized(Struct value = {}) noexcept {
    value.struct_size = sizeof(Struct);
    return value;
}

namespace detail {

// In floating point, so that the longest duration of any unit converts to it.
using Timeout = std::chrono::duration<double, std::nano>;

inline uint64_t to_timeout(Timeout timeout) noexcept {
    if (timeout.count() >= 1e19) return GPUM_WAIT_FOREVER;
    return timeout.count() > 0 ? static_cast<uint64_t>(timeout.count()) : 0;
}

inline void destroy(gpum_context handle) noexcept { gpum_context_destroy(handle); }
inline void destroy(gpum_source handle) noexcept { gpum_source_destroy(handle); }
inline void destroy(gpum_selection handle) noexcept { gpum_selection_destroy(handle); }
inline void destroy(gpum_plan handle) noexcept { gpum_plan_destroy(handle); }
inline void destroy(gpum_session handle) noexcept {
    gpum_session_destroy(handle, to_timeout(std::chrono::seconds(10)));
}
inline void destroy(gpum_recorder handle) noexcept { gpum_recorder_release(handle); }
inline void destroy(gpum_sampler handle) noexcept { gpum_sampler_destroy(handle); }
inline void destroy(gpum_reader handle) noexcept { gpum_reader_destroy(handle); }
inline void destroy(gpum_batch_handle handle) noexcept { gpum_batch_release(handle); }
inline void destroy(gpum_stats handle) noexcept { gpum_stats_destroy(handle); }
inline void destroy(gpum_timeline handle) noexcept { gpum_timeline_destroy(handle); }
inline void destroy(gpum_capture handle) noexcept { gpum_capture_close(handle); }

template <class Handle> class Owner {
public:
    Owner() = default;
    explicit Owner(Handle adopted) noexcept : handle_(adopted) {}
    Owner(Owner&& other) noexcept : handle_(other.release()) {}
    Owner& operator=(Owner&& other) noexcept {
        const Owner old(std::exchange(handle_, other.release()));
        return *this;
    }
    // The library may have freed it already: a submit uses up its recorders.
    ~Owner() {
        if (*this) destroy(handle_);
    }

    operator Handle() const noexcept { return handle_; }
    explicit operator bool() const noexcept { return gpum_handle_is_alive(handle_.id) != 0; }
    Handle release() noexcept { return std::exchange(handle_, Handle{}); }

protected:
    Handle handle_{};
};

} // namespace detail

// The info of one C getter: `get(&info)` fills it.
template <class Info, class Get> Info info_from(Get get) {
    auto info = sized<Info>();
    check(get(&info));
    return info;
}

template <class Info, class Get> std::vector<Info> list_from(uint32_t count, Get get) {
    std::vector<Info> infos(count, sized<Info>());
    for (uint32_t i = 0; i < count; ++i) check(get(i, &infos[i]));
    return infos;
}

class Context : public detail::Owner<gpum_context> {
public:
    explicit Context(const gpum_context_desc& desc = {}) {
        const auto given = sized(desc);
        check(gpum_context_create(&given, &handle_));
    }

    [[nodiscard]] std::vector<gpum_device_info> devices() const {
        uint32_t count = 0;
        check(gpum_device_count(handle_, &count));
        return list_from<gpum_device_info>(
            count, [&](uint32_t i, auto* out) { return gpum_device_get_info(handle_, i, out); });
    }

    [[nodiscard]] std::vector<gpum_provider_info> providers(const gpum_device_id& device = {}) const {
        uint32_t count = 0;
        check(gpum_provider_count(handle_, &count));
        return list_from<gpum_provider_info>(
            count, [&](uint32_t i, auto* out) { return gpum_provider_probe(handle_, i, &device, out); });
    }

    [[nodiscard]] gpum_name intern(const char* text) const {
        gpum_name name{};
        check(gpum_name_intern(handle_, text, &name));
        return name;
    }
};

class Source : public detail::Owner<gpum_source> {
public:
    using Owner::Owner;
    Source() = default;
    explicit Source(gpum_context context, const gpum_source_desc& desc = {}) {
        const auto given = sized(desc);
        check(gpum_source_create(context, &given, &handle_));
    }
    explicit Source(const std::vector<gpum_source>& children) {
        check(gpum_source_create_composite(children.data(), static_cast<uint32_t>(children.size()), &handle_));
    }

    [[nodiscard]] gpum_source_info info() const {
        return info_from<gpum_source_info>([&](auto* out) { return gpum_source_get_info(handle_, out); });
    }
    [[nodiscard]] gpum_metric_info metric(uint32_t index) const {
        return info_from<gpum_metric_info>([&](auto* out) { return gpum_source_get_metric(handle_, index, out); });
    }
    [[nodiscard]] gpum_metric_info prototype(uint32_t index) const {
        return info_from<gpum_metric_info>([&](auto* out) { return gpum_source_get_prototype(handle_, index, out); });
    }
    [[nodiscard]] gpum_group_info group(uint32_t index) const {
        return info_from<gpum_group_info>([&](auto* out) { return gpum_source_get_group(handle_, index, out); });
    }
    [[nodiscard]] std::vector<gpum_option_info> options(uint32_t prototype_index) const {
        return list_from<gpum_option_info>(prototype(prototype_index).option_count, [&](uint32_t i, auto* out) {
            return gpum_source_get_option(handle_, prototype_index, i, out);
        });
    }
    [[nodiscard]] std::vector<gpum_instance_info> instances() const {
        return list_from<gpum_instance_info>(
            info().instance_count, [&](uint32_t i, auto* out) { return gpum_source_get_instance(handle_, i, out); });
    }

    [[nodiscard]] uint32_t find_metric(const char* name) const {
        uint32_t index = GPUM_NO_INDEX;
        check(gpum_source_find_metric(handle_, name, &index));
        return index;
    }
    [[nodiscard]] uint32_t find_prototype(const char* name) const {
        uint32_t index = GPUM_NO_INDEX;
        check(gpum_source_find_prototype(handle_, name, &index));
        return index;
    }
    [[nodiscard]] std::vector<uint32_t> match_metrics(const char* pattern) const {
        return matches(info().metric_count, [&](uint32_t* out, uint32_t size, uint32_t* count) {
            return gpum_source_match_metrics(handle_, pattern, out, size, count);
        });
    }
    [[nodiscard]] std::vector<uint32_t> match_prototypes(const char* pattern) const {
        return matches(info().prototype_count, [&](uint32_t* out, uint32_t size, uint32_t* count) {
            return gpum_source_match_prototypes(handle_, pattern, out, size, count);
        });
    }

    // Of `overrides`, only the four strings are read.
    gpum_instance_info instantiate(uint32_t prototype_index, const std::vector<gpum_option_value>& values,
                                   const gpum_instance_desc& overrides = {}) {
        auto desc = sized(overrides);
        desc.prototype = prototype_index;
        desc.option_count = static_cast<uint32_t>(values.size());
        desc.option_stride = sizeof(gpum_option_value);
        desc.options = values.data();
        return info_from<gpum_instance_info>([&](auto* out) { return gpum_source_instantiate(handle_, &desc, out); });
    }
    gpum_result remove_instance(const char* uri) { return check(gpum_source_remove_instance(handle_, uri)); }
    gpum_result prepare(const char* name_prefix = nullptr, const char* symbol_prefix = nullptr) {
        return check(gpum_source_prepare(handle_, name_prefix, symbol_prefix));
    }

    // NaN unless the value is valid.
    [[nodiscard]] double read(uint32_t index) const {
        uint64_t value = GPUM_NO_VALUE;
        gpum_status status = GPUM_STATUS_NOT_COLLECTED;
        check(gpum_source_read(handle_, index, &value, &status));
        return gpum_value_to_double(value, metric(index).storage, status);
    }

private:
    template <class Match> static std::vector<uint32_t> matches(uint32_t most, Match match) {
        std::vector<uint32_t> indices(most);
        uint32_t count = 0;
        check(match(indices.data(), most, &count));
        indices.resize(count < most ? count : most);
        return indices;
    }
};

// Column `index` of a selection's or a plan's info, a batch or a snapshot.
template <class Columns> const gpum_column& column_of(const Columns& columns, uint32_t index) noexcept {
    return *GPUM_AT(gpum_column, columns.columns, columns.column_stride, index);
}

// GPUM_NO_INDEX if no column has that name.
template <class Columns> uint32_t find_column(const Columns& columns, std::string_view name) noexcept {
    for (uint32_t i = 0; i < columns.column_count; ++i) {
        if (column_of(columns, i).name == name) return i;
    }
    return GPUM_NO_INDEX;
}

inline const gpum_summary& summary_of(const gpum_snapshot& snapshot, uint32_t column, uint32_t entry) noexcept {
    return *GPUM_AT(gpum_summary, snapshot.summaries, snapshot.summary_stride,
                    (uint64_t{column} * snapshot.entry_count) + entry);
}

class Selection : public detail::Owner<gpum_selection> {
public:
    Selection(gpum_source source, const char* text) { check(gpum_selection_create(source, text, &handle_)); }

    [[nodiscard]] gpum_selection_info info() const {
        return info_from<gpum_selection_info>([&](auto* out) { return gpum_selection_get_info(handle_, out); });
    }
};

class Plan : public detail::Owner<gpum_plan> {
public:
    using Owner::Owner;
    Plan(gpum_source source, const char* metrics, gpum_pass_mode mode = GPUM_PASSES_ROTATE) {
        check(gpum_plan_create(source, metrics, mode, &handle_));
    }

    [[nodiscard]] gpum_plan_info info() const {
        return info_from<gpum_plan_info>([&](auto* out) { return gpum_plan_get_info(handle_, out); });
    }
    // The strings of these two live as long as the plan.
    [[nodiscard]] std::vector<gpum_pass_metric> pass(uint32_t index) const {
        const auto found =
            info_from<gpum_pass_info>([&](auto* out) { return gpum_plan_get_pass(handle_, index, out); });
        return copy_of(found.metrics, found.metric_count, found.metric_stride);
    }
    [[nodiscard]] std::vector<gpum_conflict> conflicts() const {
        const gpum_plan_info found = info();
        return copy_of(found.conflicts, found.conflict_count, found.conflict_stride);
    }

private:
    template <class T> static std::vector<T> copy_of(const T* array, uint32_t count, uint32_t stride) {
        std::vector<T> items(count);
        for (uint32_t i = 0; i < count; ++i) items[i] = *GPUM_AT(T, array, stride, i);
        return items;
    }
};

// False if there was no batch to take.
class Batch : public detail::Owner<gpum_batch_handle> {
public:
    explicit Batch(const gpum_batch& adopted) noexcept : Owner(adopted.handle), view_(adopted) {}

    const gpum_batch* operator->() const noexcept { return &view_; }
    const gpum_batch& operator*() const noexcept { return view_; }

    // A column or a row that the batch lacks, as from find_column, was not collected.
    [[nodiscard]] uint64_t bits(uint32_t column, uint32_t row) const noexcept {
        return has(column, row) ? view_.values[cell(column, row)] : GPUM_NO_VALUE;
    }
    [[nodiscard]] gpum_status status(uint32_t column, uint32_t row) const noexcept {
        return has(column, row) ? view_.statuses[cell(column, row)] : gpum_status{GPUM_STATUS_NOT_COLLECTED};
    }
    // NaN unless the value is valid.
    [[nodiscard]] double value(uint32_t column, uint32_t row) const noexcept {
        const gpum_storage storage = has(column, row) ? column_of(view_, column).storage : gpum_storage{};
        return gpum_value_to_double(bits(column, row), storage, status(column, row));
    }
    [[nodiscard]] uint32_t find_row(uint64_t frame, gpum_boundary boundary, uint32_t index) const {
        uint32_t row = GPUM_NO_INDEX;
        check(gpum_batch_find_row(handle_, frame, boundary, index, &row));
        return row;
    }
    [[nodiscard]] const gpum_frame& completed_frame(uint32_t index) const noexcept {
        return *GPUM_AT(gpum_frame, view_.completed_frames, view_.completed_frame_stride, index);
    }
    [[nodiscard]] const gpum_event& event(uint32_t index) const noexcept {
        return *GPUM_AT(gpum_event, view_.events, view_.event_stride, index);
    }
    [[nodiscard]] const gpum_track& track(uint32_t index) const noexcept {
        return *GPUM_AT(gpum_track, view_.tracks, view_.track_stride, index);
    }

private:
    [[nodiscard]] bool has(uint32_t column, uint32_t row) const noexcept {
        return column < view_.column_count && row < view_.row_count;
    }
    [[nodiscard]] size_t cell(uint32_t column, uint32_t row) const noexcept {
        return (size_t{column} * view_.row_count) + row;
    }

    gpum_batch view_;
};

class Reader : public detail::Owner<gpum_reader> {
public:
    Reader() = default;
    explicit Reader(gpum_session session, const gpum_reader_desc& desc = {}) {
        const auto given = sized(desc);
        check(gpum_session_create_reader(session, &given, &handle_));
    }
    explicit Reader(gpum_sampler sampler, const gpum_reader_desc& desc = {}) {
        const auto given = sized(desc);
        check(gpum_sampler_create_reader(sampler, &given, &handle_));
    }
    explicit Reader(gpum_timeline timeline, const gpum_reader_desc& desc = {}) {
        const auto given = sized(desc);
        check(gpum_timeline_create_reader(timeline, &given, &handle_));
    }

    Batch poll() {
        return Batch(info_from<gpum_batch>([&](auto* out) { return gpum_reader_poll(handle_, out); }));
    }
    Batch wait(detail::Timeout timeout) {
        return Batch(info_from<gpum_batch>(
            [&](auto* out) { return gpum_reader_wait(handle_, detail::to_timeout(timeout), out); }));
    }
};

// Reads a capture.
class File : public Reader {
public:
    File(gpum_context context, const gpum_file_desc& desc) {
        const auto given = sized(desc);
        check(gpum_file_open(context, &given, &handle_));
    }
    File(gpum_context context, const char* path) : File(context, gpum_file_desc{0, 0, path, nullptr, 0}) {}

    [[nodiscard]] gpum_file_info info() const {
        return info_from<gpum_file_info>([&](auto* out) { return gpum_file_get_info(handle_, out); });
    }
    gpum_result export_as(const gpum_export_desc& desc) {
        const auto given = sized(desc);
        return check(gpum_file_export(handle_, &given));
    }
};

class Stats : public detail::Owner<gpum_stats> {
public:
    explicit Stats(gpum_context context, const gpum_stats_desc& desc = {}) {
        const auto given = sized(desc);
        check(gpum_stats_create(context, &given, &handle_));
    }

    gpum_result add(gpum_batch_handle batch) { return check(gpum_stats_add(handle_, batch)); }

    // Adds every batch that the reader has.
    void add_all(Reader& reader) {
        while (const Batch batch = reader.poll()) add(batch);
    }

    // It has no entries until a frame is complete.
    gpum_snapshot snapshot() {
        return info_from<gpum_snapshot>([&](auto* out) { return gpum_stats_snapshot(handle_, out); });
    }
    // Of the latest snapshot. Its arrays last until the next series.
    [[nodiscard]] gpum_series series(uint32_t entry, uint32_t column) const {
        return info_from<gpum_series>([&](auto* out) { return gpum_stats_get_series(handle_, entry, column, out); });
    }
};

class Sampler : public detail::Owner<gpum_sampler> {
public:
    Sampler() = default;
    explicit Sampler(gpum_source source, const gpum_sampler_desc& desc = {}) {
        const auto given = sized(desc);
        check(gpum_sampler_create(source, &given, &handle_));
    }

    gpum_result start() { return check(gpum_sampler_start(handle_)); }
    gpum_result stop() { return check(gpum_sampler_stop(handle_)); }
    gpum_result tick() { return check(gpum_sampler_tick(handle_)); }

    [[nodiscard]] gpum_sampler_info info() const {
        return info_from<gpum_sampler_info>([&](auto* out) { return gpum_sampler_get_info(handle_, out); });
    }
    [[nodiscard]] Plan plan() const {
        gpum_plan found{};
        check(gpum_sampler_get_plan(handle_, &found));
        return Plan(found);
    }
};

// The destructor waits up to ten seconds for work in flight, and past that leaks the session to keep the GPU safe.
class Session : public detail::Owner<gpum_session> {
public:
    using Owner::Owner;
    // With no graphics API.
    Session(gpum_context context, const gpum_session_desc& desc) {
        const auto given = sized(desc);
        check(gpum_session_create(context, &given, &handle_));
    }

    gpum_result begin_pass(uint64_t frame, uint32_t pass) {
        return check(gpum_session_begin_pass(handle_, frame, pass));
    }
    gpum_result end_pass(detail::Timeout timeout) {
        return check(gpum_session_end_pass(handle_, detail::to_timeout(timeout)));
    }
    [[nodiscard]] Plan plan() const {
        gpum_plan found{};
        check(gpum_session_get_plan(handle_, &found));
        return Plan(found);
    }
    gpum_result end_frame(uint64_t frame) { return check(gpum_session_end_frame(handle_, frame)); }
    gpum_result select(const char* metrics) { return check(gpum_session_select(handle_, metrics)); }
    gpum_result pause() { return check(gpum_session_pause(handle_)); }
    gpum_result resume() { return check(gpum_session_resume(handle_)); }

    // Whether everything submitted has reached the readers.
    bool wait(detail::Timeout timeout) {
        return check(gpum_session_wait(handle_, detail::to_timeout(timeout))) == GPUM_SUCCESS;
    }

    gpum_scope reserve(const char* name, gpum_scope parent = {}) {
        gpum_scope scope{};
        check(gpum_scope_reserve(handle_, parent, name, &scope));
        return scope;
    }

    [[nodiscard]] gpum_session_info info() const {
        return info_from<gpum_session_info>([&](auto* out) { return gpum_session_get_info(handle_, out); });
    }
};

// A session whose one recorder lasts as long as it does.
class ImmediateSession : public Session {
public:
    [[nodiscard]] gpum_recorder recorder() const noexcept { return recorder_; }

protected:
    gpum_recorder recorder_{};
};

class Recorder : public detail::Owner<gpum_recorder> {
public:
    using Owner::Owner;

    gpum_result pause() { return check(gpum_recorder_pause(handle_)); }
    gpum_result resume() { return check(gpum_recorder_resume(handle_)); }
    gpum_result end() { return check(gpum_recorder_end(handle_)); }
};

// A scope that lasts as long as this object. It never throws: a scope that fails is counted as dropped.
class [[nodiscard]] Scope {
public:
    Scope(gpum_recorder recorder, const char* name) noexcept
        : recorder_(recorder), scope_(gpum_scope_begin(recorder, name)) {}
    Scope(gpum_recorder recorder, std::string_view name) noexcept
        : recorder_(recorder), scope_(gpum_scope_begin_sized(recorder, name.data(), name.size())) {}
    Scope(gpum_recorder recorder, const gpum_scope_desc& desc) noexcept : recorder_(recorder) {
        const auto given = sized(desc);
        gpum_scope_begin_with(recorder, &given, &scope_);
    }
    ~Scope() {
        if (scope_.id != 0) gpum_scope_end(recorder_, scope_);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    operator gpum_scope() const noexcept { return scope_; }

private:
    gpum_recorder recorder_;
    gpum_scope scope_{};
};

class Timeline : public detail::Owner<gpum_timeline> {
public:
    Timeline() = default;
    explicit Timeline(gpum_context context, const gpum_timeline_desc& desc = {}) {
        const auto given = sized(desc);
        check(gpum_timeline_create(context, &given, &handle_));
    }

    gpum_result flush() { return check(gpum_timeline_flush(handle_)); }
    gpum_result pause() { return check(gpum_timeline_pause(handle_)); }
    gpum_result resume() { return check(gpum_timeline_resume(handle_)); }

    [[nodiscard]] gpum_timeline_info info() const {
        return info_from<gpum_timeline_info>([&](auto* out) { return gpum_timeline_get_info(handle_, out); });
    }
};

// A CPU zone that lasts as long as this object. GPUM_ZONE makes one from a literal, at the least cost.
class [[nodiscard]] Zone {
public:
    explicit Zone(gpum_site& site) noexcept : zone_(gpum_site_begin(&site)) {}
    explicit Zone(gpum_event_name name) noexcept : zone_(gpum_zone_begin(name)) {}
    explicit Zone(const char* name) noexcept : Zone(gpum_event_name_intern(name)) {}
    explicit Zone(const std::string& name) noexcept : Zone(name.c_str()) {}
    ~Zone() { GPUM_ZONE_END(zone_); }
    Zone(const Zone&) = delete;
    Zone& operator=(const Zone&) = delete;

    // Ends it and begins another, with one read of the clock.
    void next(gpum_event_name name) noexcept { zone_ = gpum_zone_next(zone_, name); }
    void next(const char* name) noexcept { next(gpum_event_name_intern(name)); }

private:
    gpum_zone zone_;
};

#define GPUM_ZONE_NUMBERED(name, number)       \
    GPUM_SITE_NAMED(gpum_site_##number, name); \
    const ::gpumetrics::Zone gpum_zone_##number(gpum_site_##number)
#define GPUM_ZONE_COUNTED(name, counter) GPUM_ZONE_NUMBERED(name, counter)
// With -Wpedantic, this Clang warns that __COUNTER__ is an extension.
#if defined(__clang__) && __clang_major__ >= 22
#define GPUM_ZONE_NAMED(name)                                                                 \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wc2y-extensions\"") \
        GPUM_ZONE_COUNTED(name, __COUNTER__) _Pragma("clang diagnostic pop")
#else
#define GPUM_ZONE_NAMED(name) GPUM_ZONE_COUNTED(name, __COUNTER__)
#endif
// A zone from here to the end of the block, named by a literal or after its function.
#define GPUM_ZONE(text) GPUM_ZONE_NAMED("" text)
#define GPUM_FUNCTION_ZONE() GPUM_ZONE_NAMED(__func__)

// The destructor closes it too, but can report a failed write only to the log.
class Capture : public detail::Owner<gpum_capture> {
public:
    Capture() = default;
    Capture(gpum_context context, const gpum_capture_desc& desc) {
        const auto given = sized(desc);
        check(gpum_capture_create(context, &given, &handle_));
    }
    Capture(gpum_context context, const char* path)
        : Capture(context, gpum_capture_desc{0, GPUM_CODEC_FAST, {path, nullptr, nullptr}, 0, 0, nullptr, 0, 0}) {}

    gpum_result add(gpum_session session) { return check(gpum_capture_add_session(handle_, session)); }
    gpum_result add(gpum_sampler sampler) { return check(gpum_capture_add_sampler(handle_, sampler)); }
    gpum_result add(gpum_timeline timeline) { return check(gpum_capture_add_timeline(handle_, timeline)); }
    gpum_result add(gpum_batch_handle batch) { return check(gpum_capture_add_batch(handle_, batch)); }
    gpum_result flush() { return check(gpum_capture_flush(handle_)); }
    gpum_result save(const gpum_output& output) { return check(gpum_capture_save(handle_, &output)); }
    gpum_result save(const char* path) { return save(gpum_output{path, nullptr, nullptr}); }
    gpum_result close() { return check(gpum_capture_close(std::exchange(handle_, gpum_capture{}))); }

    [[nodiscard]] gpum_capture_info info() const {
        return info_from<gpum_capture_info>([&](auto* out) { return gpum_capture_get_info(handle_, out); });
    }
};

} // namespace gpumetrics

#endif
