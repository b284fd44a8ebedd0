// `gpumetrics sample` and `gpumetrics serve`.
#include "cli/run.hpp"
#include "cli/server.hpp"
#include "doubles/kernel_files.hpp"

#include <nlohmann/json.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <deque>

using nlohmann::json;

namespace {

struct TwoCards : KernelFiles {
    TwoCards() {
        for (const int card : {0, 1}) {
            add_card(card, "amdgpu", "0000:0" + std::to_string(3 + card) + ":00.0");
            set_sensor(card, "gpu_busy_percent", std::to_string(40 + card));
            set_sensor(card, "mem_info_vram_used", "1024");
            set_sensor(card, "mem_info_vram_total", "4096");
        }
        add_process(1);
        set_sensor(0, "product_name", "=Radeon \"X\", 16\\32");
        set_sensor(1, "hwmon/hwmon0/temp1_input", "55000");
    }

    std::string roots = " --procfs " + procfs + " --sysfs " + sysfs;
};

constexpr const char* second_card = R"({hw_id="0000:04:00.0",hw_name="amdgpu GPU 0000:04:00.0")";

} // namespace

TEST_CASE("sample prints JSON lines when it is not on a terminal") {
    const Outcome outcome =
        run("sample -m simulated:triangles,simulated:pixels -m ' simulated:TEXELS' --period ' 2 MS' --count 1");
    REQUIRE(outcome.status == 0);
    const json line = json::parse(outcome.out);
    CHECK(line.at("type") == "sample");
    CHECK(line.at("device") == "simulated");
    CHECK(line.at("end_ns").get<int64_t>() - line.at("start_ns").get<int64_t>() >= 2'000'000);
    CHECK(line.at("values") ==
          json{{"simulated:triangles", 20'000}, {"simulated:pixels", 2'073'600}, {"simulated:texels", nullptr}});
    CHECK(line.at("status") == json{{"simulated:texels", "not_in_this_pass"}});
    CHECK(run_json("sample -m simulated:pixels --period 1ms --count 7").size() == 7);
    CHECK(run("sample -m simulated:pixels --period 1ms | head -n 2 | wc -l").out == "2\n");
}

TEST_CASE("sample draws over its own table on a terminal") {
    const Outcome outcome = run("--version >/dev/null; script -qec \"'" GPUM_CLI_FILE
                                "' sample -m simulated:device.* --period 60ms --count 2\" /dev/null </dev/null");
    CHECK(outcome.status == 0);
    for (const char* text : {"75%", "2 GiB", "1.50 GHz", "\x1b[8F"}) CHECK(contains(outcome.out, text));
}

TEST_CASE("sample and serve name the mistake in a command") {
    const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
        {"sample -m simulated:pixels --period 100", "a number and a unit"},
        {"sample -m simulated:pixels --period 1us", "from 100us to 24h"},
        {"sample -m simulated:pixels --period nans", "from 100us to 24h"},
        {"sample -m simulated:pixels --count 0", "--count"},
        {"sample -m simulated:pixels --count -1", "--count"},
        {"sample -m process:* --pid 2000000000", "There is no process 2000000000"},
        {"sample -m vulkan:gpu.duration", "does not measure over time"},
        {"sample -m cpu.duration", "measured per scope"},
        {"sample --procfs /nonexistent", "is not a folder"},
        {"serve -m simulated:pixels --listen 127.0.0.1", "is not an address such as"},
        {"serve -m simulated:pixels --listen 127.0.0.1:65536", "is not an address such as"},
    }));
    const Outcome outcome = run(arguments);
    CAPTURE(arguments, outcome.err);
    CHECK(outcome.status == 2);
    CHECK(outcome.out.empty());
    CHECK(contains(outcome.err, cause));
}

