#include "commands.hpp"
#include "json.hpp"
#include "quantity.hpp"

#include <algorithm>
#include <cstring>
#include <iostream>
#include <set>

namespace cli {
namespace {

using Line = std::vector<std::string>;

std::string value_text(double value, const Finding& finding) {
    return std::isnan(value) ? "-" : quantity(value, finding.unit);
}

std::string change_text(const Finding& finding) {
    const double change = finding.candidate - finding.base;
    if (std::isnan(change)) return "-";
    if (change == 0) return "0";
    const std::string sign = change > 0 ? "+" : "-";
    if (finding.base == 0 || finding.is_exact) return sign + quantity(std::abs(change), finding.unit);
    return sign + quantity(std::round(1e4 * std::abs(change / finding.base)) / 100, "percent");
}

std::string scope_text(const Finding& finding) {
    if (finding.path.empty()) return "(sampled)";
    const std::string path = join(std::span(finding.path).subspan(finding.path.size() > 1 ? 1 : 0), " / ");
    return finding.queue.empty() ? path : path + " [" + finding.queue + "]";
}

std::string note_text(const Finding& finding) {
    if (!finding.is_exact) return finding.note;
    const std::string note = finding.note.empty() ? "exact" : "exact, " + finding.note;
    return finding.has_means ? note + ", means shown" : note;
}

std::string headline(const Comparison& comparison) {
    return std::array{"Pass", "Regression", "Cannot compare"}[static_cast<size_t>(comparison.outcome())];
}

std::string tally(const Comparison& comparison) {
    std::map<Verdict, double> counts;
    for (const Finding& finding : comparison.findings) ++counts[finding.verdict];
    Line parts;
    for (const auto& [verdict, count] : counts) parts.push_back(name_of(verdict) + (" " + quantity(count)));
    return "At margins of " + quantity(100 * comparison.margins.relative) + "% and " +
           quantity(comparison.margins.absolute_ns, "ns") + ": " + join(parts, ", ") + ".";
}

Line sentences_of(const Comparison& comparison) {
    Line sentences = comparison.reasons;
    if (!comparison.findings.empty()) sentences.push_back(tally(comparison));
    sentences.insert(sentences.end(), comparison.warnings.begin(), comparison.warnings.end());
    return sentences;
}

// The worst of each verdict, under a line of titles. Of what is the same, only times.
std::vector<Line> lines_of(const Comparison& comparison) {
    constexpr size_t most_per_verdict = 25;
    std::vector<Line> lines{{"verdict", "scope", "metric", "base", "new", "change", "note"}};
    std::map<Verdict, size_t> counts;
    const auto is_listed = [](const Finding& f) { return f.verdict != Verdict::same || nanoseconds_in(f.unit) != 0; };
    for (const Finding& finding : comparison.findings) counts[finding.verdict] += is_listed(finding) ? 1 : 0;
    std::set<std::string_view> sessions;
    for (const Finding& finding : comparison.findings) {
        if (!finding.path.empty()) sessions.insert(finding.stream);
    }
    const bool names_streams = sessions.size() > 1;
    std::map<Verdict, size_t> shown;
    for (const Finding& finding : comparison.findings) {
        if (!is_listed(finding) || shown[finding.verdict]++ > most_per_verdict) continue;
        if (shown[finding.verdict] > most_per_verdict) {
            const auto more = static_cast<double>(counts[finding.verdict] - most_per_verdict);
            lines.push_back({name_of(finding.verdict), "and " + quantity(more) + " more", "", "", "", "", ""});
            continue;
        }
        lines.push_back({name_of(finding.verdict), (names_streams ? finding.stream + ": " : "") + scope_text(finding),
                         finding.metric, value_text(finding.base, finding), value_text(finding.candidate, finding),
                         change_text(finding), note_text(finding)});
    }
    return lines;
}

void print_plain(const Comparison& comparison) {
    if (const std::vector<Line> lines = lines_of(comparison); lines.size() > 1) {
        print_table(lines, "lllrrr");
        std::cout << '\n';
    }
    std::cout << headline(comparison) << ".\n";
    for (const std::string& sentence : sentences_of(comparison)) std::cout << printable(sentence) << '\n';
}

std::string markdown_text(const std::string& text) {
    std::string safe;
    for (const char c : printable(text)) {
        if (c == '<' || c == '>' || c == '&') {
            safe += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
            continue;
        }
        if (std::strchr("\\`*_[]|~$#!", c) != nullptr) safe += '\\';
        // GitHub makes links of addresses, mentions and issue numbers even when they are escaped.
        if (c == '.' && safe.ends_with("www")) safe += "&#8203;";
        safe += c;
        if (c == '@' || c == '#' || (c == '/' && safe.ends_with(":/"))) safe += "&#8203;";
    }
    return safe;
}

void print_markdown(const Comparison& comparison) {
    std::cout << "### gpumetrics: " << headline(comparison) << "\n\n";
    for (const std::string& sentence : sentences_of(comparison)) std::cout << markdown_text(sentence) << "\n\n";
    const std::vector<Line> lines = lines_of(comparison);
    if (lines.size() == 1) return;
    for (const Line& line : lines) {
        std::cout << (line[0] == name_of(Verdict::regression) ? "| **" + line[0] + "** |" : "| " + line[0] + " |");
        for (const std::string& cell : std::span(line).subspan(1)) std::cout << ' ' << markdown_text(cell) << " |";
        std::cout << (&line == lines.data() ? "\n|---|---|---|--:|--:|--:|---|\n" : "\n");
    }
}

std::string xml_text(const std::string& text) {
    std::string safe;
    for (const char c : printable(text)) {
        switch (c) {
        case '<': safe += "&lt;"; break;
        case '>': safe += "&gt;"; break;
        case '&': safe += "&amp;"; break;
        case '"': safe += "&quot;"; break;
        default: safe += c;
        }
    }
    return safe;
}

void print_junit(const Comparison& comparison) {
    std::map<std::string, size_t> counts;
    std::string cases;
    const auto add = [&](const std::string& group, const std::string& name, const std::string& element,
                         const std::string& message) {
        ++counts[element];
        cases += "    <testcase classname=\"" + xml_text(group) + "\" name=\"" + xml_text(name) + "\">";
        cases += element == "system-out" ? "<system-out>" : "<" + element + " message=\"" + xml_text(message) + "\">";
        cases += xml_text(message) + "</" + element + "></testcase>\n";
    };
    add("gpumetrics", "the captures can be compared", comparison.reasons.empty() ? "system-out" : "error",
        join(sentences_of(comparison), " "));
    for (const Finding& finding : comparison.findings) {
        const Verdict verdict = finding.verdict;
        const bool has_passed =
            verdict == Verdict::same || verdict == Verdict::improvement || verdict == Verdict::changed;
        const std::string note = note_text(finding);
        add(finding.stream, scope_text(finding) + (finding.metric.empty() ? "" : ": ") + finding.metric,
            verdict == Verdict::regression ? "failure"
            : verdict == Verdict::missing  ? "error"
            : has_passed                   ? "system-out"
                                           : "skipped",
            name_of(verdict) +
                (": " + value_text(finding.base, finding) + " to " + value_text(finding.candidate, finding) + " (" +
                 change_text(finding) + (note.empty() ? "" : ", ") + note + ")"));
    }
    std::cout
        << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"gpumetrics compare\" tests=\""
        << comparison.findings.size() + 1 << "\" failures=\"" << counts["failure"] << "\" errors=\"" << counts["error"]
        << "\" skipped=\"" << counts["skipped"] << "\">\n"
        << cases << "  </testsuite>\n</testsuites>\n";
}

} // namespace

// Here the status 1 means a regression and nothing else, so every failure is made a UsageError.
int compare_captures(const gpumetrics::Context& context, const CompareOptions& options) try {
    const Comparison comparison =
        compare(context, options.base, options.candidate, {options.relative, options.absolute_ns});
    switch (options.format) {
    case CompareFormat::table: print_plain(comparison); break;
    case CompareFormat::markdown: print_markdown(comparison); break;
    case CompareFormat::json: print_comparison_json(comparison); break;
    case CompareFormat::junit: print_junit(comparison); break;
    }
    if (!std::cout.flush() && errno != EPIPE)
        throw std::system_error(errno, std::generic_category(), "Cannot write the output");
    if (comparison.outcome() == Outcome::cannot_compare && options.format != CompareFormat::table)
        std::cerr << "gpumetrics: Cannot compare. " << printable(join(comparison.reasons, " ")) << '\n';
    return static_cast<int>(comparison.outcome());
} catch (const std::exception& error) {
    throw UsageError(error.what());
}

} // namespace cli
