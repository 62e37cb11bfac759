//! How often a lookup on the equality engine's `simd` back end decrypts wrongly.
//!
//! [`Model`] bounds the rate, and [`Experiment`] runs the real circuit, so that the two can be
//! compared at primes small enough to fail. `docs/noise.md` explains both.

mod client;
mod experiment;
mod model;
mod tail;

pub use experiment::{Experiment, with_primes_near};
pub use model::{Model, Size};
