#pragma once

#include "core/session/query_plan.hpp"
#include "sources/opengl/driver.hpp"

// The `opengl` source: timers, pipeline statistics and samples passed.
namespace gpum::opengl {

inline constexpr const char* source_name = "opengl";

// 0 if the context has no timestamps.
uint32_t timestamp_bits(const Driver& driver);

inline constexpr uint32_t switched_off = 1U << 31U;

// `flags` are a session's, or `switched_off`.
std::unique_ptr<Adapter> make_query_adapter(std::shared_ptr<const Driver> driver, uint32_t flags);

// Each slot has one query object for each target.
class QueryPool final : public ArrayPool<Object> {
public:
    QueryPool(std::shared_ptr<const Driver> driver, std::vector<Enum> targets, uint32_t max_blocks);
    ~QueryPool() override;

    void begin(void* commands, Slot slot) override;
    void end(void* commands, Slot slot) override;
    Readout read(Slot first, uint32_t count, uint64_t* words) override;

private:
    uint64_t create_page(uint32_t slots) override;

    std::shared_ptr<const Driver> driver_;
    std::vector<Enum> targets_;
    bool flushes_;
};

} // namespace gpum::opengl
