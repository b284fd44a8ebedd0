#include "painter.hpp"

#include <cstddef>
#include <stdexcept>

namespace {

constexpr const char* cover_source = R"(
    void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); })";

constexpr const char* scene_source = R"(
    uniform vec2 layer_and_time;
    out vec4 color;
    void main() {
        vec2 at = gl_FragCoord.xy / 360;
        float layer = layer_and_time.x, x = at.x + layer * (2 + layer_and_time.y);
        float ridge = 0.36 - 0.09 * layer + 0.05 * sin(4 * x) + 0.02 * sin(11 * x) + 0.006 * sin(37 * x);
        if (layer > 0 && at.y > ridge) discard;
        vec3 sky = distance(at, vec2(1.7, 0.32)) < 0.08 ? vec3(1, 0.95, 0.8) : mix(vec3(1, 0.6, 0.4), vec3(0.2, 0.3, 0.6), at.y);
        color = vec4(layer == 0 ? sky : mix(vec3(0.6, 0.35, 0.45), vec3(0.1, 0.1, 0.2), layer / 3), 1);
    })";

constexpr const char* imgui_vertex_source = R"(
    layout(location = 0) in vec4 position_and_uv;
    layout(location = 1) in vec4 vertex_tint;
    uniform vec2 size;
    out vec2 uv;
    out vec4 tint;
    void main() {
        uv = position_and_uv.zw;
        tint = vertex_tint;
        gl_Position = vec4((2 * position_and_uv.xy / size - 1) * vec2(1, -1), 0, 1);
    })";

constexpr const char* imgui_fragment_source = R"(
    uniform sampler2D font;
    in vec2 uv;
    in vec4 tint;
    out vec4 color;
    void main() { color = tint * texture(font, uv); })";

GLuint make_program(const char* vertex_source, const char* fragment_source) {
    const GLuint program = glCreateProgram();
    attach_shader(program, GL_VERTEX_SHADER, "#version 330\n", vertex_source);
    attach_shader(program, GL_FRAGMENT_SHADER, "#version 330\n", fragment_source);
    glLinkProgram(program);
    GLint is_linked = 0;
    glGetProgramiv(program, GL_LINK_STATUS, &is_linked);
    if (is_linked == 0) throw std::runtime_error("A shader program did not link.");
    return program;
}

} // namespace

Painter::Painter()
    : scene_program_(make_program(cover_source, scene_source)),
      imgui_program_(make_program(imgui_vertex_source, imgui_fragment_source)) {
    unsigned char* pixels = nullptr;
    int font_width = 0;
    int font_height = 0;
    ImGui::GetIO().Fonts->GetTexDataAsRGBA32(&pixels, &font_width, &font_height);
    GLuint name = 0;
    glGenTextures(1, &name);
    glBindTexture(GL_TEXTURE_2D, name);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, font_width, font_height, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    for (const GLenum target : {GL_ARRAY_BUFFER, GL_ELEMENT_ARRAY_BUFFER}) {
        glGenBuffers(1, &name);
        glBindBuffer(target, name);
    }
    glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, sizeof(ImDrawVert), nullptr);
    glVertexAttribPointer(1, 4, GL_UNSIGNED_BYTE, GL_TRUE, sizeof(ImDrawVert),
                          reinterpret_cast<void*>(offsetof(ImDrawVert, col)));
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    glViewport(0, 0, width, height);
}

void Painter::draw_sky() const { draw_hills(0, 0); }

void Painter::draw_hills(int layer, int frame) const {
    glUseProgram(scene_program_);
    glUniform2f(glGetUniformLocation(scene_program_, "layer_and_time"), static_cast<float>(layer),
                static_cast<float>(frame) / 300);
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

void Painter::draw_imgui(const ImDrawData& data) const {
    glUseProgram(imgui_program_);
    glUniform2f(glGetUniformLocation(imgui_program_, "size"), width, height);
    for (const GLuint attribute : {0, 1}) glEnableVertexAttribArray(attribute);
    for (const GLenum feature : {GL_BLEND, GL_SCISSOR_TEST}) glEnable(feature);
    for (int i = 0; i < data.CmdListsCount; ++i) {
        const ImDrawList& list = *data.CmdLists[i];
        glBufferData(GL_ARRAY_BUFFER, list.VtxBuffer.size_in_bytes(), list.VtxBuffer.Data, GL_STREAM_DRAW);
        glBufferData(GL_ELEMENT_ARRAY_BUFFER, list.IdxBuffer.size_in_bytes(), list.IdxBuffer.Data, GL_STREAM_DRAW);
        for (const ImDrawCmd& draw : list.CmdBuffer) {
            const ImVec4 clip = draw.ClipRect;
            glScissor(static_cast<int>(clip.x), height - static_cast<int>(clip.w), static_cast<int>(clip.z - clip.x),
                      static_cast<int>(clip.w - clip.y));
            glDrawElements(GL_TRIANGLES, static_cast<GLsizei>(draw.ElemCount),
                           sizeof(ImDrawIdx) == 2 ? GL_UNSIGNED_SHORT : GL_UNSIGNED_INT,
                           reinterpret_cast<void*>(draw.IdxOffset * sizeof(ImDrawIdx)));
        }
    }
    for (const GLuint attribute : {0, 1}) glDisableVertexAttribArray(attribute);
    for (const GLenum feature : {GL_BLEND, GL_SCISSOR_TEST}) glDisable(feature);
}
