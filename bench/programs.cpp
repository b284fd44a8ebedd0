#include "programs.hpp"

#include "timing.hpp"

#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>

namespace {

class Folder {
public:
    Folder() { std::filesystem::create_directories(path); }
    ~Folder() {
        std::error_code ignored;
        std::filesystem::remove_all(path, ignored);
    }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;

    // Gives the time that it took.
    [[nodiscard]] double run(const std::string& command) const {
        const double start = clock_ns(CLOCK_MONOTONIC);
        const std::string line =
            "cd '" + path.string() + "' && XDG_RUNTIME_DIR=$PWD " + command + " >out 2>err || ! cat err >&2";
        // NOLINTNEXTLINE(bugprone-command-processor)
        if (std::system(line.c_str()) != 0) throw std::runtime_error("This failed: " + command);
        return clock_ns(CLOCK_MONOTONIC) - start;
    }

    const std::filesystem::path path =
        std::filesystem::temp_directory_path() / ("gpumetrics-bench-" + std::to_string(getpid()));
};

const std::string measured = "'" GPUM_CLI_FILE "' run -o a.gpum -- ";

} // namespace

FrameCost measure_slow_frames(const std::string& api, int passes) {
    const Folder folder;
    static_cast<void>(folder.run(measured + "'" GPUM_PAIRED_FRAMES_FILE "' " + api + " " + std::to_string(passes)));
    double plain = 0;
    double added = 0;
    double floor = 0;
    double background = 0;
    if (!(std::ifstream(folder.path / "out") >> plain >> added >> floor >> background))
        throw std::runtime_error("The frames were not timed.");
    return {100 * added / plain, 100 * floor / plain, 100 * background / plain};
}

CubeCost measure_vkcube() {
    constexpr int turns = 11;
    constexpr int few = 20;
    constexpr int many = 1020;
    const Folder folder;
    const std::array<std::string, 3> launchers{"", measured,
                                               "MANGOHUD=1 MANGOHUD_CONFIG=output_folder=$PWD,autostart_log=1 "};
    std::array<std::vector<double>, 3> frame_us;
    for (int turn = 0; turn < turns; ++turn) {
        for (size_t i = 0; i < launchers.size(); ++i) {
            const auto time_of = [&](int frames) {
                // MangoHud 0.6 crashes now and then.
                for (int retries = launchers[i].starts_with("MANGOHUD") ? 3 : 0;; --retries) {
                    try {
                        return folder.run(launchers[i] + "vkcube --c " + std::to_string(frames));
                    } catch (const std::runtime_error&) {
                        if (retries == 0) throw;
                    }
                }
            };
            const double us = (time_of(many) - time_of(few)) / (many - few) / 1000;
            frame_us[i].push_back(i == 0 ? us : us - frame_us[0].back());
        }
    }
    return {median(frame_us[0]), median(frame_us[1]), median(frame_us[2])};
}
