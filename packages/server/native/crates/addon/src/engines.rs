//! Which engine serves which preset. Each is set up when it is first needed.

use std::sync::{Arc, OnceLock};

use blindkv_engines::bucket::{self, BucketEngine};
use blindkv_engines::equality::{EqualityEngine, SIMD_PRESET, Simd};
use blindkv_engines::presets::PRESETS;
use blindkv_engines::scores::ScoresEngine;
use blindkv_engines::{Engine, Layout, Shape};
use blindkv_ring::Kernel;
use napi::Result;
use napi_derive::napi;

use crate::convert::failure;

type OnceEngine = OnceLock<Arc<dyn Engine>>;

fn kernel() -> Result<Kernel> {
    let wanted = std::env::var("BLINDKV_KERNEL").unwrap_or_default();
    Kernel::supported().find(|kernel| wanted.is_empty() || kernel.name() == wanted).ok_or_else(
        || {
            let names: Vec<_> = Kernel::supported().map(Kernel::name).collect();
            failure(
                "INTERNAL",
                format!("BLINDKV_KERNEL is {wanted}; this CPU has {}", names.join(", ")),
            )
        },
    )
}

/// A matrix of scores shares the bucket engine's preset, and so a client's keys.
pub fn engine_for(layout: &Layout) -> Result<Arc<dyn Engine>> {
    static SCORES: OnceEngine = OnceEngine::new();
    let (Shape::Scores(_), kernel) = (&layout.shape, kernel()?) else {
        return engine(&layout.preset);
    };
    Ok(SCORES.get_or_init(|| Arc::new(ScoresEngine::new(kernel))).clone())
}

pub fn engine(preset: &str) -> Result<Arc<dyn Engine>> {
    static BUCKET: OnceEngine = OnceEngine::new();
    static SIMD: OnceEngine = OnceEngine::new();
    let kernel = kernel()?;
    let engine = match preset {
        bucket::PRESET => BUCKET.get_or_init(|| Arc::new(BucketEngine::new(kernel))),
        SIMD_PRESET => SIMD.get_or_init(|| {
            Arc::new(EqualityEngine::new(Simd::new(PRESETS[preset].clone(), kernel), kernel))
        }),
        #[cfg(feature = "seal")]
        blindkv_engines::equality::SEAL_PRESET => {
            static SEAL: OnceEngine = OnceEngine::new();
            let evaluator = || blindkv_seal::Seal::new(PRESETS[preset].clone(), kernel);
            SEAL.get_or_init(|| Arc::new(EqualityEngine::new(evaluator(), kernel)))
        }
        _ => return Err(failure("INTERNAL", format!("this addon has no preset {preset}"))),
    };
    Ok(engine.clone())
}

/// `avx512`, `avx2`, `neon` or `portable`. `BLINDKV_KERNEL` picks another that the CPU has.
#[napi]
pub fn kernel_name() -> Result<&'static str> {
    kernel().map(Kernel::name)
}

/// Threads that share the work inside a job. Each engine has its own set.
#[napi]
pub fn set_threads(threads: u32) {
    blindkv_engines::set_threads(threads as usize);
}
