#pragma once

#include "core/catalog/provider.hpp"
#include "core/platform/platform.hpp"
#include "sources/nvidia/cupti_api.hpp"

#include <array>

namespace gpum::nvidia {

// CUPTI, and unless it is used offline the CUDA driver. Immutable.
class Cupti {
public:
    enum class Use : uint8_t {
        offline,
        with_driver,
        tracing, // With the driver, and without the profiler, which needs privileges.
    };

    // `state` says whether it can be called.
    explicit Cupti(Use use);

    template <class Call> cupti::Result attempt(Call& call) const {
        call.struct_size = sizeof(Call) - Call::padding;
        const auto function = library_->find<cupti::Result (*)(Call*)>(Call::symbol);
        if (function == nullptr) return cupti::Result::not_supported;
        // CUPTI 13.1 sets a newer field's default even in a struct whose size says that it has no such field.
        struct {
            Call call;
            std::array<std::byte, 128> spare;
        } roomy{call, {}};
        const cupti::Result result = function(&roomy.call);
        call = roomy.call;
        return result;
    }

    // Gives the struct as CUPTI has filled it in, or fails with the cause and the remedy.
    template <class Call> Call operator()(Call call) const {
        check(attempt(call), Call::symbol);
        return call;
    }

    // For clean-ups.
    template <class Call> void ignoring_failure(Call call) const { attempt(call); }

    // Which counters a device or a context has. Empty if CUPTI will not say now; `result` then says why.
    template <class Call> std::vector<uint8_t> available_counters(Call call, cupti::Result& result) const {
        result = attempt(call);
        std::vector<uint8_t> image(result == cupti::Result::success ? call.size : 0);
        call.image = image.data();
        if (!image.empty()) result = attempt(call);
        image.resize(result == cupti::Result::success ? std::min(image.size(), call.size) : 0);
        return image;
    }

    // For a function that takes no struct. It can be called until the process ends.
    template <class Function> Function* function(const char* symbol) const {
        Function* const found = library_->find<Function*>(symbol);
        if (found == nullptr) fail(GPUM_ERROR_UNSUPPORTED, "This CUPTI has no ", symbol, ".");
        return found;
    }

    static void check(cupti::Result result, const char* function);

    // These need the driver.
    [[nodiscard]] std::optional<size_t> device_index(const gpum_device_id& id) const;
    [[nodiscard]] std::string chip_of(size_t device_index) const;
    [[nodiscard]] void* current_context() const;
    [[nodiscard]] size_t current_device_index() const;
    [[nodiscard]] bool has_context_failed() const;

    Probe state;

private:
    Probe start_driver();
    Probe load(Use use);

    std::unique_ptr<platform::DynamicLibrary> driver_;
    std::unique_ptr<platform::DynamicLibrary> library_;
    std::unique_ptr<platform::DynamicLibrary> metrics_library_;
};

} // namespace gpum::nvidia
