#pragma once

#include "core/catalog/provider.hpp"
#include "core/platform/platform.hpp"

namespace gpum {

// The process that `process.*` metrics are of. Immutable.
class WatchedProcess {
public:
    // An `id` of 0 is this process, and a thread's stands for its process. Fails if there is none.
    WatchedProcess(const SystemRoots& roots, uint32_t id);

    [[nodiscard]] uint32_t id() const { return id_; }
    [[nodiscard]] const std::string& folder() const { return folder_; }
    // False once it has exited, even if it has not been waited for, or another has its number.
    [[nodiscard]] bool is_running() const { return platform::exists(folder_) && life() == life_ && life_ != "over"; }

private:
    [[nodiscard]] std::string life() const;

    uint32_t id_;
    std::string folder_;
    std::string life_;
};

} // namespace gpum
