use std::sync::Arc;

use blindkv_ring::{Ciphertext, Kernel, Ring};

use super::builder::BucketBuilder;
use super::{plan, reply};
use crate::rlwe::Arithmetic;
use crate::{Builder, Cost, Engine, Keys, Layout, Lengths, Result, Seed, Shape};

pub struct BucketEngine(Arc<Arithmetic>);

impl BucketEngine {
    pub fn new(kernel: Kernel) -> Self {
        Self(Arc::new(Arithmetic::new(kernel)))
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
        self.0.load_keys(upload)
    }

    fn begin_table(self: Arc<Self>, layout: Layout, shard: usize, seed: &Seed) -> Box<dyn Builder> {
        Box::new(BucketBuilder::new(self.0.clone(), layout, shard, seed))
    }

    fn query_bytes(&self, layout: &Layout) -> usize {
        layout.grids().iter().map(|grid| grid.query_bytes(layout.shards)).sum()
    }

    fn result_size(&self, layout: &Layout) -> (usize, usize) {
        (layout.grids().iter().map(|grid| grid.result_ciphertexts()).sum(), 1)
    }

    fn keys_per_reply(&self, layout: &Layout) -> usize {
        layout.grids().iter().map(|grid| grid.keys_per_reply()).fold(1, usize::max)
    }

    fn write_reply(&self, layout: &Layout, results: &[Vec<Ciphertext>], bytes: &mut Vec<u8>) {
        reply::write(layout.grids(), results, bytes);
    }
}
