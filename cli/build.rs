fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    let target = std::env::var("TARGET").unwrap_or_default();
    // Signing adds a load command, and Zig's linker leaves no room for one unless it is asked.
    if target.ends_with("-darwin") {
        println!("cargo:rustc-link-arg-bins=-Wl,-headerpad_max_install_names");
    }
    // With the unwinder linked in, each launch has one shared library less to load.
    if target.ends_with("-linux-gnu") {
        println!("cargo:rustc-link-lib=static:-bundle=gcc_eh");
    }
}
