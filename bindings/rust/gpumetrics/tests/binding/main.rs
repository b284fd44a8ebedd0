//! One program, because linking takes longer than these tests do.

mod callbacks;
mod catalog;
mod events;
mod lifetimes;
mod opengl;
mod results;
mod threads;
mod vulkan;

use gpumetrics::*;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(30);

/// A process has one timeline, and every thread's events go to it.
fn timeline_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs a test again as a process's only one, and gives its output. `None` in that process.
fn in_own_process(test: &str, environment: &[(&str, &str)]) -> Option<String> {
    if std::env::var_os("GPUM_TEST_IS_ALONE").is_some() {
        return None;
    }
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", test, "--nocapture"]).env("GPUM_TEST_IS_ALONE", "1").envs(environment.iter().copied());
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && text.contains(" 1 passed"), "{text}");
    Some(text)
}

fn session(context: &Context, metrics: &str) -> Result<Session> {
    Session::new(context, SessionDesc { metrics: Some(metrics), ..Default::default() })
}

fn record_frame(session: &Session, frame: u64, record: impl FnOnce(&Recorder)) -> Result<()> {
    let mut recorder = session.begin_recorder()?;
    record(&recorder);
    recorder.end()?;
    session.submit("queue", frame, [&mut recorder])?;
    session.end_frame(frame)
}

/// What `read` gives for each row that has finished.
fn rows<T>(reader: &Reader, read: impl Fn(Row) -> T) -> Vec<T> {
    reader.batches().flat_map(|batch| batch.unwrap().rows().map(&read).collect::<Vec<_>>()).collect()
}

fn names(reader: &Reader) -> Vec<String> {
    rows(reader, |row| row.name().to_owned())
}

/// Each row's name and values.
fn table(reader: &Reader) -> Vec<String> {
    rows(reader, |row| row.values().fold(row.name().to_owned(), |line, value| format!("{line} {value}")))
}

#[test]
fn the_safe_layer_uses_the_whole_abi() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap();
    let source: String = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let words: Vec<_> = source.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let constants = include_str!("../../../gpumetrics-sys/tests/generated/items.rs").lines();
    let constants = constants.filter_map(|line| line.strip_prefix("constant!(")?.strip_suffix(");"));
    let functions = include_str!("../../../../../src/capi/exports.txt").lines();
    let unused: Vec<_> = functions.chain(constants).filter(|name| !words.contains(name)).collect();
    assert_eq!(unused, ["GPUM_ABI_MAJOR", "GPUM_ABI_MINOR", "GPUM_MAX_BUFFER_BYTES"]);
    assert_eq!(abi_version(), (sys::GPUM_ABI_MAJOR as u16, sys::GPUM_ABI_MINOR as u16));
    assert_eq!(version(), env!("CARGO_PKG_VERSION"));
}
