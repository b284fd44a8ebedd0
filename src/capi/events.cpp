#include "capi/call.hpp"
#include "core/timeline/timeline.hpp"

using namespace gpum;
using namespace gpum::capi;

namespace {

// Out of line, so that the fast paths need no stack frame.
[[gnu::noinline]] gpum_zone begin_slowly(gpum_event_name name) noexcept {
    EventHub* const hub = EventHub::existing();
    return {hub != nullptr && hub->record(GPUM_EVENT_ZONE_BEGIN, name) == GPUM_SUCCESS ? name : 0};
}

[[gnu::noinline]] gpum_zone next_slowly(gpum_zone zone, gpum_event_name name) noexcept {
    EventHub* const hub = EventHub::existing();
    return {hub != nullptr && hub->record_next(zone.id, name) ? name : 0};
}

[[gnu::noinline]] void record_slowly(gpum_event_name name, uint32_t kind, uint64_t value = 0) noexcept {
    EventHub* const hub = EventHub::existing();
    if (hub == nullptr || (kind == GPUM_EVENT_ZONE_END && name == 0)) return;
    const Payload payload{.value = value};
    hub->record(kind, name, kind > GPUM_EVENT_MARK ? &payload : nullptr);
}

[[gnu::always_inline]] inline bool write_plain(uint32_t kind, gpum_event_name name) {
    return write_fast([=](Record* head, const WriteCursor& cursor) {
        head->name = name;
        head->tag = Record::tag_of(kind, *cursor.cpu);
        platform::store_counter(head->time);
        return 1;
    });
}

void record_value(uint32_t kind, gpum_event_name name, uint64_t bits) {
    platform::finish_earlier_instructions();
    const bool is_written = write_fast([=](Record* head, const WriteCursor& cursor) {
        *head = {platform::read_counter(), name, Record::tag_of(kind, *cursor.cpu) | Record::payload_bit};
        Payload{.value = bits}.put_after(head);
        return 1 + Payload::slots;
    });
    if (!is_written) record_slowly(name, kind, bits);
}

gpum_event_name intern(const char* function, const char* text) noexcept try {
    return EventHub::get().names().intern(required(text, "text")).number + 1;
} catch (...) {
    report_exception(function, nullptr);
    return 0;
}

Payload payload_of(const gpum_event_desc& desc) {
    check_enum("`kind`", desc.kind, GPUM_EVENT_ACTIVITY);
    check_flags("`flags`", desc.flags, GPUM_EVENT_HAS_TIME);
    if (desc.name - 1 >= EventHub::get().names().size())
        fail(GPUM_ERROR_INVALID_PARAMETER, "`name` does not come from gpum_event_name_intern.");
    Payload payload{.context_id = desc.context_id};
    if ((desc.flags & GPUM_EVENT_HAS_TIME) != 0) {
        if (desc.time_ns == GPUM_NO_TIME) fail(GPUM_ERROR_INVALID_PARAMETER, "`time_ns` is GPUM_NO_TIME.");
        payload.own_time = desc.time_ns;
    } else if (desc.time_ns != 0) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "`time_ns` is set, but `flags` lacks GPUM_EVENT_HAS_TIME.");
    }
    if (desc.kind == GPUM_EVENT_I64 || desc.kind == GPUM_EVENT_F64) payload.value = desc.value;
    if (desc.kind != GPUM_EVENT_BUFFER) return payload;
    if (desc.size > GPUM_MAX_BUFFER_BYTES)
        fail(GPUM_ERROR_INVALID_PARAMETER, "`size` is ", desc.size, ". A buffer has at most 4 MiB: split it.");
    if (desc.size != 0) required(desc.data, "data");
    payload.span_ns = desc.span_ns;
    payload.value = uint64_t{desc.version} << 32U | desc.size;
    return payload;
}

} // namespace

gpum_zone gpum_zone_begin(gpum_event_name name) {
    return write_plain(GPUM_EVENT_ZONE_BEGIN, name) ? gpum_zone{name} : begin_slowly(name);
}

