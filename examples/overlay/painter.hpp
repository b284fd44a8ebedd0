// Plain GL, with nothing of gpumetrics in it. An engine has its own scene and its own backend for ImGui.
#pragma once

#include "headless_gl.h"

#include <imgui.h>

class Painter {
public:
    static constexpr int width = 800;
    static constexpr int height = 360;

    Painter();

    void draw_sky() const;
    void draw_hills(int layer, int frame) const;
    void draw_imgui(const ImDrawData& data) const;

private:
    GLuint scene_program_;
    GLuint imgui_program_;
};
