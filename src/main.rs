//! The `recuse` program.

// An answer makes dozens of small allocations, often on one thread and freed on another.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    recuse::run()
}
