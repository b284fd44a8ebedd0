#include "sources/opengl/headless.hpp"

#include <array>
#include <future>
#include <utility>

namespace gpum::opengl {
namespace {

using Handle = void*;

constexpr int32_t egl_none = 0x3038;
constexpr int32_t egl_version = 0x3054;
constexpr int32_t egl_extensions = 0x3055;
constexpr int32_t egl_context_major_version = 0x3098;
constexpr int32_t egl_context_minor_version = 0x30FB;
constexpr int32_t egl_drm_device_file = 0x3233;
constexpr Enum egl_opengl_es_api = 0x30A0;
constexpr Enum egl_opengl_api = 0x30A2;
constexpr Enum egl_platform_device = 0x313F;

constexpr const char* install_driver =
    "Install your GPU's EGL driver, or Mesa's (libegl-mesa0 and libgl1-mesa-dri on Debian and Ubuntu).";

bool lists(const char* extensions, std::string_view name) {
    const std::vector<std::string_view> names = split(or_empty(extensions), " ");
    return std::ranges::contains(names, name);
}

class Egl {
public:
    Probe visit(std::optional<uint32_t> only, const std::function<void(const HeadlessGpu&)>& visitor) {
        if (get_proc_address_ == nullptr) {
            return {GPUM_UNAVAILABLE_NO_LIBRARY, "", concat("EGL did not load (", library_.error(), ")."),
                    "Install it (libegl1 on Debian and Ubuntu). Sessions on your own context work without it."};
        }
        std::array<Handle, 64> devices{};
        int32_t count = 0;
        if (lists(call<const char*>("eglQueryString", Handle{}, egl_extensions), "EGL_EXT_platform_device")) {
            call<uint32_t>("eglQueryDevicesEXT", static_cast<int32_t>(devices.size()), devices.data(), &count);
        }
        Probe state{GPUM_UNAVAILABLE_NO_DEVICE, "", "EGL found no GPU that it can use without a window.",
                    install_driver};
        for (uint32_t i = 0; std::cmp_less(i, count); ++i) {
            if (only.value_or(i) == i) visit_device(devices[i], i, visitor, state);
        }
        call<uint32_t>("eglReleaseThread");
        return state;
    }

private:
    template <class Result, class... Arguments> Result call(const char* name, Arguments... arguments) const {
        auto function = library_.find<Result (*)(Arguments...)>(name);
        if (function == nullptr) function = reinterpret_cast<Result (*)(Arguments...)>(get_proc_address_(name));
        return function != nullptr ? function(arguments...) : Result{};
    }

    // Desktop GL has more metrics than ES, and some drivers give their newest version only as a core profile.
    [[nodiscard]] Handle create_context(Handle display) const {
        for (const auto& [api, major, minor] :
             {std::tuple(egl_opengl_api, 3, 2), {egl_opengl_api, 2, 0}, {egl_opengl_es_api, 2, 0}}) {
            const std::array<int32_t, 5> attributes{egl_context_major_version, major, egl_context_minor_version, minor,
                                                    egl_none};
            if (call<uint32_t>("eglBindAPI", api) == 0) continue;
            if (Handle context = call<Handle>("eglCreateContext", display, Handle{}, Handle{}, attributes.data()))
                return context;
        }
        return nullptr;
    }

    void visit_device(Handle device, uint32_t index, const std::function<void(const HeadlessGpu&)>& visitor,
                      Probe& state) const {
        Handle display =
            call<Handle>("eglGetPlatformDisplayEXT", egl_platform_device, device, static_cast<const int32_t*>(nullptr));
        if (display == nullptr) return;
        // The application may have this very display, and terminating it would end its contexts.
        const bool is_shared = call<const char*>("eglQueryString", display, egl_version) != nullptr;
        int32_t major = 0;
        int32_t minor = 0;
        if (call<uint32_t>("eglInitialize", display, &major, &minor) == 0) return;
        Handle context = create_context(display);
        const auto clean_up = [&](const Egl* /*egl*/) {
            call<uint32_t>("eglMakeCurrent", display, Handle{}, Handle{}, Handle{});
            if (context != nullptr) call<uint32_t>("eglDestroyContext", display, context);
            if (!is_shared) call<uint32_t>("eglTerminate", display);
        };
        const std::unique_ptr<const Egl, decltype(clean_up)> guard(this, clean_up);
        if (context == nullptr || call<uint32_t>("eglMakeCurrent", display, Handle{}, Handle{}, context) == 0) return;

        const bool is_drm =
            lists(call<const char*>("eglQueryDeviceStringEXT", device, egl_extensions), "EGL_EXT_device_drm");
        const char* const file =
            is_drm ? call<const char*>("eglQueryDeviceStringEXT", device, egl_drm_device_file) : "";
        visitor({index, std::string(or_empty(file)),
                 std::make_shared<Driver>(get_proc_address_, library_.find<void* (*)()>("eglGetCurrentContext"))});
        state = {GPUM_AVAILABLE, concat("EGL ", major, ".", minor)};
    }

    platform::DynamicLibrary library_{"libEGL.so.1", platform::DynamicLibrary::Load::for_good};
    gpum_gl_get_proc_address get_proc_address_ = library_.find<gpum_gl_get_proc_address>("eglGetProcAddress");
};

} // namespace

Probe visit_headless(std::optional<uint32_t> index, const std::function<void(const HeadlessGpu&)>& visit) {
    return std::async(std::launch::async, [&] { return Egl().visit(index, visit); }).get();
}

} // namespace gpum::opengl
