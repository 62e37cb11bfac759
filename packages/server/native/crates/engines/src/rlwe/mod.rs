//! Ciphertexts of the bucket preset on the torus: their automorphisms and their noise.

mod arithmetic;
mod keys;
mod pack;
#[cfg(test)]
pub(crate) mod tests;

use std::sync::LazyLock;

pub(crate) use arithmetic::{Arithmetic, sparse_bytes, write_rounded};
use blindkv_ring::Limb;
use blindkv_ring::torus::{PackedMatrix, Spectrum, Torus};
pub(crate) use keys::{COARSE_LEVELS, SwitchKeys, exponent, switches};
pub(crate) use pack::{clear, cleared_variance, clearing_switches, merge};

use crate::presets::{PRESETS, Preset};

/// A ciphertext on the torus, as coefficients.
pub(crate) type Leaf = [Limb; 2];
/// The same, as spectra.
pub(crate) type Pair = [Spectrum; 2];

pub(crate) static PARAMETERS: LazyLock<&Preset> = LazyLock::new(|| &PRESETS["bucket"]);

pub(crate) fn into_pair(torus: &Torus, leaf: Leaf) -> Pair {
    leaf.map(|part| torus.forward(part))
}

#[inline(always)]
pub(crate) fn fraction(x: f64) -> f64 {
    x - x.round_ties_even()
}

/// Times X^`power`, which is below 2N.
pub(crate) fn shifted(coefficients: &[f64], power: usize) -> Limb {
    let degree = coefficients.len();
    let (sign, power) = (if power < degree { 1.0 } else { -1.0 }, power % degree);
    let (mut product, (kept, wrapped)) =
        (Limb::zero(degree), coefficients.split_at(degree - power));
    product[power..].iter_mut().zip(kept).for_each(|(to, x)| *to = sign * x);
    product.iter_mut().zip(wrapped).for_each(|(to, x)| *to = -sign * x);
    product
}

/// Where a number goes when N of them are cut into `lanes` runs, and those are interleaved. Both
/// counts are powers of two.
#[inline(always)]
pub(crate) fn interleaved(index: usize, degree: usize, lanes: usize) -> usize {
    let spaced = index * lanes;
    (spaced & (degree - 1)) + (spaced >> degree.ilog2())
}

/// Of SEAL's centred binomial errors.
pub(crate) const ERROR_VARIANCE: f64 = 10.5;

/// What an error's variance in c0 or in c1 is multiplied by when it is decrypted.
pub(crate) static GAINS: LazyLock<[f64; 2]> =
    LazyLock::new(|| [1.0, PARAMETERS.degree as f64 * 2.0 / 3.0]);

/// The variance of a uniform number in a range of this width.
pub(crate) fn uniform(width: f64) -> f64 {
    width * width / 12.0
}

/// Of the noise that one key switch adds, modulo the prime.
pub(crate) fn switch_variance() -> f64 {
    let ratio = PARAMETERS.primes[0] as f64 / PARAMETERS.special_primes[0] as f64;
    uniform(1.0) * (GAINS[0] + GAINS[1])
        + PARAMETERS.degree as f64 * uniform(ratio) * ERROR_VARIANCE
}

/// Of the noise, modulo the prime, in the product of a ciphertext whose own has variance `noise`
/// and a stored plaintext with coefficients of this `variance`, in a matrix for `bits` bits.
pub(crate) fn product_variance(noise: f64, variance: f64, bits: u32) -> f64 {
    // The error in a stored plaintext multiplies the whole ciphertext, not just its noise.
    let stored = PackedMatrix::error_variance(PARAMETERS.degree, bits);
    let whole = uniform(PARAMETERS.primes[0] as f64) * (GAINS[0] + GAINS[1]);
    PARAMETERS.degree as f64 * (variance * noise + stored * whole)
}
