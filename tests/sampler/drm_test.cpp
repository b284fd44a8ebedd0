// The `drm` source, on files written from the kernel's description of their format.
#include "doubles/host_clock.hpp"
#include "doubles/kernel_files.hpp"
#include "support/sampling.hpp"

#include <sys/fsuid.h>
#include <unistd.h>

#include <bit>
#include <cmath>

using namespace std::chrono_literals;
namespace fs = std::filesystem;

namespace {

constexpr const char* node = "/dev/dri/renderD128";
constexpr const char* address = "0000:03:00.0";
constexpr const char* utilization = "device.utilization";

std::string client(const std::string& driver, int id, const std::string& lines, const std::string& pci = address) {
    return "drm-driver:\t" + driver + "\ndrm-client-id:\t" + std::to_string(id) + "\n" +
           (pci.empty() ? "" : "drm-pdev:\t" + pci + "\n") + lines;
}

// Windows are 100 s long, so that the time that the test itself takes does not show.
std::string busy(const std::string& engine, int64_t seconds) {
    return "drm-engine-" + engine + ":\t" + std::to_string(seconds * 1'000'000'000) + " ns\n";
}

struct Drm : KernelFiles, SkippingTime {
    void start(const std::string& metrics, uint32_t pid = 0) {
        context.emplace(gpum_context_desc{.log_callback = keep_warning,
                                          .log_user_data = &warnings,
                                          .procfs = procfs.c_str(),
                                          .sysfs = sysfs.c_str()});
        sampling.emplace(*context, metrics, gpum_source_desc{.process_id = pid});
    }

    Row tick(std::chrono::nanoseconds window = 100s) {
        skip_time(window);
        return sampling->tick();
    }

    void i915(int pid, int descriptor, int id, int64_t seconds) const {
        open_file(pid, descriptor, node, client("i915", id, busy("render", seconds)));
    }

    std::vector<std::string> warnings;
    std::optional<gpumetrics::Context> context;
    std::optional<Sampling> sampling;
};

struct Intel : Drm {
    Intel() { add_card(0, "i915", address); }
};

Approx percent(double value) { return Approx(value).epsilon(0.02); }

// What root may read does not depend on a file's mode.
struct Unprivileged {
    Unprivileged() { setfsuid(65534); }
    ~Unprivileged() { setfsuid(geteuid()); }
    Unprivileged(const Unprivileged&) = delete;
    Unprivileged& operator=(const Unprivileged&) = delete;
};

} // namespace

TEST_CASE_METHOD(Drm, "each driver's engines and memory are read in its own form") {
    struct Form {
        std::string driver;
        std::string address;
        std::string engine;
        std::string before;
        std::string after;
        uint64_t memory;
    };
    const Form form = GENERATE(
        Form{"i915", address, "video", busy("render", 5) + busy("video", 10) + "drm-engine-capacity-video:\t2\n",
             "drm-engine-capacity-video:\t2\n" + busy("video", 60) + busy("render", 6) +
                 "drm-total-system0:\t9 MiB\ndrm-resident-system0:\t4 MiB\ndrm-resident-stolen-system0:\t1024 KiB\n",
             5 << 20},
        Form{"xe", address, "rcs", "drm-cycles-rcs:\t5000000000\ndrm-total-cycles-rcs:\t7000000000\n",
             "drm-cycles-rcs:\t5000000250\ndrm-total-cycles-rcs:\t7000001000\ndrm-resident-vram0:\t4096\ndrm-resident-"
             "gtt:\t1 MiB\n",
             4096},
        Form{"amdgpu", address, "compute", "pasid:\t32771\ndrm-memory-vram:\t0 KiB\n",
             "drm-memory-vram: \t2048 KiB\ndrm-resident-vram:\t2 MiB\ndrm-memory-gtt: \t64 KiB\n" + busy("compute", 25),
             2 << 20},
        Form{"panfrost", "", "vertex_tiler",
             busy("vertex-tiler", 0) + "drm-cycles-vertex-tiler:\t1\ndrm-maxfreq-vertex-tiler:\t800 MHz\n",
             busy("vertex-tiler", 25) +
                 "drm-cycles-vertex-tiler:\t99\ndrm-total-memory:\t9 KiB\ndrm-resident-memory:\t3 KiB\n",
             3072},
        Form{"panthor", "", "panthor", "drm-engine-panthor:0 ns\n",
             "drm-engine-panthor:25000000000 ns\ndrm-total-memory:7 KiB", 7168},
        Form{"msm", "", "gpu", "drm-engine-gpu:    0 ns\r\n\r\n",
             "drm-engine-gpu:    25000000000 ns  \r\ndrm-resident-memory:  512\r\n", 512},
        Form{"v3d", "", "bin", "drm-engine-bin: \t0 ns\n",
             "drm-engine-bin: \t25000000000 ns\ndrm-resident-memory:\t1\n", 1},
        Form{"newcomer", address, "npu_0", busy("npu-0", 1), busy("npu-0", 26) + "drm-resident-sram:\t2 KiB\n", 2048});
    const bool has_sysfs = GENERATE(true, false);
    CAPTURE(form.driver, has_sysfs);
    if (has_sysfs) add_card(0, form.driver == "msm" ? "msm_dpu" : form.driver, form.address);
    open_file(100, 0, "/dev/null");
    open_file(100, 5, node, client(form.driver, 1, form.before + "drm-total-unused:\t0\n", form.address));
    const std::string engine = "drm:engine." + form.engine + ".utilization";
    start("device.utilization, process.gpu_utilization, process.gpu_memory, " + engine, 100);
    open_file(100, 5, node, client(form.driver, 1, form.after, form.address));
    const Row row = tick();
    for (const std::string& name : {std::string(utilization), engine, std::string("process.gpu_utilization")})
        CHECK(row.number(name) == percent(25));
    CHECK(row.value("process.gpu_memory") == form.memory);
    CHECK(context->devices().size() == 1);
}

TEST_CASE_METHOD(Intel, "a client counts once, however many descriptors and processes share it") {
    const auto write_all = [&](int64_t seconds) {
        i915(100, 5, 1, seconds);
        i915(100, 6, 1, seconds);
        i915(200, 5, 1, seconds);
        i915(300, 9, 2, seconds / 2);
    };
    write_all(0);
    start("device.utilization, drm:clients, process.gpu_utilization", 100);
    write_all(40);
    Row row = tick();
    CHECK(row.value("drm:clients") == 2);
    CHECK(row.number(utilization) == percent(60));
    CHECK(row.number("process.gpu_utilization") == percent(40));

    write_all(60);
    close_file(100, 5);
    open_file(100, 6, "/etc/passwd");
    row = tick();
    CHECK(row.number(utilization) == percent(30));
    CHECK(row.status("process.gpu_utilization") == "partial");
    CHECK(tick().number("process.gpu_utilization") == 0);
    fs::remove_all(procfs + "/100");
    CHECK(tick().status("process.gpu_utilization") == "not_collected");
}

TEST_CASE_METHOD(Intel, "a counter that steps back stands still until it has caught up") {
    i915(100, 5, 1, 100);
    start(utilization);
    i915(100, 5, 1, 90);
    CHECK(tick().number(utilization) == 0);
    i915(100, 5, 1, 130);
    CHECK(tick().number(utilization) == percent(30));
}

TEST_CASE_METHOD(Intel,
                 "a load is its own window's, even after 17 idle hours, and another sampler does not disturb it") {
    i915(100, 5, 1, 0);
    start(utilization);
    Sampling second(*context, utilization);
    const Row idle = tick(17h);
    CHECK(idle.number(utilization) == 0);
    second.tick();
    i915(100, 5, 1, 100);
    const Row loaded = tick();
    CHECK(loaded.number(utilization) == percent(100));
    CHECK(loaded.start_ns == idle.end_ns);
    CHECK(static_cast<double>(loaded.end_ns - loaded.start_ns) == percent(1e11));
    CHECK(tick().number(utilization) == 0);
    CHECK(second.tick().number(utilization) == percent(50));
}

TEST_CASE_METHOD(Intel, "a client that comes or goes with work gives a lower bound, never a spike") {
    i915(100, 5, 1, 0);
    start(utilization);
    i915(100, 5, 1, 10);
    i915(200, 5, 2, 5000);
    Row row = tick();
    CHECK(row.status(utilization) == "partial");
    CHECK(std::bit_cast<double>(row.bits(utilization)) == percent(10));
    i915(200, 5, 2, 5020);
    CHECK(tick().number(utilization) == percent(20));
    fs::remove_all(procfs + "/200");
    CHECK(tick().status(utilization) == "partial");
    CHECK(tick().number(utilization) == 0);
}

TEST_CASE_METHOD(Intel, "among many processes a new one is found at once, and an old one's new file within a round") {
    for (int pid = 1; pid <= 300; ++pid) add_process(pid);
    // The number in loadavg is from the reader's own PID namespace, which need not be this procfs's.
    const bool is_own_procfs = GENERATE(true, false);
    if (is_own_procfs) fs::create_symlink(std::to_string(getpid()), procfs + "/self");
    const auto set_newest = [&](int pid) {
        write(procfs + "/" + std::to_string(pid) + "/status", "Name:\tgame\nTgid:\t" + std::to_string(pid) + "\n");
        write(procfs + "/loadavg", "0.10 0.20 0.30 1/300 " + std::to_string(is_own_procfs ? pid : 7) + "\n");
    };
    set_newest(300);
    for (int descriptor = 0; descriptor < 1000; ++descriptor) open_file(1, descriptor, "/dev/null");
    start("drm:clients");
    tick(100ms);
    i915(310, 5, 1, 0);
    set_newest(310);
    CHECK(tick(100ms).value("drm:clients") == 1);
    i915(250, 5, 2, 0);
    for (int i = 0; i < 25; ++i) tick(100ms);
    CHECK(tick(100ms).value("drm:clients") == 2);
}

TEST_CASE_METHOD(Intel, "processes that may not be read make a total partial, and one that is named an error") {
    i915(100, 5, 1, 0);
    i915(200, 5, 2, 0);
    fs::permissions(root, fs::perms::all);
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
        if (!entry.is_symlink()) fs::permissions(entry, fs::perms::all);
    }
    fs::permissions(procfs + "/200/fdinfo", fs::perms::none);
    {
        const Unprivileged user;
        CHECK_FAILS(PERMISSION_DENIED, "Run as that process's user", start("process.gpu_utilization", 200));
        start("drm:clients, drm:process.clients", 100);
        const Row row = tick();
        CHECK(row.status("drm:clients") == "partial");
        CHECK(row.bits("drm:clients") == 1);
        CHECK(row.value("drm:process.clients") == 1);
    }
    fs::permissions(procfs + "/200/fdinfo", fs::perms::owner_all);
}

