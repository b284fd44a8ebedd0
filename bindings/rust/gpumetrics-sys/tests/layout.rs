//! Has the C compiler confirm every size, alignment, offset and constant that Rust sees.

use gpumetrics_sys::*;
use std::io::Write;
use std::mem::offset_of;
use std::process::{Command, Stdio};

#[allow(clippy::vec_init_then_push)]
fn facts() -> Vec<String> {
    let mut facts = Vec::new();
    macro_rules! constant {
        ($name:ident) => {
            facts.push(format!("(uint64_t){} == {}u", stringify!($name), i128::from($name) as u64))
        };
    }
    macro_rules! layout {
        ($name:ident: $($field:ident)*) => {{
            let name = stringify!($name);
            facts.push(format!("sizeof({name}) == {} && alignof({name}) == {}", size_of::<$name>(), align_of::<$name>()));
            $(
                let field = stringify!($field).trim_end_matches('_');
                facts.push(format!("offsetof({name}, {field}) == {}", offset_of!($name, $field)));
                facts.push(format!("sizeof((({name}*)0)->{field}) == {}", size_of_val(&$name::default().$field)));
            )*
        }};
    }
    include!("generated/items.rs");
    facts
}

fn compiler_accepts(facts: &[String]) -> bool {
    let mut compiler = Command::new("cc")
        .args(["-fsyntax-only", "-std=c23", "-I../../../include", "-includestddef.h", "-includewrapper.h", "-xc", "-"])
        .stdin(Stdio::piped())
        .spawn()
        .expect("cc is on the PATH");
    let source: String = facts.iter().map(|fact| format!("static_assert({fact});\n")).collect();
    compiler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    compiler.wait().unwrap().success()
}

#[test]
fn c_agrees() {
    let facts = facts();
    assert!(facts.iter().any(|fact| fact.starts_with("offsetof(gpum_batch, dropped_events)")));
    assert!(compiler_accepts(&facts));
}

#[test]
fn every_export_is_declared() {
    for name in include_str!("../../../../src/capi/exports.txt").lines() {
        assert!(include_str!("../src/generated.rs").contains(&format!("pub fn {name}(")), "{name}");
    }
}
