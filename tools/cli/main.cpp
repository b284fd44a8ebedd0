#include "commands.hpp"

#include <CLI/CLI.hpp>

#include <unistd.h>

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

// The parser would take a leading zero for octal.
std::string parse_positive(std::string& given) {
    const std::string digits = CLI::detail::trim_copy(given);
    const size_t first = digits.find_first_not_of('0');
    if (first == std::string::npos || digits.find_first_not_of("0123456789") != std::string::npos)
        return "'" + given + "' is not a whole number above 0";
    given = digits.substr(first);
    return "";
}

// A number times the worth of the unit that follows it.
std::optional<double> in_units(const std::string& given, const std::map<std::string, double>& units) {
    char* end = nullptr;
    const double number = std::strtod(given.c_str(), &end);
    const auto unit = units.find(CLI::detail::to_lower(CLI::detail::trim_copy(end)));
    if (end == given.c_str()) return std::nullopt;
    if (unit != units.end()) return number * unit->second;
    return number == 0 && CLI::detail::trim_copy(end).empty() ? std::optional(0.0) : std::nullopt;
}

std::optional<double> in_nanoseconds(const std::string& given) {
    return in_units(given, {{"ns", 1},
                            {"us", 1e3},
                            {"µs", 1e3},
                            {"μs", 1e3},
                            {"ms", 1e6},
                            {"s", 1e9},
                            {"m", 6e10},
                            {"min", 6e10},
                            {"h", 3.6e12}});
}

// Gives nanoseconds.
std::string parse_period(std::string& given) {
    const std::optional<double> time = in_nanoseconds(given);
    if (!time) return "'" + given + "' is not a number and a unit, such as 100ms or 2s";
    const double ns = *time;
    const bool is_in_range = ns >= 1e5 && ns <= 8.64e13;
    if (!is_in_range) return "'" + given + "' is not from 100us to 24h";
    given = std::to_string(std::llround(ns));
    return "";
}

CLI::App& add_command(CLI::App& app, const char* name, const char* description, CommonOptions& common) {
    CLI::App& command = *app.add_subcommand(name, description);
    command.add_option("--device", common.device, "A device's index in `doctor`")->type_name("N");
    command.add_option("--procfs", common.procfs, "Default: /proc")->type_name("DIR");
    command.add_option("--sysfs", common.sysfs, "Default: /sys")->type_name("DIR");
    return command;
}

CLI::App& with_format(CLI::App& command, Format& format, const char* description = "Default: table") {
    const std::map<std::string, Format> formats{
        {"table", Format::table}, {"json", Format::json}, {"jsonl", Format::jsonl}, {"csv", Format::csv}};
    command.add_option("--format", format, description)->transform(one_of(formats))->type_name("");
    return command;
}

CLI::App& add_catalog_command(CLI::App& app, const char* name, const char* description, CommonOptions& common) {
    CLI::App& command = with_format(add_command(app, name, description, common), common.format);
    command.add_option("--chip", common.chip, "An NVIDIA chip such as GH100, in place of a device")
        ->type_name("NAME")
        ->excludes("--device");
    return command;
}

CLI::Option* add_selection(CLI::App& command, std::vector<std::string>& metrics, const char* description) {
    return command.add_option("-m,--metrics", metrics, description)->allow_extra_args(false)->type_name("SELECTION");
}

CLI::App& with_sampling(CLI::App& command, SamplingOptions& options, const char* default_period) {
    add_selection(command, options.metrics, "A selection. It may be given several times. Default: device.*");
    command.add_option("--period", options.period_ns, default_period)
        ->transform(CLI::Validator(parse_period, ""))
        ->type_name("TIME");
    command.add_option("--pid", options.pid, "The process that process.* metrics are of")
        ->transform(CLI::Validator(parse_positive, ""))
        ->type_name("P");
    return command;
}

