#pragma once

#include "core/capture/chunk.hpp"
#include "core/capture/output.hpp"
#include "core/results/path_table.hpp"
#include "core/results/stream.hpp"

#include <map>

namespace gpum::capture {

using Properties = std::vector<std::pair<std::string, std::string>>;

constexpr size_t max_streams = 65'536;

// What a chunk of rows or events needs before it in a file.
struct ChunkOrigin {
    uint64_t serial = 0; // Of its stream, in its capture.
    std::shared_ptr<const Stream> stream;
    PathTable::View paths;
};

// Puts chunks in a file, each after the stream and the names that it needs. Not thread-safe.
class FileWriter {
public:
    FileWriter(const gpum_output& output, const Properties& properties);

    Output& output() { return output_; }
    [[nodiscard]] uint64_t size() const { return size_; }

    void write(const ChunkOrigin& origin, ChunkType type, Bytes payload);
    void finish();

private:
    struct Written {
        uint16_t index = 0;
        uint32_t paths = 0;
    };

    Written& define(const ChunkOrigin& origin);
    void write_section(ChunkType type, uint16_t stream, const ByteWriter& section);
    void write_chunk(ChunkType type, uint16_t stream, Bytes payload);

    Output output_;
    Packer packer_;
    std::map<uint64_t, Written> streams_;
    uint64_t chunk_count_ = 0;
    uint64_t size_ = 0;
};

} // namespace gpum::capture
