// Preloaded into sanitized programs. What an unloaded driver's globals held looks leaked, and has no name to suppress.
#include <dlfcn.h>
#include <link.h>

#include <string_view>

extern "C" int dlclose(void* handle) noexcept {
    const link_map* library = nullptr;
    if (dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0) {
        const std::string_view path = library->l_name;
        if (path.starts_with("/usr/lib") || path.starts_with("/lib")) return 0;
    }
    return reinterpret_cast<int (*)(void*)>(dlsym(RTLD_NEXT, "dlclose"))(handle);
}

// CUPTI asks for deep binding, which the sanitizers refuse.
extern "C" void* dlopen(const char* file, int mode) noexcept {
    return reinterpret_cast<void* (*)(const char*, int)>(dlsym(RTLD_NEXT, "dlopen"))(file, mode & ~RTLD_DEEPBIND);
}
