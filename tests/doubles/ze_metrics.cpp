// The test driver's metric groups, streamers and queries. Its results are those of Intel's own driver.
#include "doubles/ze_driver.hpp"

#include <level_zero/zet_ddi.h>

#include <cstring>
#include <span>
#include <utility>

using intel_double::Counter;
using intel_double::gpu;
using intel_double::Report;
using namespace ze_double;

namespace ze_double {

struct QueryPool : Object {
    Context* context = nullptr;
    Group* group = nullptr;
    uint32_t count = 0;
    int queries = 0;
};

const Group*& active_group() {
    static const Group* group = nullptr;
    return group;
}

void Group::fill(const intel_double::Set& set, bool streams) {
    name = set.symbol;
    key = set.key;
    is_streamed = streams;
    for (const std::vector<Counter>* counters : {&set.counters, &intel_double::information()}) {
        for (const Counter& counter : *counters) {
            if (streams ? counter.streams : counter.queries) metrics.emplace_back().counter = counter;
        }
    }
}

void run_query_command(const CommandList::Command& command, uint64_t threads_so_far) {
    Query& query = *command.query;
    gpu().require(active_group() == query.pool->group, "A query ran while its group was not active");
    if (command.kind == CommandList::Command::Kind::begin) {
        query.state = Query::State::begun;
        query.span.threads = threads_so_far;
        return;
    }
    gpu().require(std::exchange(query.state, Query::State::ended) == Query::State::begun,
                  "A query ended before it began");
    gpu().require(command.event != nullptr && !command.event->is_signalled, "A query's event was not reset");
    const uint64_t threads = threads_so_far - query.span.threads;
    query.span = {threads * 1000, 75, threads, active_group()->key, gpu().spoils_queries};
    if (command.event != nullptr) command.event->is_signalled = true;
}

} // namespace ze_double

