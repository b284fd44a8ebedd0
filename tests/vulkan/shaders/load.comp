#version 450

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform Load {
    uint iterations;
};
layout(binding = 0, rgba8) uniform writeonly image2D result;

void main() {
    float value = gl_GlobalInvocationID.x;
    for (uint i = 0; i < iterations; ++i) value = sin(value) + gl_GlobalInvocationID.y;
    imageStore(result, ivec2(gl_GlobalInvocationID.xy), vec4(value));
}
