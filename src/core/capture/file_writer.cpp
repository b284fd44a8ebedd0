#include "core/capture/file_writer.hpp"

namespace gpum::capture {

FileWriter::FileWriter(const gpum_output& output, const Properties& properties) : output_(output) {
    const FileHeader header;
    output_.write(std::as_bytes(std::span(&header, 1)));
    size_ = sizeof header;
    ByteWriter section;
    for (const auto& [name, value] : properties) {
        section.text(name);
        section.text(value);
    }
    write_section(ChunkType::properties, 0, section);
}

void FileWriter::write_chunk(ChunkType type, uint16_t stream, Bytes payload) {
    const ChunkHeader header = ChunkHeader::of(type, stream, payload, chunk_count_++);
    output_.write(std::as_bytes(std::span(&header, 1)));
    output_.write(payload);
    size_ += sizeof header + payload.size();
}

void FileWriter::write_section(ChunkType type, uint16_t stream, const ByteWriter& section) {
    ByteWriter payload;
    packer_.add(payload, section.bytes(), Packer::Effort::fast);
    write_chunk(type, stream, payload.bytes());
}

FileWriter::Written& FileWriter::define(const ChunkOrigin& origin) {
    if (const auto known = streams_.find(origin.serial); known != streams_.end()) return known->second;
    if (streams_.size() == max_streams)
        fail(GPUM_ERROR_FAILED, "A capture holds at most ", max_streams, " sessions, samplers and timelines.");
    const Written written{static_cast<uint16_t>(streams_.size())};
    const gpum_stream& stream = origin.stream->view();
    ByteWriter section;
    section.number(stream.kind);
    section.number(stream.process_id);
    section.fixed(stream.device);
    section.text(stream.device_name);
    section.text(stream.source);
    write_section(ChunkType::stream, written.index, section);
    return streams_[origin.serial] = written;
}

void FileWriter::write(const ChunkOrigin& origin, ChunkType type, Bytes payload) {
    constexpr size_t names_chunk_bytes = size_t{1} << 20U;
    Written& written = define(origin);
    while (written.paths < origin.paths.count) {
        ByteWriter section;
        for (; written.paths < origin.paths.count && section.size() < names_chunk_bytes; ++written.paths) {
            // GPUM_NO_INDEX wraps to 0.
            section.number(origin.paths.parents[written.paths] + 1U);
            section.text(origin.paths.names[written.paths]);
        }
        write_section(ChunkType::names, written.index, section);
    }
    write_chunk(type, written.index, payload);
}

void FileWriter::finish() {
    write_chunk(ChunkType::end, 0, {});
    output_.close();
}

} // namespace gpum::capture
