use std::sync::Arc;

use blindkv_ring::torus::SwitchKey;
use blindkv_ring::{Ciphertext, Kernel, Ring, bits};
use rayon::prelude::*;

use super::builder::BucketBuilder;
use super::circuit::{BucketKeys, Circuit};
use super::plan;
use crate::rlwe::PARAMETERS;
use crate::{Builder, Cost, Engine, Keys, Layout, Lengths, Result, Seed, Shape, wire};

pub struct BucketEngine(Arc<Circuit>);

impl BucketEngine {
    pub fn new(kernel: Kernel) -> Self {
        Self(Arc::new(Circuit::new(kernel)))
    }
}

impl Engine for BucketEngine {
    fn plan(&self, lengths: &Lengths, shards: usize, attempt: u32) -> Result<Shape> {
        Ok(Shape::Bucket { grids: plan::plan(lengths, shards, attempt)? })
    }

    fn cost(&self, layout: &Layout, _: &Lengths) -> Cost {
        plan::cost(layout.grids(), layout.shards)
    }

    fn ring(&self) -> &Ring {
        &self.0.ring
    }

    fn load_keys(&self, upload: &[u8]) -> Result<Keys> {
        let rows = wire::read_keys(&self.0.ring, &PARAMETERS, upload)?;
        let prepare = |rows: &Vec<_>| SwitchKey::new(&self.0.torus, &self.0.ring, &rows[0]);
        let keys: Vec<_> = rows.par_iter().map(prepare).collect();
        let bytes = keys.iter().map(SwitchKey::memory_bytes).sum();
        Ok(Keys::new(BucketKeys(keys), bytes))
    }

    fn begin_table(self: Arc<Self>, layout: Layout, shard: usize, seed: &Seed) -> Box<dyn Builder> {
        Box::new(BucketBuilder::new(self.0.clone(), layout, shard, seed))
    }

    fn query_bytes(&self, layout: &Layout) -> usize {
        layout.grids().iter().map(|grid| grid.query_bytes(layout.shards)).sum()
    }

    fn result_size(&self, layout: &Layout) -> (usize, usize) {
        (layout.grids().iter().map(|grid| 2 * grid.depth).sum(), 1)
    }

    /// Switches each polynomial to a power-of-two modulus, just large enough to decrypt.
    fn write_reply(&self, layout: &Layout, result: &[Ciphertext], reply: &mut Vec<u8>) {
        let grids = layout.grids().iter();
        let widths = grids.flat_map(|grid| std::iter::repeat_n(grid.reply_bits(), 2 * grid.depth));
        for (polynomial, width) in result.iter().flatten().zip(widths.flatten()) {
            let modulus = (1u64 << width) as f64;
            let scale = modulus / self.0.modulus();
            let round = |&x: &f64| (x * scale + modulus + 0.5) as i64 as u64 & ((1 << width) - 1);
            bits::pack(polynomial[0].iter().map(round), width, reply);
        }
    }
}
