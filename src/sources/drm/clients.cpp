#include "sources/drm/clients.hpp"

#include <utility>

namespace gpum::drm {
namespace {

bool is_local(std::string_view region) { return region.starts_with("vram") || region.starts_with("local"); }

// With no id, nothing shows that two descriptors share a client.
std::string key_of(const Usage& usage, const std::string& path) {
    return usage.client_id ? concat(*usage.client_id) : path;
}

bool has_worked(const Usage& usage) {
    return std::ranges::any_of(usage.engines, [](const auto& named) {
        return named.second.busy_ns.value_or(named.second.cycles.value_or(0)) != 0;
    });
}

// A counter may step back, and then stands still until it has caught up.
double advance(std::optional<uint64_t>& kept, uint64_t now) {
    const uint64_t before = kept.value_or(0);
    kept = std::max(before, now);
    return static_cast<double>(*kept - before);
}

// Empty if the readings give no load.
std::optional<double> load_since(Engine& before, const Engine& now, int64_t elapsed_ns) {
    double busy = 0;
    auto elapsed = static_cast<double>(elapsed_ns);
    if (now.busy_ns) {
        busy = advance(before.busy_ns, *now.busy_ns);
    } else if (now.cycles && now.total_cycles) {
        const bool had_clock = before.total_cycles.has_value();
        busy = advance(before.cycles, *now.cycles);
        elapsed = advance(before.total_cycles, *now.total_cycles);
        if (!had_clock) return std::nullopt;
    }
    if (now.capacity == 0 || (elapsed <= 0 && busy > 0)) return std::nullopt;
    return busy > 0 ? busy / elapsed / static_cast<double>(now.capacity) : 0;
}

} // namespace

Value Activity::qualified(uint64_t bits, bool is_partial) const {
    if (status != GPUM_STATUS_VALID && status != GPUM_STATUS_PARTIAL) return Value::missing(status);
    return is_partial || status == GPUM_STATUS_PARTIAL ? Value::partial(bits) : Value::valid(bits);
}

Value Activity::utilization(std::string_view engine, const Card& card) const {
    std::optional<double> load;
    for (const auto& [name, share] : loads) {
        if (engine.empty() || name == engine) load = std::max(load.value_or(0), share);
    }
    const bool omits_idle = card.known_driver() != nullptr && card.known_driver()->omits_idle_engines;
    if (has_silent_client || (!load && clients > 0 && !omits_idle)) return Value::missing(GPUM_STATUS_UNSUPPORTED);
    if (!has_window) return Value::missing(GPUM_STATUS_NOT_COLLECTED);
    // Some drivers add a job's time when it ends, which can be more than the window.
    return qualified(to_bits(100 * std::min(load.value_or(0), 1.0), GPUM_STORAGE_F64), missed_work);
}

Value Activity::memory(std::string_view region, size_t kind) const {
    const bool has_local = std::ranges::any_of(regions, [](const auto& named) { return is_local(named.first); });
    std::optional<uint64_t> bytes;
    for (const auto& [name, sizes] : regions) {
        if (region.empty() ? has_local && !is_local(name) : name != region) continue;
        // A driver that cannot tell what is resident gives only the total.
        const std::optional<uint64_t> size = region.empty() && !sizes[kind] ? sizes[1] : sizes[kind];
        if (size) bytes = bytes.value_or(0) + *size;
    }
    if (has_silent_client || (!bytes && clients > 0)) return Value::missing(GPUM_STATUS_UNSUPPORTED);
    return qualified(bytes.value_or(0), missed_memory);
}

ClientWatcher::ClientWatcher(const Card& card, const std::string& procfs, const WatchedProcess* process)
    : card_(card), process_(process), scanner_(procfs, card.foreign_nodes) {}

void ClientWatcher::add(OpenFile file) {
    if (!card_.owns(file.usage, file.node)) return;
    if (file.usage.driver.empty()) {
        // Unless it was closed just now.
        has_silent_client_ = has_silent_client_ || platform::read_link(file.link).ends_with(file.node);
        return;
    }
    has_seen_statistics_ = true;
    // A few are enough. Were they all to close, the search would find the client again.
    constexpr size_t most_paths = 8;
    std::set<std::string>& paths = clients_[key_of(file.usage, file.path)].paths;
    if (paths.size() == most_paths && !paths.contains(file.path)) std::erase_if(paths, std::not_fn(platform::exists));
    if (paths.size() < most_paths) paths.insert(std::move(file.path));
}

gpum_status ClientWatcher::find_clients(int64_t now_ns, bool looks_everywhere) {
    if (process_ == nullptr) {
        for (OpenFile& file :
             looks_everywhere ? scanner_.scan_all(now_ns) : scanner_.scan_some(now_ns, now_ns - read_ns_))
            add(std::move(file));
        // No procfs is ever empty, so this is some other folder.
        if (scanner_.knows_no_process()) return GPUM_STATUS_NOT_COLLECTED;
        return scanner_.has_unreadable_processes() ? GPUM_STATUS_PARTIAL : GPUM_STATUS_VALID;
    }
    if (!process_->is_running()) return GPUM_STATUS_NOT_COLLECTED;
    ProcessFiles process = files_of(process_->folder(), card_.foreign_nodes);
    for (OpenFile& file : process.files) add(std::move(file));
    return process.state == platform::Directory::State::listed ? GPUM_STATUS_VALID : GPUM_STATUS_NOT_COLLECTED;
}

// Through the first of its descriptors that is still its own.
std::optional<Usage> ClientWatcher::read(const std::string& key, Client& client) const {
    for (auto path = client.paths.begin(); path != client.paths.end(); path = client.paths.erase(path)) {
        Usage usage = parse_usage(platform::read_small_file(*path));
        const bool is_other_card = client.baseline && usage.pci_address != client.baseline->pci_address;
        if (!usage.driver.empty() && !is_other_card && key_of(usage, *path) == key) return usage;
    }
    return std::nullopt;
}

// All in one go, after the search, so that they share one window.
Activity ClientWatcher::take_readings(gpum_status status) {
    const int64_t before_ns = std::exchange(read_ns_, platform::monotonic_ns());
    Activity activity{.status = status,
                      .has_window = std::exchange(has_baseline_, true),
                      .has_silent_client = has_silent_client_ && !has_seen_statistics_};
    for (auto known = clients_.begin(); known != clients_.end();) {
        Client& client = known->second;
        const std::optional<Usage> usage = read(known->first, client);
        if (!usage) {
            activity.missed_work = activity.missed_work || client.was_busy;
            known = clients_.erase(known);
            continue;
        }
        ++known;
        ++activity.clients;
        activity.missed_work = activity.missed_work || usage->lacks_an_engine;
        activity.missed_memory = activity.missed_memory || usage->lacks_a_size;
        const bool is_new = !client.baseline;
        if (is_new) client.baseline = usage;
        client.was_busy = is_new && has_worked(*usage);
        activity.missed_work = activity.missed_work || client.was_busy;
        for (const auto& [name, engine] : usage->engines) {
            const std::optional<double> load = load_since(client.baseline->engines[name], engine, read_ns_ - before_ns);
            activity.loads[name] += load.value_or(0);
            activity.missed_work = activity.missed_work || !load;
            client.was_busy = client.was_busy || load > 0;
        }
        for (const auto& [name, sizes] : usage->regions) {
            Region& sum = activity.regions[name];
            for (size_t kind = 0; kind < sizes.size(); ++kind) {
                if (sizes[kind]) sum[kind] = sum[kind].value_or(0) + *sizes[kind];
            }
        }
    }
    return activity;
}

Activity ClientWatcher::start() {
    has_baseline_ = false;
    return take_readings(find_clients(platform::monotonic_ns(), true));
}

Activity ClientWatcher::measure(bool is_suspended) {
    if (is_suspended && card_.known_driver() != nullptr && card_.known_driver()->wakes_to_report) {
        // The next readings would be of the whole time asleep.
        has_baseline_ = false;
        return {.status = GPUM_STATUS_NOT_COLLECTED};
    }
    return take_readings(find_clients(platform::monotonic_ns(), false));
}

} // namespace gpum::drm
