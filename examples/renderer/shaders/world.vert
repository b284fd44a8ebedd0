#version 450

// Makes the terrain, or one cube per instance, from the vertex index alone.
layout(push_constant) uniform Draw {
    float time;
    uint is_cubes;
    uint is_shadow;
};
layout(location = 0) out vec3 world;
layout(location = 1) out vec3 from_light;

const int terrain_cells = 64;
const ivec2 quad[6] = {ivec2(0, 0), ivec2(1, 0), ivec2(1, 1), ivec2(0, 0), ivec2(1, 1), ivec2(0, 1)};

float height(vec2 at) {
    return 0.06 * sin(at.x * 5) * cos(at.y * 4);
}

// An orthographic view of the world from one direction.
vec3 view(vec3 point, vec3 toward_eye, float zoom) {
    vec3 back = normalize(toward_eye);
    vec3 right = normalize(cross(vec3(0, 1, 0), back));
    return vec3(zoom * dot(point, right), -zoom * dot(point, cross(back, right)), 0.5 - 0.3 * dot(point, back));
}

void main() {
    vec2 corner = quad[gl_VertexIndex % 6];
    int face = gl_VertexIndex / 6;
    if (is_cubes == 0) {
        vec2 at = (vec2(face % terrain_cells, face / terrain_cells) + corner) * 2 / terrain_cells - 1;
        world = vec3(at.x, height(at), at.y);
    } else {
        vec3 local = vec3(corner * 2 - 1, face % 2 * 2 - 1);
        local = face < 2 ? local : face < 4 ? local.yzx : local.zxy;
        vec2 at = (vec2(gl_InstanceIndex % 16, gl_InstanceIndex / 16) - 7.5) / 8.5;
        world = vec3(at.x, height(at) + 0.1 + 0.05 * sin(time + gl_InstanceIndex), at.y) + 0.03 * local;
    }
    from_light = view(world, vec3(1, 2, 0.5), 0.7);
    gl_Position = vec4(is_shadow != 0 ? from_light : view(world, vec3(sin(time), 1, cos(time)), 1), 1);
}
