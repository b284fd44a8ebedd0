// Living in someone else's process: loading, unloading, forking.
#include "doubles/null_session.hpp"
#include "support/catch.hpp"
#include "support/rows.hpp"

#include <dlfcn.h>
#include <malloc.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <future>
#include <thread>

namespace fs = std::filesystem;

namespace {

#define FIND(library, function) reinterpret_cast<decltype(&(function))>(dlsym(library, #function))

// A file of its own, so that the loader does not hand back the copy that this program links.
struct PrivateCopy {
    explicit PrivateCopy(const char* name)
        : path(fs::temp_directory_path() / ("gpumetrics-" + std::to_string(getpid()) + name)) {
        fs::copy_file(GPUM_LIBRARY_FILE, path);
    }
    ~PrivateCopy() { fs::remove(path); }
    PrivateCopy(const PrivateCopy&) = delete;
    PrivateCopy& operator=(const PrivateCopy&) = delete;

    [[nodiscard]] void* load(int flags = 0) const { return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | flags); }

    fs::path path;
};

std::vector<uintptr_t> process_state() {
    std::vector<uintptr_t> state;
    for (const char* folder : {"/proc/self/task", "/proc/self/fd"})
        state.push_back(std::distance(fs::directory_iterator(folder), {}));
    for (int signal = 1; signal < 32; ++signal) {
        struct sigaction action{};
        sigaction(signal, nullptr, &action);
        state.push_back(reinterpret_cast<uintptr_t>(action.sa_handler));
    }
    return state;
}

bool use(void* library) {
    const auto context_desc =
        gpumetrics::sized<gpum_context_desc>({.log_callback = [](void*, gpum_log_level, const char*) {}});
    const gpum_vk_session_desc session_desc = null_driver::session_desc();
    gpum_context context{};
    gpum_session session{};
    gpum_recorder recorder{};
    bool works = FIND(library, gpum_context_create)(&context_desc, &context) == GPUM_SUCCESS &&
                 FIND(library, gpum_vk_session_create)(context, &session_desc, &session) == GPUM_SUCCESS &&
                 FIND(library, gpum_vk_recorder_begin)(session, null_driver::handle<VkCommandBuffer>(), nullptr,
                                                       &recorder) == GPUM_SUCCESS &&
                 FIND(library, gpum_scope_begin)(recorder, "scope").id != 0 &&
                 FIND(library, gpum_session_select)(session, "nonsense") == GPUM_ERROR_NOT_FOUND;
    works = FIND(library, gpum_session_destroy)(session, 0) == GPUM_SUCCESS && works;
    return FIND(library, gpum_context_destroy)(context) == GPUM_SUCCESS && works;
}

int exit_status_of(pid_t child) {
    int status = 0;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

} // namespace

TEST_CASE("100 loads and unloads leave threads, descriptors, handlers and the heap as they were") {
    const PrivateCopy copy("-reloaded.so");
    const std::vector<uintptr_t> before = process_state();
    const size_t heap_before = mallinfo2().uordblks;
    for (int cycle = 0; cycle < 100; ++cycle) {
        void* library = copy.load();
        REQUIRE(library != nullptr);
        REQUIRE(use(library));
        REQUIRE(dlclose(library) == 0);
        REQUIRE(copy.load(RTLD_NOLOAD) == nullptr);
    }
    CHECK(process_state() == before);
    CHECK(mallinfo2().uordblks < heap_before + 500'000);

    // A fork handler that was left behind would now be called in unmapped code.
    const pid_t child = fork();
    if (child == 0) _exit(0);
    CHECK(exit_status_of(child) == 0);
}

TEST_CASE("a thread that used the library may exit after it is unloaded") {
    const PrivateCopy copy("-threaded.so");
    void* library = copy.load();
    std::promise<bool> used;
    std::promise<void> unloaded;
    const std::jthread thread([&] {
#ifdef __SANITIZE_ADDRESS__
        // Its last error's message is lost, as docs/abi.md says.
        const __lsan::ScopedDisabler known_leak;
#endif
        used.set_value(use(library));
        unloaded.get_future().wait();
    });
    CHECK(used.get_future().get());
    dlclose(library);
    CHECK(copy.load(RTLD_NOLOAD) == nullptr);
    unloaded.set_value();
}

TEST_CASE("a library that has had events stays loaded, for the threads that have its buffers") {
    const PrivateCopy copy("-events.so");
    void* library = copy.load();
    gpum_context context{};
    gpum_timeline timeline{};
    REQUIRE(FIND(library, gpum_context_create)(nullptr, &context) == GPUM_SUCCESS);
    REQUIRE(FIND(library, gpum_timeline_create)(context, nullptr, &timeline) == GPUM_SUCCESS);
    std::jthread([&] {
        FIND(library, gpum_mark)(FIND(library, gpum_event_name_intern)("mark"));
        FIND(library, gpum_timeline_destroy)(timeline);
        FIND(library, gpum_context_destroy)(context);
        dlclose(library);
    }).join();
    CHECK(copy.load(RTLD_NOLOAD) == library);
}

TEST_CASE("two private copies coexist") {
    const PrivateCopy first("-first.so");
    const PrivateCopy second("-second.so");
    void* const a = first.load();
    void* const b = second.load();
    gpum_context context{};
    REQUIRE(FIND(a, gpum_context_create)(nullptr, &context) == GPUM_SUCCESS);
    CHECK(FIND(b, gpum_handle_is_alive)(context.id) == 0);
    CHECK(use(b));
    CHECK(FIND(a, gpum_last_error)() == GPUM_SUCCESS);
    dlclose(b);
    CHECK(use(a));
    CHECK(FIND(a, gpum_context_destroy)(context) == GPUM_SUCCESS);
    dlclose(a);
}

TEST_CASE("a scope's name outlives the plugin that gave it") {
    NullSession fixture;
    const gpum_recorder recorder = fixture.begin();
    void* plugin = dlopen(GPUM_PLUGIN_FILE, RTLD_NOW | RTLD_LOCAL);
    REQUIRE(plugin != nullptr);
    reinterpret_cast<void (*)(gpum_recorder)>(dlsym(plugin, "record_plugin_scope"))(recorder);
    dlclose(plugin);
    REQUIRE(dlopen(GPUM_PLUGIN_FILE, RTLD_NOW | RTLD_NOLOAD) == nullptr);
    fixture.finish_frame(recorder, 0);
    Rows rows;
    rows.take_from(fixture.reader);
    CHECK(rows.all.at(0).name == "from the plugin");
}

TEST_CASE("after a fork the child's inherited handles are errors, even if another thread was in the library") {
    NullSession fixture;
    // Past its first frames the thread does not allocate, so no allocator's lock is held across the fork.
    std::atomic<uint64_t> frames{0};
    const std::jthread busy([&](const std::stop_token& stop) {
        for (; !stop.stop_requested(); ++frames) {
            fixture.finish_frame(fixture.begin(), frames);
            fixture.reader.poll();
        }
    });
    while (frames < 100) std::this_thread::yield();

    for (int i = 0; i < 50; ++i) {
        const pid_t child = fork();
        if (child == 0) {
            alarm(20);
            const bool is_refused =
                gpum_session_destroy(fixture.session, GPUM_WAIT_FOREVER) == GPUM_ERROR_INVALID_PARAMETER &&
                contains(gpum_last_error_message(), "fork");
            NullSession own;
            own.finish_frame(own.begin(), 0);
            _exit(is_refused && own.reader.poll() ? 0 : 1);
        }
        REQUIRE(exit_status_of(child) == 0);
    }
    CHECK(fixture.session.wait(std::chrono::minutes(1)));
}