TEST_CASE_METHOD(TwoCards, "sample takes the first device, a chosen one, or all, and text stays text in CSV") {
    CHECK(run_json("sample --count 1 --period 1ms" + roots).at(0).at("values").at("device.utilization") == 40);
    CHECK(run_json("sample --count 1 --period 1ms --device 1" + roots).at(0).at("values").at("device.temperature") ==
          55);
    const Outcome csv = run("sample --count 1 --period 1ms --all-devices --format csv" + roots);
    CHECK(csv.out.starts_with("start_ns,end_ns,device,device_id,device.utilization,device.memory_used,device.memory_"
                              "total,device.temperature,status\n"));
    CHECK(contains(csv.out, R"(,"'=Radeon ""X"", 16\32",0000:03:00.0,40.0,1024,4096,,device.temperature=unsupported)"));
    CHECK(contains(csv.out, ",0000:04:00.0,41.0,1024,4096,55.0,\n"));
}

TEST_CASE_METHOD(TwoCards, "serve gives OpenTelemetry's names in base units, in little memory") {
    Server server("-m 'device.*, drm:engine.gfx.utilization, half[ms] = device.utilization / 2' --period 20ms" + roots);
    const std::string card = second_card;
    const std::string text = server.scrape_until("hw_temperature_celsius" + card + "} 55\n");
    for (const std::string& line :
         {"hw_gpu_utilization_ratio" + card + R"(,hw_gpu_task="general"} 0.41)",
          "hw_gpu_memory_usage_bytes" + card + "} 1024", "hw_gpu_memory_utilization_ratio" + card + "} 0.25",
          "gpumetrics_up" + card + "} 1",
          "gpumetrics_drm_engine_gfx_utilization_ratio" + card + R"(,metric="drm:engine.gfx.utilization"} 0)",
          "gpumetrics_half_seconds" + card + R"(,metric="half"} 0.0205)"})
        CHECK(contains(text, line + "\n"));
    CHECK(contains(text, R"(hw_name="=Radeon \"X\", 16\\32")"));
    CHECK(http_get(server.port, "/").starts_with("HTTP/1.1 404"));
    CHECK(contains(run("serve -m simulated:pixels --listen :" + std::to_string(server.port)).err,
                   "Address already in use"));
    if (!is_sanitized) CHECK(server.peak_resident_kib() < 19'000);
    CHECK(server.stop() == 0);
}

TEST_CASE_METHOD(TwoCards, "serve drops a lost or stuck device's values, and the other device goes on") {
    Server server("--period 20ms" + roots);
    const std::string card = second_card;
    static_cast<void>(server.scrape_until("hw_temperature_celsius"));
    set_sensor(1, "gpu_busy_percent", "655");
    CHECK(!contains(server.scrape_until(R"(metric="device.utilization",status="undefined"} 1)"),
                    "hw_gpu_utilization_ratio" + card));

    // Opening a pipe waits for a writer, as a call into a hung driver would.
    const std::string sensor = sysfs + "/class/drm/card1/device/gpu_busy_percent";
    const std::string pipe = root / "pipe";
    REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
    std::filesystem::create_hard_link(pipe, root / "link");
    std::filesystem::rename(root / "link", sensor);
    std::string text = server.scrape_until("gpumetrics_up" + card + "} 0");
    CHECK(!contains(text, "hw_temperature_celsius"));
    set_sensor(1, "gpu_busy_percent", "10");
    close(open(pipe.c_str(), O_WRONLY));
    CHECK(contains(server.scrape_until("gpumetrics_up" + card + "} 1"), "hw_temperature_celsius"));

    std::filesystem::rename(sysfs + "/class/drm/card1", root / "gone");
    wait_until([&] { return contains(server.errors(), "(0000:04:00.0) is lost"); });
    set_sensor(0, "gpu_busy_percent", "99");
    text = server.scrape_until("} 0.99\n");
    CHECK(contains(text, "gpumetrics_up" + card + "} 0"));
    CHECK(!contains(text, "hw_temperature_celsius"));
    CHECK(server.stop() == 1);
}

TEST_CASE("serve bounds the size and the time of a request, and answers others meanwhile") {
    const Server server("-m simulated:device.power --period 10ms");
    static_cast<void>(server.scrape_until("hw_power_watts"));
    const std::string start =
        GENERATE("GET /", "GET /metrics HTTP/1.1\r\n", "POST /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n");
    const Connection endless(server.port);
    REQUIRE(endless.send(start));
    const std::string more =
        start.ends_with("1\r\n") ? "X: " + std::string(1000, 'y') + "\r\n" : std::string(1005, 'f');
    int sent = 0;
    while (sent < 100'000 && endless.send(more)) ++sent;
    CHECK(sent < 100'000);

    std::deque<Connection> silent;
    for (int i = 0; i < 9; ++i) silent.emplace_back(server.port);
    CHECK(contains(http_get(server.port, "/metrics"), "hw_power_watts"));
    CHECK(!contains(silent.front().receive(), "200"));
    if (!is_sanitized) CHECK(server.peak_resident_kib() < 19'000);
}

TEST_CASE_METHOD(TwoCards, "a counter that misses windows keeps its labels, and the gaps are counted") {
    set_sensor(1, "hwmon/hwmon0/energy1_input", "1000000");
    const Server server("-m drm:energy --period 20ms" + roots);
    const std::string gaps = std::string("gpumetrics_metric_gaps_total") + second_card + R"(,metric="drm:energy"} )";
    CHECK(contains(server.scrape_until("hw_energy_joules_total"), gaps + "0\n"));
    set_sensor(1, "hwmon/hwmon0/energy1_input", "11000000");
    static_cast<void>(server.scrape_until(R"(hw_type="gpu"} 10)"));
    set_sensor(1, "hwmon/hwmon0/energy1_input", "");
    static_cast<void>(server.scrape_until(R"(status="dropped")"));
    set_sensor(1, "hwmon/hwmon0/energy1_input", "111000000");
    CHECK(!contains(server.scrape_until(R"(hw_type="gpu"} 10)"), gaps + "0\n"));
}

TEST_CASE_METHOD(TwoCards, "sample finds the device that has the selection, and follows a process on every device") {
    CHECK(run_json("sample -m device.temperature --count 1 --period 1ms" + roots).at(0).at("device_id") ==
          "0000:04:00.0");
    open_file(200, 5, "/dev/dri/renderD129",
              "drm-driver:\tamdgpu\ndrm-pdev:\t0000:04:00.0\ndrm-client-id:\t1\ndrm-memory-vram:\t4 KiB\n");
    const Outcome table = run("sample --pid 0200 --count 1 --period 1ms --format table" + roots + " | tr -s ' '");
    CHECK(contains(table.out, "\n 0000:03:00.0 0000:04:00.0\n"));
    CHECK(contains(table.out, "process.gpu_memory 0 bytes 4 KiB\n"));
    CHECK(contains(table.out, "device.temperature unsupported 55 °C\n"));
    CHECK(table.out.find("device.utilization") == table.out.rfind("device.utilization"));
}
