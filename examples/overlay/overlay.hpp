#pragma once

#include <gpumetrics/gpumetrics.hpp>

// Draws into the current Dear ImGui window. It plots the first metric and gives its median and p95, and shows the
// last frame's value of the others.
void draw_gpu_overlay(gpumetrics::Stats& stats);
