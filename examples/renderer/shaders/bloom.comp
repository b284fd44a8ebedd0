#version 450

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1) uniform sampler2D scene;
layout(binding = 3, rgba16f) uniform writeonly image2D bloom;

void main() {
    vec3 sum = vec3(0);
    for (int i = 0; i < 25; ++i) {
        vec2 at = (vec2(gl_GlobalInvocationID.xy) + vec2(i % 5, i / 5) - 1.5) / imageSize(bloom);
        sum += max(textureLod(scene, at, 0).rgb - 1, 0);
    }
    imageStore(bloom, ivec2(gl_GlobalInvocationID.xy), vec4(sum / 25, 1));
}
