//! Lookups through the server's own code, at any primes.

use std::ops::Range;
use std::sync::Arc;

use blindkv_engines::equality::{Columns, EqualityEngine, SIMD_PRESET, Simd};
use blindkv_engines::presets::{FORMAT, Preset};
use blindkv_engines::{Engine, Layout, Query, Shape, Table, answer};
use blindkv_ring::Kernel;
use blindkv_rows::Row;

use crate::client::Client;

/// `preset`, with the primes at `positions` replaced by the largest ones below 2^`bits`.
pub fn with_primes_near(preset: &Preset, positions: Range<usize>, bits: f64) -> Preset {
    let order = 2 * preset.degree as u64;
    let candidates = (1..bits.exp2() as u64 / order).rev().map(|multiple| multiple * order + 1);
    let primes = candidates
        .filter(|candidate| !preset.primes.contains(candidate))
        .filter(|candidate| (2..=candidate.isqrt()).all(|divisor| candidate % divisor != 0));
    let mut changed = preset.clone();
    changed.primes[positions].iter_mut().zip(primes).for_each(|(old, new)| *old = new);
    changed
}

pub struct Experiment {
    preset: Preset,
    engine: Arc<dyn Engine>,
    layout: Layout,
    table: Box<dyn Table>,
}

impl Experiment {
    /// On a table of `rows` rows that all have this value.
    pub fn new(preset: Preset, columns: usize, rows: u32, value: &[u8]) -> Self {
        let kernel = Kernel::supported().next().expect("the portable kernel runs anywhere");
        let engine: Arc<dyn Engine> =
            Arc::new(EqualityEngine::new(Simd::new(preset.clone(), kernel), kernel));
        let shape = Shape::Equality(Columns { planes: 1, columns });
        let layout = Layout { preset: SIMD_PRESET.into(), salt: [0; 16], shards: 1, shape };
        let keys: Vec<_> = (0..rows).map(u32::to_le_bytes).collect();
        let mut builder = engine.clone().begin_table(layout.clone(), 0, &[0; 32]);
        builder.add(&Vec::from_iter(keys.iter().map(|key| Row { key, value: Some(value) })));
        let table = builder.finish(1).ok().flatten().expect("the rows fit");
        Self { preset, engine, layout, table }
    }

    /// A new client asks for an absent key. Gives the noise in each coefficient of the reply, or
    /// `None` if that does not decrypt to the miss pattern.
    pub fn look_up(&self, seed: u64) -> Option<Vec<f64>> {
        let mut client = Client::new(&self.preset, self.engine.ring(), seed);
        let keys = self.engine.load_keys(&client.evaluation_keys()).expect("the keys are valid");
        let lookup =
            Query { keys: &keys, bytes: &client.query(), version: None, is_wanted: &|| true };
        let (_, mut replies) = answer(&*self.engine, &self.layout, &*self.table, &[lookup]);
        let mut noise = client.phase(&replies.remove(0).expect("the query is valid")).to_vec();
        noise[0] -= FORMAT.equality.miss_pattern as f64;
        noise.iter().all(|x| x % self.preset.plain_modulus as f64 == 0.0).then_some(noise)
    }

    /// Of `clients` lookups, each with its own keys.
    pub fn failures(&self, clients: u64) -> usize {
        (0..clients).filter(|&seed| self.look_up(seed).is_none()).count()
    }
}
