#include "i915/alu.hpp"

#include "i915/support.hpp"

namespace i915 {
namespace {

enum class Opcode : uint32_t {
    noop = 0x000,
    load = 0x080,
    load_inverted = 0x480,
    load_zeros = 0x081,
    load_ones = 0x481,
    add = 0x100,
    subtract = 0x101,
    bitwise_and = 0x102,
    bitwise_or = 0x103,
    bitwise_xor = 0x104,
    store = 0x180,
    store_inverted = 0x580,
};

// The operands below this number are the general-purpose registers.
constexpr uint32_t register_count = 16;
constexpr uint32_t source_a = 0x20;
constexpr uint32_t source_b = 0x21;
constexpr uint32_t accumulator = 0x31;
constexpr uint32_t zero_flag = 0x32;
constexpr uint32_t carry_flag = 0x33;

class Alu {
public:
    explicit Alu(Registers& registers) : registers_(registers) {}

    void run(uint32_t instruction) {
        const uint32_t to = bits(instruction, 10, 19);
        const uint32_t from = bits(instruction, 0, 9);
        switch (Opcode{bits(instruction, 20, 31)}) {
        case Opcode::noop: return;
        case Opcode::load:
        case Opcode::store: return write(to, read(from));
        case Opcode::load_inverted:
        case Opcode::store_inverted: return write(to, ~read(from));
        case Opcode::load_zeros: return write(to, 0);
        case Opcode::load_ones: return write(to, UINT64_MAX);
        case Opcode::add: return set_result(a_ + b_, a_ + b_ < a_);
        case Opcode::subtract: return set_result(a_ - b_, a_ < b_);
        case Opcode::bitwise_and: return set_result(a_ & b_, false);
        case Opcode::bitwise_or: return set_result(a_ | b_, false);
        case Opcode::bitwise_xor: return set_result(a_ ^ b_, false);
        }
        fail("MI_MATH has the unknown instruction " + hex(instruction));
    }

private:
    static uint32_t offset_of(uint32_t operand) {
        if (operand >= register_count) fail("MI_MATH has the unknown operand " + hex(operand));
        return reg::general_purpose + (operand * uint32_t{sizeof(uint64_t)});
    }

    uint64_t read(uint32_t operand) const {
        switch (operand) {
        case accumulator: return result_;
        case zero_flag: return result_ == 0 ? UINT64_MAX : 0;
        case carry_flag: return has_carry_ ? UINT64_MAX : 0;
        default: return registers_.get64(offset_of(operand));
        }
    }

    void write(uint32_t operand, uint64_t value) {
        switch (operand) {
        case source_a: a_ = value; break;
        case source_b: b_ = value; break;
        default: registers_.set64(offset_of(operand), value);
        }
    }

    void set_result(uint64_t result, bool has_carry) {
        result_ = result;
        has_carry_ = has_carry;
    }

    Registers& registers_;
    uint64_t a_ = 0;
    uint64_t b_ = 0;
    uint64_t result_ = 0;
    bool has_carry_ = false;
};

} // namespace

void run_alu(std::span<const uint32_t> instructions, Registers& registers) {
    Alu alu(registers);
    for (const uint32_t instruction : instructions) alu.run(instruction);
}

} // namespace i915
