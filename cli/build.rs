fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    // Signing adds a load command, and Zig's linker leaves no room for one unless it is asked.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "macos") {
        println!("cargo:rustc-link-arg-bins=-Wl,-headerpad_max_install_names");
    }
}
