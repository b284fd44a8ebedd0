use super::*;
use std::ffi::{c_char, c_void};
use std::ptr::{null, null_mut};

type Egl = *mut c_void;

#[link(name = "EGL")]
#[link(name = "OpenGL")]
unsafe extern "C" {
    fn eglGetProcAddress(name: *const c_char) -> *const c_void;
    fn eglGetPlatformDisplay(platform: u32, native: Egl, attributes: *const isize) -> Egl;
    fn eglInitialize(display: Egl, major: *mut i32, minor: *mut i32) -> u32;
    fn eglBindAPI(api: u32) -> u32;
    fn eglChooseConfig(display: Egl, attributes: *const i32, configs: &mut Egl, capacity: i32, count: &mut i32) -> u32;
    fn eglCreatePbufferSurface(display: Egl, config: Egl, attributes: *const i32) -> Egl;
    fn eglCreateContext(display: Egl, config: Egl, shared: Egl, attributes: *const i32) -> Egl;
    fn eglMakeCurrent(display: Egl, draw: Egl, read: Egl, context: Egl) -> u32;
    fn glBegin(mode: u32);
    fn glVertex2f(x: f32, y: f32);
    fn glEnd();
}

/// A compatibility context with 16 by 16 pixels, for the rest of the thread's life.
unsafe fn make_context() {
    let (surfaceless, opengl_api, none) = (0x31DD, 0x30A2, 0x3038);
    let (surface_type, pbuffer, renderable_type, opengl, width, height) = (0x3033, 1, 0x3040, 8, 0x3057, 0x3056);
    unsafe {
        let display = eglGetPlatformDisplay(surfaceless, null_mut(), null());
        assert_eq!((eglInitialize(display, null_mut(), null_mut()), eglBindAPI(opengl_api)), (1, 1));
        let mut config = null_mut();
        eglChooseConfig(
            display,
            [surface_type, pbuffer, renderable_type, opengl, none].as_ptr(),
            &mut config,
            1,
            &mut 0,
        );
        let surface = eglCreatePbufferSurface(display, config, [width, 16, height, 16, none].as_ptr());
        assert_eq!(eglMakeCurrent(display, surface, surface, eglCreateContext(display, config, null_mut(), null())), 1);
    }
}

fn draw(triangles: usize) {
    const GL_TRIANGLES: u32 = 4;
    unsafe {
        glBegin(GL_TRIANGLES);
        [(-1.0, -1.0), (3.0, -1.0), (-1.0, 3.0)].repeat(triangles).into_iter().for_each(|(x, y)| glVertex2f(x, y));
        glEnd();
    }
}

#[test]
fn gl_counts_are_exact() -> Result<()> {
    if in_own_process("opengl::gl_counts_are_exact", &[]).is_some() {
        return Ok(());
    }
    let metrics = Some("pipeline.input_vertices, pipeline.samples_passed");
    let desc = gpumetrics::opengl::SessionDesc { metrics, flags: GlFlags::COUNT, ..Default::default() };
    unsafe { make_context() };
    let session = unsafe { gpumetrics::opengl::session(&Context::new()?, eglGetProcAddress, desc)? };
    assert!(unsafe { session.source()? }.find_metric("gpu.duration").is_ok());
    let reader = session.reader()?;
    {
        let _scene = session.recorder().scope(c"scene");
        draw(1);
        let _water = session.recorder().scope(c"water");
        draw(4);
    }
    session.end_frame(0)?;
    assert!(session.wait(PATIENCE)?);
    assert_eq!(table(&reader), ["scene 15 1280", "water 12 1024", "frame 15 1280"]);
    Ok(())
}
