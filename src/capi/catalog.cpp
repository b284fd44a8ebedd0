#include "capi/call.hpp"
#include "core/catalog/composite_source.hpp"
#include "core/catalog/options.hpp"
#include "core/catalog/selection.hpp"
#include "core/selection_split.hpp"

using namespace gpum;
using namespace gpum::capi;

namespace {

// A source, with its context's lock held.
class LockedSource {
public:
    LockedSource(Call& call, gpum_source handle) : source(call.get(handle)), lock_(call.context->lock_catalogs()) {}
    IMetricsSource* operator->() const { return source.get(); }

    const std::shared_ptr<IMetricsSource> source;

private:
    std::unique_lock<std::mutex> lock_;
};

gpum_metric_info info_of(const Metric& metric) {
    return {.categories = metric.categories,
            .kind = metric.kind,
            .storage = metric.storage,
            .aggregation = metric.aggregation,
            .reach = metric.reach,
            .direction = metric.direction,
            .group = metric.group,
            .id = metric.id,
            .option_count = static_cast<uint32_t>(metric.options.size()),
            .child = metric.origin.child,
            .child_index = metric.origin.index,
            .uri = metric.uri.c_str(),
            .portable_name = metric.portable_name.c_str(),
            .name = metric.name.c_str(),
            .symbol = metric.symbol.c_str(),
            .description = metric.description.c_str(),
            .unit = metric.unit.c_str(),
            .source = metric.source.c_str(),
            .unsupported_reason = metric.unsupported_reason.c_str(),
            .formula = metric.formula.c_str()};
}

gpum_instance_info info_of(const InstanceView& instance) {
    const Metric& metric = *instance.metric;
    return {.prototype = instance.prototype,
            .metric = instance.metric_index,
            .uri = metric.uri.c_str(),
            .name = metric.name.c_str(),
            .symbol = metric.symbol.c_str(),
            .description = metric.description.c_str(),
            .unit = metric.unit.c_str()};
}

std::string_view short_text(const char* text, const char* parameter, size_t max_bytes = max_term_bytes) {
    const std::string_view view(text, strnlen(required(text, parameter), max_bytes + 1));
    if (view.size() > max_bytes)
        fail(GPUM_ERROR_INVALID_PARAMETER, "`", parameter, "` is longer than ", max_bytes, " bytes.");
    return view;
}

void override_text(std::string& text, const char* given, const char* parameter) {
    if (given != nullptr) text = to_valid_utf8(short_text(given, parameter, NameTable::max_length));
}

std::vector<gpum_option_value> option_values(const gpum_instance_desc& desc) {
    constexpr uint32_t max_options = 64;
    if (desc.option_count > max_options)
        fail(GPUM_ERROR_INVALID_PARAMETER, "`option_count` is above ", max_options, ".");
    if (desc.option_count > 0 &&
        (desc.option_stride < sizeof(gpum_option_value) || desc.option_stride % alignof(gpum_option_value) != 0)) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "`option_stride` is ", desc.option_stride,
             ". Set it to sizeof(gpum_option_value).");
    }
    std::vector<gpum_option_value> values(desc.option_count);
    for (uint32_t i = 0; i < desc.option_count; ++i) {
        values[i] = *GPUM_AT(gpum_option_value, required(desc.options, "options"), desc.option_stride, i);
        check_reserved_is_zero(values[i], "options");
    }
    return values;
}

gpum_result match(const MetricList& list, const char* pattern, uint32_t* out_indices, uint32_t capacity,
                  uint32_t& count) {
    const std::vector<uint32_t> matches = list.match(trim(short_text(pattern, "pattern")));
    count = static_cast<uint32_t>(matches.size());
    if (out_indices == nullptr) return GPUM_SUCCESS;
    std::copy_n(matches.begin(), std::min(count, capacity), out_indices);
    return count <= capacity ? GPUM_SUCCESS : GPUM_INCOMPLETE;
}

uint32_t& index_output(uint32_t* out_index) { return *required(out_index, "out_index") = GPUM_NO_INDEX; }

} // namespace

gpum_result gpum_source_create(gpum_context context, const gpum_source_desc* desc, gpum_source* out_source) {
    return guarded(__func__, [&](Call& call) {
        gpum_source& out = output(out_source, "out_source");
        const auto lock = call.get(context)->lock_catalogs();
        out = call.add<gpum_source>(call.context->create_source(optional_struct(desc, "desc")));
    });
}

