#include "sources/drm/scanner.hpp"

#include "core/base/text.hpp"

#include <algorithm>
#include <utility>

namespace gpum::drm {
namespace {

using State = platform::Directory::State;

// A system call here takes about 3 microseconds, so scanning takes about 0.5% of a core.
constexpr int64_t ns_per_credit = 700'000;
constexpr int64_t least_credit = 16;
constexpr int64_t calls_per_process = 5;
constexpr int64_t youth_ns = 10'000'000'000;
constexpr uint32_t most_pids_probed = 64;

std::vector<uint32_t> list_pids(const std::string& procfs) {
    std::vector<uint32_t> pids;
    for (const std::string& name : platform::list_directory(procfs).names) {
        if (const auto pid = to_number<uint32_t>(name)) pids.push_back(*pid);
    }
    return pids;
}

// The last field of loadavg, which is in the reader's PID namespace whichever procfs it is read from.
std::optional<uint32_t> newest_pid(const std::string& procfs) {
    const std::string text = platform::read_small_file(procfs + "/loadavg");
    const std::vector<std::string_view> fields = split(text, " ");
    return fields.size() == 5 ? to_number<uint32_t>(fields.back()) : std::nullopt;
}

// A thread has a folder too, which procfs does not list.
bool is_process(const std::string& procfs, uint32_t pid) {
    return platform::read_small_file(concat(procfs, "/", pid, "/status")).contains(concat("\nTgid:\t", pid, "\n"));
}

} // namespace

ProcessFiles files_of(const std::string& process_folder, std::span<const std::string> skipped_nodes) {
    const platform::Directory descriptors = platform::list_directory(process_folder + "/fdinfo");
    ProcessFiles process{descriptors.state, {}, descriptors.names.size()};
    for (const std::string& descriptor : descriptors.names) {
        OpenFile file{.link = concat(process_folder, "/fd/", descriptor)};
        const std::string target = platform::read_link(file.link);
        const bool is_node = target.contains("/dri/") || target.contains("/accel/");
        file.node = target.substr(target.rfind('/') + 1);
        if ((!target.empty() && !is_node) || std::ranges::contains(skipped_nodes, file.node)) continue;
        file.path = concat(process_folder, "/fdinfo/", descriptor);
        const std::string text = platform::read_small_file(file.path);
        // Some kernels list the descriptors of a process that they show nothing else of.
        if (target.empty() && text.empty() && platform::is_forbidden(file.path)) return {State::forbidden, {}, 1};
        file.usage = parse_usage(text);
        if (is_node || !file.usage.driver.empty()) process.files.push_back(std::move(file));
    }
    return process;
}

std::vector<OpenFile> all_open_files(const std::string& procfs) { return Scanner(procfs, {}).scan_all(0); }

Scanner::Scanner(std::string procfs, std::vector<std::string> skipped_nodes)
    : procfs_(std::move(procfs)), skipped_nodes_(std::move(skipped_nodes)),
      is_own_namespace_(platform::read_link(procfs_ + "/self") == concat(platform::process_id())) {}

bool Scanner::visit(uint32_t pid, std::vector<OpenFile>& found, int64_t& credit) {
    ProcessFiles process = files_of(concat(procfs_, "/", pid), skipped_nodes_);
    credit -= calls_per_process + static_cast<int64_t>(process.descriptors);
    std::ranges::move(process.files, std::back_inserter(found));
    if (process.state == State::forbidden) {
        unreadable_.insert(pid);
    } else {
        unreadable_.erase(pid);
    }
    if (process.state == State::missing) known_.erase(pid);
    return process.state != State::missing;
}

std::vector<OpenFile> Scanner::scan_all(int64_t now_ns) {
    known_.clear();
    unreadable_.clear();
    young_.clear();
    newest_pid_.reset();
    add_new_processes(now_ns);
    std::vector<OpenFile> found;
    for (const Youngster& process : std::exchange(young_, {})) visit(process.pid, found, round_credit_);
    young_credit_ = round_credit_ = 0;
    return found;
}

void Scanner::add(uint32_t pid, int64_t now_ns) {
    if (known_.insert(pid).second) young_.push_back({pid, now_ns, now_ns});
}

// Listing a thousand processes costs more than the rest of a sample, so a few new ones are looked for by number.
void Scanner::add_new_processes(int64_t now_ns) {
    const std::optional<uint32_t> newest = is_own_namespace_ ? newest_pid(procfs_) : std::nullopt;
    const std::optional<uint32_t> before = std::exchange(newest_pid_, newest);
    if (before && newest && *newest - *before <= most_pids_probed && now_ns - listed_ns_ < youth_ns) {
        for (uint32_t pid = *before; pid++ != *newest;) {
            if (is_process(procfs_, pid)) add(pid, now_ns);
        }
        return;
    }
    listed_ns_ = now_ns;
    for (const uint32_t pid : list_pids(procfs_)) add(pid, now_ns);
}

std::vector<OpenFile> Scanner::scan_some(int64_t now_ns, int64_t elapsed_ns) {
    const int64_t earned = std::max(elapsed_ns / ns_per_credit, least_credit);
    young_credit_ = std::min<int64_t>(young_credit_, 0) + earned;
    add_new_processes(now_ns);
    std::vector<OpenFile> found;
    std::ranges::sort(young_, std::greater(), &Youngster::found_ns);
    std::erase_if(young_, [&](Youngster& process) {
        const int64_t age_ns = now_ns - process.found_ns;
        if (process.due_ns > now_ns || young_credit_ <= 0) return age_ns > youth_ns;
        process.due_ns = now_ns + (age_ns / 4);
        const int64_t before = young_credit_;
        const bool exists = visit(process.pid, found, young_credit_);
        // One that has very many files is left to the round, and so is its cost.
        const bool is_costly = before - young_credit_ > 4 * earned;
        if (is_costly) round_credit_ += std::exchange(young_credit_, before) - before;
        return !exists || is_costly || age_ns > youth_ns;
    });

    // The round of all processes keeps a share, however many are being born.
    round_credit_ = std::min<int64_t>(round_credit_, 0) + std::max(young_credit_, earned / 4);
    for (size_t left = known_.size(); left > 0 && round_credit_ > 0 && !known_.empty(); --left) {
        const auto next = known_.upper_bound(last_visited_);
        last_visited_ = next != known_.end() ? *next : *known_.begin();
        visit(last_visited_, found, round_credit_);
    }
    return found;
}

} // namespace gpum::drm
