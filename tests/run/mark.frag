#version 450

layout(push_constant) uniform Draw { uint number; };
layout(location = 0) out vec4 color;

// Each draw leaves a pixel of its own, so that the picture shows whether all ran, and with their own state.
void main() {
    if (uint(gl_FragCoord.x) + 16 * uint(gl_FragCoord.y) != number % 256) discard;
    color = vec4(float(number % 251) / 255, 1, 0, 1);
}
