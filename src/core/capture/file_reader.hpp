#pragma once

#include "core/capture/codec.hpp"
#include "core/capture/file_writer.hpp"
#include "core/results/reader.hpp"

#include <unordered_set>

namespace gpum::capture {

// A capture's bytes. Thread-safe.
class Input {
public:
    explicit Input(const gpum_file_desc& desc);

    [[nodiscard]] uint64_t size() const { return file_ ? file_->size() : memory_.size(); }
    // Whether there were that many.
    [[nodiscard]] bool read(uint64_t offset, std::span<std::byte> bytes) const;
    [[nodiscard]] bool is_at(const char* path) const { return file_ && path != nullptr && file_->is_at(path); }
    // To begin a sentence.
    [[nodiscard]] const std::string& name() const { return name_; }

private:
    std::optional<platform::InputFile> file_;
    std::vector<std::byte> memory_;
    std::string name_ = "The capture in memory";
};

// Gives a capture's batches, one for each pump, to one reader. Thread-safe.
class FileReader final : public Producer {
public:
    enum class Wanted : uint8_t { all, rows };

    // Fails unless it starts as a capture of a known version does.
    explicit FileReader(std::shared_ptr<const Input> input, Wanted wanted = Wanted::all);

    [[nodiscard]] const std::shared_ptr<const Input>& input() const { return input_; }
    [[nodiscard]] gpum_file_info info() const;

    void add_reader(const std::shared_ptr<Reader>& reader) override { publisher_.add_reader(reader); }
    // Fails, then and ever after, where the file is damaged.
    State pump() override;
    [[nodiscard]] bool has_events() const override { return true; }

private:
    // Each distinct text once.
    struct Texts {
        const char* intern(std::string text);

        std::unordered_set<std::string> all;
        size_t bytes = 0;
    };

    struct Paths {
        std::shared_ptr<const Texts> texts;
        AppendOnlyArray<const char*> names;
        AppendOnlyArray<uint32_t> parents;
    };

    struct KnownStream {
        StreamState state;
        std::shared_ptr<Paths> paths;
    };

    // These need `mutex_`. False at the end of the file.
    bool read_chunk();
    bool read_payload(ChunkHeader& header);
    void read_properties(ByteReader in);
    void read_stream(uint16_t index, ByteReader in);
    void read_names(KnownStream& known, ByteReader in);
    [[noreturn]] void refuse(const char* damage);

    const std::shared_ptr<const Input> input_;
    const Wanted wanted_;
    Publisher publisher_;
    std::vector<gpum_property> properties_;
    std::atomic<uint64_t> offset_{0};
    std::atomic<bool> is_cut_short_{false};

    std::mutex mutex_;
    const std::shared_ptr<Texts> texts_ = std::make_shared<Texts>();
    std::deque<KnownStream> streams_;
    size_t path_count_ = 0;
    uint64_t chunk_count_ = 0;
    uint64_t chunk_offset_ = 0;
    ByteWriter payload_;
    Unpacker sections_;
    std::unique_ptr<BatchDecoder> decoder_;
    bool has_ended_ = false;
    std::exception_ptr failure_;
};

} // namespace gpum::capture
