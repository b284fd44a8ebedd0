#include "cli/run.hpp"
#include "doubles/kernel_files.hpp"
#include "nvidia/machine.hpp"
#include "sources/nvidia/nvml_api.hpp"

#include <nlohmann/json.hpp>
#include <nvml.h>

#include <dlfcn.h>

#include <sstream>

namespace {

const std::string stubs = GPUM_TOOLS_DIR "/cuda/targets/x86_64-linux/lib/stubs/";

} // namespace

TEST_CASE("NVIDIA's own stub has every symbol, and its refusal to start is explained") {
    void* const stub = dlopen((stubs + "libnvidia-ml.so").c_str(), RTLD_NOW | RTLD_LOCAL);
    REQUIRE(stub != nullptr);
#define FIND(member, symbol, ...) CHECK(dlsym(stub, #symbol) != nullptr);
    GPUM_NVML_FUNCTIONS(FIND)
    dlclose(stub);

    const KernelFiles folder;
    std::filesystem::create_symlink(stubs + "libnvidia-ml.so", folder.root / "libnvidia-ml.so.1");
    const Outcome outcome = run("sample -m nvidia.nvml:energy", "LD_LIBRARY_PATH=" + folder.root.string());
    CHECK(outcome.status == 2);
    CHECK(contains(outcome.err, "kernel driver is not loaded"));
}

TEST_CASE_METHOD(Nvidia, "NVML's values come in the portable units") {
    machine.clock_reasons = nvmlClocksEventReasonSwPowerCap | nvmlClocksEventReasonGpuIdle;
    Sampling sampling(context, "nvidia.nvml:*");
    const Row row = after(10s, sampling);
    for (const auto& [key, value] : std::map<std::string, double>{{"device.utilization", 87},
                                                                  {"memory_utilization", 34},
                                                                  {"encoder_utilization", 11},
                                                                  {"decoder_utilization", 12},
                                                                  {"device.memory_used", 0x3p30},
                                                                  {"device.memory_total", 80 * 0x1p30},
                                                                  {"memory_reserved", 0x1p30},
                                                                  {"memory_free", 76 * 0x1p30},
                                                                  {"device.clock", 1980e6},
                                                                  {"sm_clock", 1979e6},
                                                                  {"video_clock", 1977e6},
                                                                  {"device.memory_clock", 2619e6},
                                                                  {"device.power", 120.5},
                                                                  {"instant_power", 131.25},
                                                                  {"power_limit", 700},
                                                                  {"device.temperature", 41},
                                                                  {"memory_temperature", 48},
                                                                  {"pcie.sent", 80 * 0x1p20},
                                                                  {"pcie.received", 81 * 0x1p20},
                                                                  {"pcie.width", 16},
                                                                  {"throttle_reasons", 5},
                                                                  {"throttled.power", 1},
                                                                  {"throttled.thermal", 0},
                                                                  {"gpm.sm_activity", 62},
                                                                  {"gpm.tensor", 65},
                                                                  {"gpm.dram", 70},
                                                                  {"process.gpu_memory", 0}}) {
        CAPTURE(key);
        CHECK(row.number("nvidia.nvml:" + key) == value);
    }
    CHECK(row.number("nvidia.nvml:energy") == Approx(1200).epsilon(0.1));
    CHECK(row.status("nvidia.nvml:gpm.nvlink_sent") == "unsupported");
    CHECK(sampling.source.read(sampling.source.find_metric("device.power")) == 120.5);

    const gpum_device_info second = context.devices().at(1);
    CHECK(second.id.pci_bus == 0x19);
    CHECK(second.id.uuid[0] == 0xA1);
    CHECK(second.id.uuid[15] == 0x31);
    CHECK(second.product_id == 0x2330);
    CHECK(Sampling(context, "device.temperature", {.device = second.id}).tick().number("device.temperature") == 42);
}

