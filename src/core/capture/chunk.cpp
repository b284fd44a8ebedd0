#include "core/capture/chunk.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>
#include <zstd.h>

namespace gpum::capture {
namespace {

// A fuzzer could get past neither checksums nor compression.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr bool is_fuzzing = true;
#else
constexpr bool is_fuzzing = false;
#endif

uint32_t check_of(Bytes bytes, uint64_t seed) {
    return is_fuzzing ? 0 : static_cast<uint32_t>(XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed));
}

uint32_t check_of(const ChunkHeader& header, uint64_t position) {
    return check_of(std::as_bytes(std::span(&header, 1)).first(offsetof(ChunkHeader, header_check)), position);
}

} // namespace

ChunkHeader ChunkHeader::of(ChunkType type, uint16_t stream, Bytes payload, uint64_t position) {
    if (payload.size() > max_chunk_bytes) fail(GPUM_ERROR_FAILED, "A chunk of the capture would be over 64 MiB.");
    ChunkHeader header{type, stream, static_cast<uint32_t>(payload.size()), check_of(payload, 0)};
    header.header_check = check_of(header, position);
    return header;
}

bool ChunkHeader::is_intact(uint64_t position) const { return is_fuzzing || header_check == check_of(*this, position); }

bool ChunkHeader::matches(Bytes payload) const { return is_fuzzing || payload_check == check_of(payload, 0); }

void Packer::add(ByteWriter& payload, Bytes section, Effort effort) {
    constexpr size_t too_short_to_gain = 32;
    payload.number(section.size());
    if (effort != Effort::none && section.size() > too_short_to_gain && !is_fuzzing) {
        if (!context_) context_.reset(ZSTD_createCCtx(), ZSTD_freeCCtx);
        if (!context_) throw std::bad_alloc();
        ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, effort == Effort::dense ? 9 : 1);
        ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_minMatch, effort == Effort::entropy ? 7 : 0);
        ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_hashLog, effort == Effort::entropy ? 6 : 0);
        // It fails if the result would be no smaller.
        std::byte* const packed = packed_.room(section.size());
        const size_t size = ZSTD_compress2(context_.get(), packed, section.size() - 1, section.data(), section.size());
        if (ZSTD_isError(size) == 0) {
            section = {packed, size};
        } else {
            ZSTD_CCtx_reset(context_.get(), ZSTD_reset_session_only);
        }
    }
    payload.number(section.size());
    payload.raw(section);
}

void Unpacker::start(Bytes payload) {
    payload_ = ByteReader(payload);
    unpacked_.clear();
    budget_ = max_chunk_bytes;
}

Bytes Unpacker::next() {
    const uint64_t size = payload_.number();
    if (size > budget_) damaged("it would unpack to more than 64 MiB");
    budget_ -= size;
    const Bytes stored = payload_.raw(payload_.at_most(size));
    if (stored.size() == size) return stored;

    if (ZSTD_getFrameContentSize(stored.data(), stored.size()) != size) damaged("a section has the wrong size");
    if (!context_) context_.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
    if (!context_) throw std::bad_alloc();
    std::byte* const bytes =
        unpacked_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(size + ByteReader::padding)).get();
    std::memset(bytes + size, 0, ByteReader::padding);
    if (ZSTD_decompressDCtx(context_.get(), bytes, size, stored.data(), stored.size()) != size)
        damaged("a section does not unpack");
    return {bytes, size};
}

} // namespace gpum::capture
