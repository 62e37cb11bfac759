//! A ciphertext's phase x = c0 + c1 * s, at one complex root z of X^N + 1.
//!
//! There a product of polynomials is a product of numbers. A squaring that drops the prime q gives
//! x' = x^2 / q + r, where the rounding r = t * (tau0 + tau1 * s) is a complex Gaussian once
//! |s(z)| is fixed. So y = x / q follows y' = y^2 + r / q, which either falls back to r / q or
//! passes 1 and explodes. Every level of every partition shares |s(z)|, so the model fixes it,
//! carries the tail of |y| down the levels, and only then averages.

use std::iter::successors;

use blindkv_engines::equality::{Columns, NON_SQUARE, RESULT_LEVEL, Rotation};
use blindkv_engines::presets::{FORMAT, Preset};

use crate::tail::{Squaring, Tail};

/// Of SEAL's centred binomial errors, and of its ternary secrets.
const ERROR_VARIANCE: f64 = 10.5;
const SECRET_VARIANCE: f64 = 2.0 / 3.0;
/// A Gaussian's squared magnitude is exponential. One that is this many times its mean, in the
/// keys or in the expanded query, counts as a failure.
const CAP: f64 = 64.0;
/// Slices of the distribution of |s(z)|^2, narrower where it is small.
const SLICES: usize = 64;
/// For keys that are noisier than average over all roots, and for what is left of x^2 / q.
const SUM_SLACK: f64 = 1.25;
/// The mean number of roundings in a selector: its own, and one for each of 0 to 7 baby steps.
const SELECTOR_ROUNDINGS: f64 = 4.5;
/// A row's marker and length are not masked. At worst those three columns are equal, with every
/// coefficient at t / 2, which has three times the variance of a uniform one.
const HEADER_ROUNDINGS: f64 = 3.0 * (9.0 + 4.0 + 1.0);

/// A whole table, all shards together.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    pub partitions: usize,
    pub columns: usize,
    pub planes: usize,
}

impl Size {
    /// For each number of columns, the most partitions that a table may have.
    pub fn largest() -> impl Iterator<Item = Self> {
        (1..1 << 14).step_by(2).map(|columns| {
            let shape = Columns { planes: FORMAT.equality.max_planes, columns };
            let totals =
                (1..=FORMAT.max_shards).map(|shards| shards * shape.max_partitions(shards));
            Self { partitions: totals.max().unwrap_or(0), columns, planes: shape.planes }
        })
    }
}

pub struct Model {
    preset: Preset,
    /// Each slice's probability, and the chance in it that a root has escaped after each level.
    slices: Vec<(f64, Vec<f64>)>,
}

impl Model {
    pub fn new(preset: &Preset) -> Self {
        let edge = |slice: usize| CAP * (slice as f64 / SLICES as f64).powf(1.25);
        let slice = |slice: usize| {
            let (low, high) = (edge(slice), edge(slice + 1));
            ((-low).exp() - (-high).exp(), escapes(preset, high))
        };
        Self { preset: preset.clone(), slices: (0..SLICES).map(slice).collect() }
    }

    /// For the outer norm and then each squaring, the chance that any root of any partition has
    /// escaped by then.
    pub fn level_bounds(&self, partitions: usize) -> Vec<f64> {
        let at_level = |level: usize| {
            let in_slice = |(weight, escapes): &(f64, Vec<f64>)| {
                weight * (partitions as f64 * escapes[level]).min(1.0)
            };
            self.roots() * self.slices.iter().map(in_slice).sum::<f64>()
        };
        (0..self.slices[0].1.len()).map(at_level).collect()
    }

    /// The same for one whole partition, as a rate even where the sum over roots is not small.
    pub fn escape_rate(&self) -> f64 {
        -(-self.escape_bound(1)).exp_m1()
    }

    /// The chance that anything passes [`CAP`]: the secret, a key row's error, one of four chunks,
    /// or a sum of three values of the secret.
    pub fn cap_bound(&self) -> f64 {
        let Preset { keys, primes_per_digit, .. } = &self.preset;
        let rows: usize = keys.iter().map(|key| key.primes.div_ceil(*primes_per_digit)).sum();
        self.roots() * (-CAP).exp() * ((1 + rows + 4) as f64 + 1.0 + CAP + CAP * CAP / 2.0)
    }

