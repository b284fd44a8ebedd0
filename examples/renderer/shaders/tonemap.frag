#version 450

layout(binding = 1) uniform sampler2D scene;
layout(binding = 2) uniform sampler2D bloom;
layout(location = 0) in vec2 at;
layout(location = 0) out vec4 color;

void main() {
    vec3 light = texture(scene, at).rgb + texture(bloom, at).rgb;
    color = vec4(sqrt(light / (1 + light)), 1);
}
