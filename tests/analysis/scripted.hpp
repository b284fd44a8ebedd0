#pragma once

#include <gpumetrics/gpumetrics.hpp>

#include <array>
#include <functional>

// Its time and count come on top of its children's.
struct Pass {
    std::string name;
    double ms = 0;
    uint64_t count = 1; // Of each of the engine's metrics. With GPUM_NO_VALUE they get a status.
    std::vector<Pass> children;
    const char* queue = "graphics";
};

using Script = std::function<std::vector<Pass>(uint32_t frame)>;

// A GPU whose every time and count is given. Lower is better for engine:draws, higher for engine:hits, and neither for
// engine:lights. The host's clock skips ahead by as much as the GPU's.
class ScriptedGpu {
public:
    explicit ScriptedGpu(const char* metrics = "gpu.duration, engine:draws");

    void play(uint32_t frames, const Script& script);

    gpumetrics::Context context{{.disabled_sources = "vulkan,opengl,drm,nvidia,intel,powervr"}};
    gpumetrics::Session session;

private:
    void record(gpum_recorder recorder, const Pass& pass);

    std::vector<uint64_t> slots_ = std::vector<uint64_t>(1U << 18U);
    std::vector<uint64_t> query_slots_ = slots_;
    uint64_t ticks_ = 1;
    uint64_t count_ = 0;
    bool is_uncounted_ = false;
    uint32_t frame_ = 0;
};

// A folder that goes with the object.
class Captures {
public:
    Captures();
    ~Captures();
    Captures(const Captures&) = delete;
    Captures& operator=(const Captures&) = delete;

    std::string path(const std::string& name = "");
    std::string make(uint32_t frames, const Script& script, const char* metrics = "gpu.duration, engine:draws");
    std::string write(const std::string& bytes);

private:
    std::string folder_;
    uint32_t count_ = 0;
};

std::string contents_of(const std::string& path);

// Text that has broken other tools' pages, tables and terminals.
inline const std::array<std::string, 6> hostile_names{"</script><script>document.title='owned'</script><!--",
                                                      "<img src=x onerror=\"document.title='owned'\"> & 'q'",
                                                      "two\nlines\u2028| a | *b* [c](d) @e",
                                                      "=cmd|' /C calc'!A0",
                                                      "\x1b[2J\xC2\x9B\xEF\xBF\xBF]]>",
                                                      "{{data}} __proto__"};
