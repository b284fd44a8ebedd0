#pragma once

#include "capi/handles.hpp"
#include "core/base/error.hpp"
#include "core/context.hpp"

#include <gpumetrics/gpumetrics.h>

#include <cstring>

// What every exported function does at the boundary: check handles, pointers and struct sizes, and catch exceptions.
namespace gpum {
class Batch;
class Capture;
class Plan;
class Reader;
class Recorder;
class Sampler;
class Selection;
class Session;
class Statistics;
class Timeline;
} // namespace gpum

namespace gpum::capi {

template <class Handle> struct HandleTraits;

#define GPUM_HANDLE(Handle, ObjectType, id_type)        \
    template <> struct HandleTraits<Handle> {           \
        using Object = ObjectType;                      \
        static constexpr IdType type = IdType::id_type; \
        static constexpr const char* name = #id_type;   \
    }

GPUM_HANDLE(gpum_context, Context, context);
GPUM_HANDLE(gpum_source, IMetricsSource, source);
GPUM_HANDLE(gpum_selection, Selection, selection);
GPUM_HANDLE(gpum_plan, Plan, plan);
GPUM_HANDLE(gpum_session, Session, session);
GPUM_HANDLE(gpum_recorder, Recorder, recorder);
GPUM_HANDLE(gpum_sampler, Sampler, sampler);
GPUM_HANDLE(gpum_reader, Reader, reader);
GPUM_HANDLE(gpum_batch_handle, Batch, batch);
GPUM_HANDLE(gpum_stats, Statistics, stats);
GPUM_HANDLE(gpum_timeline, Timeline, timeline);
GPUM_HANDLE(gpum_capture, Capture, capture);

constexpr size_t max_message_bytes = 1024;

// Both set the calling thread's last error. The second describes the exception in flight, and logs it too.
gpum_result set_last_error(const char* function, gpum_result code, std::string_view message) noexcept;
gpum_result report_exception(const char* function, Context* context) noexcept;

// One call into the library. It remembers the context of the handles that it sees, to log errors there.
class Call {
public:
    template <class Handle> auto get(Handle handle, const char* parameter = HandleTraits<Handle>::name) {
        return unwrap<Handle>(find_handle(HandleTraits<Handle>::type, handle.id, parameter));
    }

    template <class Handle> auto remove(Handle handle) {
        return unwrap<Handle>(remove_handle(HandleTraits<Handle>::type, handle.id, HandleTraits<Handle>::name));
    }

    template <class Handle>
    Handle add(std::shared_ptr<typename HandleTraits<Handle>::Object> object, const void* owner = nullptr) {
        return {add_handle(HandleTraits<Handle>::type, {std::move(object), context, owner})};
    }

    std::shared_ptr<Context> context;

private:
    template <class Handle> auto unwrap(HandleEntry entry) {
        context = std::move(entry.context);
        return std::static_pointer_cast<typename HandleTraits<Handle>::Object>(std::move(entry.object));
    }
};

// `body(call)` returns a result, or nothing for success.
template <class Body> gpum_result guarded(const char* function, Body body) noexcept {
    Call call;
    try {
        if constexpr (std::is_void_v<decltype(body(call))>) {
            body(call);
            return GPUM_SUCCESS;
        } else {
            return body(call);
        }
    } catch (...) {
        return report_exception(function, call.context.get());
    }
}

template <class Pointer> Pointer required(Pointer pointer, const char* parameter) {
    if (pointer == nullptr) [[unlikely]]
        fail(GPUM_ERROR_INVALID_PARAMETER, "`", parameter, "` is null.");
    return pointer;
}

// Cleared at once, so that a failed call leaves a null handle or a 0 count, not junk.
template <class T> T& output(T* pointer, const char* parameter) { return *required(pointer, parameter) = T{}; }

template <class T> std::span<const T> input_array(const T* items, uint32_t count, const char* parameter) {
    constexpr uint32_t max_items = 1U << 20U;
    if (count > max_items)
        fail(GPUM_ERROR_INVALID_PARAMETER, "`", parameter, "` has more than ", max_items, " elements.");
    return {count > 0 ? required(items, parameter) : nullptr, count};
}

// A struct may be larger than this library knows, from a newer header. No struct has grown yet, so none is smaller.
void check_struct_size(uint32_t given, size_t known, const char* parameter);
void check_unknown_fields_are_zero(const void* given, size_t known, uint32_t size, const char* parameter);

// So that a later version can give the field a meaning.
template <class Struct> void check_reserved_is_zero(const Struct& given, const char* parameter) {
    if constexpr (requires { given.reserved; }) {
        constexpr std::array<std::byte, sizeof given.reserved> zeros{};
        if (std::memcmp(&given.reserved, zeros.data(), zeros.size()) != 0) [[unlikely]] {
            fail(GPUM_ERROR_INVALID_PARAMETER, "`reserved` in `", parameter, "` is not zero. Zero the struct first.");
        }
    }
}

template <class Struct> const Struct& input_struct(const Struct* given, const char* parameter) {
    if (required(given, parameter)->struct_size != sizeof(Struct)) [[unlikely]] {
        check_struct_size(given->struct_size, sizeof(Struct), parameter);
        check_unknown_fields_are_zero(given, sizeof(Struct), given->struct_size, parameter);
    }
    check_reserved_is_zero(*given, parameter);
    return *given;
}

template <class Struct> Struct optional_struct(const Struct* given, const char* parameter) {
    return given != nullptr ? input_struct(given, parameter) : Struct{};
}

// An output struct, emptied at once. Assigning to it keeps the caller's `struct_size`.
template <class Struct> class OutputStruct {
public:
    OutputStruct(Struct* target, const char* parameter)
        : target_(required(target, parameter)), size_(target->struct_size) {
        check_struct_size(size_, sizeof(Struct), parameter);
        std::memset(target_, 0, size_);
        target_->struct_size = size_;
    }

    void set(const Struct& value) const {
        *target_ = value;
        target_->struct_size = size_;
    }

private:
    Struct* target_;
    uint32_t size_;
};

} // namespace gpum::capi
