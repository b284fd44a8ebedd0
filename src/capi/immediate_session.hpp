#pragma once

#include "capi/call.hpp"

namespace gpum::capi {

// Gives handles to a session and to its one recorder, or to neither.
inline void add_immediate_session(Call& call, const std::pair<std::shared_ptr<Session>, Recorder*>& made,
                                  gpum_session& out_session, gpum_recorder& out_recorder) {
    const auto& [session, recorder] = made;
    const auto added = call.add<gpum_recorder>({session, recorder}, session.get());
    try {
        out_session = call.add<gpum_session>(session, session.get());
    } catch (...) {
        try_remove_handle(added.id);
        throw;
    }
    out_recorder = added;
}

} // namespace gpum::capi