TEST_CASE_METHOD(Drm, "a driver that gives no engine times is unsupported, never idle") {
    add_card(0, "panfrost", "");
    add_process(1);
    const bool is_there_at_first = GENERATE(true, false);
    const std::string fdinfo = GENERATE(std::string(), client("panfrost", 1, "drm-resident-memory:\t4 KiB\n", ""));
    if (is_there_at_first) open_file(100, 5, node, fdinfo);
    start(utilization);
    open_file(100, 5, node, fdinfo);
    CHECK(tick().status(utilization) == "unsupported");
    CHECK(warnings.size() == (is_there_at_first ? 1 : 0));
}

TEST_CASE_METHOD(Intel, "a line that makes no sense is left out, and what remains is a lower bound") {
    const std::string junk =
        "drm-engine-copy:\t-5 ns\ndrm-engine-video:\t99999999999999999999 ns\ndrm-engine-:\t1 ns\ndrm-\n:\n"
        "drm-engine-blit:\t5 ms\ndrm-resident-a:\t1 TiB\ndrm-resident-b:\t18446744073709551615 MiB\ndrm-resident:\t1\n";
    open_file(100, 5, node, client("i915", 1, junk + busy("render", 0) + "drm-resident-c:\t8\n"));
    start("drm:engine.*, device.memory_used");
    open_file(100, 5, node, client("i915", 1, junk + busy("render", 50) + "drm-resident-c:\t8\n"));
    const Row row = tick();
    CHECK(row.cells.size() == 2);
    CHECK(row.status("drm:engine.render.utilization") == "partial");
    CHECK(std::bit_cast<double>(row.bits("drm:engine.render.utilization")) == percent(50));
    CHECK(row.status("device.memory_used") == "partial");
    CHECK(row.bits("device.memory_used") == 8);
    open_file(100, 5, node, client("i915", 1, "drm-engine-capacity-render:\t0\n" + busy("render", 60)));
    CHECK(tick().status("drm:engine.render.utilization") == "partial");
}

