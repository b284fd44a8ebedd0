#pragma once

#include "core/context.hpp"

namespace gpum {

// One selection as two. Either may be empty.
struct SplitSelection {
    std::string scopes;
    std::string samples;
};

// By the names alone, so that no driver is loaded. Needs the context's catalogue lock.
SplitSelection split_selection(const Context& context, std::string_view text, gpum_graphics_api api);

} // namespace gpum
