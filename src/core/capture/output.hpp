#pragma once

#include "core/base/error.hpp"
#include "core/platform/file.hpp"

#include <gpumetrics/capture.h>

namespace gpum {

// A file, as platform::OutputFile writes it, or a user's callback.
class Output {
public:
    explicit Output(const gpum_output& desc) : write_(desc.write), user_data_(desc.user_data) {
        if ((desc.path != nullptr) == (desc.write != nullptr))
            fail(GPUM_ERROR_INVALID_PARAMETER, "Set exactly one of the output's `path` and `write`.");
        if (desc.path != nullptr) file_.emplace(desc.path);
    }

    [[nodiscard]] bool would_replace() const { return file_ && file_->would_replace(); }

    void write(std::span<const std::byte> bytes) {
        if (file_) return file_->write(bytes);
        if (const int32_t result = bytes.empty() ? 0 : write_(user_data_, bytes.data(), bytes.size()); result != 0)
            fail(GPUM_ERROR_FAILED, "The output's `write` gave ", result, ".");
    }
    void commit() {
        if (file_) file_->commit();
    }
    void close() {
        if (file_) file_->close();
    }

private:
    gpum_write_callback write_;
    void* user_data_;
    std::optional<platform::OutputFile> file_;
};

} // namespace gpum
