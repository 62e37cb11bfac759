//! A bound on BFV's noise, as a fraction of the gap between plaintexts. Decryption fails at 1/2.
//!
//! No coefficient exceeds the mean magnitude of its polynomial over the complex roots. At one root,
//! a multiplication scales the noise by 2t * c1/q * s. Each random polynomial is taken to be an
//! independent complex Gaussian there, but s is the same every time, which gives a long tail.
//! Markov's inequality on the best moment bounds each source, and the sources are added up.

use blindkv_engines::equality::{NON_SQUARE, RESULT_LEVEL};
use blindkv_engines::presets::Preset;

use crate::levels::LEVELS;

const ERROR_VARIANCE: f64 = 10.5;
/// The first multiplications are norms, a^2 - 3b^2.
const NORMS: usize = 2;

/// `2^bits` times a product of standard complex Gaussians.
#[derive(Clone, Copy)]
struct Source {
    bits: f64,
    /// How many of them are the one value of the secret.
    secrets: f64,
    independent: f64,
}

impl Source {
    fn times(self, variance: f64, secrets: f64) -> Self {
        Self {
            bits: self.bits + variance.log2() / 2.0,
            secrets: self.secrets + secrets,
            independent: self.independent + 1.0,
        }
    }

    /// The magnitude that it exceeds with at most this probability.
    fn quantile(self, probability: f64) -> f64 {
        let from_moment = |k: f64| {
            let moment =
                libm::lgamma(1.0 + self.secrets * k) + self.independent * libm::lgamma(1.0 + k);
            ((moment - probability.ln()) / (2.0 * k)).exp()
        };
        let moments = (10..400).map(|tenths| from_moment(f64::from(tenths) / 10.0));
        self.bits.exp2() * moments.fold(f64::INFINITY, f64::min)
    }
}

pub struct Noise<'a> {
    preset: &'a Preset,
    sources: Vec<Source>,
}

impl<'a> Noise<'a> {
    /// After the query's rotations and `depth` multiplications.
    pub fn at_depth(preset: &'a Preset, depth: usize) -> Self {
        let mut noise = Self { preset, sources: Vec::new() };
        let (degree, plain) = (preset.degree as f64, preset.plain_modulus as f64);
        let mut level = preset.primes.len();
        noise.switch_keys(level, 3.0);
        for (step, &next) in LEVELS[..depth].iter().enumerate() {
            let weight = if step < NORMS { 1.0 + NON_SQUARE.pow(2) as f64 } else { 1.0 };
            noise.scale(weight * 4.0 * plain * plain * degree / 12.0 * noise.secret_weight(), 1.0);
            // SEAL's base conversion is off by up to one for each prime, in the part that meets s^2.
            noise.add(level, weight * (level as f64 * noise.secret_weight()).powi(2), 2.0);
            noise.switch_keys(level, 1.0);
            level = next;
            noise.round(level);
        }
        noise
    }

    /// In a reply that sums this many products of a selector and a column.
    pub fn in_reply(preset: &'a Preset, products: f64) -> Self {
        let mut noise = Self::at_depth(preset, LEVELS.len());
        noise.switch_keys(RESULT_LEVEL, 7.0);
        let column = preset.degree as f64 * (preset.plain_modulus as f64).powi(2) / 12.0;
        noise.scale(products * column, 0.0);
        noise.switch_keys(RESULT_LEVEL, products);
        noise.round(1);
        noise
    }

    /// What the noise exceeds with at most this probability.
    pub fn bound(&self, probability: f64) -> f64 {
        let share = probability / self.sources.len() as f64;
        self.sources.iter().map(|source| source.quantile(share)).sum()
    }

    fn secret_weight(&self) -> f64 {
        self.preset.degree as f64 * 2.0 / 3.0
    }

    fn scale(&mut self, variance: f64, secrets: f64) {
        self.sources.iter_mut().for_each(|source| *source = source.times(variance, secrets));
    }

    /// A polynomial with this variance in each coefficient.
    fn add(&mut self, level: usize, variance: f64, secrets: f64) {
        let Preset { primes, plain_modulus, degree, .. } = self.preset;
        let modulus: f64 = primes[..level].iter().map(|&prime| (prime as f64).log2()).sum();
        let unit = Source {
            bits: (*plain_modulus as f64).log2() - modulus,
            secrets: 0.0,
            independent: 0.0,
        };
        self.sources.push(unit.times(variance * *degree as f64, secrets));
    }

    fn round(&mut self, level: usize) {
        self.add(level, self.secret_weight() / 12.0, 1.0);
    }

    /// SEAL's digits are not centred, and none is above the special prime. A key's error is the
    /// same at each use, as the secret is, but enters any one source only once.
    fn switch_keys(&mut self, level: usize, times: f64) {
        let digits = (level * self.preset.degree) as f64 / 3.0;
        self.add(level, times * (digits * ERROR_VARIANCE + self.secret_weight() / 12.0), 1.0);
    }
}
