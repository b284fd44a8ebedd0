#include "i915/command_streamer.hpp"

#include "i915/alu.hpp"
#include "i915/oa_unit.hpp"
#include "i915/perf_stream.hpp"
#include "i915/support.hpp"

#include <algorithm>
#include <thread>
#include <vector>

namespace i915 {
namespace {

enum class CommandType : uint32_t { memory_interface = 0, graphics = 3 };

enum class MiOpcode : uint32_t {
    noop = 0x00,
    arbitration_check = 0x05,
    batch_buffer_end = 0x0a,
    predicate = 0x0c,
    last_single_dword = 0x0f,
    math = 0x1a,
    semaphore_wait = 0x1c,
    store_data_immediate = 0x20,
    load_register_immediate = 0x22,
    store_register_to_memory = 0x24,
    report_perf_count = 0x28,
    load_register_from_memory = 0x29,
    load_register_from_register = 0x2a,
    copy_memory = 0x2e,
    batch_buffer_start = 0x31,
};

// The upper half of a header.
enum class GraphicsOpcode : uint32_t {
    vf_statistics = 0x680b,
    vf_topology = 0x784b,
    stream_output_declarations = 0x7917,
    pipe_control = 0x7a00,
    primitive = 0x7b00,
};

enum class Topology : uint32_t {
    point_list = 0x01,
    line_list = 0x02,
    line_strip = 0x03,
    triangle_list = 0x04,
    triangle_strip = 0x05,
    triangle_fan = 0x06,
    rectangle_list = 0x0f,
};

CommandType type_of(uint32_t header) { return CommandType{bits(header, 29, 31)}; }
MiOpcode mi_opcode_of(uint32_t header) { return MiOpcode{bits(header, 23, 28)}; }
GraphicsOpcode graphics_opcode_of(uint32_t header) { return GraphicsOpcode{bits(header, 16, 31)}; }

// In dwords.
uint32_t length_of(uint32_t header) {
    constexpr uint32_t bias = 2;
    constexpr uint32_t single_dword_subtype = 1;
    if (type_of(header) == CommandType::memory_interface) {
        if (mi_opcode_of(header) <= MiOpcode::last_single_dword) return 1;
        if (mi_opcode_of(header) == MiOpcode::store_data_immediate) return bits(header, 0, 9) + bias;
    } else if (type_of(header) == CommandType::graphics) {
        if (bits(header, 27, 28) == single_dword_subtype) return 1;
        if (graphics_opcode_of(header) == GraphicsOpcode::stream_output_declarations) return bits(header, 0, 8) + bias;
    }
    return bits(header, 0, 7) + bias;
}

uint64_t primitive_count(Topology topology, uint64_t vertices) {
    switch (topology) {
    case Topology::point_list: return vertices;
    case Topology::line_list: return vertices / 2;
    case Topology::line_strip: return std::max<uint64_t>(vertices, 1) - 1;
    case Topology::triangle_list: return vertices / 3;
    case Topology::triangle_strip:
    case Topology::triangle_fan: return std::max<uint64_t>(vertices, 2) - 2;
    default: return 0;
    }
}

class CommandStreamer {
public:
    CommandStreamer(const AddressSpace& memory, EngineState& state)
        : memory_(memory), state_(state), registers_(state.registers) {}

    void run(uint64_t start) {
        for (next_ = start; !has_ended_;) {
            fetch();
            switch (type_of(header())) {
            case CommandType::memory_interface: run_mi_command(); break;
            case CommandType::graphics: run_graphics_command(); break;
            default: reject("its type is unknown");
            }
        }
    }

private:
    // One command at a time, because anv's queries rewrite the commands that follow them.
    void fetch() {
        address_ = next_;
        command_.resize(length_of(memory_.load(address_)));
        const size_t size = command_.size() * sizeof(uint32_t);
        memory_.read(address_, command_.data(), size);
        next_ += size;
    }