gpum_result gpum_source_create_composite(const gpum_source* children, uint32_t child_count, gpum_source* out_source) {
    return guarded(__func__, [&](Call& call) {
        gpum_source& out = output(out_source, "out_source");
        if (child_count == 0) fail(GPUM_ERROR_INVALID_PARAMETER, "`child_count` is 0.");
        std::vector<std::shared_ptr<IMetricsSource>> sources;
        for (const gpum_source child : input_array(children, child_count, "children")) {
            const std::shared_ptr<Context> first_context = call.context;
            sources.push_back(call.get(child, "children"));
            if (first_context && first_context != call.context)
                fail(GPUM_ERROR_INVALID_PARAMETER, "The children are of different contexts.");
        }
        const auto lock = call.context->lock_catalogs();
        out = call.add<gpum_source>(std::make_shared<CompositeSource>(std::move(sources)));
    });
}

gpum_result gpum_source_destroy(gpum_source source) {
    return guarded(__func__, [&](Call& call) { call.remove(source); });
}

gpum_result gpum_source_get_info(gpum_source source, gpum_source_info* out_info) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_info, "out_info");
        const LockedSource locked(call, source);
        const SourceInfo& info = locked->info();
        const Catalog& catalog = locked->catalog();
        out.set({.type = info.type,
                 .graphics_api = info.graphics_api,
                 .child_count = static_cast<uint32_t>(locked->children().size()),
                 .metric_count = catalog.metrics().size(),
                 .group_count = static_cast<uint32_t>(catalog.groups().size()),
                 .prototype_count = catalog.prototypes().size(),
                 .instance_count = locked->instance_count(),
                 .device = info.device,
                 .name = info.name.c_str()});
    });
}

gpum_result gpum_source_get_child(gpum_source source, uint32_t index, gpum_source* out_child) {
    return guarded(__func__, [&](Call& call) {
        gpum_source& out = output(out_child, "out_child");
        const LockedSource locked(call, source);
        check_index("Child", index, locked->children().size());
        out = call.add<gpum_source>(locked->children()[index]);
    });
}

gpum_result gpum_source_get_metric(gpum_source source, uint32_t index, gpum_metric_info* out_info) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_info, "out_info");
        out.set(info_of(LockedSource(call, source)->catalog().metric(index)));
    });
}

gpum_result gpum_source_get_group(gpum_source source, uint32_t index, gpum_group_info* out_info) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_info, "out_info");
        const LockedSource locked(call, source);
        const Group& group = locked->catalog().group(index);
        out.set({.first_metric = group.first_metric,
                 .metric_count = group.metric_count,
                 .max_metrics_per_pass = group.max_metrics_per_pass,
                 .is_extra = group.is_extra ? 1U : 0U,
                 .categories = group.categories,
                 .exclusive_set = group.exclusive_set,
                 .name = group.name.c_str(),
                 .symbol = group.symbol.c_str(),
                 .source = group.source.c_str()});
    });
}

gpum_result gpum_source_find_metric(gpum_source source, const char* name, uint32_t* out_index) {
    return guarded(__func__, [&](Call& call) {
        uint32_t& out = index_output(out_index);
        out = LockedSource(call, source)->catalog().find_metric(short_text(name, "name"));
    });
}

gpum_result gpum_source_find_metric_by_id(gpum_source source, uint32_t group, uint32_t id, uint32_t* out_index) {
    return guarded(__func__, [&](Call& call) {
        uint32_t& out = index_output(out_index);
        out = LockedSource(call, source)->catalog().find_metric(group, id);
    });
}

gpum_result gpum_source_match_metrics(gpum_source source, const char* pattern, uint32_t* out_indices, uint32_t capacity,
                                      uint32_t* out_count) {
    return guarded(__func__, [&](Call& call) {
        uint32_t& count = output(out_count, "out_count");
        return match(LockedSource(call, source)->catalog().metrics(), pattern, out_indices, capacity, count);
    });
}

gpum_result gpum_source_match_prototypes(gpum_source source, const char* pattern, uint32_t* out_indices,
                                         uint32_t capacity, uint32_t* out_count) {
    return guarded(__func__, [&](Call& call) {
        uint32_t& count = output(out_count, "out_count");
        return match(LockedSource(call, source)->catalog().prototypes(), pattern, out_indices, capacity, count);
    });
}

gpum_result gpum_source_read(gpum_source source, uint32_t metric, uint64_t* out_value, gpum_status* out_status) {
    return guarded(__func__, [&](Call& call) {
        *required(out_value, "out_value") = GPUM_NO_VALUE;
        *required(out_status, "out_status") = GPUM_STATUS_NOT_COLLECTED;
        const Value value = LockedSource(call, source)->read(metric);
        *out_value = value.bits;
        *out_status = value.status;
    });
}

gpum_result gpum_source_get_prototype(gpum_source source, uint32_t index, gpum_metric_info* out_info) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_info, "out_info");
        out.set(info_of(LockedSource(call, source)->catalog().prototype(index)));
    });
}