TEST_CASE_METHOD(Nvidia, "what the GPU or the driver lacks is unsupported, with the reason") {
    machine.has_gpm = false;
    machine.failures["field 82"].error = NVML_ERROR_INVALID_ARGUMENT;
    machine.failures["nvmlDeviceGetPowerUsage"].error = NVML_ERROR_NO_PERMISSION;
    Sampling sampling(context, "nvidia.nvml:pcie.sent");
    for (const auto& [key, reason] : std::map<std::string, std::string>{{"fan_speed", "for this GPU"},
                                                                        {"memory_temperature", "for this GPU"},
                                                                        {"pcie.generation", "too old"},
                                                                        {"gpm.tensor", "Hopper"},
                                                                        {"device.power", "Run as root"}})
        CHECK(contains(
            sampling.source.metric(sampling.source.find_metric(("nvidia.nvml:" + key).c_str())).unsupported_reason,
            reason));
    CHECK(sampling.tick().number("nvidia.nvml:pcie.sent") == 102'400);
}

TEST_CASE_METHOD(Nvidia, "each failure of NVML to start has its own reason") {
    const auto [error, availability, reason] = GENERATE(table<int, gpum_availability, std::string>(
        {{NVML_ERROR_DRIVER_NOT_LOADED, GPUM_UNAVAILABLE_NO_DEVICE, "not loaded"},
         {NVML_ERROR_NO_PERMISSION, GPUM_UNAVAILABLE_PERMISSION_DENIED, "may not open"},
         {NVML_ERROR_LIB_RM_VERSION_MISMATCH, GPUM_UNAVAILABLE_UNSUPPORTED, "different versions"},
         {NVML_ERROR_UNKNOWN, GPUM_UNAVAILABLE_UNSUPPORTED, "error 999"}}));
    machine.failures["nvmlInit_v2"].error = error;
    CHECK(provider("nvidia.nvml").availability == availability);
    CHECK(contains(provider("nvidia.nvml").reason, reason));
    CHECK(machine.calls.size() == 1);
}

TEST_CASE_METHOD(Nvidia, "only what was selected is asked for, of only that GPU, and once") {
    Sampling temperature(context, "device.temperature");
    Sampling memory(context, "device.memory_used, device.memory_total");
    machine.calls.clear();
    temperature.tick();
    memory.tick();
    CHECK(machine.calls == std::vector<std::string>{"nvmlDeviceGetTemperatureV 0", "nvmlDeviceGetMemoryInfo_v2 0"});
}

TEST_CASE_METHOD(Nvidia, "GPM's snapshots are over 100 ms apart at any period, and no further than need be") {
    const std::string span = "nvidia.nvml:gpm.sm_occupancy";
    Sampling sampling(context, span);
    for (int i = 0; i < 30; ++i) {
        const Row row = after(30ms, sampling);
        if (i >= 3) CHECK(row.number(span) < 1);
    }
    after(17h, sampling);
    CHECK(after(5s, sampling).number(span) == Approx(5).margin(1));

    machine.failures["nvmlGpmSampleGet"].error = NVML_ERROR_NO_PERMISSION;
    CHECK(after(50s, sampling).status(span) == "dropped");
    machine.failures.clear();
    CHECK(after(5s, sampling).status(span) == "not_collected");
    CHECK(after(5s, sampling).number(span) == Approx(5).margin(1));
}

TEST_CASE_METHOD(Nvidia, "a failed reading costs only its own value, and a lost GPU only its own sampler") {
    Sampling first(context, "nvidia.nvml:energy, device.power");
    Sampling second(context, "device.power", {.device = context.devices().at(1).id});
    machine.failures["nvmlDeviceGetTotalEnergyConsumption"].error = NVML_ERROR_TIMEOUT;
    const Row row = after(100s, first);
    CHECK(row.status("nvidia.nvml:energy") == "dropped");
    CHECK(row.number("device.power") == 120.5);
    machine.failures.clear();
    CHECK(after(100s, first).status("nvidia.nvml:energy") == "not_collected");
    CHECK(after(100s, first).number("nvidia.nvml:energy") == Approx(12'000).epsilon(0.02));

    machine.failures["*"] = {NVML_ERROR_GPU_IS_LOST, 0, 0};
    CHECK(first.tick().status("device.power") == "device_lost");
    CHECK_FAILS(DEVICE_LOST, "lost", first.sampler.tick());
    CHECK(second.tick().number("device.power") == 120.5);
}

TEST_CASE_METHOD(FreshMachine, "a process's figures are its own, and not 0 where NVML may know it by another number") {
    const bool is_in_container = GENERATE(false, true);
    const KernelFiles files;
    files.add_process(77);
    std::filesystem::create_directories(files.procfs + "/1/ns");
    std::filesystem::create_symlink(is_in_container ? "pid:[4026532500]" : "pid:[4026531836]",
                                    files.procfs + "/1/ns/pid");
    const gpumetrics::Context context({.procfs = files.procfs.c_str()});
    Sampling sampling(context, "process.gpu_*", {.process_id = 77});
    CHECK(sampling.tick().number("process.gpu_utilization") == 0);

    for (uint32_t pid = 1000; pid < 1300; ++pid) machine.processes.push_back({pid, 1, 1});
    Row row = sampling.tick();
    for (const char* name : {"process.gpu_memory", "process.gpu_utilization"})
        CHECK(row.status(name) == (is_in_container ? "unsupported" : "valid"));
    machine.processes.push_back({77, 5000, 63});
    row = sampling.tick();
    CHECK(row.value("process.gpu_memory") == 5000);
    CHECK(row.number("process.gpu_utilization") == 63);
    machine.processes.back().bytes = NVML_VALUE_NOT_AVAILABLE;
    CHECK(sampling.tick().status("process.gpu_memory") == "unsupported");
    std::filesystem::remove_all(files.procfs + "/77");
    CHECK(sampling.tick().status("process.gpu_utilization") == "not_collected");
}

TEST_CASE("sample exits with 1 when a GPU is lost, after the other has given all its samples") {
    const Outcome outcome = run("sample -m device.temperature --all-devices --period 2ms --count 10",
                                "NVIDIA_DOUBLE_FAILS='nvmlDeviceGetTemperatureV 15 3 0'");
    CHECK(outcome.status == 1);
    CHECK(contains(outcome.err, "(0000:18:00.0) is lost"));
    std::map<std::string, std::vector<nlohmann::json>> samples;
    std::istringstream lines(outcome.out);
    for (std::string line; std::getline(lines, line);) {
        const auto sample = nlohmann::json::parse(line);
        samples[sample.at("device_id")].push_back(sample);
    }
    CHECK(samples["0000:19:00.0"].size() == 10);
    REQUIRE(samples["0000:18:00.0"].size() == 3);
    CHECK(samples["0000:18:00.0"].back().at("status").at("device.temperature") == "device_lost");
    CHECK(run("sample -m device.temperature --period 2ms --count 1",
              "NVIDIA_DOUBLE_FAILS='nvmlDeviceGetTemperatureV 15 1 0'")
              .status == 1);
}
