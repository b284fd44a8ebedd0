#pragma once

#include "core/capture/chunk.hpp"

// The two ways to store a step: the time from a track's last event to a plain begin or end. Anything else is an escape,
// which the event codec stores. Each has a `Cursor`, which keeps its state in registers for the length of one run.
namespace gpum::capture {

struct Step {
    static constexpr Step escape() { return {}; }
    [[nodiscard]] bool is_escape() const { return (is_end | name) == 0; }

    uint32_t is_end = 0;
    uint32_t name = 0; // The decoder gives none for an end, which is of the innermost zone.
    uint32_t delta = 0;
};

// Two bytes for an end and four for a begin, with no branch.
struct FastSteps {
    static constexpr ChunkType type = ChunkType::fast_events;
    static constexpr uint64_t max_delta = 0x7FFF;
    static constexpr uint32_t max_name = 0xFFFF;

    class Encoder {
    public:
        struct Cursor {
            void put(Step step, uint32_t /*place*/) {
                const uint32_t word = step.name << 16U | ((2 * step.delta) + step.is_end);
                std::memcpy(next, &word, sizeof word);
                next += 4 - (size_t{2} * step.is_end);
            }
            std::byte* next;
        };

        Cursor start(size_t most_steps) { return {bytes_.room(4 * most_steps)}; }
        void stop(Cursor cursor) { bytes_.grow_to(cursor.next); }
        [[nodiscard]] size_t size() const { return bytes_.size(); }
        void finish(ByteWriter& payload, Packer& packer) {
            packer.add(payload, bytes_.bytes(), Packer::Effort::none);
            bytes_.clear();
        }

    private:
        ByteWriter bytes_;
    };

    class Decoder {
    public:
        explicit Decoder(Unpacker& sections) : bytes_(sections.next()) {}

        Step get(uint32_t /*place*/) {
            uint32_t word = 0;
            std::memcpy(&word, bytes_.raw(2).data(), sizeof word);
            const uint32_t is_end = word & 1U;
            bytes_.raw(2 - (2 * is_end));
            return {is_end, (word >> 16U) & (is_end - 1), (word & 0xFFFFU) >> 1U};
        }

    private:
        ByteReader bytes_;
    };
};

// A program does much the same after each place that it passes, and takes about as long. This stores the surprise,
// sorted by how much is expected, which zstd's entropy coder then squeezes.
struct DenseSteps {
    static constexpr ChunkType type = ChunkType::dense_events;
    static constexpr uint64_t max_delta = (1U << 26U) - 1;
    static constexpr uint32_t max_name = UINT32_MAX - 1;

    static constexpr uint32_t table_bits = 12;
    static constexpr uint32_t remembered = 7;
    static constexpr uint32_t rank_bits = 4;
    static constexpr uint32_t classes = 8;
    static constexpr uint32_t overflow = 255;

    // What has followed a place, roughly the commonest first: 0 for an escape, 1 for an end, or a name plus one.
    struct Successors {
        void promote(uint32_t rank, uint32_t symbol) {
            if (rank == remembered) {
                rank = std::min(count, remembered - 1);
                count = rank + 1;
                symbols[rank] = symbol;
            } else if (rank != 0) {
                std::swap(symbols[rank], symbols[rank - 1]);
            }
        }
        // Ranks after a place with one successor are nearly all 0, and are kept apart.
        [[nodiscard]] uint32_t lane() const { return count > 1 ? 1 : 0; }

        std::array<uint32_t, remembered> symbols{};
        uint32_t count = 0;
    };

    // Running estimates, in sixteenths of a nanosecond.
    struct Gap {
        [[nodiscard]] uint32_t expected() const { return static_cast<uint32_t>(mean) >> 4U; }
        [[nodiscard]] uint32_t width() const {
            return static_cast<uint32_t>(std::bit_width(static_cast<uint32_t>(deviation) >> 4U));
        }
        [[nodiscard]] uint32_t lane() const { return std::min(width(), classes - 1); }
        // Low bits that are noise.
        [[nodiscard]] uint32_t raw_bits() const { return std::max(width(), 4U) - 4; }

        void learn(uint32_t delta) {
            const auto error = static_cast<int32_t>(delta << 4U) - mean;
            if (count < 16) {
                // Plain averages, until there is enough to tell an interruption from a change.
                mean += error / ++count;
                deviation += count > 1 ? (std::abs(error) - deviation) / (count - 1) : mean / 8;
                return;
            }
            const auto bound = static_cast<int32_t>(std::min<int64_t>((int64_t{3} * deviation) + 16, 1 << 30));
            const int32_t bounded = std::clamp(error, -bound, bound);
            mean += bounded / 16;
            deviation += (std::abs(bounded) - deviation) / 16;
        }