// One that was not begun has the name 0 here, and is left out when it is collected.
void gpum_zone_end(gpum_zone zone) {
    if (!write_plain(GPUM_EVENT_ZONE_END, zone.id)) record_slowly(zone.id, GPUM_EVENT_ZONE_END);
}

gpum_zone gpum_zone_next(gpum_zone zone, gpum_event_name name) {
    const bool is_written = write_fast([=](Record* heads, const WriteCursor& cursor) {
        const uint32_t cpu = *cursor.cpu;
        const int64_t ticks = platform::read_counter();
        heads[0] = {ticks, zone.id, Record::tag_of(GPUM_EVENT_ZONE_END, cpu)};
        heads[1] = {ticks, name, Record::tag_of(GPUM_EVENT_ZONE_BEGIN, cpu)};
        return 2;
    });
    return is_written ? gpum_zone{name} : next_slowly(zone, name);
}

void gpum_mark(gpum_event_name name) {
    platform::finish_earlier_instructions();
    if (!write_plain(GPUM_EVENT_MARK, name)) record_slowly(name, GPUM_EVENT_MARK);
}

void gpum_value_i64(gpum_event_name name, int64_t value) {
    record_value(GPUM_EVENT_I64, name, static_cast<uint64_t>(value));
}

void gpum_value_f64(gpum_event_name name, double value) {
    record_value(GPUM_EVENT_F64, name, std::bit_cast<uint64_t>(value));
}

gpum_event_name gpum_event_name_intern(const char* text) { return intern(__func__, text); }

uint32_t gpum_site_resolve(gpum_site* site) {
    uint32_t state = GPUM_SITE_OFF;
    guarded(__func__, [&](Call& /*call*/) {
        std::atomic_ref(required(site, "site")->name).store(intern("gpum_site_resolve", site->text));
        std::atomic_ref(site->state).store(EventHub::get().site_state());
        state = EventHub::get().state() == EventHub::State::recording ? GPUM_SITE_ON : GPUM_SITE_OFF;
    });
    return state;
}

gpum_result gpum_thread_set_name(const char* text) {
    return guarded(__func__, [&](Call& /*call*/) {
        const std::string_view name = required(text, "text");
        if (name.size() > NameTable::max_length)
            fail(GPUM_ERROR_INVALID_PARAMETER, "The name ", in_quotes(name), " is longer than ", NameTable::max_length,
                 " bytes.");
        EventHub::get().set_thread_name(to_valid_utf8(name));
    });
}

void gpum_thread_set_context(uint64_t context_id) {
    guarded(__func__, [&](Call& /*call*/) { EventHub::get().set_context(context_id); });
}

gpum_result gpum_event_record(const gpum_event_desc* desc) {
    return guarded(__func__, [&](Call& /*call*/) {
        const Payload payload = payload_of(input_struct(desc, "desc"));
        return EventHub::get().record(desc->kind, desc->name, &payload, desc->data);
    });
}

int64_t gpum_now_ns(void) { return platform::monotonic_ns(); }

gpum_result gpum_timeline_create(gpum_context context, const gpum_timeline_desc* desc, gpum_timeline* out_timeline) {
    return guarded(__func__, [&](Call& call) {
        gpum_timeline& out = output(out_timeline, "out_timeline");
        const auto found = call.get(context);
        out = call.add<gpum_timeline>(std::make_shared<Timeline>(found, optional_struct(desc, "desc")));
    });
}

gpum_result gpum_timeline_destroy(gpum_timeline timeline) {
    return guarded(__func__, [&](Call& call) { call.remove(timeline)->close(); });
}

gpum_result gpum_timeline_flush(gpum_timeline timeline) {
    return guarded(__func__, [&](Call& call) { call.get(timeline)->flush(); });
}

gpum_result gpum_timeline_pause(gpum_timeline timeline) {
    return guarded(__func__, [&](Call& call) { call.get(timeline)->set_paused(true); });
}

gpum_result gpum_timeline_resume(gpum_timeline timeline) {
    return guarded(__func__, [&](Call& call) { call.get(timeline)->set_paused(false); });
}

gpum_result gpum_timeline_get_info(gpum_timeline timeline, gpum_timeline_info* out_info) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_info, "out_info");
        out.set(call.get(timeline)->info());
    });
}
