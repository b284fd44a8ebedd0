#include "i915/buffers.hpp"

#include "i915/hardware.hpp"
#include "i915/support.hpp"

#include <sys/mman.h>

namespace i915 {
namespace {

constexpr uint64_t page_size = 4096;

// Drivers extend the sign of an address in some places and not in others.
uint64_t without_sign(uint64_t address) { return address % (uint64_t{1} << address_bits); }

} // namespace

Buffer::~Buffer() {
    if (mapping_ != nullptr) munmap(mapping_, size_);
    fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset_, static_cast<off_t>(size_));
}

std::byte* Buffer::data() {
    if (mapping_ == nullptr) {
        mapping_ = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, file_, offset_);
        checked(mapping_ != MAP_FAILED ? 0 : -1, "map a buffer");
    }
    return static_cast<std::byte*>(mapping_);
}

int Buffers::create(drm_i915_gem_create& request) { return allocate(request.size, request.handle); }

// The extensions choose among memory regions, and there is only one.
int Buffers::create_extended(drm_i915_gem_create_ext& request) { return allocate(request.size, request.handle); }

int Buffers::allocate(__u64& size, __u32& handle) {
    if (size == 0) return -EINVAL;
    const std::lock_guard lock(mutex_);
    if (size > static_cast<uint64_t>(file_size - next_offset_)) return -ENOMEM;
    size = (size + page_size - 1) / page_size * page_size;
    handle = free_handle(buffers_);
    buffers_[handle] = std::make_shared<Buffer>(file_, next_offset_, size);
    next_offset_ += static_cast<off_t>(size);
    return 0;
}

int Buffers::close(const drm_gem_close& request) {
    const std::lock_guard lock(mutex_);
    return buffers_.erase(request.handle) != 0 ? 0 : -EINVAL;
}

int Buffers::get_mmap_offset(drm_i915_gem_mmap_offset& request) {
    const auto buffer = find(request.handle);
    if (!buffer) return -ENOENT;
    request.offset = buffer->offset();
    return 0;
}

int Buffers::get_busy(drm_i915_gem_busy& request) {
    request.busy = 0;
    return check(request.handle);
}

int Buffers::advise(drm_i915_gem_madvise& request) {
    request.retained = 1;
    return check(request.handle);
}

std::shared_ptr<Buffer> Buffers::find(uint32_t handle) {
    const std::lock_guard lock(mutex_);
    const auto found = buffers_.find(handle);
    return found != buffers_.end() ? found->second : nullptr;
}

int Buffers::check(uint32_t handle) { return find(handle) ? 0 : -ENOENT; }

void AddressSpace::bind(uint64_t address, std::shared_ptr<Buffer> buffer) {
    buffers_[without_sign(address)] = std::move(buffer);
}

void AddressSpace::read(uint64_t address, void* destination, size_t size) const {
    std::memcpy(destination, resolve(without_sign(address), size), size);
}

void AddressSpace::write(uint64_t address, const void* source, size_t size) const {
    std::memcpy(resolve(without_sign(address), size), source, size);
}

std::byte* AddressSpace::resolve(uint64_t address, size_t size) const {
    const auto below = buffers_.lower_bound(address);
    if (below == buffers_.end() || address - below->first + size > below->second->size()) {
        fail("a batch reaches " + hex(address) + ", which is in none of the buffers submitted with it");
    }
    return below->second->data() + (address - below->first);
}

} // namespace i915
