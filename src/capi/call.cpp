#include "capi/call.hpp"

#include "core/platform/thread.hpp"

#include <algorithm>

namespace gpum::capi {
namespace {

constinit thread_local gpum_result last_code = GPUM_SUCCESS;
// Not thread_local too: the zones' fast access puts all such data in a reserve that a process has little of.
constinit platform::ThreadBytes last_message(max_message_bytes);

} // namespace

gpum_result set_last_error(const char* function, gpum_result code, std::string_view message) noexcept {
    last_code = code;
    char* out = last_message.get();
    if (out == nullptr) return code;
    const char* const last = out + max_message_bytes - 1;
    for (const std::string_view part : {std::string_view(function), std::string_view(": "), message}) {
        const auto room = static_cast<size_t>(last - out);
        out = std::ranges::copy(utf8_prefix(part, room), out).out;
    }
    *out = '\0';
    return code;
}

gpum_result report_exception(const char* function, Context* context) noexcept {
    try {
        throw;
    } catch (const Error& error) {
        set_last_error(function, error.code(), error.what());
    } catch (const std::bad_alloc&) {
        set_last_error(function, GPUM_ERROR_OUT_OF_MEMORY, "The process is out of memory.");
    } catch (const std::exception& error) {
        set_last_error(function, GPUM_ERROR_FAILED, error.what());
    } catch (...) {
        set_last_error(function, GPUM_ERROR_FAILED, "A callback or a driver threw an exception.");
    }
    const gpum_result code = last_code;
    try {
        if (context != nullptr) context->log().record_error(gpum_last_error_message());
    } catch (...) { // NOLINT(bugprone-empty-catch): the caller still gets the code and the message
    }
    return code;
}

void check_struct_size(uint32_t given, size_t known, const char* parameter) {
    constexpr uint32_t max_struct_size = 4096;
    if (given >= known && given <= max_struct_size) return;
    fail(GPUM_ERROR_INVALID_PARAMETER, "`", parameter, "->struct_size` is ", given, ". Set it to the struct's size, ",
         known, ".");
}

void check_unknown_fields_are_zero(const void* given, size_t known, uint32_t size, const char* parameter) {
    const auto unknown = std::span(static_cast<const unsigned char*>(given), size).subspan(known);
    if (std::ranges::all_of(unknown, [](unsigned char byte) { return byte == 0; })) return;
    fail(GPUM_ERROR_UNSUPPORTED, "`", parameter,
         "` sets fields that this version of the library does not have. Upgrade the library.");
}

} // namespace gpum::capi

gpum_result gpum_last_error(void) { return gpum::capi::last_code; }

const char* gpum_last_error_message(void) {
    if (gpum::capi::last_code == GPUM_SUCCESS) return "";
    const char* const message = gpum::capi::last_message.get();
    return message != nullptr ? message : "The process is out of memory.";
}