TEST_CASE_METHOD(Intel, "two GPUs each have their own clients") {
    add_card(1, "i915", "0000:04:00.0");
    add_card(2, "nvidia", "0000:05:00.0");
    i915(100, 5, 1, 0);
    open_file(100, 6, "/dev/dri/renderD129", client("i915", 1, busy("render", 0), "0000:04:00.0"));
    start(utilization);
    const std::vector<gpum_device_info> devices = context->devices();
    REQUIRE(devices.size() == 2);
    CHECK(devices[1].id.pci_bus == 4);
    Sampling second(*context, utilization, {.device = devices[1].id});
    open_file(100, 6, "/dev/dri/renderD129", client("i915", 1, busy("render", 70), "0000:04:00.0"));
    CHECK(tick().number(utilization) == 0);
    CHECK(second.tick().number(utilization) == percent(70));
    fs::remove_all(sysfs + "/class/drm/card1");
    CHECK(second.tick().status(utilization) == "device_lost");
    CHECK(tick().number(utilization) == 0);
}

TEST_CASE_METHOD(Drm, "amdgpu's sensors come in the portable units, and are left alone while it sleeps") {
    add_card(0, "amdgpu", address);
    for (const auto& [file, text] : std::map<std::string, std::string>{{"gpu_busy_percent", "42"},
                                                                       {"mem_info_vram_used", "1073741824"},
                                                                       {"mem_info_vram_total", "17163091968"},
                                                                       {"hwmon/hwmon3/power1_average", "35100000"},
                                                                       {"hwmon/hwmon3/temp1_input", "-5000"},
                                                                       {"hwmon/hwmon3/temp2_input", "61300"},
                                                                       {"hwmon/hwmon3/temp2_label", "junction"},
                                                                       {"hwmon/hwmon3/freq1_input", "2500000000"},
                                                                       {"hwmon/hwmon3/freq2_input", "96000000"},
                                                                       {"hwmon/hwmon3/in0_input", "806"},
                                                                       {"hwmon/hwmon3/fan1_input", "0"}})
        set_sensor(0, file, text);
    start("device.*, drm:temperature.junction, drm:voltage, drm:fan_speed");
    Row row = tick();
    for (const auto& [name, value] : std::map<std::string, double>{{utilization, 42},
                                                                   {"device.memory_used", 1073741824},
                                                                   {"device.memory_total", 17163091968},
                                                                   {"device.power", 35.1},
                                                                   {"device.temperature", -5},
                                                                   {"drm:temperature.junction", 61.3},
                                                                   {"device.clock", 2.5e9},
                                                                   {"device.memory_clock", 96e6},
                                                                   {"drm:voltage", 0.806},
                                                                   {"drm:fan_speed", 0}})
        CHECK(row.number(name) == value);
    CHECK(sampling->source.read(sampling->source.find_metric("device.power")) == 35.1);

    set_sensor(0, "gpu_busy_percent", "655");
    set_sensor(0, "hwmon/hwmon3/power1_average", "");
    row = tick();
    CHECK(row.status(utilization) == "undefined");
    CHECK(row.status("device.power") == "dropped");
    set_sensor(0, "power/runtime_status", "suspended");
    row = tick();
    CHECK(row.status("device.clock") == "not_collected");
    CHECK(row.value("device.memory_used") == 1073741824);
}

