#include "sources/nvidia/nvml_poll.hpp"

#include <chrono>

namespace gpum::nvidia {
namespace {

using nvml::Result;

// The list can grow between the call that gives its size and the one that fills it.
template <class Item, class List> Result fill(std::vector<Item>& items, List list) {
    constexpr uint32_t most_items = 1U << 16U;
    Result result = Result::insufficient_size;
    for (uint32_t room = 128; result == Result::insufficient_size && room <= most_items; room *= 2) {
        items.assign(room, {});
        uint32_t count = room;
        result = list(&count, items.data());
        items.resize(result == Result::success ? std::min(count, room) : 0);
    }
    return result;
}

} // namespace

Reading NvmlPoll::utilization(uint32_t nvml::Utilization::* part) {
    if (!utilization_) {
        auto& reply = utilization_.emplace();
        reply.result = call.utilization(gpu_, &reply.answer);
    }
    return {utilization_->result, utilization_->answer.*part};
}

Reading NvmlPoll::memory(uint64_t nvml::Memory::* part) {
    if (!memory_) {
        auto& reply = memory_.emplace();
        reply.result = call.memory(gpu_, &reply.answer);
    }
    return {memory_->result, memory_->answer.*part};
}

Reading NvmlPoll::clock_reasons(uint64_t mask) {
    if (!clock_reasons_)
        clock_reasons_ =
            ask<uint64_t>(call.clock_reasons.address != nullptr ? call.clock_reasons : call.old_clock_reasons);
    return {clock_reasons_->result,
            mask != 0 ? uint64_t{(clock_reasons_->number & mask) != 0} : clock_reasons_->number};
}

Reading NvmlPoll::codec(const decltype(nvml::Functions::encoder)& function) const {
    uint32_t percent = 0;
    uint32_t period_us = 0;
    const Result result = function(gpu_, &percent, &period_us);
    return {result, percent};
}

Reading NvmlPoll::temperature() const {
    if (call.temperature.address == nullptr) return ask(call.old_temperature, nvml::gpu_sensor);
    nvml::Temperature answer;
    const Result result = call.temperature(gpu_, &answer);
    return {result, static_cast<uint64_t>(int64_t{answer.degrees})};
}

Reading NvmlPoll::field(uint32_t id) const {
    nvml::Field field{.id = id};
    if (const Result result = call.fields(gpu_, 1, &field); result != Result::success) return {result};
    // A driver that is older than the field calls it a bad argument.
    if (field.result != Result::success)
        return {field.result == Result::invalid_argument ? Result::not_supported : field.result};
    switch (field.type) {
    case nvml::unsigned_32: return {Result::success, static_cast<uint32_t>(field.bits)};
    case nvml::signed_32: return {Result::success, static_cast<uint64_t>(int64_t{static_cast<int32_t>(field.bits)})};
    case nvml::unsigned_64: return {Result::success, field.bits};
    default: return {Result::not_supported};
    }
}

Reading NvmlPoll::process_memory() {
    if (process_memory_) return *process_memory_;
    std::optional<uint64_t> bytes;
    bool has_others = false;
    std::vector<nvml::ProcessMemory> processes;
    for (const auto& list : {call.compute_processes, call.graphics_processes}) {
        const Result result = fill(processes, [&](uint32_t* count, auto* items) { return list(gpu_, count, items); });
        if (result != Result::success) return process_memory_.emplace(Reading{result});
        // One that is in both lists has the same memory in each.
        for (const nvml::ProcessMemory& process : processes) {
            if (process.pid == process_.pid) bytes = std::max(bytes.value_or(0), process.bytes);
        }
        has_others = has_others || !processes.empty();
    }
    const bool is_unknown = bytes ? *bytes == nvml::not_available : has_others && process_.may_have_another_pid;
    return process_memory_.emplace(Reading{is_unknown ? Result::not_supported : Result::success, bytes.value_or(0)});
}

// The driver lists a process once for each of its own periods, of up to a second, in which it was not idle.
Reading NvmlPoll::process_load(uint32_t nvml::ProcessLoad::* part) {
    if (!loads_) {
        using namespace std::chrono;
        const auto since = system_clock::now() - milliseconds(1100);
        const auto since_us = static_cast<uint64_t>(duration_cast<microseconds>(since.time_since_epoch()).count());
        auto& reply = loads_.emplace();
        reply.result = fill(reply.answer, [&](uint32_t* count, auto* items) {
            return call.process_loads(gpu_, items, count, since_us);
        });
    }
    if (loads_->result != Result::success && loads_->result != Result::not_found) return {loads_->result};
    const nvml::ProcessLoad* latest = nullptr;
    for (const nvml::ProcessLoad& load : loads_->answer) {
        if (load.pid == process_.pid && (latest == nullptr || load.time_us > latest->time_us)) latest = &load;
    }
    if (latest != nullptr) return {Result::success, latest->*part};
    const bool may_be_listed = process_.may_have_another_pid && !loads_->answer.empty() && process_memory().number == 0;
    return {may_be_listed ? Result::not_supported : Result::success, 0};
}

} // namespace gpum::nvidia
