// The functions that are hooked. Their types are given by width, so that no GL or X11 header is needed.
#pragma once

#include <cstdint>

namespace preload {

using Int = int32_t;
using Uint = uint32_t;
using Long = intptr_t;
using Wide = int64_t;
using Pointer = void*;

} // namespace preload

// The name, its Event, the number of parameters, and the type. One that is looked up with a vendor's suffix is hooked
// like the name without it.
// clang-format off
#define GPUM_GL_FUNCTIONS(X) \
    X(eglInitialize, none, 3, Uint(Pointer, Pointer, Pointer)) \
    X(eglGetProcAddress, get_proc_address, 1, Pointer(Pointer)) \
    X(glXGetProcAddress, get_proc_address, 1, Pointer(Pointer)) \
    X(glXGetProcAddressARB, get_proc_address, 1, Pointer(Pointer)) \
    X(eglMakeCurrent, egl_make_current, 4, Uint(Pointer, Pointer, Pointer, Pointer)) \
    X(glXMakeCurrent, glx_make_current, 3, Int(Pointer, Long, Pointer)) \
    X(glXMakeContextCurrent, glx_make_context_current, 4, Int(Pointer, Long, Long, Pointer)) \
    X(glXMakeCurrentReadSGI, glx_make_context_current, 4, Int(Pointer, Long, Long, Pointer)) \
    X(eglReleaseThread, release_thread, 0, Uint()) \
    X(eglDestroyContext, destroy_context, 2, Uint(Pointer, Pointer)) \
    X(glXDestroyContext, destroy_context, 2, void(Pointer, Pointer)) \
    X(eglTerminate, egl_terminate, 1, Uint(Pointer)) \
    X(XCloseDisplay, close_display, 1, Int(Pointer)) \
    X(eglSwapBuffers, swap, 2, Uint(Pointer, Pointer)) \
    X(eglSwapBuffersWithDamageKHR, swap, 4, Uint(Pointer, Pointer, Pointer, Int)) \
    X(eglSwapBuffersWithDamageEXT, swap, 4, Uint(Pointer, Pointer, Pointer, Int)) \
    X(glXSwapBuffers, swap, 2, void(Pointer, Long)) \
    X(glXSwapBuffersMscOML, swap, 5, Wide(Pointer, Long, Wide, Wide, Wide)) \
    X(glFlush, flush, 0, void()) \
    X(glClientWaitSync, flush, 3, Uint(Pointer, Uint, Wide)) \
    X(glFinish, wait, 0, void()) \
    X(glReadPixels, wait, 7, void(Int, Int, Int, Int, Uint, Uint, Pointer)) \
    X(glDrawArrays, draw, 3, void(Uint, Int, Int)) \
    X(glDrawArraysInstanced, draw, 4, void(Uint, Int, Int, Int)) \
    X(glDrawArraysInstancedBaseInstance, draw, 5, void(Uint, Int, Int, Int, Uint)) \
    X(glDrawArraysIndirect, draw, 2, void(Uint, Pointer)) \
    X(glDrawElements, draw, 4, void(Uint, Int, Uint, Pointer)) \
    X(glDrawElementsBaseVertex, draw, 5, void(Uint, Int, Uint, Pointer, Int)) \
    X(glDrawElementsInstanced, draw, 5, void(Uint, Int, Uint, Pointer, Int)) \
    X(glDrawElementsInstancedBaseVertex, draw, 6, void(Uint, Int, Uint, Pointer, Int, Int)) \
    X(glDrawElementsInstancedBaseInstance, draw, 6, void(Uint, Int, Uint, Pointer, Int, Uint)) \
    X(glDrawElementsInstancedBaseVertexBaseInstance, draw, 7, void(Uint, Int, Uint, Pointer, Int, Int, Uint)) \
    X(glDrawElementsIndirect, draw, 3, void(Uint, Uint, Pointer)) \
    X(glDrawRangeElements, draw, 6, void(Uint, Uint, Uint, Int, Uint, Pointer)) \
    X(glDrawRangeElementsBaseVertex, draw, 7, void(Uint, Uint, Uint, Int, Uint, Pointer, Int)) \
    X(glMultiDrawArrays, draw, 4, void(Uint, Pointer, Pointer, Int)) \
    X(glMultiDrawArraysIndirect, draw, 4, void(Uint, Pointer, Int, Int)) \
    X(glMultiDrawArraysIndirectCount, draw, 5, void(Uint, Pointer, Long, Int, Int)) \
    X(glMultiDrawElements, draw, 5, void(Uint, Pointer, Uint, Pointer, Int)) \
    X(glMultiDrawElementsBaseVertex, draw, 6, void(Uint, Pointer, Uint, Pointer, Int, Pointer)) \
    X(glMultiDrawElementsIndirect, draw, 5, void(Uint, Uint, Pointer, Int, Int)) \
    X(glMultiDrawElementsIndirectCount, draw, 6, void(Uint, Uint, Pointer, Long, Int, Int)) \
    X(glDrawTransformFeedback, draw, 2, void(Uint, Uint)) \
    X(glDrawTransformFeedbackInstanced, draw, 3, void(Uint, Uint, Int)) \
    X(glDrawTransformFeedbackStream, draw, 3, void(Uint, Uint, Uint)) \
    X(glDrawTransformFeedbackStreamInstanced, draw, 4, void(Uint, Uint, Uint, Int)) \
    X(glDispatchCompute, draw, 3, void(Uint, Uint, Uint)) \
    X(glDispatchComputeIndirect, draw, 1, void(Long)) \
    X(glCallList, draw, 1, void(Uint)) \
    X(glCallLists, draw, 3, void(Int, Uint, Pointer)) \
    X(glDrawPixels, draw, 5, void(Int, Int, Uint, Uint, Pointer)) \
    X(glBegin, begin_primitives, 1, void(Uint)) \
    X(glEnd, end_primitives, 0, void()) \
    X(glClear, transfer, 1, void(Uint)) \
    X(glClearBufferfv, transfer, 3, void(Uint, Int, Pointer)) \
    X(glBlitFramebuffer, transfer, 10, void(Int, Int, Int, Int, Int, Int, Int, Int, Uint, Uint)) \
    X(glRectf, draw, 4, void(float, float, float, float)) \
    X(glRectd, draw, 4, void(double, double, double, double)) \
    X(glRecti, draw, 4, void(Int, Int, Int, Int)) \
    X(glRects, draw, 4, void(int16_t, int16_t, int16_t, int16_t)) \
    X(glBitmap, draw, 7, void(Int, Int, float, float, float, float, Pointer)) \
    X(glCopyPixels, draw, 5, void(Int, Int, Int, Int, Uint)) \
    X(glEvalMesh2, draw, 5, void(Uint, Int, Int, Int, Int)) \
    X(glDrawMeshTasksNV, draw, 2, void(Uint, Uint)) \
    X(glDrawMeshTasksEXT, draw, 3, void(Uint, Uint, Uint)) \
    X(glDrawMeshTasksIndirectNV, draw, 1, void(Long)) \
    X(glDrawMeshTasksIndirectEXT, draw, 1, void(Long)) \
    X(glMultiDrawMeshTasksIndirectNV, draw, 3, void(Long, Int, Int)) \
    X(glMultiDrawMeshTasksIndirectEXT, draw, 3, void(Long, Int, Int)) \
    X(glDispatchComputeGroupSizeARB, draw, 6, void(Uint, Uint, Uint, Uint, Uint, Uint)) \
    X(glClearBufferiv, transfer, 3, void(Uint, Int, Pointer)) \
    X(glClearBufferuiv, transfer, 3, void(Uint, Int, Pointer)) \
    X(glClearBufferfi, transfer, 4, void(Uint, Int, float, Int)) \
    X(glClearNamedFramebufferfv, transfer, 4, void(Uint, Uint, Int, Pointer)) \
    X(glGenerateMipmap, transfer, 1, void(Uint)) \
    X(glBlitNamedFramebuffer, transfer, 12, void(Uint, Uint, Int, Int, Int, Int, Int, Int, Int, Int, Uint, Uint)) \
    X(glNewList, new_list, 2, void(Uint, Uint)) \
    X(glEndList, end_list, 0, void()) \
    X(glBindFramebuffer, bind_framebuffer, 2, void(Uint, Uint)) \
    X(glBindFramebufferEXT, bind_framebuffer, 2, void(Uint, Uint)) \
    X(glPushDebugGroup, push_group, 4, void(Uint, Uint, Int, Pointer)) \
    X(glPushDebugGroupKHR, push_group, 4, void(Uint, Uint, Int, Pointer)) \
    X(glPopDebugGroup, pop_group, 0, void()) \
    X(glPopDebugGroupKHR, pop_group, 0, void()) \
    X(glPushGroupMarkerEXT, push_marker, 2, void(Int, Pointer)) \
    X(glPopGroupMarkerEXT, pop_marker, 0, void()) \
    X(glBeginQuery, begin_query, 2, void(Uint, Uint)) \
    X(glBeginQueryARB, begin_query, 2, void(Uint, Uint)) \
    X(glBeginQueryEXT, begin_query, 2, void(Uint, Uint)) \
    X(glBeginQueryIndexed, begin_query, 3, void(Uint, Uint, Uint)) \
    X(glEndQuery, end_query, 1, void(Uint)) \
    X(glEndQueryARB, end_query, 1, void(Uint)) \
    X(glEndQueryEXT, end_query, 1, void(Uint)) \
    X(glEndQueryIndexed, end_query, 2, void(Uint, Uint)) \
    X(glGetQueryiv, get_query, 3, void(Uint, Uint, Pointer)) \
    X(glGetQueryivARB, get_query, 3, void(Uint, Uint, Pointer)) \
    X(glGetQueryivEXT, get_query, 3, void(Uint, Uint, Pointer)) \
    X(glGetQueryIndexediv, get_query, 4, void(Uint, Uint, Uint, Pointer)) \
    X(glBeginPerfMonitorAMD, begin_counters, 1, void(Uint)) \
    X(glEndPerfMonitorAMD, end_counters, 1, void(Uint)) \
    X(glBeginPerfQueryINTEL, begin_counters, 1, void(Uint)) \
    X(glEndPerfQueryINTEL, end_counters, 1, void(Uint))
// clang-format on
