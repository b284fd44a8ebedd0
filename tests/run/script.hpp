// What the two scripted programs share. Each argument is one word of the script.
#pragma once

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>
#include <string_view>

inline uint32_t number_after(std::string_view word, size_t letters) {
    return static_cast<uint32_t>(std::stoul(std::string(word.substr(letters))));
}

inline void print_picture(std::span<const char> pixels) {
    std::printf("picture %zx\n", std::hash<std::string_view>()({pixels.data(), pixels.size()}));
}

// The words that need no GPU.
inline void follow_plain_word(std::string_view word) {
    std::fflush(stdout);
    if (word == "abort") std::abort();
    if (word == "kill") std::raise(SIGKILL);
    if (word.starts_with("exit")) std::exit(static_cast<int>(number_after(word, 4)));
    if (!word.starts_with("sleep")) std::exit(std::fprintf(stderr, "Unknown word: %s\n", std::string(word).c_str()));
    usleep(1000 * number_after(word, 5));
}
