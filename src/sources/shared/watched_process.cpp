#include "sources/shared/watched_process.hpp"

namespace gpum {

WatchedProcess::WatchedProcess(const SystemRoots& roots, uint32_t id) : id_(id != 0 ? id : platform::process_id()) {
    if (id != 0) {
        const std::string status = platform::read_small_file(concat(roots.procfs, "/", id, "/status"));
        for (const std::string_view line : split(status, "\n")) {
            if (line.starts_with("Tgid:")) id_ = to_number<uint32_t>(trim(line.substr(5))).value_or(id);
        }
    }
    folder_ = id != 0 ? concat(roots.procfs, "/", id_) : roots.procfs + "/self";
    if (id != 0 && !platform::exists(folder_))
        fail(GPUM_ERROR_NOT_FOUND, "There is no process ", id, " in ", in_quotes(roots.procfs), ".");
    life_ = life();
}

// Its start time. In `stat` that is the 20th field after the name, which may hold anything, and the state is the first.
std::string WatchedProcess::life() const {
    const std::string stat = platform::read_small_file(folder_ + "/stat");
    const std::vector<std::string_view> fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), " ");
    if (fields.size() < 20) return {};
    return fields[0] == "Z" || fields[0] == "X" ? "over" : std::string(fields[19]);
}

} // namespace gpum
