#define CATCH_CONFIG_MAIN // Catch2 2 has no library with a main in every distribution.
#include "support/catch.hpp"

void check_failure(const char* expression, gpum_result actual, gpum_result expected, std::string_view cause) {
    INFO(expression);
    INFO("message: " << gpum_last_error_message());
    CHECK(std::string(gpum_result_string(actual)) == gpum_result_string(expected));
    INFO("expected cause: " << cause);
    CHECK(contains(gpum_last_error_message(), cause));
}

void keep_warning(void* warnings, gpum_log_level level, const char* message) {
    if (level == GPUM_LOG_WARNING) static_cast<std::vector<std::string>*>(warnings)->emplace_back(message);
}
