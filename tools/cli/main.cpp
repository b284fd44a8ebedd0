#include "commands.hpp"

#include <CLI/CLI.hpp>

#include <iostream>
#include <map>

namespace cli {
namespace {

constexpr int exit_failure = 1;
constexpr int exit_usage = 2;

// Checks a word in any letter case, with a message that lists the choices.
template <class Value> CLI::Validator one_of(const std::map<std::string, Value>& choices) {
    std::string words;
    for (const auto& [word, value] : choices) words += (words.empty() ? "" : "|") + word;
    return CLI::Validator(
        [=](std::string& given) -> std::string {
            const auto found = choices.find(CLI::detail::to_lower(CLI::detail::trim_copy(given)));
            if (found == choices.end()) return "'" + given + "' is not one of " + words;
            given = std::to_string(static_cast<uint32_t>(found->second));
            return "";
        },
        words);
}

CLI::App& add_command(CLI::App& app, const char* name, const char* description, CommonOptions& common) {
    const std::map<std::string, Format> formats{
        {"table", Format::table}, {"json", Format::json}, {"jsonl", Format::jsonl}, {"csv", Format::csv}};
    CLI::App& command = *app.add_subcommand(name, description);
    command.add_option("--format", common.format, "Default: table")->transform(one_of(formats))->type_name("");
    command.add_option("--device", common.device, "A device's index in `doctor`. Default: 0")->type_name("N");
    return command;
}

void log_warning(void* /*user_data*/, gpum_log_level level, const char* message) {
    // Errors reach the user as exceptions.
    if (level == GPUM_LOG_WARNING) std::cerr << "gpumetrics: " << message << '\n';
}

int run(int argc, char** argv) {
    CLI::App app("Shows the GPUs, and what can be measured on them.", "gpumetrics");
    app.set_version_flag("--version", std::string("gpumetrics ") + gpum_version_string());
    app.require_subcommand(0, 1);
    CommonOptions common;

    const CLI::App& doctor_command =
        add_command(app, "doctor", "Show the devices, and whether each source can start", common);

    ListOptions list_options;
    std::map<std::string, gpum_category> categories;
    for (gpum_category bit = 1; bit <= GPUM_CATEGORY_TIMESTAMP; bit <<= 1U) categories[gpum_category_string(bit)] = bit;
    CLI::App& list_command = add_command(app, "list", "List metrics", common);
    list_command.add_option("PATTERN", list_options.pattern, "Part of a name, or a pattern with *")->type_name("");
    list_command.add_option("--source", list_options.source, "One source, such as vulkan or simulated")
        ->type_name("NAME");
    list_command.add_option("--category", list_options.categories, "Keep these categories")
        ->transform(one_of(categories))
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("");
    list_command.add_flag("--prototypes", list_options.prototypes, "List prototypes and their options instead");
    list_command.add_flag("--all", list_options.all,
                          "Include expert groups, and metrics that the device cannot measure");

    std::string metric;
    CLI::App& describe_command = add_command(app, "describe", "Show one metric or prototype", common);
    describe_command.add_option("METRIC", metric, "A URI or a portable name")->required()->type_name("");

    PlanOptions plan_options;
    const std::map<std::string, gpum_pass_mode> modes{
        {"rotate", GPUM_PASSES_ROTATE}, {"replay", GPUM_PASSES_REPLAY}, {"resubmit", GPUM_PASSES_RESUBMIT}};
    const std::map<std::string, gpum_graphics_api> apis{{"vulkan", GPUM_GRAPHICS_VULKAN},
                                                        {"opengl", GPUM_GRAPHICS_OPENGL}};
    CLI::App& plan_command = add_command(app, "plan", "Show the passes that a selection needs, and why", common);
    plan_command.add_option("-m,--metrics", plan_options.metrics, "A selection. It may be given several times")
        ->required()
        ->allow_extra_args(false)
        ->type_name("SELECTION");
    plan_command.add_option("--mode", plan_options.mode, "Default: rotate")->transform(one_of(modes))->type_name("");
    plan_command.add_option("--api", plan_options.api, "Whose sources supply portable names")
        ->transform(one_of(apis))
        ->type_name("");

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : exit_usage;
    }

    const gpumetrics::Context context({.log_callback = log_warning});
    if (doctor_command.parsed()) {
        doctor(context, common);
    } else if (list_command.parsed()) {
        CLI::detail::trim(list_options.pattern);
        list(context, common, list_options);
    } else if (describe_command.parsed()) {
        describe(context, common, metric);
    } else if (plan_command.parsed()) {
        plan(context, common, plan_options);
    } else {
        std::cerr << app.help();
        return exit_usage;
    }
    if (!std::cout.flush() && errno != EPIPE)
        throw std::system_error(errno, std::generic_category(), "Cannot write the output");
    return 0;
}

int report(std::string_view message, int status) {
    // The library's messages start with the C function, which means nothing on a command line.
    if (message.starts_with("gpum_")) message.remove_prefix(message.find(' ') + 1);
    std::cerr << "gpumetrics: " << message << '\n';
    return status;
}

} // namespace
} // namespace cli

int main(int argc, char** argv) {
    try {
        return cli::run(argc, argv);
    } catch (const cli::UsageError& error) {
        return cli::report(error.what(), cli::exit_usage);
    } catch (const gpumetrics::Error& error) {
        const gpum_result code = error.code();
        const bool is_failure =
            code == GPUM_ERROR_FAILED || code == GPUM_ERROR_OUT_OF_MEMORY || code == GPUM_ERROR_DEVICE_LOST;
        return cli::report(error.what(), is_failure ? cli::exit_failure : cli::exit_usage);
    } catch (const std::exception& error) {
        return cli::report(error.what(), cli::exit_failure);
    }
}