    [[noreturn]] void reject(const char* reason) const {
        fail("cannot interpret the command " + hex(header()) + " at " + hex(address_) + ": " + reason);
    }

    uint32_t header() const { return command_.front(); }

    uint32_t dword(size_t index) const {
        if (index >= command_.size()) reject("it is too short");
        return command_[index];
    }

    uint64_t qword(size_t index) const { return dword(index) | uint64_t{dword(index + 1)} << 32; }

    // The bits below an address's alignment are flags.
    uint64_t address(size_t index, uint64_t alignment = sizeof(uint32_t)) const {
        return qword(index) / alignment * alignment;
    }

    // A bit of the header makes the offset relative to the engine.
    uint32_t register_offset(size_t index, unsigned relative_bit = 19) const {
        return (bits(dword(index), 2, 22) << 2) + (bit(header(), relative_bit) ? reg::engine_base : 0);
    }

    uint32_t read_register(uint32_t offset) const {
        if (offset == reg::timestamp) return static_cast<uint32_t>(engine_timestamp());
        if (offset == reg::timestamp + 4) return static_cast<uint32_t>(engine_timestamp() >> 32);
        return oa_unit().read_register(offset).value_or(registers_.get(offset));
    }

    bool predicate() const { return bit(registers_.get(reg::predicate_result), 0); }
    bool is_predicated_off(unsigned enable_bit) const { return bit(header(), enable_bit) && !predicate(); }

    void run_mi_command() {
        switch (mi_opcode_of(header())) {
        case MiOpcode::noop:
        case MiOpcode::arbitration_check: return;
        case MiOpcode::batch_buffer_end: has_ended_ = true; return;
        case MiOpcode::batch_buffer_start: return jump();
        case MiOpcode::predicate: return set_predicate();
        case MiOpcode::math: return run_alu(std::span(command_).subspan(1), registers_);
        case MiOpcode::semaphore_wait: return wait_for_semaphore();
        case MiOpcode::store_data_immediate: return store_data();
        case MiOpcode::load_register_immediate: return load_registers();
        case MiOpcode::store_register_to_memory: return store_register();
        case MiOpcode::report_perf_count: return report_counters();
        case MiOpcode::load_register_from_memory: return registers_.set(register_offset(1), memory_.load(address(2)));
        case MiOpcode::load_register_from_register: return copy_register();
        case MiOpcode::copy_memory: return memory_.store(address(1), memory_.load(address(3)));
        default: reject("its opcode is unknown");
        }
    }

    void run_graphics_command() {
        switch (graphics_opcode_of(header())) {
        case GraphicsOpcode::vf_statistics: state_.are_statistics_on = bit(header(), 0); break;
        case GraphicsOpcode::vf_topology: state_.topology = bits(dword(1), 0, 5); break;
        case GraphicsOpcode::pipe_control: write_after_sync(); break;
        case GraphicsOpcode::primitive: draw(); break;
        default: break; // The others set state for shaders or launch them, and no shader is run.
        }
    }

    void jump() {
        constexpr unsigned predicated_bit = 15;
        constexpr unsigned second_level_bit = 22;
        if (bit(header(), second_level_bit)) reject("second-level batches are not simulated");
        if (!is_predicated_off(predicated_bit)) next_ = address(1);
    }

    void set_predicate() {
        enum Compare { always, never, sources_equal };
        enum Combine { replace, with_and, with_or, with_xor };
        enum Load { keep, load = 2, load_inverted };

        const uint32_t compare = bits(header(), 0, 1);
        if (compare > sources_equal) reject("comparing deltas is not simulated");
        const bool are_equal = registers_.get64(reg::predicate_source_0) == registers_.get64(reg::predicate_source_1);
        bool result = compare == always || (compare == sources_equal && are_equal);
        switch (bits(header(), 3, 4)) {
        case with_and: result = result && predicate(); break;
        case with_or: result = result || predicate(); break;
        case with_xor: result = result != predicate(); break;
        default: break;
        }
        const uint32_t operation = bits(header(), 6, 7);
        if (operation != keep) registers_.set(reg::predicate_result, result != (operation == load_inverted) ? 1 : 0);
    }

