fn main() -> std::process::ExitCode {
    castally::Castally::default().main()
}
