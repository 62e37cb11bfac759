//! Arithmetic in Z_Q[X]/(X^N + 1), for Q a product of primes below 2^50.
//!
//! A polynomial is one [`Limb`] for each prime. Residues are integers held in `f64`, centred on
//! zero, and in Microsoft SEAL's NTT order unless a function says otherwise. [`torus`] has the
//! approximate arithmetic that is quicker where Q is a single prime.

pub mod bits;
mod kernels;
mod key_switch;
mod lift;
mod modulus;
mod prime;
mod ring;
mod seed;
pub mod torus;

pub use kernels::{Kernel, Limb, bit_reverse};
pub use key_switch::{Automorphism, SwitchKey};
pub use modulus::Modulus;
pub use prime::Prime;
pub use ring::{Ciphertext, Polynomial, Ring};
pub use seed::{Seed, expand_seed};