    // vkCmdWaitEvents. The submitting thread is held here, so only another one can still set the event.
    void wait_for_semaphore() const {
        constexpr uint32_t equal = 4;
        constexpr unsigned polls_register_bit = 16;
        constexpr std::chrono::seconds patience{10};
        if (bits(header(), 12, 14) != equal || bit(header(), polls_register_bit)) {
            reject("only waiting for memory to equal a value is simulated");
        }
        const auto deadline = std::chrono::steady_clock::now() + patience;
        while (memory_.load(address(2)) != dword(1)) {
            if (std::chrono::steady_clock::now() > deadline) reject("it waits for an event that nothing sets");
            std::this_thread::sleep_for(draw_time);
        }
    }

    void store_data() const {
        constexpr size_t first = 3;
        for (size_t i = first; i < command_.size(); ++i) {
            memory_.store(address(1) + ((i - first) * sizeof(uint32_t)), dword(i));
        }
    }

    void load_registers() {
        for (size_t i = 1; i < command_.size(); i += 2) registers_.set(register_offset(i), dword(i + 1));
    }

    void store_register() const {
        constexpr unsigned predicated_bit = 21;
        if (!is_predicated_off(predicated_bit)) memory_.store(address(2), read_register(register_offset(1)));
    }

    void copy_register() {
        constexpr unsigned source_relative_bit = 18;
        registers_.set(register_offset(2), read_register(register_offset(1, source_relative_bit)));
    }

    // Without an enabled stream the OA unit is off, and the destination keeps what it held.
    void report_counters() const {
        constexpr uint64_t alignment = 64;
        if (!perf_stream().is_enabled()) return;
        memory_.store(address(1, alignment), oa_unit().report(dword(3)));
        perf_stream().deliver(oa_unit().periodic_report());
    }

    void write_after_sync() const {
        enum Operation { none, immediate, depth_count, timestamp };
        switch (bits(dword(1), 14, 15)) {
        case immediate: return memory_.store(address(2), qword(4));
        case depth_count: return memory_.store(address(2), registers_.get64(reg::depth_count));
        case timestamp: return memory_.store(address(2), engine_timestamp());
        default: return;
        }
    }

    void draw() {
        constexpr unsigned predicated_bit = 8;
        constexpr unsigned indirect_bit = 10;
        // The drivers clear and blit with rectangles. anv also copies with points, and turns statistics off for that.
        const Topology topology{state_.topology};
        if (topology == Topology::rectangle_list || !state_.are_statistics_on) return;
        if (is_predicated_off(predicated_bit)) return;

        const bool is_indirect = bit(header(), indirect_bit);
        const uint64_t vertices = is_indirect ? registers_.get(reg::indirect_vertex_count) : dword(2);
        const uint64_t instances = is_indirect ? registers_.get(reg::indirect_instance_count) : dword(4);
        registers_.add64(reg::ia_vertices, vertices * instances);
        registers_.add64(reg::ia_primitives, primitive_count(topology, vertices) * instances);
        registers_.add64(reg::vs_invocations, vertices * instances);
        oa_unit().count_draw(vertices * instances);
        std::this_thread::sleep_for(draw_time);
    }

    const AddressSpace& memory_;
    EngineState& state_;
    Registers& registers_;
    std::vector<uint32_t> command_;
    uint64_t address_ = 0;
    uint64_t next_ = 0;
    bool has_ended_ = false;
};

} // namespace

void run_batch(uint64_t address, const AddressSpace& memory, EngineState& state) {
    CommandStreamer(memory, state).run(address);
}

} // namespace i915
