//! The `seal` back end: the equality circuit in BFV, on native Microsoft SEAL.
//!
//! This crate links `sealy`, which is under the GPL, so only `blindkv-addon-seal` may depend on it.

mod evaluator;
mod frames;
mod levels;
#[cfg(test)]
mod noise;

pub use evaluator::Seal;
