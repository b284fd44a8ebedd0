#pragma once

#include "core/base/periodic_thread.hpp"
#include "core/capture/codec.hpp"
#include "core/capture/file_writer.hpp"
#include "core/context.hpp"
#include "core/results/reader.hpp"

namespace gpum {

// Encodes batches into chunks, and writes them or, as a flight recorder, keeps the latest. Thread-safe.
class Capture {
public:
    Capture(std::shared_ptr<Context> context, const gpum_capture_desc& desc);

    void add(const std::shared_ptr<Producer>& producer);
    void add(const Batch& batch);
    void flush();
    void save(const gpum_output& output);
    void close();
    [[nodiscard]] gpum_capture_info info() const;

private:
    struct Input {
        std::shared_ptr<Reader> reader;
        uint64_t dropped_rows = 0;
    };

    struct OpenStream {
        std::weak_ptr<const Stream> stream;
        capture::ChunkOrigin origin; // It has a stream only while there is an encoder.
        std::unique_ptr<capture::BatchEncoder> encoder;
        bool is_pending = false;
        // For a flight recorder: the zones that are open now, and as the encoder's chunk began.
        std::shared_ptr<const EventLog> begins;
        std::shared_ptr<const EventLog> begins_before;
    };

    struct KeptChunk {
        [[nodiscard]] size_t bytes() const {
            return sizeof *this + payload.size() + (begins_before ? begins_before->size() * sizeof(Record) : 0);
        }

        capture::ChunkOrigin origin;
        capture::ChunkType type;
        std::vector<std::byte> payload;
        int64_t sealed_ns;
        std::shared_ptr<const EventLog> begins_before;
    };

    // These need `mutex_`.
    template <class Work> void attempt(Work work) noexcept;
    void require_no_failure() const;
    void take_all();
    void take_inputs();
    void encode(const Batch& batch, uint64_t lost_rows);
    void seal(OpenStream& open);
    void seal_all();
    [[nodiscard]] std::vector<std::shared_ptr<const KeptChunk>> chunks_of_open_zones();
    void forget_old(uint64_t added_bytes);

    const std::shared_ptr<Context> context_;
    const gpum_codec codec_;
    const uint64_t keep_ns_;
    const uint64_t keep_bytes_;
    const capture::Properties properties_;
    std::atomic<gpum_result> error_{GPUM_SUCCESS};
    std::atomic<uint64_t> bytes_{0};
    std::atomic<uint64_t> dropped_rows_{0};
    std::atomic<uint64_t> dropped_events_{0};

    std::mutex mutex_;
    std::string error_message_;
    std::optional<capture::FileWriter> file_;
    std::deque<std::shared_ptr<const KeptChunk>> kept_;
    std::vector<Input> inputs_;
    std::map<const Stream*, OpenStream> streams_;
    uint64_t stream_count_ = 0;
    capture::Packer packer_;
    capture::ByteWriter payload_;
    int64_t sealed_ns_ = platform::monotonic_ns();
    bool is_closed_ = false;
    std::optional<PeriodicThread> thread_;
};

} // namespace gpum
