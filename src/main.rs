//! The `recuse` program.

// An answer makes dozens of small allocations, often on one thread and freed on another. It also stands
// in for C's `malloc`, which would hand each large tensor's pages back to the system at every step.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let failed = recuse::run() != std::process::ExitCode::SUCCESS;
    // Skips libtorch's destructors. They are slow, and a cancelled job may still be using what they destroy.
    signal_hook::low_level::exit(failed.into())
}
