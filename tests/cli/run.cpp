#include "cli/run.hpp"

#include <nlohmann/json.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

using nlohmann::json;

namespace {

std::string take_file(const std::filesystem::path& path) {
    std::ifstream file(path);
    const std::string text{std::istreambuf_iterator<char>(file), {}};
    std::filesystem::remove(path);
    return text;
}

} // namespace

Outcome run_shell(const std::string& line) {
    const std::string stem = std::filesystem::temp_directory_path() / ("gpumetrics-cli-" + std::to_string(getpid()));
    const std::string command = "{ " + line + "; } >'" + stem + ".out' 2>'" + stem + ".err'";
    // NOLINTNEXTLINE(bugprone-command-processor): the tests are about what a shell sees
    const int status = std::system(command.c_str());
    return {WEXITSTATUS(status), take_file(stem + ".out"), take_file(stem + ".err")};
}

Outcome run(const std::string& arguments, const std::string& environment) {
    return run_shell(environment + " '" GPUM_CLI_FILE "' " + arguments);
}

json run_json(const std::string& arguments, const std::string& environment) {
    const Outcome outcome = run(arguments + " --format json", environment);
    INFO(arguments << ": " << outcome.err);
    REQUIRE(outcome.status == 0);
    return json::parse(outcome.out);
}

std::vector<std::string> field_of(const json& rows, const char* field) {
    std::vector<std::string> values;
    for (const json& row : rows) values.push_back(row.at(field));
    return values;
}
