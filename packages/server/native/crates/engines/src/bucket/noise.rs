//! The noise in a reply, as a fraction of the distance between two plaintext values.
//!
//! Each source is a sum of thousands of independent terms, so the total is taken as Gaussian.

use std::sync::LazyLock;

use super::GridShape;
use super::shape::{GADGET, PARAMETERS, digit_counts};
use super::spectra::Spectra;
use crate::presets::FORMAT;

/// Of SEAL's centred binomial errors.
const ERROR_VARIANCE: f64 = 10.5;
const FAILURE_BITS: f64 = 40.0;
/// For one client's keys being noisier than the average.
const SAFETY: f64 = 1.05;

/// What an error's variance in c0 or in c1 is multiplied by when it is decrypted.
pub(super) static GAINS: LazyLock<[f64; 2]> =
    LazyLock::new(|| [1.0, PARAMETERS.degree as f64 * 2.0 / 3.0]);

/// Of a uniform number in a range of this width.
pub(super) fn uniform(width: f64) -> f64 {
    width * width / 12.0
}

pub fn noise_deviation(shape: &GridShape, shards: usize) -> f64 {
    let degree = PARAMETERS.degree as f64;
    let (prime, special) = (PARAMETERS.primes[0] as f64, PARAMETERS.special_primes[0] as f64);
    let plain = (1u64 << shape.plain_bits) as f64;
    let key_switch =
        uniform(1.0) * (GAINS[0] + GAINS[1]) + degree * uniform(prime / special) * ERROR_VARIANCE;
    let tree = shape.leaves(shards).min(FORMAT.bucket.leaves_per_query).next_power_of_two();
    let leaf = tree as f64 * (key_switch + ERROR_VARIANCE);
    let scan = shards as f64 * Spectra::variance(shape, leaf);

    let one_fold = digit_counts().into_iter().zip(*GAINS).map(|(count, gain)| {
        let widths = FORMAT.bucket.gadget_bits[..count].iter().map(|bits| (1u64 << bits) as f64);
        gain * (degree * widths.map(uniform).sum::<f64>() * leaf + uniform(GADGET[count - 1]))
    });
    let fold = (shape.column_bits() * shards) as f64 * one_fold.sum::<f64>();

    let steps = shape.reply_bits().map(|bits| prime / (1u64 << bits) as f64);
    let rounding = GAINS[0] * uniform(steps[0]) + GAINS[1] * uniform(steps[1]);
    (scan + fold + rounding).sqrt() * plain / prime
}

/// How many deviations must fit into half a step, for a lookup to fail less than once in 2^40.
fn required_deviations(shape: &GridShape) -> f64 {
    let coefficients = (FORMAT.bucket.max_classes * 2 * shape.depth * PARAMETERS.degree) as f64;
    // Both tails beyond z hold less than exp(-z^2 / 2) / 10, for z above 8.
    (2.0 * (FAILURE_BITS * std::f64::consts::LN_2 + (coefficients / 10.0).ln())).sqrt()
}

/// The largest deviation that the planner accepts.
pub fn noise_limit(shape: &GridShape) -> f64 {
    0.5 / (SAFETY * required_deviations(shape))
}

pub(super) fn decrypts_reliably(shape: &GridShape, shards: usize) -> bool {
    noise_deviation(shape, shards) <= noise_limit(shape)
}
