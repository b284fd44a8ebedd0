//! Builds the C++ library and links it statically, unless `GPUMETRICS_LIB_DIR` names a shared one.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

fn run(cmake: &mut Command) {
    let status = cmake.status().unwrap_or_else(|error| {
        panic!("Cannot run cmake: {error}. Install it, or set GPUMETRICS_LIB_DIR to the folder of libgpumetrics.so.")
    });
    assert!(status.success(), "{cmake:?} failed. Its output is above.");
}

fn build_static(prefix: &Path) {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(3).expect("the crate is in its repository");
    for input in ["CMakeLists.txt", "cmake", "include", "src"] {
        println!("cargo::rerun-if-changed={}", repository.join(input).display());
    }
    let build = prefix.join("build");
    let options =
        ["-DCMAKE_BUILD_TYPE=Release", "-DBUILD_SHARED_LIBS=OFF", "-DGPUM_BUILD_CLI=OFF", "-DCMAKE_INSTALL_LIBDIR=lib"];
    run(Command::new("cmake").arg("-S").arg(repository).arg("-B").arg(&build).args(options));
    run(Command::new("cmake").arg("--build").arg(&build).arg("--parallel").args(env::var_os("NUM_JOBS")));
    run(Command::new("cmake").arg("--install").arg(&build).arg("--prefix").arg(prefix));
}

fn main() {
    println!("cargo::rerun-if-env-changed=GPUMETRICS_LIB_DIR");
    if let Some(folder) = env::var_os("GPUMETRICS_LIB_DIR").map(PathBuf::from) {
        assert!(
            folder.is_absolute() && folder.join("libgpumetrics.so").exists(),
            "GPUMETRICS_LIB_DIR is {folder:?}. Set it to the absolute path of the folder of libgpumetrics.so."
        );
        println!("cargo::rustc-link-search=native={}", folder.display());
        println!("cargo::rustc-link-lib=dylib=gpumetrics");
        return;
    }
    let prefix = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    build_static(&prefix);
    println!("cargo::rustc-link-search=native={}", prefix.join("lib").display());
    println!("cargo::rustc-link-lib=static=gpumetrics");
    // The standard library already links m, dl and pthread.
    println!("cargo::rustc-link-lib=dylib=stdc++");
}
