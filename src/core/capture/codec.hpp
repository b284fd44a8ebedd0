#pragma once

#include "core/capture/chunk.hpp"
#include "core/results/batch.hpp"

#include <gpumetrics/capture.h>

// Between batches and the payloads of chunks. A chunk needs no other but its stream's names.
namespace gpum::capture {

// Gathers one stream's batches into a chunk.
class BatchEncoder {
public:
    virtual ~BatchEncoder() = default;

    // Takes what the batch has from `first` on, or a part of that. Gives where to go on, or nothing if that was all.
    // `lost` is what was dropped before it.
    virtual std::optional<size_t> add(const Batch& batch, size_t first, uint64_t lost) = 0;
    // Before compression.
    [[nodiscard]] virtual size_t size() const = 0;
    [[nodiscard]] virtual bool is_full() const { return false; }
    // Leaves it empty.
    virtual ChunkType finish(ByteWriter& payload, Packer& packer) = 0;
};

// What a reader knows of a stream.
struct StreamState {
    std::shared_ptr<const Stream> stream;
    PathTable::View paths;
    // Kept while they are the same, since statistics go by identity.
    std::vector<std::byte> selection_bytes;
    std::shared_ptr<const Selection> selection;
    std::function<const char*(std::string)> intern;
};

class BatchDecoder {
public:
    virtual ~BatchDecoder() = default;
    // Null at the end of the chunk.
    virtual std::shared_ptr<Batch> next() = 0;
};

std::unique_ptr<BatchEncoder> make_row_encoder(gpum_codec codec);
std::unique_ptr<BatchDecoder> make_row_decoder(Unpacker& sections, StreamState& state);
std::unique_ptr<BatchEncoder> make_event_encoder(gpum_codec codec);
std::unique_ptr<BatchDecoder> make_event_decoder(ChunkType type, Unpacker& sections, StreamState& state);

} // namespace gpum::capture
