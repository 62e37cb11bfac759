use std::sync::Arc;

use blindkv_ring::{Ciphertext, Kernel, Limb, Ring};

use super::circuit::Circuit;
use super::partition::{Cycle, Partition, SlotEncoder};
use super::table::EqualityBuilder;
use super::{Columns, Evaluator, RESULT_LEVEL, plan};
use crate::presets::{FORMAT, Scheme};
use crate::{Builder, Cost, Engine, Keys, Layout, Lengths, Query, Result, Seed, Shape, wire};

pub struct EqualityEngine<E> {
    evaluator: E,
    encoder: SlotEncoder,
}

impl<E: Evaluator> EqualityEngine<E> {
    pub fn new(evaluator: E, kernel: Kernel) -> Self {
        Self { encoder: SlotEncoder::new(evaluator.preset().plain_modulus, kernel), evaluator }
    }

    pub(super) fn encode(&self, shape: Columns, cycles: &[Cycle]) -> Partition<E> {
        self.encoder.partition(&self.evaluator, shape, cycles)
    }

    pub(super) fn retrieve(
        &self,
        partitions: &[&Partition<E>],
        query: &Query,
    ) -> Result<Vec<Ciphertext>> {
        query.check_wanted()?;
        let fresh = self.evaluator.import(wire::read_fresh(self.ring(), &mut { query.bytes })?);
        let circuit = Circuit::expand(&self.evaluator, query.keys.get()?, fresh);
        let planes = circuit.retrieve(partitions, query)?;
        Ok(planes.into_iter().map(|plane| self.evaluator.export(plane)).collect())
    }
}

impl<E: Evaluator> Engine for EqualityEngine<E> {
    fn plan(&self, lengths: &Lengths, shards: usize, _attempt: u32) -> Result<Shape> {
        plan::plan(lengths, shards).map(Shape::Equality)
    }

    fn cost(&self, layout: &Layout, lengths: &Lengths) -> Cost {
        plan::cost::<E>(&layout.columns(), lengths, layout.shards)
    }

    fn ring(&self) -> &Ring {
        self.evaluator.ring()
    }

    fn load_keys(&self, upload: &[u8]) -> Result<Keys> {
        let rows = wire::read_keys(self.ring(), self.evaluator.preset(), upload)?;
        let (keys, bytes) = self.evaluator.load_keys(rows);
        Ok(Keys::new(keys, bytes))
    }

    fn begin_table(self: Arc<Self>, layout: Layout, shard: usize, _: &Seed) -> Box<dyn Builder> {
        Box::new(EqualityBuilder::new(self, layout, shard))
    }

    fn query_bytes(&self, _layout: &Layout) -> usize {
        wire::fresh_bytes(self.ring())
    }

    fn result_size(&self, layout: &Layout) -> (usize, usize) {
        (layout.columns().planes, RESULT_LEVEL)
    }

    /// Drops to one prime, and adds the miss pattern to every slot so that zeros prove nothing.
    /// The limbs leave in the form in which SEAL decrypts the scheme.
    fn write_reply(&self, _layout: &Layout, results: &[Vec<Ciphertext>], reply: &mut Vec<u8>) {
        let (ring, preset) = (self.ring(), self.evaluator.preset());
        let (prime, miss) = (&ring.primes[0], FORMAT.equality.miss_pattern);
        let miss = match preset.scheme {
            Scheme::Bgv => miss,
            Scheme::Bfv => miss * prime.modulus.value() / preset.plain_modulus,
        };
        let miss = Limb::from_fn(ring.degree, |_| prime.modulus.centre(miss));
        for plane in results.iter().flatten() {
            let [c0, c1] = ring.rescale(plane);
            for limb in [&prime.add(&c0[0], &miss), &c1[0]] {
                match preset.scheme {
                    Scheme::Bgv => prime.pack(limb, reply),
                    Scheme::Bfv => prime.pack(&prime.inverse(limb, 1), reply),
                }
            }
        }
    }
}
