#include "sources/powervr/library.hpp"

namespace gpum::powervr {

#ifdef GPUM_LINKS_PVRSCOPE

namespace api {
#define GPUM_DECLARE(name, Result, ...) extern "C" Result name(__VA_ARGS__);
GPUM_PVRSCOPE_FUNCTIONS(GPUM_DECLARE) // NOLINT(readability-identifier-naming): the library's names
} // namespace api

Library::Library() {
#define GPUM_LINK(name, ...) call.name = api::name;
    GPUM_PVRSCOPE_FUNCTIONS(GPUM_LINK)
}

#else

Library::Library() {
    constexpr const char* remedy =
        "Set GPUMETRICS_PVRSCOPE_LIBRARY to PVRScope's shared library. Where the PowerVR SDK "
        "has only an archive, build gpumetrics with -DGPUM_PVRSCOPE_ARCHIVE.";
    std::string file = platform::environment("GPUMETRICS_PVRSCOPE_LIBRARY");
    if (file.empty()) file = "libPVRScopeDeveloper.so";
    const platform::DynamicLibrary& library = loaded_.emplace(file.c_str(), platform::DynamicLibrary::Load::for_good);
    const char* missing = nullptr;
#define GPUM_LOAD(name, ...)                              \
    call.name = library.find<decltype(call.name)>(#name); \
    if (call.name == nullptr) missing = #name;
    GPUM_PVRSCOPE_FUNCTIONS(GPUM_LOAD)
    if (!library.error().empty()) {
        state = {GPUM_UNAVAILABLE_NO_LIBRARY, "", concat("PVRScope did not load: ", library.error(), "."), remedy};
    } else if (missing != nullptr) {
        state = {GPUM_UNAVAILABLE_NO_LIBRARY, "", concat(in_quotes(file), " has no ", missing, "."), remedy};
    }
}

#endif

} // namespace gpum::powervr
