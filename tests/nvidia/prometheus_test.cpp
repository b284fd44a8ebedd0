// `gpumetrics serve` under the real Prometheus.
#include "cli/run.hpp"
#include "cli/server.hpp"
#include "doubles/kernel_files.hpp"

#include <nlohmann/json.hpp>

namespace {

const std::string tools = GPUM_TOOLS_DIR "/prometheus/";

void check_with_promtool(const KernelFiles& files, const std::string& text) {
    KernelFiles::write(files.root / "scrape/metrics.txt", text);
    const Outcome outcome =
        run("--version && " + tools + "promtool check metrics <" + (files.root / "scrape/metrics.txt").string());
    INFO(outcome.out << outcome.err);
    CHECK(outcome.status == 0);
}

} // namespace

TEST_CASE("promtool accepts every metric of every sensor source") {
    const KernelFiles files;
    files.add_card(0, "amdgpu", "0000:03:00.0");
    for (const char* file : {"power1_input", "energy1_input", "temp1_input", "freq1_input", "in0_input", "fan1_input"})
        files.set_sensor(0, std::string("hwmon/hwmon0/") + file, "1000");
    files.set_sensor(0, "product_name", "A \"quoted\" \\ name");
    files.open_file(9, 4, "/dev/dri/renderD128",
                    "drm-driver:\tamdgpu\ndrm-client-id:\t1\ndrm-total-vram:\t1\ndrm-shared-vram:\t1\n");
    const std::string source = GENERATE("nvidia.nvml", "drm", "simulated");
    const Server server("--period 110ms --pid 9 -m '" + source + ":*' --procfs " + files.procfs + " --sysfs " +
                            files.sysfs,
                        "GPUMETRICS_DISABLE=");
    check_with_promtool(files, server.scrape_until("hw_power_watts"));
}

TEST_CASE("Prometheus scrapes both GPUs, from a server that stays small") {
    const KernelFiles files;
    const Server server("-m nvidia.nvml:* --period 110ms");
    KernelFiles::write(files.root / "config/prometheus.yml",
                       "global: {scrape_interval: 1s}\nscrape_configs:\n- job_name: gpus\n  static_configs:\n  - "
                       "targets: ['127.0.0.1:" +
                           std::to_string(server.port) + "']\n");
    const Background prometheus(tools + "prometheus --web.listen-address=127.0.0.1:0 --config.file=" +
                                (files.root / "config/prometheus.yml").string() +
                                " --storage.tsdb.path=" + (files.root / "data").string());
    const int port = prometheus.port_after("msg=\"Listening on\" address=127.0.0.1:");
    const auto query = [&](const std::string& expression) {
        nlohmann::json results;
        wait_until([&] {
            const std::string answer = http_get(port, "/api/v1/query?query=" + expression);
            if (contains(answer, " 200 "))
                results = nlohmann::json::parse(answer.substr(answer.find("\r\n\r\n"))).at("data").at("result");
            return results.size() == 2;
        });
        return std::stod(results.at(0).at("value").at(1).get<std::string>());
    };
    CHECK(query("hw_gpu_utilization_ratio%7Bhw_gpu_task=%22general%22%7D") == 0.87);
    CHECK(query("hw_gpu_memory_limit_bytes%7Bhw_name=%22H100%20double%22%7D") == 80 * 0x1p30);
    CHECK(query("irate(hw_energy_joules_total%5B1m%5D)") == Approx(120).epsilon(0.5));
    if (!is_sanitized) CHECK(server.peak_resident_kib() < 19'000);
}
