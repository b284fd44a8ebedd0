#include "core/base/enum_names.hpp"
#include "core/capture/codec.hpp"

#include <set>
#include <utility>

namespace gpum::capture {
namespace {

// A larger batch is stored as several.
constexpr size_t max_cells = size_t{1} << 20U;
constexpr size_t row_fields = 12;
constexpr size_t max_stored_columns = 2 * Selection::max_columns;
constexpr size_t max_queues = 65'536;

size_t max_rows_for(const Selection& selection) { return max_cells / (row_fields + selection.columns().size()); }

// In the order in which they are stored. The end follows the start, as a difference from it.
template <class SomeBatch, class Visit> void for_each_plain_field(SomeBatch& batch, Visit visit) {
    std::apply([&](auto&... field) { (visit(field.data()), ...); },
               std::tie(batch.frames, batch.submits, batch.queues, batch.ids, batch.paths, batch.boundaries,
                        batch.indices, batch.tags, batch.flags, batch.start_ns));
}

template <class Frame, class Visit> void for_each_frame_field(Frame& frame, Visit visit) {
    std::apply([&](auto&... field) { (visit(field), ...); },
               std::tie(frame.frame, frame.sum_ns, frame.busy_ns, frame.span_ns, frame.row_count, frame.dropped_scopes,
                        frame.skipped_scopes, frame.mismatched_scopes, frame.pass, frame.time_status));
}

void put_selection(ByteWriter& out, const Selection& selection) {
    out.number(selection.columns().size());
    out.number(selection.visible_columns().size());
    for (size_t index = 0; index < selection.columns().size(); ++index) {
        const gpum_column& column = selection.columns()[index];
        for (const char* text : {column.name, column.uri, column.unit, column.unsupported_reason, column.description})
            out.text(text);
        for (const uint32_t field : {column.storage, column.aggregation, column.kind, column.direction,
                                     uint32_t{column.boundaries}, uint32_t{column.is_exclusive}})
            out.number(field);
        const std::span<const Formula::Step> steps = selection.recipe(index).formula.steps();
        out.number(steps.size());
        for (const Formula::Step& step : steps) {
            out.number(static_cast<uint64_t>(step.operation));
            out.number(step.operation == Formula::Operation::number ? std::bit_cast<uint64_t>(step.number)
                                                                    : step.input);
        }
    }
}

std::shared_ptr<const Selection> get_selection(ByteReader in) {
    const size_t count = in.at_most(std::min(max_stored_columns, in.left()));
    const size_t visible_count = in.at_most(count);
    std::deque<std::string> strings;
    std::vector<gpum_column> columns;
    std::vector<Formula> formulas;
    while (columns.size() < count) {
        gpum_column& column = columns.emplace_back(gpum_column{.metric = GPUM_NO_INDEX});
        for (const char** text :
             {&column.name, &column.uri, &column.unit, &column.unsupported_reason, &column.description})
            *text = strings.emplace_back(in.text()).c_str();
        column.storage = in.at_most(names::storages.size() - 1);
        column.aggregation = in.at_most(names::aggregations.size() - 1);
        column.kind = in.at_most(names::kinds.size() - 1);
        column.direction = in.at_most(names::directions.size() - 1);
        column.boundaries = in.at_most<gpum_boundary>(all_boundaries);
        column.is_exclusive = in.at_most<uint8_t>(1);
        std::vector<Formula::Step> steps(in.at_most(std::min(Formula::max_steps, in.left())));
        for (Formula::Step& step : steps) {
            step.operation = static_cast<Formula::Operation>(in.at_most<uint8_t>());
            if (step.operation == Formula::Operation::number) {
                step.number = std::bit_cast<double>(in.number());
            } else {
                step.input = in.at_most();
            }
        }
        std::optional<Formula> formula = Formula::of_steps(std::move(steps), count);
        if (!formula) damaged("a formula is not whole");
        formulas.push_back(std::move(*formula));
    }
    // A formula's identity spells out its inputs' names, which must not multiply a file's size.
    size_t spelled = 0;
    for (const Formula& formula : formulas) {
        for (const Formula::Step& step : formula.steps())
            spelled += step.operation == Formula::Operation::input ? strings[size_t{5} * step.input].size() : 0;
        if (spelled > max_chunk_bytes) damaged("its formulas are too long");
    }
    return std::make_shared<const Selection>(columns, visible_count, std::move(formulas));
}

class RowEncoder final : public BatchEncoder {
public:
    explicit RowEncoder(Packer::Effort effort) : effort_(effort) {}

