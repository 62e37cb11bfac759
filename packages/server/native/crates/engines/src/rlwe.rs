//! Ciphertexts of the bucket preset on the torus: their automorphisms and their noise.

use std::sync::LazyLock;

use blindkv_ring::Limb;
use blindkv_ring::torus::{PackedMatrix, Spectrum, Substitution, SwitchKey, Torus};

use crate::presets::{PRESETS, Preset};

/// A ciphertext on the torus, as coefficients.
pub(crate) type Leaf = [Limb; 2];
/// The same, as spectra.
pub(crate) type Pair = [Spectrum; 2];

pub(crate) static PARAMETERS: LazyLock<&Preset> = LazyLock::new(|| &PRESETS["bucket"]);

/// By level. That of level j is N/2^j + 1: it fixes the even powers of X^(2^j), and negates the odd.
pub(crate) static EXPONENTS: LazyLock<Vec<usize>> =
    LazyLock::new(|| PARAMETERS.keys.iter().filter_map(|key| key.automorphism).collect());

pub(crate) fn into_pair(torus: &Torus, leaf: Leaf) -> Pair {
    leaf.map(|part| torus.forward(part))
}

/// `keys` has one for each level.
pub(crate) fn substitute(torus: &Torus, keys: &[SwitchKey], level: usize, x: &Leaf) -> Leaf {
    static LEVELS: LazyLock<Vec<Substitution>> = LazyLock::new(|| {
        EXPONENTS.iter().map(|&exponent| Substitution::new(exponent, PARAMETERS.degree)).collect()
    });
    let [c0, c1] = x.each_ref().map(|part| LEVELS[level].apply(part));
    keys[level].switch(torus, &c1, [Some(&c0), None])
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
