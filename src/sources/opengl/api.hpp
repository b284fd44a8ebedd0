#pragma once

#include <cstdint>

// The little of OpenGL that the library uses, so that it builds with no GL header. Values are the Khronos registry's.
namespace gpum::opengl {

using Enum = uint32_t;
using Object = uint32_t;
using Sync = void*;

namespace gl {

constexpr Enum no_error = 0;
constexpr Enum invalid_enum = 0x0500;
constexpr Enum invalid_value = 0x0501;
constexpr Enum stack_overflow = 0x0503;
constexpr Enum stack_underflow = 0x0504;
constexpr Enum invalid_framebuffer_operation = 0x0506;
constexpr Enum context_lost = 0x0507;

constexpr Enum vendor = 0x1F00;
constexpr Enum renderer = 0x1F01;
constexpr Enum version = 0x1F02;
constexpr Enum extensions = 0x1F03;
constexpr Enum num_extensions = 0x821D;
constexpr Enum max_texture_size = 0x0D33;
constexpr Enum device_uuid = 0x9597;
constexpr Enum draw_framebuffer = 0x8CA9;
constexpr Enum draw_framebuffer_binding = 0x8CA6;

constexpr Enum debug_output = 0x92E0;
constexpr Enum debug_source_third_party = 0x8249;
constexpr Enum max_debug_group_stack_depth = 0x826C;
constexpr Enum debug_group_stack_depth = 0x826D;

constexpr Enum query_counter_bits = 0x8864;
constexpr Enum query_result = 0x8866;
constexpr Enum query_result_available = 0x8867;
constexpr Enum query_buffer = 0x9192;
constexpr Enum query_buffer_binding = 0x9193;
constexpr Enum gpu_disjoint = 0x8FBB;

constexpr Enum timestamp = 0x8E28;
constexpr Enum time_elapsed = 0x88BF;
constexpr Enum samples_passed = 0x8914;
constexpr Enum vertices_submitted = 0x82EE;
constexpr Enum primitives_submitted = 0x82EF;
constexpr Enum vertex_shader_invocations = 0x82F0;
constexpr Enum tess_control_shader_patches = 0x82F1;
constexpr Enum tess_evaluation_shader_invocations = 0x82F2;
constexpr Enum geometry_shader_invocations = 0x887F;
constexpr Enum geometry_shader_primitives_emitted = 0x82F3;
constexpr Enum fragment_shader_invocations = 0x82F4;
constexpr Enum compute_shader_invocations = 0x82F5;
constexpr Enum clipping_input_primitives = 0x82F6;
constexpr Enum clipping_output_primitives = 0x82F7;

constexpr Enum sync_gpu_commands_complete = 0x9117;
constexpr Enum sync_flush_commands_bit = 1;
constexpr Enum timeout_expired = 0x911B;

} // namespace gl

// Null where the context lacks them.
struct Functions {
    const char* (*get_string)(Enum name) = nullptr;
    const char* (*get_string_i)(Enum name, uint32_t index) = nullptr;
    void (*get_integer)(Enum name, int32_t* out) = nullptr;
    void (*get_integer64)(Enum name, int64_t* out) = nullptr;
    Enum (*get_error)() = nullptr;
    void (*flush)() = nullptr;
    void (*bind_buffer)(Enum target, Object buffer) = nullptr;

    uint8_t (*is_enabled)(Enum capability) = nullptr;
    void (*enable)(Enum capability) = nullptr;
    void (*disable)(Enum capability) = nullptr;
    void (*push_debug_group)(Enum source, uint32_t id, int32_t length, const char* text) = nullptr;
    void (*pop_debug_group)() = nullptr;

    void (*gen_queries)(int32_t count, Object* out) = nullptr;
    void (*delete_queries)(int32_t count, const Object* queries) = nullptr;
    void (*begin_query)(Enum target, Object query) = nullptr;
    void (*end_query)(Enum target) = nullptr;
    void (*query_counter)(Object query, Enum target) = nullptr;
    void (*get_query)(Enum target, Enum name, int32_t* out) = nullptr;
    void (*get_query_object)(Object query, Enum name, uint32_t* out) = nullptr;
    void (*get_query_object64)(Object query, Enum name, uint64_t* out) = nullptr;

    Sync (*fence_sync)(Enum condition, uint32_t flags) = nullptr;
    Enum (*client_wait_sync)(Sync sync, uint32_t flags, uint64_t timeout_ns) = nullptr;
    void (*delete_sync)(Sync sync) = nullptr;
};

} // namespace gpum::opengl
