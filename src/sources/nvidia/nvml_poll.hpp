#pragma once

#include "sources/nvidia/nvml.hpp"

namespace gpum::nvidia {

struct Reading {
    nvml::Result result = nvml::Result::success;
    uint64_t number = 0; // In NVML's unit.
};

// The process whose figures are wanted.
struct ListedProcess {
    uint32_t pid = 0;
    // In a PID namespace NVML may give the host's numbers, so a process that it does not list may yet be there.
    bool may_have_another_pid = false;
};

// One round of questions to one GPU. A call that answers several is made once.
class NvmlPoll {
public:
    NvmlPoll(const Nvml& library, nvml::Gpu gpu, const ListedProcess& process)
        : call(library.call), gpu_(gpu), process_(process) {}

    // Calls `function(gpu, arguments..., &number)`.
    template <class Number = uint32_t, class Function, class... Arguments>
    [[nodiscard]] Reading ask(const Function& function, Arguments... arguments) const {
        Number number = 0;
        const nvml::Result result = function(gpu_, arguments..., &number);
        return {result, number};
    }

    Reading utilization(uint32_t nvml::Utilization::* part);
    Reading memory(uint64_t nvml::Memory::* part);
    // 1 if any of those reasons holds, or for no mask all their bits.
    Reading clock_reasons(uint64_t mask);
    [[nodiscard]] Reading codec(const decltype(nvml::Functions::encoder)& function) const;
    [[nodiscard]] Reading temperature() const;
    [[nodiscard]] Reading field(uint32_t id) const;
    Reading process_memory();
    Reading process_load(uint32_t nvml::ProcessLoad::* part);

    const nvml::Functions& call;

private:
    template <class Answer> struct Reply {
        nvml::Result result;
        Answer answer;
    };

    nvml::Gpu gpu_;
    const ListedProcess& process_;
    std::optional<Reply<nvml::Utilization>> utilization_;
    std::optional<Reply<nvml::Memory>> memory_;
    std::optional<Reading> clock_reasons_;
    std::optional<Reading> process_memory_;
    std::optional<Reply<std::vector<nvml::ProcessLoad>>> loads_;
};

} // namespace gpum::nvidia