namespace {

// A GPU of several tiles puts it before its data, even if there is none. Here every tile has the same reports.
constexpr size_t header_size = 16;
int query_pools = 0;

struct Streamer : Object {
    Context* context = nullptr;
    Group* group = nullptr;
};

size_t header() { return gpu().tiles > 1 ? header_size : 0; }

std::deque<Group>& listed_groups() {
    static std::deque<Group> groups;
    if (!groups.empty()) return groups;
    for (const intel_double::Set& set : intel_double::listed_sets()) {
        for (const bool streams : {true, false}) groups.emplace_back().fill(set, streams);
    }
    groups.emplace_back().fill({"EuStallSampling", 2, 0, {{"IP", "address"}}}, true);
    return groups;
}

// The bits that a value does not fill are not 0.
zet_typed_value_t typed(const Counter& counter, double number) {
    zet_typed_value_t result{ZET_VALUE_TYPE_UINT64, {.ui64 = 0xDEADBEEF'DEADBEEF}};
    if (counter.type == intel_double::flag) {
        result.type = ZET_VALUE_TYPE_BOOL8;
        result.value.b8 = number != 0 ? 1 : 0;
    } else if (counter.is_float) {
        result.type = ZET_VALUE_TYPE_FLOAT32;
        result.value.fp32 = static_cast<float>(number);
    } else {
        result.value.ui64 = static_cast<uint64_t>(number);
    }
    return result;
}

std::optional<intel_double::Span> span_in(Group& group, size_t tile, const uint8_t* bytes) {
    intel_double::Span span;
    Report report;
    if (!group.is_streamed) {
        std::memcpy(&span, bytes, sizeof span);
        return span;
    }
    std::memcpy(&report, bytes, sizeof report);
    const std::optional<Report> before = std::exchange(group.last_reports.at(tile), report);
    return before ? std::optional(between(*before, report, group.key)) : std::nullopt;
}

ze_result_t calculate(zet_metric_group_handle_t handle, zet_metric_group_calculation_type_t type, size_t size,
                      const uint8_t* raw, uint32_t* tiles, uint32_t* total, uint32_t* counts, zet_typed_value_t* out) {
    auto& group = as<Group>(handle);
    const size_t report_size = group.is_streamed ? sizeof(Report) : sizeof(intel_double::Span);
    const size_t reports = (size - header()) / report_size;
    const auto most = static_cast<uint32_t>(reports * group.metrics.size() * gpu().tiles);
    gpu().require(type == ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES, "Maxima were asked for");
    if (reports == 0) return header() != 0 ? ZE_RESULT_ERROR_INVALID_SIZE : ZE_RESULT_NOT_READY;
    if (*tiles == 0 || *total == 0) {
        *tiles = gpu().tiles;
        *total = most;
        return ZE_RESULT_SUCCESS;
    }
    gpu().require(*tiles == gpu().tiles && *total >= most, "There is no room for the values");
    *total = 0;
    for (size_t tile = 0; tile < *tiles; ++tile) {
        counts[tile] = 0;
        for (size_t i = 0; i < reports; ++i) {
            const std::optional<intel_double::Span> span = span_in(group, tile, raw + header() + (i * report_size));
            if (!span) continue;
            for (const Metric& metric : group.metrics)
                out[(*total)++] = typed(metric.counter, metric.counter.value(*span));
            counts[tile] += static_cast<uint32_t>(group.metrics.size());
        }
    }
    return ZE_RESULT_SUCCESS;
}

} // namespace

GPUM_ZE_TABLE(zetGetMetricGroup, zet_metric_group_dditable_t) {
    table.pfnGet = [](zet_device_handle_t, uint32_t* count, zet_metric_group_handle_t* out) {
        if (std::getenv("ZET_ENABLE_METRICS") == nullptr) return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
        if (std::getenv("ZE_DOUBLE_LACKS_LIBRARIES") != nullptr) return ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE;
        return list(listed_groups(), count, out);
    };
    table.pfnGetProperties = [](zet_metric_group_handle_t handle, zet_metric_group_properties_t* out) {
        const auto& group = as<Group>(handle);
        require_type(out, ZET_STRUCTURE_TYPE_METRIC_GROUP_PROPERTIES);
        *out = {.stype = out->stype,
                .samplingType = group.is_streamed ? ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED
                                                  : ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED,
                .domain = 1,
                .metricCount = static_cast<uint32_t>(group.metrics.size())};
        group.name.copy(out->name, sizeof out->name - 1);
        group.name.copy(out->description, sizeof out->description - 1);
        return ZE_RESULT_SUCCESS;
    };
}

GPUM_ZE_TABLE(zetGetMetricGroupExp, zet_metric_group_exp_dditable_t) {
    table.pfnCalculateMultipleMetricValuesExp = calculate;
    add_group_destruction(version, &table);
}

GPUM_ZE_TABLE(zetGetMetric, zet_metric_dditable_t) {
    table.pfnGet = [](zet_metric_group_handle_t group, uint32_t* count, zet_metric_handle_t* out) {
        return list(as<Group>(group).metrics, count, out);
    };
    table.pfnGetProperties = [](zet_metric_handle_t handle, zet_metric_properties_t* out) {
        const Counter& counter = as<Metric>(handle).counter;
        require_type(out, ZET_STRUCTURE_TYPE_METRIC_PROPERTIES);
        *out = {.stype = out->stype,
                .description = "A counter.",
                .metricType = static_cast<zet_metric_type_t>(counter.type),
                .resultType = typed(counter, 0).type};
        counter.symbol.copy(out->name, sizeof out->name - 1);
        counter.unit.copy(out->resultUnits, sizeof out->resultUnits - 1);
        return ZE_RESULT_SUCCESS;
    };
}

GPUM_ZE_TABLE(zetGetContext, zet_context_dditable_t) {
    table.pfnActivateMetricGroups = [](zet_context_handle_t context, zet_device_handle_t, uint32_t count,
                                       zet_metric_group_handle_t* groups) {
        as<Context>(context);
        gpu().require(count <= 1, "Two groups of one domain were activated");
        gpu().require(!gpu().is_streaming, "The active group changed under a streamer");
        active_group() = count > 0 ? &as<Group>(groups[0]) : nullptr;
        return ZE_RESULT_SUCCESS;
    };
}

GPUM_ZE_TABLE(zetGetMetricStreamer, zet_metric_streamer_dditable_t) {
    table.pfnOpen = [](zet_context_handle_t context, zet_device_handle_t, zet_metric_group_handle_t handle,
                       zet_metric_streamer_desc_t* desc, ze_event_handle_t, zet_metric_streamer_handle_t* out) {
        auto& group = as<Group>(handle);
        require_type(desc, ZET_STRUCTURE_TYPE_METRIC_STREAMER_DESC);
        if (gpu().is_streaming) return ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE;
        if (query_pools > 0) return ZE_RESULT_ERROR_NOT_AVAILABLE;
        if (!group.is_streamed) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
        if (active_group() != &group) return ZE_RESULT_NOT_READY;
        const std::optional<uint32_t> granted = gpu().open_stream(desc->samplingPeriod);
        if (!granted) return ZE_RESULT_ERROR_UNKNOWN;
        desc->samplingPeriod = *granted;
        group.last_reports.assign(gpu().tiles, std::nullopt);
        auto& streamer = create<Streamer>(out);
        ++(streamer.context = &as<Context>(context))->children;
        ++(streamer.group = &group)->users;
        return ZE_RESULT_SUCCESS;
    };
    table.pfnClose = [](zet_metric_streamer_handle_t streamer) {
        const std::scoped_lock lock(gpu().mutex);
        gpu().is_streaming = false;
        --as<Streamer>(streamer).context->children;
        --as<Streamer>(streamer).group->users;
        return destroy<Streamer>(streamer);
    };
    // It tells of an overflow, but not of lost reports.
    table.pfnReadData = [](zet_metric_streamer_handle_t streamer, uint32_t most, size_t* size, uint8_t* raw) {
        const std::scoped_lock lock(gpu().mutex);
        as<Streamer>(streamer);
        if (gpu().is_lost) return ZE_RESULT_ERROR_DEVICE_LOST;
        if (*size == 0) {
            *size = header() + (most * sizeof(Report));
            return ZE_RESULT_SUCCESS;
        }
        const std::vector<Report> reports = gpu().read(std::min<size_t>(most, (*size - header()) / sizeof(Report)));
        std::ranges::copy(std::as_bytes(std::span(reports)), reinterpret_cast<std::byte*>(raw + header()));
        *size = header() + (reports.size() * sizeof(Report));
        return std::exchange(gpu().has_overflowed, false) ? ZE_RESULT_WARNING_DROPPED_DATA : ZE_RESULT_SUCCESS;
    };
}

GPUM_ZE_TABLE(zetGetMetricQueryPool, zet_metric_query_pool_dditable_t) {
    table.pfnCreate = [](zet_context_handle_t context, zet_device_handle_t, zet_metric_group_handle_t handle,
                         const zet_metric_query_pool_desc_t* desc, zet_metric_query_pool_handle_t* out) {
        auto& group = as<Group>(handle);
        require_type(desc, ZET_STRUCTURE_TYPE_METRIC_QUERY_POOL_DESC);
        gpu().require(desc->type == ZET_METRIC_QUERY_POOL_TYPE_PERFORMANCE && !group.is_streamed, "A pool is wrong");
        gpu().require(active_group() == &group, "A pool was made for a group that is not active");
        if (gpu().is_streaming) return ZE_RESULT_ERROR_NOT_AVAILABLE;
        auto& pool = create<QueryPool>(out);
        ++(pool.context = &as<Context>(context))->children;
        ++(pool.group = &group)->users;
        pool.count = desc->count;
        ++query_pools;
        return ZE_RESULT_SUCCESS;
    };
    table.pfnDestroy = [](zet_metric_query_pool_handle_t handle) {
        const auto& pool = as<QueryPool>(handle);
        gpu().require(pool.queries == 0, "A pool was destroyed before its queries");
        --pool.context->children;
        --pool.group->users;
        --query_pools;
        return destroy<QueryPool>(handle);
    };
}

GPUM_ZE_TABLE(zetGetMetricQuery, zet_metric_query_dditable_t) {
    table.pfnCreate = [](zet_metric_query_pool_handle_t handle, uint32_t index, zet_metric_query_handle_t* out) {
        auto& pool = as<QueryPool>(handle);
        if (index >= pool.count) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
        ++(create<Query>(out).pool = &pool)->queries;
        return ZE_RESULT_SUCCESS;
    };
    table.pfnDestroy = [](zet_metric_query_handle_t query) {
        --as<Query>(query).pool->queries;
        return destroy<Query>(query);
    };
    table.pfnReset = [](zet_metric_query_handle_t query) {
        as<Query>(query).state = Query::State::fresh;
        return ZE_RESULT_SUCCESS;
    };
    table.pfnGetData = [](zet_metric_query_handle_t handle, size_t* size, uint8_t* raw) {
        const auto& query = as<Query>(handle);
        gpu().require(query.state == Query::State::ended, "A query was read before it had ended");
        if (std::exchange(*size, header() + sizeof query.span) != 0)
            std::memcpy(raw + header(), &query.span, sizeof query.span);
        return ZE_RESULT_SUCCESS;
    };
}

GPUM_ZE_TABLE(zetGetCommandList, zet_command_list_dditable_t) {
    table.pfnAppendMetricQueryBegin = [](zet_command_list_handle_t commands, zet_metric_query_handle_t handle) {
        auto& query = as<Query>(handle);
        gpu().require(std::exchange(query.state, Query::State::appended) == Query::State::fresh,
                      "A query was not reset");
        return as<CommandList>(commands).append({CommandList::Command::Kind::begin, 0, &query});
    };
    table.pfnAppendMetricQueryEnd = [](zet_command_list_handle_t commands, zet_metric_query_handle_t query,
                                       ze_event_handle_t event, uint32_t, ze_event_handle_t*) {
        return as<CommandList>(commands).append(
            {CommandList::Command::Kind::end, 0, &as<Query>(query), event != nullptr ? &as<Event>(event) : nullptr});
    };
}