TEST_CASE_METHOD(Drm, "Intel's power comes from its energy, and xe's clients are not asked while it sleeps") {
    add_card(0, "xe", address);
    const auto set = [&](int64_t joules, int cycles, int total) {
        set_sensor(0, "hwmon/hwmon1/energy1_input", std::to_string(joules * 1'000'000));
        open_file(
            100, 5, node,
            client("xe", 1,
                   "drm-cycles-rcs:\t" + std::to_string(cycles) + "\ndrm-total-cycles-rcs:\t" + std::to_string(total)));
    };
    set_sensor(0, "tile0/gt0/freq0/act_freq", "1250");
    set(1000, 0, 0);
    start("device.power, drm:energy, device.clock, device.utilization");
    CHECK(std::isnan(sampling->source.read(sampling->source.find_metric("device.power"))));
    set(3000, 250, 1000);
    Row row = tick();
    CHECK(row.number("device.power") == percent(20));
    CHECK(row.number("drm:energy") == 2000);
    CHECK(row.value("device.clock") == 1'250'000'000);
    set(5, 250, 2000);
    CHECK(tick().status("drm:energy") == "disjoint");

    set_sensor(0, "power/runtime_status", "suspended");
    CHECK(tick(17h).status(utilization) == "not_collected");
    set_sensor(0, "power/runtime_status", "active");
    set(6, 500, 1'000'000);
    row = tick();
    for (const char* name : {utilization, "device.power"}) CHECK(row.status(name) == "not_collected");
    set(7, 1500, 1'001'000);
    CHECK(tick().number(utilization) == 100);
}

TEST_CASE_METHOD(Drm, "with no GPU the source says so, and a root that is no folder is refused") {
    CHECK_FAILS(UNSUPPORTED, "There is no GPU in", start("drm:*"));
    CHECK_FAILS(NOT_FOUND, "is not a folder", gpumetrics::Context({.sysfs = "/nonexistent"}));
}

TEST_CASE_METHOD(Intel, "a process that has exited has no figures, even as a zombie or once another has its number") {
    const auto set_stat = [&](const std::string& state, const std::string& started) {
        write(procfs + "/100/stat",
              "100 (a) b c) " + state + " 1 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 " + started + " 0 0\n");
    };
    i915(100, 5, 1, 0);
    set_stat("S", "500");
    write(procfs + "/101/status", "Name:\tthread\nTgid:\t100\n");
    start("drm:process.clients", 101);
    CHECK(tick().value("drm:process.clients") == 1);
    set_stat("Z", "500");
    CHECK(tick().status("drm:process.clients") == "not_collected");
    set_stat("S", "900");
    CHECK(tick().status("drm:process.clients") == "not_collected");
}

TEST_CASE_METHOD(Intel, "a folder with no process is not an idle GPU, and one silent descriptor hides no client") {
    start(utilization);
    CHECK(tick().status(utilization) == "not_collected");
    i915(100, 5, 1, 0);
    for (const int pid : {50, 150}) open_file(pid, 5, node);
    start(utilization);
    i915(100, 5, 1, 30);
    CHECK(tick().number(utilization) == percent(30));
}
