fn main() {
    leash_cli::main(leash_cli::Program::Leash)
}