    std::optional<size_t> add(const Batch& batch, size_t first, uint64_t lost) override {
        const size_t end = std::min(batch.row_count(), first + max_rows_for(*batch.selection));
        const bool is_last = end == batch.row_count();
        ByteWriter selection;
        if (std::exchange(selection_, batch.selection) != batch.selection) put_selection(selection, *batch.selection);
        out_.number(selection.size());
        out_.raw(selection.bytes());
        out_.number(lost + (first == 0 ? batch.rows_lost_before : 0));
        out_.number(end - first);
        out_.number(batch.queue_names.size());
        for (const char* name : batch.queue_names) out_.text(name);
        put_rows(batch, first, end);

        std::vector<gpum_submit_record> records = batch.submit_records;
        if (first != 0 || !is_last) {
            // Each goes with its submit's first row, and a submit's rows lie together.
            std::set<uint64_t> begun(&batch.submits[first], batch.submits.data() + end);
            if (first != 0) begun.erase(batch.submits[first - 1]);
            std::erase_if(records, [&](const auto& record) { return !begun.contains(record.submit); });
        }
        out_.number(records.size());
        for (const gpum_submit_record& record : records) {
            out_.number(record.submit);
            put_change(static_cast<uint64_t>(record.time_ns), last_submit_ns_);
            out_.number(record.thread_id);
            out_.number(record.queue);
        }
        out_.number(is_last ? batch.completed_frames.size() : 0);
        for (const gpum_frame& frame : is_last ? std::span(batch.completed_frames) : std::span<const gpum_frame>())
            for_each_frame_field(frame, [this](uint64_t field) { out_.number(field + 1); });
        return is_last ? std::nullopt : std::optional(end);
    }

    [[nodiscard]] size_t size() const override { return out_.size(); }

    ChunkType finish(ByteWriter& payload, Packer& packer) override {
        packer.add(payload, out_.bytes(), effort_);
        out_.clear();
        selection_.reset();
        last_ = {};
        last_submit_ns_ = 0;
        return ChunkType::rows;
    }

private:
    void put_change(uint64_t value, uint64_t& last) { out_.number(zigzag(value - std::exchange(last, value))); }

    void put_rows(const Batch& batch, size_t first, size_t end) {
        uint64_t* last = last_.data();
        for_each_plain_field(batch, [&](const auto* field) {
            for (size_t row = first; row < end; ++row) put_change(static_cast<uint64_t>(field[row]), *last);
            ++last;
        });
        const auto duration = [&](size_t row) {
            return static_cast<uint64_t>(batch.end_ns[row]) - static_cast<uint64_t>(batch.start_ns[row]);
        };
        for (size_t row = first; row < end; ++row) out_.number(duration(row));
        for (size_t row = first; row < end; ++row) out_.number(zigzag(batch.ids[row] - batch.parents[row]));
        for (size_t row = first; row < end; ++row) {
            // Past the limit on paths, a row's name is not its path's.
            const char* const of_path = batch.path_view.names[batch.paths[row]];
            const bool is_own = batch.names[row] != of_path && std::strcmp(batch.names[row], of_path) != 0;
            out_.number(is_own ? 1 : 0);
            if (is_own) out_.text(batch.names[row]);
        }
        for (size_t column = 0; column < batch.selection->columns().size(); ++column) {
            for (size_t row = first; row < end; ++row) out_.fixed(batch.value(column, row).status);
            const bool is_time = batch.selection->columns()[column].kind == GPUM_KIND_DURATION;
            for (size_t row = first; row < end; ++row) {
                const Value value = batch.value(column, row);
                if (value.is_measured()) out_.number(zigzag(value.bits - (is_time ? duration(row) : 0)));
            }
        }
    }

    const Packer::Effort effort_;
    ByteWriter out_;
    std::shared_ptr<const Selection> selection_;
    std::array<uint64_t, row_fields> last_{};
    uint64_t last_submit_ns_ = 0;
};

class RowDecoder final : public BatchDecoder {
public:
    RowDecoder(Unpacker& sections, StreamState& state) : state_(state), in_(sections.next()) {}