    /// Of a coefficient of the reply's phase, if no root has escaped. Masked values make the
    /// columns independent and uniform, so FastPIR's products add in variance.
    pub fn reply_deviation(&self, Size { partitions, columns, .. }: Size) -> f64 {
        let preset = &self.preset;
        let degree = preset.degree as f64;
        let key = Rotation::Baby as usize;
        let selector = (rounding(preset, 1.0) + key_switch(preset, key, RESULT_LEVEL)) / degree;
        let column = degree * (preset.plain_modulus as f64).powi(2) / 12.0;
        let terms = partitions as f64 * (SELECTOR_ROUNDINGS * columns as f64 + HEADER_ROUNDINGS);
        // Giant steps add less than one rounding a column.
        let sum = selector * (terms * column + (partitions * columns) as f64);
        (sum / (preset.primes[1] as f64).powi(2) + rounding(preset, 1.0) / degree).sqrt()
    }

    /// The chance that a coefficient of the reply wraps round the last prime.
    pub fn reply_bound(&self, size: Size) -> f64 {
        let room = (self.preset.primes[0] / 2 - self.preset.plain_modulus) as f64;
        let squared_margin = (room / self.reply_deviation(size)).powi(2) / SUM_SLACK;
        (2 * size.planes * self.preset.degree) as f64 * (-squared_margin / 2.0).exp()
    }

    /// The chance that a lookup decrypts wrongly, over the client's keys and query.
    pub fn bound(&self, size: Size) -> f64 {
        self.escape_bound(size.partitions) + self.cap_bound() + self.reply_bound(size)
    }

    fn escape_bound(&self, partitions: usize) -> f64 {
        self.level_bounds(partitions).pop().expect("there are levels")
    }

    /// Conjugate roots give the same magnitudes.
    fn roots(&self) -> f64 {
        self.preset.degree as f64 / 2.0
    }
}

/// The variance of a rounding, at a root where |s|^2 is `secret` times its mean.
fn rounding(preset: &Preset, secret: f64) -> f64 {
    let degree = preset.degree as f64;
    (preset.plain_modulus as f64).powi(2) * degree / 12.0
        * (1.0 + secret * degree * SECRET_VARIANCE)
}

/// The variance of t * sum(digit * error) / P, with every error at the cap. A digit keeps its
/// multiple of the modulus, so it is a sum of one uniform term for each of its primes.
fn key_switch(preset: &Preset, key: usize, level: usize) -> f64 {
    let product = |primes: &[u64]| primes.iter().map(|&prime| prime as f64).product::<f64>();
    let special = product(&preset.special_primes[..preset.keys[key].special_primes]);
    let digits = preset.primes[..level].chunks(preset.primes_per_digit);
    let digits = digits.map(|run| run.len() as f64 * (product(run) / special).powi(2) / 12.0);
    let gain = (preset.plain_modulus * preset.degree as u64) as f64;
    gain * gain * CAP * ERROR_VARIANCE * digits.sum::<f64>()
}

/// At one root of one partition, the chance of an escape by the end of each level.
fn escapes(preset: &Preset, secret: f64) -> Vec<f64> {
    let (degree, plain) = (preset.degree as f64, preset.plain_modulus as f64);
    let top = preset.primes.len();
    let prime = |level: usize| preset.primes[level - 1] as f64;
    let dropping =
        |level| rounding(preset, secret) + key_switch(preset, 0, level) / prime(level).powi(2);
    let norm = (1 + NON_SQUARE) as f64;
    // The squarings' primes are nearly equal, so the worst of them stands for all.
    let squarings = RESULT_LEVEL + 1..top - 1;
    let unit = squarings.clone().map(prime).fold(f64::INFINITY, f64::min);
    let variance = (squarings.start..top).map(dropping).fold(0.0, f64::max);

    // A chunk has the query's error and up to three roundings, each from another root.
    let rotation = rounding(preset, 0.0) + key_switch(preset, Rotation::Query as usize, top);
    let fresh = plain * plain * degree * ERROR_VARIANCE;
    let chunk = (CAP * (fresh + rounding(preset, CAP) + 3.0 * rotation)).sqrt() + degree * plain;
    // The inner norm's product, and its two operands and constant at their largest.
    let operand = degree * plain / 2.0;
    let products = (norm * chunk * chunk + (2.0 * chunk + 1.0) * operand) / prime(top);
    let inner_variance = dropping(top) + rounding(preset, secret) / prime(top).powi(2);

    // The outer norm can bear more than a squaring, so its inputs are measured in a larger unit.
    let bearable = (unit * prime(top - 1) / norm).sqrt();
    let inner = Tail::around(products / bearable, inner_variance / (bearable * bearable));
    let square = Squaring::new(variance / (unit * unit));
    let levels = successors(Some(inner.largest_of(2.0)), |tail| Some(square.apply(tail)));
    levels.skip(1).take(1 + squarings.len()).map(|tail| tail.escaped()).collect()
}
