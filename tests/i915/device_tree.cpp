#include "i915/device_tree.hpp"

#include "i915/hardware.hpp"
#include "i915/settings.hpp"
#include "i915/support.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <fstream>

namespace i915 {
namespace {

namespace fs = std::filesystem;

struct Node {
    std::string_view name;
    unsigned minor;
};

constexpr std::array<Node, 2> nodes{{{"card0", 0}, {"renderD128", 128}}};
constexpr std::string_view node_directory = "/dev/dri/";
constexpr std::string_view device_numbers = "/sys/dev/char/226:";

// A real device at any of these is hidden, so tests give the same results on a machine that has one.
constexpr std::array<std::string_view, 6> directories{
    "/dev/dri",       "/proc/sys/dev/i915",        "/sys/bus/pci/devices/0000:00:02.0",
    "/sys/class/drm", "/sys/bus/pci/drivers/i915", "/sys/devices/pci0000:00/0000:00:02.0"};

// Relative, as in sysfs, so that what readlink returns does not give the temporary directory away.
void make_link(const fs::path& link, const fs::path& target) {
    fs::create_directories(link.parent_path());
    fs::create_directories(target);
    fs::create_directory_symlink(target.lexically_relative(link.parent_path()), link);
}

void add_pci_device(const fs::path& root, const fs::path& device) {
    const std::string slot = device.filename();
    const std::string intel = "0x8086";
    write_attribute(device / "vendor", intel);
    write_attribute(device / "device", hex(pci_device_id()));
    write_attribute(device / "subsystem_vendor", intel);
    write_attribute(device / "subsystem_device", hex(0));
    write_attribute(device / "revision", hex(pci_revision));
    write_attribute(device / "uevent", "DRIVER=i915\nPCI_SLOT_NAME=" + slot);
    make_link(device / "subsystem", root / "sys/bus/pci");
    make_link(device / "driver", root / "sys/bus/pci/drivers/i915");
    make_link(root / "sys/bus/pci/drivers/i915" / device.filename(), device);
    make_link(root / "sys/bus/pci/devices" / slot, device);
}

void add_node(const fs::path& root, const fs::path& device, const Node& node) {
    const fs::path directory = device / "drm" / node.name;
    const std::string major = std::to_string(drm_major);
    const std::string minor = std::to_string(node.minor);
    // Only there to be listed: the interposers answer for it when it is opened.
    write_attribute(root / "dev/dri" / node.name, "");
    write_attribute(directory / "dev", major + ":" + minor);
    write_attribute(directory / "uevent",
                    "MAJOR=" + major + "\nMINOR=" + minor + "\nDEVNAME=dri/" + std::string(node.name));
    make_link(directory / "device", device);
    make_link(root / "sys/class/drm" / node.name, directory);
    make_link(root / "sys/dev/char" / (major + ":" + minor), directory);
}

void populate(const fs::path& root) {
    const fs::path device = root / "sys/devices/pci0000:00/0000:00:02.0";
    add_pci_device(root, device);
    for (const Node& node : nodes) add_node(root, device, node);

    const fs::path card = device / "drm/card0";
    fs::create_directory(card / "metrics");
    write_attribute(card / "gt_min_freq_mhz", "300");
    write_attribute(card / "gt_max_freq_mhz", "1300");
    write_attribute(card / "gt_cur_freq_mhz", std::to_string(core_mhz));
    write_attribute(card / "gt_act_freq_mhz", std::to_string(core_mhz));
    write_attribute(root / "proc/sys/dev/i915/perf_stream_paranoid", is_paranoid() ? "1" : "0");
}

// A child of fork shares its parent's tree, and must leave it be.
constinit std::atomic<pid_t> owner{0};

struct Tree {
    std::string root;

    Tree() try {
        root = fs::canonical(fs::temp_directory_path()) / "simulated-i915-XXXXXX";
        checked(mkdtemp(root.data()) != nullptr ? 0 : -1, "make a temporary directory");
        populate(root);
        owner = getpid();
    } catch (const fs::filesystem_error& error) {
        fail(error.what());
    }
};

// Later than atexit would be, so that the program's static destructors still find the device.
[[gnu::destructor]] void remove_tree() {
    std::error_code ignored;
    if (owner == getpid()) fs::remove_all(immortal<Tree>().root, ignored);
}

bool is_within(std::string_view path, std::string_view directory) {
    return path.starts_with(directory) && (path.size() == directory.size() || path[directory.size()] == '/');
}

} // namespace

bool is_in_tree(std::string_view path) {
    return path.starts_with(device_numbers) ||
           std::ranges::any_of(directories, [&](std::string_view directory) { return is_within(path, directory); });
}

std::optional<unsigned> node_minor(std::string_view path) {
    if (!path.starts_with(node_directory)) return std::nullopt;
    const auto* node = std::ranges::find(nodes, path.substr(node_directory.size()), &Node::name);
    return node != nodes.end() ? std::optional(node->minor) : std::nullopt;
}

std::string real_location(std::string_view path) { return immortal<Tree>().root + std::string(path); }

std::string_view apparent_location(std::string_view real_path) {
    const std::string& root = immortal<Tree>().root;
    if (real_path == root) return "/";
    return is_within(real_path, root) ? real_path.substr(root.size()) : real_path;
}

void write_attribute(const fs::path& real_path, const std::string& value) {
    fs::create_directories(real_path.parent_path());
    if (!(std::ofstream(real_path) << value << '\n' << std::flush)) fail("cannot write " + real_path.string());
}

} // namespace i915
