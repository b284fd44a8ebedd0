//! Times a zone, a scope and reading rows, in turns with the same work in C. Figures are medians of thread CPU time.

use gpumetrics::{CaptureFile, Context, Result, Timeline, opengl, sys, zone};
use std::ffi::{CString, c_char, c_void};
use std::hint::black_box;
use std::time::Duration;
use std::{env, fs, process};

const TARGET: f64 = 1.1;
const ROWS: u32 = 1_000_000;
const PER_FRAME: u32 = 1024;

#[link(name = "bindings_reference")]
unsafe extern "C" {
    fn reference_zones(count: u32);
    fn reference_gl_get_proc_address(name: *const c_char) -> *const c_void;
    fn reference_gl_get_current_context() -> *mut c_void;
    fn reference_scopes(recorder: sys::gpum_recorder, count: u32);
    fn reference_write(path: *const c_char, rows: u32);
    fn reference_read(context: sys::gpum_context, path: *const c_char) -> u64;
}

fn thread_ns() -> f64 {
    const CLOCK_THREAD_CPUTIME_ID: i32 = 3;
    unsafe extern "C" {
        fn clock_gettime(clock: i32, time: *mut [i64; 2]) -> i32;
    }
    let mut time = [0; 2];
    unsafe { clock_gettime(CLOCK_THREAD_CPUTIME_ID, &mut time) };
    (time[0] * 1_000_000_000 + time[1]) as f64
}

struct Figure {
    name: &'static str,
    unit: &'static str,
    rust: f64,
    c: f64,
}

/// The two take turns to go first. `settle` runs after each, untimed. The times are divided by `divisor`.
fn race(rounds: usize, divisor: u32, rust: &dyn Fn(), c: &dyn Fn(), settle: &mut dyn FnMut()) -> [f64; 2] {
    let mut times = [Vec::new(), Vec::new()];
    for round in 0..rounds {
        for side in [round % 2, 1 - round % 2] {
            let start = thread_ns();
            [rust, c][side]();
            times[side].push((thread_ns() - start) / f64::from(divisor));
            settle();
        }
    }
    times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    })
}

fn zones(context: &Context) -> Result<Figure> {
    let timeline = Timeline::new(context, Default::default())?;
    let in_rust = || (0..PER_FRAME).for_each(|_| drop(zone!("zone")));
    let [rust, c] =
        race(2001, PER_FRAME, &in_rust, &|| unsafe { reference_zones(PER_FRAME) }, &mut || timeline.flush().unwrap());
    assert_eq!(timeline.info()?.dropped_events, 0);
    Ok(Figure { name: "zone", unit: "ns/zone", rust, c })
}

fn scopes(context: &Context) -> Result<[Figure; 2]> {
    let desc =
        opengl::SessionDesc { get_current_context: Some(reference_gl_get_current_context), ..Default::default() };
    let session = unsafe { opengl::session(context, reference_gl_get_proc_address, desc)? };
    let recorder = session.recorder();
    let mut frame = 0;
    let mut end_frame = || {
        session.end_frame(frame).unwrap();
        assert!(session.wait(Duration::MAX).unwrap());
        frame += 1;
    };
    let mut measure = |name, in_rust: &dyn Fn()| {
        let [rust, c] = race(
            2001,
            PER_FRAME,
            in_rust,
            &|| unsafe { reference_scopes(recorder.as_raw(), PER_FRAME) },
            &mut end_frame,
        );
        Figure { name, unit: "ns/scope", rust, c }
    };
    let figures = [
        measure("scope", &|| (0..PER_FRAME).for_each(|_| drop(recorder.scope(c"scope")))),
        measure("scope named by a &str", &|| (0..PER_FRAME).for_each(|_| drop(recorder.scope(black_box("scope"))))),
    ];
    assert_eq!(session.info()?.dropped_scopes, 0);
    Ok(figures)
}

fn reading(context: &Context) -> Figure {
    let path = format!("{}/rows-{}.gpum", env!("CARGO_TARGET_TMPDIR"), process::id());
    let c_path = CString::new(&*path).unwrap();
    unsafe { reference_write(c_path.as_ptr(), ROWS) };
    let sum_in_c = || unsafe { reference_read(context.as_raw(), c_path.as_ptr()) };
    let sum_in_rust = || {
        let file = CaptureFile::open(context, &path).unwrap();
        file.batches()
            .map(|batch| batch.unwrap().values(0).iter().filter_map(|value| value.as_u64()).sum::<u64>())
            .sum::<u64>()
    };
    let sum = sum_in_c();
    assert!(sum >= u64::from(ROWS));
    let [rust, c] =
        race(21, 1_000_000, &|| assert_eq!(sum_in_rust(), sum), &|| assert_eq!(sum_in_c(), sum), &mut || {});
    fs::remove_file(path).unwrap();
    Figure { name: "reading a million rows", unit: "ms", rust, c }
}

fn main() -> Result<()> {
    let context = Context::new()?;
    let [scope, sized] = scopes(&context)?;
    let figures = [zones(&context)?, scope, sized, reading(&context)];
    if env::args().any(|argument| argument == "json" || argument == "--format=json") {
        let rows = figures.map(|Figure { name, unit, rust, c }| {
            let verdict = format!(r#""target": {}, "met": {}"#, TARGET * c, rust <= TARGET * c);
            format!(r#"  {{"name": "Rust, {name}", "value": {rust}, "unit": "{unit}", "floor": {c}, "peer": null, {verdict}}}"#)
        });
        println!("[\n{}\n]", rows.join(",\n"));
        return Ok(());
    }
    println!("{:<34} {:>7} {:>7} {:>6} {:>7}", "", "Rust", "C", "ratio", "target");
    for Figure { name, unit, rust, c } in figures {
        println!("{:<34} {rust:>7.2} {c:>7.2} {:>6.2} {TARGET:>7}", format!("{name}, {unit}"), rust / c);
    }
    Ok(())
}
