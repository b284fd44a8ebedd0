#pragma once

#include "core/session/session.hpp"

#include <gpumetrics/source.h>

// Users' own sources, and the sessions that need no graphics API.
namespace gpum::custom {

// A user's callbacks, and the slot numbers that all its sessions share.
class UserSource {
public:
    explicit UserSource(const gpum_custom_source_desc& given);
    ~UserSource();
    UserSource(const UserSource&) = delete;
    UserSource& operator=(const UserSource&) = delete;

    gpum_custom_source_desc desc; // Its strings and arrays have been copied.
    std::string name;
    std::string description;
    std::vector<GroupSpec> groups;
    bool owns_user_data = false;
    std::shared_ptr<SlotPool::Blocks> blocks;
    uint32_t next_slot = 0; // Changed only as `blocks` grows.
};

// A pool whose pages are runs of the user's slot numbers.
class NumberedPool : public SlotPool {
public:
    NumberedPool(std::shared_ptr<UserSource> source, SlotTraits traits);

    static uint32_t number_of(Slot slot) { return static_cast<uint32_t>(slot.pool - 1) + slot.index; }

protected:
    static Readout readout_of(gpum_result result);

    const std::shared_ptr<UserSource> source_;

private:
    uint64_t create_page(uint32_t slots) override;
};

// These need the context's lock.
void add_source(Context& context, const gpum_custom_source_desc& desc);
// Null if it is not a user's.
std::shared_ptr<UserSource> source_of(Provider& provider);

SourceFactory factory_for(const std::shared_ptr<UserSource>& source);

std::shared_ptr<Session> create_session(const std::shared_ptr<Context>& context, const gpum_session_desc& desc);
// Both fail for a session of a graphics API.
Recorder& begin_recorder(Session& session, void* commands);
void submit(Session& session, std::span<Recording* const> recordings, uint64_t frame, const char* queue);

} // namespace gpum::custom