        int32_t mean = 0;
        int32_t deviation = 0;
        int32_t count = 0;
    };

    // Places that collide only compress less well.
    struct Model {
        static constexpr uint32_t hash(uint32_t key) { return (key * 0x9E3779B1U) >> (32 - table_bits); }
        Successors& after(uint32_t place) { return successors[hash(place)]; }
        Gap& between(uint32_t place, uint32_t symbol) { return gaps[hash((place * 0x85EBCA6BU) + symbol)]; }

        std::array<Successors, size_t{1} << table_bits> successors{};
        std::array<Gap, size_t{1} << table_bits> gaps{};
    };

    class Encoder {
        struct State;

    public:
        struct Cursor {
            void put(Step step, uint32_t place) const {
                const uint32_t symbol = step.is_end != 0 ? 1 : step.is_escape() ? 0 : step.name + 1;
                Successors& known = state->model.after(place);
                uint32_t rank = 0;
                while (rank < known.count && known.symbols[rank] != symbol) ++rank;
                if (rank == known.count) rank = remembered;
                state->ranks[known.lane()].put(rank, rank_bits);
                if (rank == remembered) state->surprises.number(symbol);
                known.promote(rank, symbol);
                if (symbol == 0) return;

                Gap& gap = state->model.between(place, symbol);
                const uint64_t error = zigzag(uint64_t{step.delta} - gap.expected());
                const uint64_t high = error >> gap.raw_bits();
                state->errors[gap.lane()].put(std::min<uint64_t>(high, overflow), 8);
                if (high >= overflow) state->surprises.number(high - overflow);
                state->noise.put(error - (high << gap.raw_bits()), gap.raw_bits());
                gap.learn(step.delta);
            }
            State* state;
        };

        Cursor start(size_t /*most_steps*/) { return {state_.get()}; }
        void stop(Cursor /*cursor*/) {}

        [[nodiscard]] size_t size() const {
            size_t total = state_->surprises.size() + state_->noise.size();
            for (const BitWriter& lane : state_->ranks) total += lane.size();
            for (const BitWriter& lane : state_->errors) total += lane.size();
            return total;
        }

        void finish(ByteWriter& payload, Packer& packer) {
            for (BitWriter& lane : state_->ranks) packer.add(payload, lane.finish(), Packer::Effort::entropy);
            for (BitWriter& lane : state_->errors) packer.add(payload, lane.finish(), Packer::Effort::entropy);
            packer.add(payload, state_->surprises.bytes(), Packer::Effort::fast);
            packer.add(payload, state_->noise.finish(), Packer::Effort::none);
            state_ = std::make_unique<State>();
        }

    private:
        struct State {
            Model model;
            std::array<BitWriter, 2> ranks;
            std::array<BitWriter, classes> errors;
            ByteWriter surprises;
            BitWriter noise;
        };

        std::unique_ptr<State> state_ = std::make_unique<State>();
    };

    class Decoder {
    public:
        explicit Decoder(Unpacker& sections) {
            for (BitReader& lane : ranks_) lane = BitReader(sections.next());
            for (BitReader& lane : errors_) lane = BitReader(sections.next());
            surprises_ = ByteReader(sections.next());
            noise_ = BitReader(sections.next());
        }

        Step get(uint32_t place) {
            Successors& known = model_->after(place);
            const uint32_t rank = ranks_[known.lane()].get(rank_bits);
            if (rank != remembered && rank >= known.count) [[unlikely]]
                damaged("an event refers to one that never came");
            const uint32_t symbol = rank == remembered ? surprises_.at_most() : known.symbols[rank];
            known.promote(rank, symbol);
            if (symbol == 0) return Step::escape();

            Gap& gap = model_->between(place, symbol);
            uint64_t high = errors_[gap.lane()].get(8);
            if (high == overflow) high += surprises_.at_most();
            const uint64_t delta = gap.expected() + unzigzag(high << gap.raw_bits() | noise_.get(gap.raw_bits()));
            if (delta > max_delta) [[unlikely]]
                damaged("an event's time is out of range");
            gap.learn(static_cast<uint32_t>(delta));
            return {symbol == 1 ? 1U : 0U, symbol - 1, static_cast<uint32_t>(delta)};
        }

    private:
        std::unique_ptr<Model> model_ = std::make_unique<Model>();
        std::array<BitReader, 2> ranks_;
        std::array<BitReader, classes> errors_;
        ByteReader surprises_;
        BitReader noise_;
    };
};

} // namespace gpum::capture
