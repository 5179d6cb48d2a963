fn main() {
    // The window's files are embedded, so a new build of them must relink the app.
    println!("cargo:rerun-if-changed=../ui/dist");
    tauri_build::build();
}
