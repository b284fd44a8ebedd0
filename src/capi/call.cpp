#include "capi/call.hpp"

#include <algorithm>

namespace gpum::capi {
namespace {

// Plain data: a destructor would keep the library loaded until every thread that used it had exited.
struct LastError {
    gpum_result code;
    std::array<char, max_message_bytes> message;
};

constinit thread_local LastError last_error{};

} // namespace

gpum_result set_last_error(const char* function, gpum_result code, std::string_view message) noexcept {
    char* out = last_error.message.data();
    for (const std::string_view part : {std::string_view(function), std::string_view(": "), message}) {
        const auto room = static_cast<size_t>(&last_error.message.back() - out);
        out = std::ranges::copy(utf8_prefix(part, room), out).out;
    }
    *out = '\0';
    last_error.code = code;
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
    const gpum_result code = last_error.code;
    try {
        if (context != nullptr) context->log().record_error(last_error.message.data());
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

gpum_result gpum_last_error(void) { return gpum::capi::last_error.code; }

const char* gpum_last_error_message(void) { return gpum::capi::last_error.message.data(); }
