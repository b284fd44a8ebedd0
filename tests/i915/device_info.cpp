#include "i915/device_info.hpp"

#include "i915/hardware.hpp"
#include "i915/metric_sets.hpp"
#include "i915/registers.hpp"
#include "i915/settings.hpp"
#include "i915/support.hpp"

#include <array>
#include <string_view>

namespace i915 {
namespace {

constexpr uint64_t gibibyte = uint64_t{1} << 30;
constexpr uint8_t slice_mask = 1;
constexpr uint8_t subslice_mask = (1 << subslice_count) - 1;
constexpr uint16_t eu_mask = (1 << eus_per_subslice) - 1;
// iris wants a copy engine to be there, though it uses it only for buffers that other devices share.
constexpr std::array<uint16_t, 2> engine_classes{I915_ENGINE_CLASS_RENDER, I915_ENGINE_CLASS_COPY};

void copy_string(std::string_view text, char* destination, __kernel_size_t& size) {
    if (destination != nullptr) text.copy(destination, size);
    size = text.size();
}

std::optional<int> parameter_value(int parameter) {
    constexpr int mmap_offset_version = 4;
    constexpr int perf_revision = 5;
    switch (parameter) {
    case I915_PARAM_CHIPSET_ID: return pci_device_id();
    case I915_PARAM_REVISION: return pci_revision;
    case I915_PARAM_CS_TIMESTAMP_FREQUENCY: return timestamp_hz;
    case I915_PARAM_SLICE_MASK: return slice_mask;
    case I915_PARAM_SUBSLICE_MASK: return subslice_mask;
    case I915_PARAM_EU_TOTAL: return eu_count;
    case I915_PARAM_MMAP_GTT_VERSION: return mmap_offset_version;
    case I915_PARAM_PERF_REVISION: return perf_revision;
    case I915_PARAM_HAS_CONTEXT_ISOLATION: return (1 << I915_ENGINE_CLASS_RENDER) | (1 << I915_ENGINE_CLASS_COPY);
    case I915_PARAM_HAS_EXECBUF2:
    case I915_PARAM_HAS_EXEC_ASYNC:
    case I915_PARAM_HAS_EXEC_BATCH_FIRST:
    case I915_PARAM_HAS_EXEC_CAPTURE:
    case I915_PARAM_HAS_EXEC_FENCE_ARRAY:
    case I915_PARAM_HAS_EXEC_HANDLE_LUT:
    case I915_PARAM_HAS_EXEC_NO_RELOC:
    case I915_PARAM_HAS_EXEC_SOFTPIN:
    case I915_PARAM_HAS_EXEC_TIMELINE_FENCES:
    case I915_PARAM_HAS_WAIT_TIMEOUT:
    case I915_PARAM_MMAP_VERSION: return 1;
    default: return std::nullopt;
    }
}

template <class T> std::string bytes_of(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

// For headers that end in an array of no elements, which Clang warns about initializing.
template <class T> T zeroed() {
    T value;
    std::memset(&value, 0, sizeof value);
    return value;
}

std::string topology() {
    std::string reply = bytes_of(drm_i915_query_topology_info{.max_slices = 1,
                                                              .max_subslices = subslice_count,
                                                              .max_eus_per_subslice = eus_per_subslice,
                                                              .subslice_offset = sizeof slice_mask,
                                                              .subslice_stride = sizeof subslice_mask,
                                                              .eu_offset = sizeof slice_mask + sizeof subslice_mask,
                                                              .eu_stride = sizeof eu_mask});
    reply += bytes_of(slice_mask) + bytes_of(subslice_mask);
    for (int subslice = 0; subslice < subslice_count; ++subslice) reply += bytes_of(eu_mask);
    return reply;
}

std::string engines() {
    auto header = zeroed<drm_i915_query_engine_info>();
    header.num_engines = engine_classes.size();
    std::string reply = bytes_of(header);
    for (const uint16_t engine_class : engine_classes) {
        reply += bytes_of(drm_i915_engine_info{.engine = {.engine_class = engine_class}});
    }
    return reply;
}

std::string memory_regions() {
    constexpr uint64_t size = 8 * gibibyte;
    auto header = zeroed<drm_i915_query_memory_regions>();
    header.num_regions = 1;
    return bytes_of(header) + bytes_of(drm_i915_memory_region_info{.region = {.memory_class = I915_MEMORY_CLASS_SYSTEM},
                                                                   .probed_size = size,
                                                                   .unallocated_size = size});
}

// Returns the length of the reply, which a length of 0 asks for.
int answer(const drm_i915_query_item& item) {
    std::string reply;
    switch (item.query_id) {
    case DRM_I915_QUERY_TOPOLOGY_INFO: reply = topology(); break;
    case DRM_I915_QUERY_ENGINE_INFO: reply = engines(); break;
    case DRM_I915_QUERY_MEMORY_REGIONS: reply = memory_regions(); break;
    case DRM_I915_QUERY_PERF_CONFIG: return query_metric_sets(item);
    default: return -EINVAL;
    }
    const auto length = static_cast<int>(reply.size());
    if (item.length == 0) return length;
    if (item.length < length) return -EINVAL;
    reply.copy(reinterpret_cast<char*>(item.data_ptr), reply.size());
    return length;
}

} // namespace

int get_version(drm_version& version) {
    version.version_major = 1;
    version.version_minor = 6;
    version.version_patchlevel = 0;
    copy_string("i915", version.name, version.name_len);
    copy_string("0", version.date, version.date_len);
    copy_string("Simulated Intel Graphics", version.desc, version.desc_len);
    return 0;
}

int get_capability(drm_get_cap& capability) {
    switch (capability.capability) {
    case DRM_CAP_SYNCOBJ:
    case DRM_CAP_SYNCOBJ_TIMELINE: capability.value = 1; return 0;
    case DRM_CAP_PRIME: capability.value = 0; return 0;
    default: return -EINVAL;
    }
}

int get_parameter(drm_i915_getparam& parameter) {
    const auto value = parameter_value(parameter.param);
    if (!value) return -EINVAL;
    *parameter.value = *value;
    return 0;
}

int get_aperture(drm_i915_gem_get_aperture& aperture) {
    aperture.aper_size = aperture.aper_available_size = 4 * gibibyte;
    return 0;
}

int get_context_parameter(drm_i915_gem_context_param& parameter) {
    switch (parameter.param) {
    case I915_CONTEXT_PARAM_GTT_SIZE: parameter.value = uint64_t{1} << address_bits; return 0;
    case I915_CONTEXT_PARAM_PRIORITY: parameter.value = I915_CONTEXT_DEFAULT_PRIORITY; return 0;
    // One address space will do, because each batch names all its buffers and where they are.
    case I915_CONTEXT_PARAM_VM: parameter.value = 1; return 0;
    case I915_CONTEXT_PARAM_SSEU: {
        if (parameter.size < sizeof(drm_i915_gem_context_param_sseu)) return -EINVAL;
        auto& sseu = *reinterpret_cast<drm_i915_gem_context_param_sseu*>(parameter.value);
        sseu.slice_mask = slice_mask;
        sseu.subslice_mask = subslice_mask;
        sseu.min_eus_per_subslice = sseu.max_eus_per_subslice = eus_per_subslice;
        return 0;
    }
    default: return -EINVAL;
    }
}

int query(drm_i915_query& request) {
    for (auto& item : user_array<drm_i915_query_item>(request.items_ptr, request.num_items)) item.length = answer(item);
    return 0;
}

int read_register(drm_i915_reg_read& request) {
    if ((request.offset & ~I915_REG_READ_8B_WA) != reg::timestamp) return -EINVAL;
    request.val = engine_timestamp();
    return 0;
}

} // namespace i915
