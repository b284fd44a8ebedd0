#include "guest/settings.hpp"

#include "guest/protocol.hpp"

#include <strings.h>

#include <cerrno>
#include <charconv>
#include <filesystem>

namespace guest {
namespace {

std::string text_of(const char* name) {
    const char* const given = std::getenv(name);
    std::string text = given != nullptr ? given : "";
    text.erase(text.find_last_not_of(" \t\r\n") + 1);
    return text.erase(0, text.find_first_not_of(" \t\r\n"));
}

uint64_t number_of(const char* name) {
    constexpr uint64_t largest = 1'000'000'000'000;
    const std::string text = text_of(name);
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (text.empty() || (error == std::errc() && *end == '\0' && number <= largest)) return number;
    throw std::invalid_argument(std::string(name) + " is '" + text + "', not a whole number up to 10^12.");
}

template <class Value>
void choose(const char* name, std::initializer_list<std::pair<const char*, Value>> choices, Value& value) {
    const std::string text = text_of(name);
    if (text.empty()) return;
    std::string words;
    for (const auto& [word, meaning] : choices) {
        value = meaning;
        if (strcasecmp(text.c_str(), word) == 0) return;
        words.append(words.empty() ? "" : "|").append(word);
    }
    throw std::invalid_argument(std::string(name) + " is '" + text + "', not one of " + words + ".");
}

} // namespace

Settings settings_from_environment() {
    Settings settings;
    const char* const output = std::getenv(variable::output);
    settings.output = std::filesystem::absolute(
        output != nullptr && *output != '\0' ? output : std::string(program_invocation_short_name) + ".gpum");
    if (const std::string metrics = text_of(variable::metrics); !metrics.empty()) settings.metrics = metrics;
    choose<gpum_boundary>(
        variable::per, {{"frame", GPUM_BOUNDARY_FRAME}, {"region", GPUM_BOUNDARY_REGION}, {"draw", GPUM_BOUNDARY_DRAW}},
        settings.per);
    choose(variable::frame_end,
           {{"auto", FrameEnd::automatic}, {"present", FrameEnd::present}, {"submit", FrameEnd::submit}},
           settings.frame_end);
    settings.warmup = number_of(variable::warmup);
    settings.frames = number_of(variable::frames);
    settings.period_ns = 1000 * number_of(variable::period_us);
    return settings;
}

} // namespace guest