gpum_result gpum_source_get_option(gpum_source source, uint32_t prototype, uint32_t index, gpum_option_info* out_info) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_info, "out_info");
        const LockedSource locked(call, source);
        const std::vector<Option>& options = locked->catalog().prototype(prototype).options;
        check_index("Option", index, options.size());
        const Option& option = options[index];
        out.set({.type = option.type,
                 .storage = option.storage,
                 .range_count = static_cast<uint32_t>(option.ranges.size()),
                 .range_stride = sizeof(gpum_option_range),
                 .ranges = option.ranges.data(),
                 .symbol = option.symbol.c_str()});
    });
}

gpum_result gpum_source_find_prototype(gpum_source source, const char* name, uint32_t* out_index) {
    return guarded(__func__, [&](Call& call) {
        uint32_t& out = index_output(out_index);
        out = LockedSource(call, source)->catalog().find_prototype(short_text(name, "name"));
    });
}

gpum_result gpum_source_instantiate(gpum_source source, const gpum_instance_desc* desc, gpum_instance_info* out_info) {
    return guarded(__func__, [&](Call& call) {
        gpum_instance_info unwanted{.struct_size = sizeof unwanted};
        const OutputStruct out(out_info != nullptr ? out_info : &unwanted, "out_info");
        const LockedSource locked(call, source);
        const gpum_instance_desc& given = input_struct(desc, "desc");
        Instance draft = locked->draft(
            given.prototype, resolve_options(locked->catalog().prototype(given.prototype), option_values(given)));
        override_text(draft.metric.name, given.name, "name");
        override_text(draft.metric.symbol, given.symbol, "symbol");
        override_text(draft.metric.description, given.description, "description");
        override_text(draft.metric.unit, given.unit, "unit");
        out.set(info_of(locked->instantiate(std::move(draft))));
    });
}

gpum_result gpum_source_get_instance(gpum_source source, uint32_t index, gpum_instance_info* out_info) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_info, "out_info");
        out.set(info_of(LockedSource(call, source)->instance(index)));
    });
}

gpum_result gpum_source_remove_instance(gpum_source source, const char* uri) {
    return guarded(__func__, [&](Call& call) {
        LockedSource(call, source)->remove_instance(std::string(short_text(uri, "uri")));
    });
}

gpum_result gpum_source_prepare(gpum_source source, const char* name_prefix, const char* symbol_prefix) {
    return guarded(__func__, [&](Call& call) {
        const LockedSource locked(call, source);
        GroupPrefixes prefixes;
        override_text(prefixes.name, name_prefix, "name_prefix");
        override_text(prefixes.symbol, symbol_prefix, "symbol_prefix");
        std::vector<std::string> uris(locked->instance_count());
        for (uint32_t i = 0; i < uris.size(); ++i) uris[i] = locked->instance(i).metric->uri;
        locked->prepare(uris, prefixes);
    });
}

gpum_result gpum_selection_create(gpum_source source, const char* text, gpum_selection* out_selection) {
    return guarded(__func__, [&](Call& call) {
        gpum_selection& out = output(out_selection, "out_selection");
        const LockedSource locked(call, source);
        out = call.add<gpum_selection>(std::make_shared<Selection>(locked.source, required(text, "text")));
    });
}

gpum_result gpum_selection_split(gpum_context context, const char* text, gpum_graphics_api api, char* out_scopes,
                                 char* out_samples, uint32_t capacity) {
    return guarded(__func__, [&](Call& call) {
        const auto lock = call.get(context)->lock_catalogs();
        required(out_scopes, "out_scopes");
        required(out_samples, "out_samples");
        const SplitSelection split = split_selection(*call.context, required(text, "text"), api);
        if (const size_t needed = std::max(split.scopes.size(), split.samples.size()) + 1; capacity < needed)
            fail(GPUM_ERROR_INVALID_PARAMETER, "`capacity` is ", capacity, ", and must be ", needed, ".");
        *std::ranges::copy(split.scopes, out_scopes).out = '\0';
        *std::ranges::copy(split.samples, out_samples).out = '\0';
    });
}

gpum_result gpum_selection_get_info(gpum_selection selection, gpum_selection_info* out_info) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_info, "out_info");
        const std::span<const gpum_column> columns = call.get(selection)->visible_columns();
        out.set({.column_count = static_cast<uint32_t>(columns.size()),
                 .column_stride = sizeof(gpum_column),
                 .columns = columns.data()});
    });
}

gpum_result gpum_selection_destroy(gpum_selection selection) {
    return guarded(__func__, [&](Call& call) { call.remove(selection); });
}
