#include "contenders.hpp"

#include "doubles/null_driver.hpp"

#define TRACY_VK_USE_SYMBOL_TABLE
#include <tracy/TracyVulkan.hpp>

#include <optional>

namespace {

// Tracy's cheapest form: a static source location for each site.
class Tracy final : public Contender {
public:
    explicit Tracy(const Workload& workload)
        : workload_(workload),
          context_(tracy::CreateVkContext(
              null_driver::handle<VkInstance>(), null_driver::handle<VkPhysicalDevice>(),
              null_driver::handle<VkDevice>(), null_driver::handle<VkQueue>(), commands_, null_driver::get_proc_addr,
              null_driver::function<PFN_vkGetDeviceProcAddr>("vkGetDeviceProcAddr"), false)),
          sites_(tracy_sites<tracy::SourceLocationData>(workload)) {}
    ~Tracy() override { tracy::DestroyVkContext(context_); }
    Tracy(const Tracy&) = delete;
    Tracy& operator=(const Tracy&) = delete;

    void record(size_t /*thread*/) override {
        std::array<std::optional<tracy::VkCtxScope>, Workload::max_depth> scopes;
        workload_.replay(
            [&](uint32_t site, size_t depth) { scopes[depth].emplace(context_, &sites_[site], commands_, true); },
            [&](size_t depth) { scopes[depth].reset(); });
    }

    // Its results go to its queue, where they cannot be counted.
    size_t collect(size_t threads) override {
        // One call stops at the end of its ring of slots.
        for (int call = 0; call < 2; ++call) context_->Collect(commands_);
        return threads * workload_.scopes;
    }

private:
    const Workload& workload_;
    VkCommandBuffer commands_ = null_driver::handle<VkCommandBuffer>();
    tracy::VkCtx* context_;
    std::vector<tracy::SourceLocationData> sites_;
};

} // namespace

std::unique_ptr<Contender> make_tracy(const Workload& workload) { return std::make_unique<Tracy>(workload); }
