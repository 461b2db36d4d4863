//! Generates the bindings if `buildtime-bindgen` is on. Otherwise the checked-in ones serve.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "buildtime-bindgen")]
    dynload_bindgen::build_script();
}
