#version 450
// Some drivers count groups as invocations.
layout(local_size_x = 1) in;
void main() {}
