use blindkv_engines::Pool;
use napi_derive::napi;

/// A lookup makes and drops thousands of limbs. The system allocator would give their pages back
/// to the kernel each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Node unloads an addon with the last thread that loaded it, but the pools' threads and the
/// allocator last as long as the process.
#[napi(module_exports)]
pub fn stay_loaded() {
    napi::bindgen_prelude::retain_current_module_for_unload_safety();
}

/// Returns freed memory to the system, which an idle thread would otherwise keep.
pub fn trim() {
    let collect = || mimalloc::collect(true);
    Pool::Maintenance.on_each_thread(collect);
    collect();
    // The rows came through Node's buffers and LMDB's pages, which are glibc's.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code)]
    // SAFETY: it takes no pointer, and any thread may call it at any time.
    unsafe {
        libc::malloc_trim(0);
    }
}
