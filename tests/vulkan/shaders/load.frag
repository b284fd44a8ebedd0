#version 450

layout(push_constant) uniform Load {
    uint iterations;
};
layout(location = 0) out vec4 color;

void main() {
    float value = gl_FragCoord.x;
    for (uint i = 0; i < iterations; ++i) value = sin(value) + gl_FragCoord.y;
    color = vec4(value);
}
