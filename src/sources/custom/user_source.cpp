// Checks and copies what a user says about a source, and numbers its slots.
#include "core/base/enum_names.hpp"
#include "core/catalog/portable.hpp"
#include "sources/custom/custom.hpp"

#include <utility>

namespace gpum::custom {
namespace {

constexpr uint32_t max_entries = 65'536;
constexpr uint32_t default_slots = 65'536;
constexpr uint32_t min_slots = 2 * SlotBlock::size; // For one recorder's timestamps and queries.
constexpr uint32_t max_slots = 1U << 24U;

std::string text_from(const char* text, std::string_view fallback = "") {
    const std::string_view given =
        text != nullptr ? std::string_view(text, strnlen(text, NameTable::max_length + 1)) : fallback;
    if (given.size() > NameTable::max_length)
        fail(GPUM_ERROR_INVALID_PARAMETER, in_quotes(given), " is longer than ", NameTable::max_length, " bytes.");
    return to_valid_utf8(given);
}

std::string identifier_from(const char* text, std::string_view field) {
    if (text == nullptr) fail(GPUM_ERROR_INVALID_PARAMETER, field, " is null.");
    std::string given = text_from(text);
    if (is_identifier(given)) return given;
    fail(GPUM_ERROR_INVALID_PARAMETER, field, " is ", in_quotes(given),
         ". Use letters, digits, '_' and '.', and start with a letter.");
}

template <class Item>
std::vector<Item> items_of(const Item* items, uint32_t count, uint32_t stride, std::string_view name) {
    if (count > max_entries) fail(GPUM_ERROR_INVALID_PARAMETER, "`", name, "_count` is above ", max_entries, ".");
    if (count > 0 && items == nullptr) fail(GPUM_ERROR_INVALID_PARAMETER, "`", name, "s` is null.");
    if (count > 0 && (stride < sizeof(Item) || stride % alignof(Item) != 0)) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "`", name, "_stride` is ", stride, ". Set it to sizeof(gpum_custom_", name,
             ").");
    }
    std::vector<Item> copies(count);
    for (uint32_t i = 0; i < count; ++i) copies[i] = *GPUM_AT(Item, items, stride, i);
    return copies;
}

void check_callbacks(const gpum_custom_source_desc& desc) {
    const bool has_timestamps = desc.write_timestamp != nullptr;
    const bool has_queries = desc.begin_query != nullptr;
    if (has_timestamps != (desc.read_timestamps != nullptr) || (desc.read_clock != nullptr && !has_timestamps)) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "Timestamps need both `write_timestamp` and `read_timestamps`.");
    }
    if (has_queries != (desc.end_query != nullptr) || has_queries != (desc.read_query != nullptr)) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "Set all of `begin_query`, `end_query` and `read_query`, or none.");
    }
    if (desc.metric_count > 0 && !has_queries && desc.read_now == nullptr) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "Nothing measures the metrics. Set the query callbacks, or `read_now`.");
    }
    if (desc.metric_count == 0 && !has_timestamps)
        fail(GPUM_ERROR_NO_METRICS, "The source has neither timestamps nor metrics.");
}

MetricSpec spec_of(const gpum_custom_metric& metric, uint32_t index, const gpum_custom_source_desc& desc) {
    check_flags("A metric's `categories`", metric.categories, all_categories);
    check_enum("A metric's `kind`", metric.kind, names::kinds.size());
    check_enum("A metric's `storage`", metric.storage, names::storages.size());
    check_enum("A metric's `aggregation`", metric.aggregation, names::aggregations.size());
    check_enum("A metric's `direction`", metric.direction, names::directions.size());
    const std::string key = identifier_from(metric.key, "A metric's `key`");
    const bool has_portable_name = !or_empty(metric.portable_name).empty();
    const bool is_narrow_sum = metric.storage == GPUM_STORAGE_U32 && metric.aggregation == GPUM_AGGREGATION_SUM;
    return {.key = key,
            .portable_name =
                has_portable_name ? lower(identifier_from(metric.portable_name, "A metric's `portable_name`")) : "",
            .name = text_from(metric.name, key),
            .symbol = key,
            .description = text_from(metric.description),
            .unit = text_from(metric.unit),
            .id = index,
            .ordinal = index,
            .categories = metric.categories != 0 ? metric.categories : gpum_category{GPUM_CATEGORY_UNDEFINED},
            .kind = metric.kind,
            .storage = is_narrow_sum ? gpum_storage{GPUM_STORAGE_U64} : metric.storage,
            .aggregation = metric.aggregation,
            .reach = desc.begin_query != nullptr ? GPUM_REACH_SCOPE : GPUM_REACH_DEVICE,
            .direction = metric.direction,
            .is_on_host = (desc.flags & GPUM_CUSTOM_ON_HOST) != 0};
}

