# It is loaded into every process of a run, so it needs only the C library, and never brings in a second C++ runtime.
gpum_add_guest_module(gpumetrics_gl_preload gpumetrics_gl_preload hooks.cpp)
# Optimized in every build, because its dlsym must end in a tail call.
target_compile_options(gpumetrics_gl_preload PRIVATE -O2 -fno-exceptions -fno-sanitize=all)
target_link_options(gpumetrics_gl_preload PRIVATE LINKER:--as-needed -fno-sanitize=all)
target_link_libraries(gpumetrics_gl_preload PRIVATE ${CMAKE_DL_LIBS})

gpum_add_guest_module(gpumetrics_gl_observer gpumetrics_gl_observer context.cpp observer.cpp)
target_link_libraries(gpumetrics_gl_observer PRIVATE gpum_guest)
