#include "sources/drm/card.hpp"

#include "core/platform/platform.hpp"
#include "sources/drm/scanner.hpp"

namespace gpum::drm {
namespace {

constexpr uint32_t intel = 0x8086;

constexpr auto known_drivers = std::to_array<KnownDriver>({
    {"i915", "render copy video video-enhance", "system0 local0"},
    {"xe", "rcs bcs vcs vecs ccs", "system gtt vram0", false, true},
    {"amdgpu", "gfx compute dma dec enc enc_1 jpeg vpe", "vram gtt cpu", true},
    {"panfrost", "fragment vertex-tiler", "memory"},
    {"panthor", "panthor", "memory"},
    {"msm", "gpu", "memory"},
    {"v3d", "bin render tfu csd cache_clean", "memory"},
});

std::string last_part(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string first_line(const std::string& path) {
    const std::string text = platform::read_small_file(path);
    return to_valid_utf8(trim(std::string_view(text).substr(0, text.find('\n'))));
}

std::string event_value(const std::string& events, std::string_view key) {
    for (const std::string_view line : split(events, "\n")) {
        if (line.starts_with(key)) return std::string(line.substr(key.size()));
    }
    return {};
}

uint32_t hex_in(const std::string& path) {
    const std::string text = first_line(path);
    return to_number<uint32_t>(std::string_view(text).substr(text.starts_with("0x") ? 2 : 0), 16).value_or(0);
}

// From "dddd:bb:dd.f".
std::optional<gpum_device_id> id_at(std::string_view pci_address) {
    std::vector<uint32_t> parts;
    for (const std::string_view part : split(pci_address, ":.")) {
        if (const auto number = to_number<uint32_t>(part, 16)) parts.push_back(*number);
    }
    if (parts.size() != 4) return std::nullopt;
    return gpum_device_id{.has_pci_address = 1,
                          .pci_domain = parts[0],
                          .pci_bus = parts[1],
                          .pci_device = parts[2],
                          .pci_function = parts[3]};
}

std::optional<Card> read_card(const std::string& folder, const std::string& node) {
    const std::string device = folder + "/device/";
    const std::string events = platform::read_small_file(device + "uevent");
    Card card{.folder = folder,
              .driver = event_value(events, "DRIVER="),
              .pci_address = lower(event_value(events, "PCI_SLOT_NAME="))};
    if (card.driver.empty()) card.driver = last_part(platform::read_link(device + "driver"));
    // Adreno's card belongs to its display driver, and its clients say "msm".
    if (card.driver.starts_with("msm") || card.driver == "adreno") card.driver = "msm";
    if (card.pci_address.empty()) card.pci_address = last_part(platform::read_link(folder + "/device"));
    if (!id_at(card.pci_address)) card.pci_address.clear();
    card.nodes = platform::list_directory(device + "drm").names;
    card.nodes.push_back(node);

    const bool computes = std::ranges::any_of(
        card.nodes, [](const std::string& name) { return name.starts_with("render") || name.starts_with("accel"); });
    // NVIDIA's own driver reports nothing here.
    if (card.driver == "nvidia" || (!computes && card.known_driver() == nullptr && !platform::exists(device + "hwmon")))
        return std::nullopt;
    card.device.name = first_line(device + "product_name");
    card.device.vendor_id = hex_in(device + "vendor");
    card.device.product_id = hex_in(device + "device");
    return card;
}

gpum_device_type type_of(const Card& card) {
    if (card.nodes.size() == 1 && card.nodes.front().starts_with("accel")) return GPUM_DEVICE_OTHER;
    if (card.driver.starts_with("virtio")) return GPUM_DEVICE_VIRTUAL;
    if (card.pci_address.empty()) return GPUM_DEVICE_INTEGRATED;
    if (card.device.vendor_id == intel)
        return card.device.id.pci_bus == 0 ? GPUM_DEVICE_INTEGRATED : GPUM_DEVICE_DISCRETE;
    if (card.driver != "amdgpu" || card.folder.empty()) return GPUM_DEVICE_OTHER;
    return platform::exists(card.folder + "/device/mem_info_vram_vendor") ? GPUM_DEVICE_DISCRETE
                                                                          : GPUM_DEVICE_INTEGRATED;
}

void describe(Card& card, size_t index, std::span<const Card> all) {
    Device& device = card.device;
    device.id = id_at(card.pci_address).value_or(gpum_device_id{});
    device.driver = to_valid_utf8(card.driver);
    device.type = type_of(card);
    if (device.name.empty()) device.name = trim(concat(device.driver, " GPU ", card.pci_address));
    for (const Card& other : all) {
        if (&other != &card)
            card.foreign_nodes.insert(card.foreign_nodes.end(), other.nodes.begin(), other.nodes.end());
    }
    if (!card.pci_address.empty()) return;
    // An id needs an address or a UUID.
    std::ranges::copy(utf8_prefix(concat(index, ":", device.driver), sizeof device.id.uuid), device.id.uuid);
    device.is_only_platform_gpu = std::ranges::count(all, "", &Card::pci_address) == 1;
}

std::vector<Card> cards_in_sysfs(const std::string& sysfs) {
    std::vector<Card> cards;
    for (const auto& [kind, prefix] : {std::pair<std::string, std::string>("drm", "card"), {"accel", "accel"}}) {
        const std::string folder = concat(sysfs, "/class/", kind, "/");
        std::map<uint32_t, std::string> nodes;
        for (const std::string& name : platform::list_directory(folder).names) {
            const auto number =
                name.starts_with(prefix) ? to_number<uint32_t>(name.substr(prefix.size())) : std::nullopt;
            if (number) nodes[*number] = name;
        }
        for (const auto& [number, node] : nodes) {
            if (std::optional<Card> card = read_card(folder + node, node)) cards.push_back(std::move(*card));
        }
    }
    return cards;
}

std::vector<Card> cards_in_use(const std::string& procfs) {
    std::map<std::pair<std::string, std::string>, Card> found;
    for (const OpenFile& file : all_open_files(procfs)) {
        const Usage& usage = file.usage;
        const std::string address = id_at(usage.pci_address) ? usage.pci_address : "";
        if (!usage.driver.empty())
            found.try_emplace({address, usage.driver}, Card{.driver = usage.driver, .pci_address = address});
    }
    std::vector<Card> cards;
    cards.reserve(found.size());
    for (auto& [key, card] : found) cards.push_back(std::move(card));
    return cards;
}

} // namespace

const KnownDriver* Card::known_driver() const {
    const auto* const known = std::ranges::find(known_drivers, driver, &KnownDriver::name);
    return known != known_drivers.end() ? known : nullptr;
}

bool Card::owns(const Usage& usage, std::string_view node) const {
    if (!usage.pci_address.empty() && !pci_address.empty()) return usage.pci_address == pci_address;
    if (std::ranges::contains(nodes, node)) return true;
    return !usage.driver.empty() && pci_address.empty() &&
           (usage.driver == driver || (driver.empty() && foreign_nodes.empty()));
}

bool Card::is_suspended() const {
    return !folder.empty() && first_line(folder + "/device/power/runtime_status") == "suspended";
}

bool Card::is_gone() const { return !folder.empty() && !platform::exists(folder); }

std::vector<Card> find_cards(const SystemRoots& roots) {
    std::vector<Card> cards = cards_in_sysfs(roots.sysfs);
    // With neither sysfs's cards nor their nodes, no process can have one open, and the search would only cost time.
    const bool may_have_clients =
        roots.procfs != "/proc" || platform::exists("/dev/dri") || platform::exists("/dev/accel");
    if (cards.empty() && may_have_clients) cards = cards_in_use(roots.procfs);
    for (size_t i = 0; i < cards.size(); ++i) describe(cards[i], i, cards);
    return cards;
}

} // namespace gpum::drm
