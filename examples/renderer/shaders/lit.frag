#version 450

layout(binding = 0) uniform sampler2D shadow_map;
layout(location = 0) in vec3 world;
layout(location = 1) in vec3 from_light;
layout(location = 0) out vec4 color;

void main() {
    float lit = 0;
    for (int i = 0; i < 9; ++i) {
        vec2 at = from_light.xy * 0.5 + 0.5 + vec2(i % 3 - 1, i / 3 - 1) / textureSize(shadow_map, 0);
        lit += float(texture(shadow_map, at).r > from_light.z - 0.004) / 9;
    }
    vec3 normal = normalize(cross(dFdx(world), dFdy(world)));
    float diffuse = abs(dot(normal, normalize(vec3(1, 2, 0.5))));
    color = vec4((world * 0.4 + 0.6) * (0.1 + 2 * lit * diffuse), 1);
}