std::string parse_frames(std::string& given) {
    if (CLI::detail::trim_copy(given) == "0") return "";
    const std::string problem = parse_positive(given);
    return problem.empty() && given.size() > 12 ? "'" + given + "' has more than 12 digits" : problem;
}

CLI::App& add_run_command(CLI::App& app, RunOptions& options) {
    CLI::App& command = *app.add_subcommand("run", "Measure an unmodified Vulkan or GL program");
    const std::map<std::string, uint32_t> boundaries{
        {"frame", GPUM_BOUNDARY_FRAME}, {"region", GPUM_BOUNDARY_REGION}, {"draw", GPUM_BOUNDARY_DRAW}};
    command.add_option("-o,--output", options.output, "The capture to write")->required()->type_name("FILE.gpum");
    add_selection(command, options.metrics, "A selection. It may be given several times. Default: gpu.duration");
    command.add_option("--per", options.per, "The finest scopes. Default: region")
        ->transform(one_of(boundaries))
        ->type_name("");
    command.add_option("--warmup", options.warmup, "Leave out this many frames first")
        ->transform(CLI::Validator(parse_frames, ""))
        ->type_name("N");
    command.add_option("--frames", options.frames, "End the program once this many are captured")
        ->transform(CLI::Validator(parse_frames, ""))
        ->check(CLI::Validator(parse_positive, ""))
        ->type_name("N");
    command.add_option("--frame-end", options.frame_end, "What ends a frame. Default: auto")
        ->transform(CLI::IsMember({"auto", "present", "submit"}, CLI::ignore_case))
        ->type_name("");
    command.add_option("--period", options.period_ns, "Of time-based metrics. Default: 100ms")
        ->transform(CLI::Validator(parse_period, ""))
        ->type_name("TIME");
    command.allow_extras();
    command.footer("The program and its arguments come last: gpumetrics run -o a.gpum -- ./game --level 2");
    return command;
}

// CLI11 would read a program's arguments as lists and subcommands, so it never sees those after "--".
std::vector<std::string> take_program(int& argc, char** argv) {
    if (argc < 2 || std::string_view(argv[1]) != "run") return {};
    char** const end = argv + argc;
    char** const dashes = std::find(argv, end, std::string_view("--"));
    argc = static_cast<int>(dashes - argv);
    return {std::min(dashes + 1, end), end};
}

void log_warning(void* /*user_data*/, gpum_log_level level, const char* message) {
    // Errors reach the user as exceptions.
    if (level == GPUM_LOG_WARNING) std::cerr << "gpumetrics: " << message << '\n';
}

double margin_of(const char* option, const std::string& given, std::optional<double> margin, const char* expected) {
    if (margin && std::isfinite(*margin) && *margin >= 0) return *margin;
    throw CLI::ValidationError(option, "'" + given + "' is not " + expected);
}

CLI::App& add_report_command(CLI::App& app, ReportOptions& options) {
    CLI::App& command = *app.add_subcommand("report", "Show a capture's statistics for each scope");
    command.add_option("FILE", options.capture, "A .gpum capture")->required()->type_name("");
    command.add_option("--html", options.html, "Also write one page with plots")->type_name("OUT");
    return with_format(command, options.format);
}

CLI::App& add_compare_command(CLI::App& app, CompareOptions& options) {
    CLI::App& command = *app.add_subcommand(
        "compare", "Compare two captures. Exits with 0 to pass, 1 for a regression, 2 if it cannot");
    command.add_option("BASE", options.base, "The capture to hold to")->required()->type_name("");
    command.add_option("NEW", options.candidate, "The capture to judge")->required()->type_name("");
    const auto set_relative = [&options](const std::string& given) {
        options.relative =
            margin_of("--relative", given, in_units(given, {{"%", 0.01}}), "a percentage from 0, such as 10%");
    };
    const auto set_absolute = [&options](const std::string& given) {
        options.absolute_ns =
            margin_of("--absolute", given, in_nanoseconds(given), "a time from 0, such as 50us or 0.05ms");
    };
    command
        .add_option_function<std::string>("--relative", set_relative, "A change must exceed this share. Default: 10%")
        ->type_name("PERCENT");
    command.add_option_function<std::string>("--absolute", set_absolute, "And a change of time, this. Default: 50us")
        ->type_name("TIME");
    const std::map<std::string, CompareFormat> formats{{"table", CompareFormat::table},
                                                       {"markdown", CompareFormat::markdown},
                                                       {"json", CompareFormat::json},
                                                       {"junit", CompareFormat::junit}};
    command.add_option("--format", options.format, "Default: table")->transform(one_of(formats))->type_name("");
    return command;
}

