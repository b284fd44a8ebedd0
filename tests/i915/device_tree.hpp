#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

// The device's part of /dev, /sys and /proc. It lives in a temporary directory, made on first use and removed at exit.
namespace i915 {

constexpr unsigned drm_major = 226;

// Whether the tree stands in for this path. Only absolute paths are recognized.
bool is_in_tree(std::string_view path);

// The minor number, if the path is one of the device's nodes.
std::optional<unsigned> node_minor(std::string_view path);

// Where a path of the tree really is, and the reverse.
std::string real_location(std::string_view path);
std::string_view apparent_location(std::string_view real_path);

// Writes a line to a file, and makes the directories above it.
void write_attribute(const std::filesystem::path& real_path, const std::string& value);

} // namespace i915
