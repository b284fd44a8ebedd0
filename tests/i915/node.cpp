#include "i915/node.hpp"

#include "i915/client.hpp"
#include "i915/perf_stream.hpp"

#include <sys/file.h>
#include <sys/mman.h>

#include <map>

namespace i915 {
namespace {

// An open node is a sparse file in memory, and buffers are ranges of it, so mmap needs no stand-in. Neither does
// close: the program's descriptor holds a lock, which goes with its last duplicate and its last mapping.
struct OpenNode {
    OpenNode(unsigned minor_number, int fd) : minor{minor_number}, memory(reopen(fd, O_RDWR)), client(memory.get()) {}

    bool is_closed() const { return flock(memory.get(), LOCK_EX | LOCK_NB) == 0; }

    unsigned minor;
    Descriptor memory;
    Client client;
};

class OpenNodes {
public:
    void add(unsigned minor, int fd) {
        const std::lock_guard lock(mutex_);
        std::erase_if(nodes_, [](const auto& entry) { return entry.second->is_closed(); });
        nodes_[file_id(fd)] = std::make_shared<OpenNode>(minor, fd);
    }

    std::shared_ptr<OpenNode> find(const std::optional<FileId>& id) {
        const std::lock_guard lock(mutex_);
        const auto found = nodes_.find(id);
        return found != nodes_.end() ? found->second : nullptr;
    }

private:
    std::mutex mutex_;
    std::map<std::optional<FileId>, std::shared_ptr<OpenNode>> nodes_;
};

} // namespace

int open_node(unsigned minor, int flags) {
    const int fd = memfd_create("simulated-i915", (flags & O_CLOEXEC) != 0 ? MFD_CLOEXEC : 0);
    if (fd < 0) return -errno;
    checked(ftruncate(fd, Buffers::file_size), "size a node's memory");
    checked(flock(fd, LOCK_EX), "lock a node's memory");
    immortal<OpenNodes>().add(minor, fd);
    return fd;
}

std::optional<unsigned> open_node_minor(const struct stat& status) {
    // Every stat in the process comes by here, and the size spares the others a lock.
    if (status.st_size != Buffers::file_size) return std::nullopt;
    const auto node = immortal<OpenNodes>().find(FileId(status.st_dev, status.st_ino));
    return node ? std::optional(node->minor) : std::nullopt;
}

std::optional<int> device_ioctl(int fd, uint32_t request, Argument argument) {
    if (_IOC_TYPE(request) == _IOC_TYPE(I915_PERF_IOCTL_ENABLE)) return perf_stream().ioctl(fd, request, argument);
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE) return std::nullopt;
    const auto node = immortal<OpenNodes>().find(file_id(fd));
    return node ? std::optional(node->client.ioctl(request, argument)) : std::nullopt;
}

} // namespace i915