int run(int argc, char** argv) {
    CLI::App app("Measures GPUs and the programs that use them.", "gpumetrics");
    app.set_version_flag("--version", std::string("gpumetrics ") + gpum_version_string());
    app.require_subcommand(0, 1);
    CommonOptions common;

    const CLI::App& doctor_command = with_format(
        add_command(app, "doctor", "Show the devices, and whether each source can start", common), common.format);

    ListOptions list_options;
    std::map<std::string, gpum_category> categories;
    for (gpum_category bit = 1; bit <= GPUM_CATEGORY_TIMESTAMP; bit <<= 1U) categories[gpum_category_string(bit)] = bit;
    CLI::App& list_command = add_catalog_command(app, "list", "List metrics", common);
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
    CLI::App& describe_command = add_catalog_command(app, "describe", "Show one metric or prototype", common);
    describe_command.add_option("METRIC", metric, "A URI or a portable name")->required()->type_name("");

    PlanOptions plan_options;
    const std::map<std::string, gpum_pass_mode> modes{
        {"rotate", GPUM_PASSES_ROTATE}, {"replay", GPUM_PASSES_REPLAY}, {"resubmit", GPUM_PASSES_RESUBMIT}};
    const std::map<std::string, gpum_graphics_api> apis{{"vulkan", GPUM_GRAPHICS_VULKAN},
                                                        {"opengl", GPUM_GRAPHICS_OPENGL}};
    CLI::App& plan_command =
        add_catalog_command(app, "plan", "Show the passes that a selection needs, and why", common);
    add_selection(plan_command, plan_options.metrics, "A selection. It may be given several times")->required();
    plan_command.add_option("--mode", plan_options.mode, "Default: rotate")->transform(one_of(modes))->type_name("");
    plan_command.add_option("--api", plan_options.api, "Whose sources supply portable names")
        ->transform(one_of(apis))
        ->type_name("");

    SamplingOptions sampling;
    int64_t count = 0;
    SampleOptions sample_options;
    CLI::App& sample_command =
        with_sampling(add_command(app, "sample", "Show metrics over time", common), sampling, "Default: 100ms");
    with_format(sample_command, common.format, "Default: a live table on a terminal, else jsonl");
    sample_command.add_option("--count", count, "End after this many samples")
        ->transform(CLI::Validator(parse_positive, ""))
        ->type_name("N");
    sample_command.add_flag("--all-devices", sampling.all_devices, "Not only the first")->excludes("--device");
    CLI::Option* const capture_option =
        sample_command
            .add_option("-o,--output", sample_options.capture,
                        "Write a capture. Nothing is then printed, except on a terminal or with --format")
            ->type_name("FILE.gpum");
    const std::map<std::string, gpum_codec> codecs{{"fast", GPUM_CODEC_FAST}, {"dense", GPUM_CODEC_DENSE}};
    sample_command.add_option("--codec", sample_options.codec, "Default: fast")
        ->transform(one_of(codecs))
        ->type_name("")
        ->needs(capture_option);

    ExportOptions export_options;
    gpum_export_format export_format = 0;
    std::map<std::string, gpum_export_format> export_formats;
    for (gpum_export_format format = 0; format <= GPUM_EXPORT_CSV; ++format)
        export_formats[gpum_export_format_string(format)] = format;
    CLI::App& export_command = *app.add_subcommand("export", "Convert a capture");
    export_command.add_option("FILE", export_options.capture, "A .gpum capture")->required()->type_name("");
    export_command.add_option("--format", export_format, "Default: by the output's ending, or jsonl")
        ->transform(one_of(export_formats))
        ->type_name("");
    export_command.add_option("-o,--output", export_options.output, "Default: standard output")->type_name("OUT");

    ReportOptions report_options;
    CompareOptions compare_options;
    const CLI::App& report_command = add_report_command(app, report_options);
    const CLI::App& compare_command = add_compare_command(app, compare_options);

    std::string address = "127.0.0.1:9464";
    CLI::App& serve_command = with_sampling(
        add_command(app, "serve", "Serve every device's metrics to Prometheus", common), sampling, "Default: 1s");
    serve_command.add_option("--listen", address, "Default: " + address)->type_name("HOST:PORT");

    RunOptions run_options{.command = take_program(argc, argv)};
    const CLI::App& run_command = add_run_command(app, run_options);

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : exit_usage;
    }

    if (run_command.parsed()) return run_program(run_options, run_command.remaining());

    sample_options.count = static_cast<uint64_t>(count);
    if (sample_command.parsed() && sample_command.count("--format") == 0 && isatty(STDOUT_FILENO) == 0) {
        common.format = Format::jsonl;
        sample_options.prints = !sample_options.capture;
    }
    if (export_command.count("--format") != 0) export_options.format = export_format;
    if (serve_command.parsed() && sampling.period_ns == 0) sampling.period_ns = 1'000'000'000;
    // A process may be on any device.
    sampling.all_devices = sampling.all_devices || serve_command.parsed() || sampling.pid != 0;
    // Level Zero reads these as it starts, which takes long enough to spare the commands that do not mention it.
    const auto mentions_intel = [](const char* argument) { return CLI::detail::to_lower(argument).contains("intel"); };
    if (doctor_command.parsed() || std::any_of(argv + 1, argv + argc, mentions_intel)) {
        setenv("ZET_ENABLE_METRICS", "1", 0);
        setenv("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE", 0);
    }
    // Graphics drivers are large, and are needed here only to number the devices as `doctor` does.
    const bool needs_graphics = common.device || !(sample_command.parsed() || serve_command.parsed());
    const gpumetrics::Context context({.log_callback = log_warning,
                                       .disabled_sources = needs_graphics ? nullptr : "vulkan,opengl",
                                       .procfs = or_none(common.procfs),
                                       .sysfs = or_none(common.sysfs)});
    bool devices_lasted = true;
    if (doctor_command.parsed()) {
        doctor(context, common);
    } else if (list_command.parsed()) {
        CLI::detail::trim(list_options.pattern);
        list(context, common, list_options);
    } else if (describe_command.parsed()) {
        describe(context, common, metric);
    } else if (plan_command.parsed()) {
        plan(context, common, plan_options);
    } else if (sample_command.parsed()) {
        devices_lasted = sample(context, common, sampling, sample_options);
    } else if (serve_command.parsed()) {
        devices_lasted = serve(context, common, sampling, CLI::detail::trim_copy(address));
    } else if (export_command.parsed()) {
        export_capture(context, export_options);
    } else if (report_command.parsed()) {
        report_capture(context, report_options);
    } else if (compare_command.parsed()) {
        return compare_captures(context, compare_options);
    } else {
        std::cerr << app.help();
        return exit_usage;
    }
    if (!std::cout.flush() && errno != EPIPE)
        throw std::system_error(errno, std::generic_category(), "Cannot write the output");
    return devices_lasted ? 0 : exit_failure;
}

int report(std::string_view message, int status) {
    std::cerr << "gpumetrics: " << without_function(message) << '\n';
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
