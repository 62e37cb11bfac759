//! The equality engine, after Pantheon and FastPIR. `circuit.rs` has the mathematics.

mod circuit;
mod engine;
mod evaluator;
mod partition;
mod plan;
mod record;
mod rows;
mod simd;
mod table;

pub use engine::EqualityEngine;
pub use evaluator::{Evaluator, NON_SQUARE, RESULT_LEVEL, Rotation};
pub use record::Columns;
pub use simd::Simd;

pub const SIMD_PRESET: &str = "equality-simd";
pub const SEAL_PRESET: &str = "equality-seal";

/// Rotations turn each half of the slots on its own.
const CYCLE: usize = 16384;
const SLOTS: usize = 2 * CYCLE;
/// Columns that share one giant rotation.
const BABY_STEPS: usize = 8;