std::vector<GroupSpec> groups_of(const gpum_custom_source_desc& desc) {
    std::vector<GroupSpec> groups;
    for (const gpum_custom_group& group : items_of(desc.groups, desc.group_count, desc.group_stride, "group")) {
        const std::string symbol = identifier_from(group.symbol, "A group's `symbol`");
        groups.push_back(
            {text_from(group.name, symbol), symbol, group.max_metrics_per_pass, false, group.exclusive_set});
    }
    if (groups.empty()) groups.push_back({"Metrics", "metrics"});
    uint32_t index = 0;
    for (const gpum_custom_metric& metric : items_of(desc.metrics, desc.metric_count, desc.metric_stride, "metric")) {
        check_index("Group", metric.group, groups.size());
        groups[metric.group].metrics.push_back(spec_of(metric, index++, desc));
    }
    if (desc.write_timestamp != nullptr)
        groups.push_back({.name = "Timestamps", .symbol = "timestamps", .metrics = {portable_metric(gpu_duration)}});
    return groups;
}

} // namespace

UserSource::UserSource(const gpum_custom_source_desc& given)
    : desc(given), name(lower(identifier_from(given.name, "`name`"))), description(text_from(given.description)) {
    check_flags("`flags`", desc.flags, GPUM_CUSTOM_NESTS | GPUM_CUSTOM_ON_HOST);
    if (desc.slot_count == 0) desc.slot_count = default_slots;
    if (desc.timestamp_bits == 0) desc.timestamp_bits = 64;
    if (desc.timestamp_period_ns == 0) desc.timestamp_period_ns = 1;
    if (desc.slot_count < min_slots || desc.slot_count > max_slots) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "`slot_count` must be from ", min_slots, " to ", max_slots, ".");
    }
    if (desc.timestamp_bits < 16 || desc.timestamp_bits > 64)
        fail(GPUM_ERROR_INVALID_PARAMETER, "`timestamp_bits` must be from 16 to 64.");
    const bool has_sane_period = desc.timestamp_period_ns >= 1e-3 && desc.timestamp_period_ns <= 1e6;
    if (!has_sane_period) fail(GPUM_ERROR_INVALID_PARAMETER, "`timestamp_period_ns` must be from 0.001 to 1,000,000.");
    check_callbacks(desc);
    groups = groups_of(desc);
    blocks = std::make_shared<SlotPool::Blocks>(desc.slot_count / SlotBlock::size);
}

UserSource::~UserSource() {
    if (owns_user_data && desc.destroy != nullptr) desc.destroy(desc.user_data);
}

NumberedPool::NumberedPool(std::shared_ptr<UserSource> source, SlotTraits traits)
    : SlotPool({.values_per_slot = traits.values_per_slot,
                .blocks_per_page = 1,
                .extent = traits.extent,
                .nests = traits.nests},
               source->blocks),
      source_(std::move(source)) {}

uint64_t NumberedPool::create_page(uint32_t slots) {
    return uint64_t{std::exchange(source_->next_slot, source_->next_slot + slots)} + 1;
}

Readout NumberedPool::readout_of(gpum_result result) {
    switch (result) {
    case GPUM_SUCCESS: return Readout::complete;
    case GPUM_NOT_READY: return Readout::pending;
    case GPUM_ERROR_DEVICE_LOST: return Readout::lost;
    default: return Readout::failed;
    }
}

} // namespace gpum::custom
