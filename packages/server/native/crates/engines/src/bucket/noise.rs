//! The noise in a reply, as a fraction of the distance between two plaintext values.
//!
//! Each source is a sum of thousands of independent terms, so the total is taken as Gaussian.

use super::GridShape;
use super::shape::{GADGET, digit_counts};
use crate::presets::FORMAT;
use crate::rlwe::{
    GAINS, PARAMETERS, cleared_variance, clearing_switches, switch_variance, uniform,
};

const FAILURE_BITS: f64 = 40.0;
/// For one client's keys being noisier than the average.
const SAFETY: f64 = 1.05;

pub fn noise_deviation(shape: &GridShape, shards: usize) -> f64 {
    let degree = PARAMETERS.degree as f64;
    let prime = PARAMETERS.primes[0] as f64;
    let plain = (1u64 << shape.plain_bits) as f64;
    let leaf = leaf_variance(shape.spread(shards));
    let scan = shape.scan_variance(shards, leaf);

    let one_fold = digit_counts().into_iter().zip(*GAINS).map(|(count, gain)| {
        let widths = FORMAT.bucket.gadget_bits[..count].iter().map(|bits| (1u64 << bits) as f64);
        gain * (degree * widths.map(uniform).sum::<f64>() * leaf + uniform(GADGET[count - 1]))
    });
    let folds = (shape.column_bits() + shape.shard_bits(shards)) * shards;
    let fold = folds as f64 * one_fold.sum::<f64>();

    let steps = shape.reply_bits().map(|bits| prime / (1u64 << bits) as f64);
    let rounding = GAINS[0] * uniform(steps[0]) + GAINS[1] * uniform(steps[1]);
    (scan + fold + rounding).sqrt() * plain / prime
}

/// Each level of expansion doubles the variance, and adds a key switch.
fn leaf_variance(spread: usize) -> f64 {
    // The noise at a leaf's own place piles up in one coefficient, so it averages out less well
    // than the rest. It counts twice.
    let piled = clearing_switches(spread) as f64 / spread as f64;
    let switches = (1.0 + piled) * switch_variance();
    (PARAMETERS.degree / spread) as f64 * (cleared_variance(spread) + switches)
}

/// How many deviations must fit into half a step, for a lookup to fail less than once in 2^40.
fn required_deviations(shape: &GridShape) -> f64 {
    let coefficients =
        (FORMAT.bucket.max_classes * 2 * shape.depth * PARAMETERS.degree / shape.split) as f64;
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
