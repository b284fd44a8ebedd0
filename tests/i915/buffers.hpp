#pragma once

#include <i915_drm.h>
#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

namespace i915 {

// A range of a node's file. Its pages are freed with it.
class Buffer {
public:
    Buffer(int file, off_t offset, size_t size) : file_(file), offset_(offset), size_(size) {}
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer();

    off_t offset() const { return offset_; }
    size_t size() const { return size_; }
    // For the running batch only. Maps on first use, because commands touch few of the buffers.
    std::byte* data();

private:
    int file_;
    off_t offset_;
    size_t size_;
    void* mapping_ = nullptr;
};

// One client's buffer objects.
class Buffers {
public:
    // Offsets are never used twice; unused ones cost nothing.
    static constexpr off_t file_size = off_t{1} << 56;

    explicit Buffers(int file) : file_(file) {}

    int create(drm_i915_gem_create& request);
    int create_extended(drm_i915_gem_create_ext& request);
    int close(const drm_gem_close& request);
    int get_mmap_offset(drm_i915_gem_mmap_offset& request);

    // A batch is over by the time its submission returns, and memory is coherent, so these only check the handle.
    int get_busy(drm_i915_gem_busy& request);
    int wait(const drm_i915_gem_wait& request) { return check(request.bo_handle); }
    int set_domain(const drm_i915_gem_set_domain& request) { return check(request.handle); }
    int set_caching(const drm_i915_gem_caching& request) { return check(request.handle); }
    int advise(drm_i915_gem_madvise& request);

    std::shared_ptr<Buffer> find(uint32_t handle);

private:
    int allocate(__u64& size, __u32& handle);
    int check(uint32_t handle);

    int file_;
    std::mutex mutex_;
    std::map<uint32_t, std::shared_ptr<Buffer>> buffers_;
    off_t next_offset_ = 0;
};

// The buffers of one batch, at their GPU addresses. An access outside them aborts.
class AddressSpace {
public:
    void bind(uint64_t address, std::shared_ptr<Buffer> buffer);

    void read(uint64_t address, void* destination, size_t size) const;
    void write(uint64_t address, const void* source, size_t size) const;

    uint32_t load(uint64_t address) const {
        uint32_t value = 0;
        read(address, &value, sizeof value);
        return value;
    }
    template <class T> void store(uint64_t address, const T& value) const { write(address, &value, sizeof value); }

private:
    std::byte* resolve(uint64_t address, size_t size) const;

    std::map<uint64_t, std::shared_ptr<Buffer>, std::greater<>> buffers_;
};

} // namespace i915