    std::shared_ptr<Batch> next() override {
        if (in_.left() == 0) return nullptr;
        if (const Bytes bytes = in_.raw(in_.number());
            !bytes.empty() && !std::ranges::equal(bytes, state_.selection_bytes)) {
            state_.selection = get_selection(ByteReader(bytes));
            state_.selection_bytes.assign(bytes.begin(), bytes.end());
        }
        if (!state_.selection) damaged("rows come before their columns");
        auto batch = std::make_shared<Batch>();
        batch->reset(state_.selection);
        batch->skip_formulas();
        batch->stream = state_.stream;
        batch->path_view = state_.paths;
        batch->rows_lost_before = in_.number();
        batch->add_rows(in_.at_most(std::min(max_rows_for(*state_.selection), in_.left())));
        for (size_t count = in_.at_most(max_queues); count > 0; --count)
            batch->queue_names.push_back(state_.intern(in_.text()));
        get_rows(*batch);

        for (size_t count = in_.at_most(max_cells); count > 0; --count) {
            const gpum_submit_record record{in_.number(), static_cast<int64_t>(get_change(last_submit_ns_)),
                                            in_.at_most(), in_.at_most()};
            if (record.queue >= batch->queue_names.size()) damaged("a submit has a queue that was never given");
            batch->submit_records.push_back(record);
        }
        for (size_t count = in_.at_most(max_cells); count > 0; --count) {
            for_each_frame_field(batch->completed_frames.emplace_back(),
                                 [this]<class Field>(Field& field) { field = static_cast<Field>(in_.number() - 1); });
        }
        return batch;
    }

private:
    uint64_t get_change(uint64_t& last) { return last += unzigzag(in_.number()); }

    void get_rows(Batch& batch) {
        const size_t rows = batch.row_count();
        uint64_t* last = last_.data();
        for_each_plain_field(batch, [&]<class Field>(Field* field) {
            for (size_t row = 0; row < rows; ++row) field[row] = static_cast<Field>(get_change(*last));
            ++last;
        });
        const auto start = [&](size_t row) { return static_cast<uint64_t>(batch.start_ns[row]); };
        for (size_t row = 0; row < rows; ++row) batch.end_ns[row] = static_cast<int64_t>(start(row) + in_.number());
        for (size_t row = 0; row < rows; ++row) batch.parents[row] = batch.ids[row] - unzigzag(in_.number());
        for (size_t row = 0; row < rows; ++row) {
            const bool has_queue = batch.queues[row] == GPUM_NO_INDEX || batch.queues[row] < batch.queue_names.size();
            if (!has_queue || batch.paths[row] >= state_.paths.count)
                damaged("a row has a path or a queue that was never given");
            if (!std::has_single_bit(batch.boundaries[row]) || batch.boundaries[row] > GPUM_BOUNDARY_CALL)
                damaged("a row has no known boundary");
            batch.names[row] = in_.at_most(1) != 0 ? state_.intern(in_.text()) : state_.paths.names[batch.paths[row]];
        }
        for (size_t column = 0; column < batch.selection->columns().size(); ++column) {
            const Bytes statuses = in_.raw(rows);
            const bool is_time = batch.selection->columns()[column].kind == GPUM_KIND_DURATION;
            for (size_t row = 0; row < rows; ++row) {
                Value value = Value::missing(static_cast<gpum_status>(statuses[row]));
                if (value.status >= names::statuses.size()) damaged("a value has no known status");
                const uint64_t base = is_time ? static_cast<uint64_t>(batch.end_ns[row]) - start(row) : 0;
                if (value.is_measured()) value.bits = base + unzigzag(in_.number());
                batch.set_value(column, row, value);
            }
        }
    }

    StreamState& state_;
    ByteReader in_;
    std::array<uint64_t, row_fields> last_{};
    uint64_t last_submit_ns_ = 0;
};

} // namespace

std::unique_ptr<BatchEncoder> make_row_encoder(gpum_codec codec) {
    return std::make_unique<RowEncoder>(codec == GPUM_CODEC_DENSE ? Packer::Effort::dense : Packer::Effort::fast);
}

std::unique_ptr<BatchDecoder> make_row_decoder(Unpacker& sections, StreamState& state) {
    return std::make_unique<RowDecoder>(sections, state);
}

} // namespace gpum::capture
