#pragma once

#include "core/base/error.hpp"
#include "core/platform/platform.hpp"
#include "sources/opengl/api.hpp"

#include <gpumetrics/opengl.h>

#include <memory>
#include <unordered_set>

namespace gpum::opengl {

// The context that was current when this was made, and what it offers. Nothing here changes GL's state or errors.
class Driver {
public:
    // Fails if no context is current.
    Driver(gpum_gl_get_proc_address get_proc_address, void* (*get_current_context)());

    [[nodiscard]] void* context() const { return context_; }
    [[nodiscard]] bool is_current() const { return get_current_context_() == context_; }
    // A lost context answers no question.
    [[nodiscard]] bool is_lost() const { return integer(gl::max_texture_size) == 0; }

    [[nodiscard]] bool has(const char* extension) const { return extensions_.contains(extension); }
    // As 33 for 3.3.
    [[nodiscard]] bool is_desktop(uint32_t at_least) const { return !is_es && version_number_ >= at_least; }
    [[nodiscard]] int32_t integer(Enum name) const;
    // With only a UUID, and only if the driver gives one.
    [[nodiscard]] gpum_device_id device_id() const;
    [[nodiscard]] uint32_t counter_bits(Enum target) const;

    // Ask only for what the version or an extension promises: some loaders give a stub for any name.
    template <class Function> void load(Function& function, const std::string& name) const {
        function = reinterpret_cast<Function>(get_proc_address_(name.c_str()));
        if (function == nullptr) fail(GPUM_ERROR_INVALID_PARAMETER, "`get_proc_address` has no ", name, ".");
    }

    Functions gl;
    std::string vendor;
    std::string renderer;
    std::string version;
    bool is_es = false;
    bool has_timers = false;
    bool has_disjoint_flag = false;
    bool has_query_buffer = false;
    bool is_mesa_intel = false;
    // llvmpipe times only the last tile of whatever it has not flushed.
    bool needs_flush_to_time = false;

private:
    void find_context();
    void read_version();
    void load_queries();

    gpum_gl_get_proc_address get_proc_address_;
    void* (*get_current_context_)();
    std::unique_ptr<platform::DynamicLibrary> window_system_;
    void* context_ = nullptr;
    uint32_t version_number_ = 0;
    std::unordered_set<std::string> extensions_;
};

// Counter calls can fail, and say so only through glGetError. This hides their errors from the application, and raises
// again the one that it had pending.
class ErrorTrap {
public:
    explicit ErrorTrap(const Driver& driver) : driver_(driver), pending_(take()) {}
    ~ErrorTrap();
    ErrorTrap(const ErrorTrap&) = delete;
    ErrorTrap& operator=(const ErrorTrap&) = delete;

    // Whether a call has failed since the last check.
    [[nodiscard]] bool has_failed() const { return take() != gl::no_error; }

private:
    [[nodiscard]] Enum take() const;
    void raise_pending() const;
    void draw_to_incomplete_framebuffer() const;

    const Driver& driver_;
    Enum pending_;
};

} // namespace gpum::opengl
