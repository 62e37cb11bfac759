use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Threads that share the work inside a job. A pool finishes what it has begun before it turns to
/// a new job, so each kind of job has its own, and the operating system shares the cores out.
#[derive(Clone, Copy)]
pub enum Pool {
    Bucket,
    Equality,
    /// Builds, writes and key uploads.
    Maintenance,
}

/// Zero means one thread a core.
static THREADS: AtomicUsize = AtomicUsize::new(0);
static POOLS: [OnceLock<ThreadPool>; 3] = [const { OnceLock::new() }; 3];

/// Sizes the pools that have not started yet.
pub fn set_threads(threads: usize) {
    THREADS.store(threads, Ordering::Relaxed);
}

impl Pool {
    /// Take locks before this call, never inside it: a waiting thread runs other jobs, and one of
    /// them may want the lock.
    pub fn run<T: Send>(self, job: impl FnOnce() -> T + Send) -> T {
        self.threads().install(job)
    }

    pub fn on_each_thread(self, job: impl Fn() + Sync) {
        self.threads().broadcast(|_| job());
    }

    fn threads(self) -> &'static ThreadPool {
        POOLS[self as usize].get_or_init(|| {
            let builder = ThreadPoolBuilder::new().num_threads(THREADS.load(Ordering::Relaxed));
            builder.build().expect("the system can start threads")
        })
    }
}
