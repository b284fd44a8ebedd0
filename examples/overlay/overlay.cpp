// Made to be copied into an engine. It needs only gpumetrics and Dear ImGui.
#include "overlay.hpp"

#include <imgui.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace {

void show_value(double value, std::string_view unit, gpum_status status) {
    if (std::isnan(value)) {
        ImGui::TextDisabled("%s", gpum_status_string(status));
    } else if (unit == "ns") {
        value < 1e6 ? ImGui::Text("%5.1f us", value / 1e3) : ImGui::Text("%5.2f ms", value / 1e6);
    } else if (unit == "bytes") {
        ImGui::Text("%.2f MiB", value / (1 << 20));
    } else {
        ImGui::Text(value == std::floor(value) ? "%.0f" : "%.2f", value);
    }
}

// Queues can overlap and wait, so the time that the GPU worked is not the time that the frame took.
void show_frame(const gpum_frame& frame) {
    ImGui::Text("frame %llu", static_cast<unsigned long long>(frame.frame));
    for (const auto& [name, ns] : {std::pair(" busy", frame.busy_ns), std::pair(" span", frame.span_ns)}) {
        ImGui::SameLine();
        ImGui::TextUnformatted(name);
        ImGui::SameLine();
        show_value(gpum_value_to_double(ns, GPUM_STORAGE_U64, frame.time_status), "ns", frame.time_status);
    }
}

void show_plot(gpum_series series) {
    const auto value_at = [](void* data, int i) {
        return static_cast<float>(static_cast<gpum_series*>(data)->values[i]);
    };
    if (series.summary->count == 0) return;
    ImGui::PlotLines("##frames", value_at, &series, static_cast<int>(series.count), 0, nullptr, 0,
                     static_cast<float>(1.1 * series.summary->max), {ImGui::GetContentRegionAvail().x, 44});
}

void show_titles(const gpum_snapshot& snapshot) {
    for (const char* title : {gpumetrics::column_of(snapshot, 0).name, "last", "median", "p95", "calls", "queue"})
        ImGui::TableSetupColumn(title);
    for (uint32_t i = 1; i < snapshot.column_count; ++i) {
        const char* const name = gpumetrics::column_of(snapshot, i).name;
        ImGui::TableSetupColumn(std::strncmp(name, "pipeline.", 9) == 0 ? name + 9 : name);
    }
    ImGui::TableHeadersRow();
}

void show_cells(const gpum_snapshot& snapshot, uint32_t entry) {
    const gpum_summary& first = gpumetrics::summary_of(snapshot, 0, entry);
    for (const double value : {first.last, first.median, first.p95}) {
        ImGui::TableNextColumn();
        show_value(value, gpumetrics::column_of(snapshot, 0).unit, first.last_status);
    }
    ImGui::TableNextColumn();
    ImGui::Text("%u", snapshot.calls[entry]);
    ImGui::TableNextColumn();
    ImGui::TextUnformatted(snapshot.queue_names[entry]);
    for (uint32_t i = 1; i < snapshot.column_count; ++i) {
        const gpum_summary& summary = gpumetrics::summary_of(snapshot, i, entry);
        const gpum_column& column = gpumetrics::column_of(snapshot, i);
        if (!ImGui::TableNextColumn()) continue;
        show_value(summary.last, column.unit, summary.last_status);
        if (ImGui::IsItemHovered()) ImGui::SetTooltip("%s, in %s\n%s", column.name, column.unit, column.description);
    }
}

// Returns the entry after its descendants.
uint32_t show_tree(const gpum_snapshot& snapshot, uint32_t entry) {
    const auto is_inside = [&](uint32_t other) {
        return other < snapshot.entry_count && snapshot.depths[other] > snapshot.depths[entry];
    };
    ImGui::TableNextRow();
    ImGui::TableNextColumn();
    // Its path is its key, so a row stays folded while others come and go.
    ImGui::PushID(static_cast<int>(snapshot.paths[entry]));
    const ImGuiTreeNodeFlags flags = is_inside(entry + 1) ? ImGuiTreeNodeFlags_DefaultOpen : ImGuiTreeNodeFlags_Leaf;
    const bool is_open = ImGui::TreeNodeEx("scope", flags, "%s", snapshot.names[entry]);
    show_cells(snapshot, entry);
    uint32_t next = entry + 1;
    while (is_inside(next)) next = is_open ? show_tree(snapshot, next) : next + 1;
    if (is_open) ImGui::TreePop();
    ImGui::PopID();
    return next;
}

} // namespace

void draw_gpu_overlay(gpumetrics::Stats& stats) {
    const gpum_snapshot snapshot = stats.snapshot();
    if (snapshot.entry_count == 0 || snapshot.column_count == 0) return ImGui::TextDisabled("No frame has finished.");
    show_frame(*snapshot.frame);
    show_plot(stats.series(0, 0));

    constexpr uint32_t most_columns = 64; // ImGui's limit.
    gpum_snapshot shown = snapshot;
    shown.column_count = std::min(snapshot.column_count, most_columns - 5);
    if (!ImGui::BeginTable("scopes", static_cast<int>(shown.column_count + 5),
                           ImGuiTableFlags_RowBg | ImGuiTableFlags_BordersInnerV | ImGuiTableFlags_SizingFixedFit))
        return;
    show_titles(shown);
    show_tree(shown, 0);
    ImGui::EndTable();
}
