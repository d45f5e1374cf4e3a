use castally::{Allocator, Castally};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> std::process::ExitCode {
    Castally::default().main()
}
