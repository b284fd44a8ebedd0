#pragma once

#include "core/capture/bytes.hpp"

#include <array>
#include <deque>

struct ZSTD_CCtx_s; // NOLINT(bugprone-reserved-identifier): zstd's
struct ZSTD_DCtx_s;

// How a file is cut into checked chunks, and a chunk into compressed sections.
namespace gpum::capture {

constexpr uint32_t format_version = 1;
// Of a chunk, and of its sections together once they are unpacked.
constexpr size_t max_chunk_bytes = size_t{64} << 20U;

struct FileHeader {
    // As in PNG, it does not survive being taken for text.
    std::array<char, 8> magic{'\x89', 'G', 'P', 'U', 'M', '\r', '\n', '\x1A'};
    uint32_t version = format_version;
    uint32_t inverted_version = ~format_version;
};

enum class ChunkType : uint16_t { properties = 1, stream, names, rows, fast_events, dense_events, end };

struct ChunkHeader {
    // `position` counts the file's chunks from 0, so that one that is missing or repeated is noticed.
    static ChunkHeader of(ChunkType type, uint16_t stream, Bytes payload, uint64_t position);

    [[nodiscard]] bool is_intact(uint64_t position) const;
    [[nodiscard]] bool matches(Bytes payload) const;

    ChunkType type{};
    uint16_t stream = 0;
    uint32_t size = 0;
    uint32_t payload_check = 0;
    uint32_t header_check = 0;
};

// Appends sections to a chunk's payload.
class Packer {
public:
    enum class Effort : uint8_t {
        none,
        fast,
        dense,
        entropy, // For noise, in which repeats are accidents.
    };

    void add(ByteWriter& payload, Bytes section, Effort effort);

private:
    std::shared_ptr<ZSTD_CCtx_s> context_;
    ByteWriter packed_;
};

// Takes a chunk's sections in order. They last until the next `start`.
class Unpacker {
public:
    void start(Bytes payload);
    Bytes next();

private:
    std::shared_ptr<ZSTD_DCtx_s> context_;
    ByteReader payload_;
    std::deque<std::unique_ptr<std::byte[]>> unpacked_;
    size_t budget_ = 0;
};

} // namespace gpum::capture
