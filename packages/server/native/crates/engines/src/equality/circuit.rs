//! One lookup, in slots modulo 65537.
//!
//! The query repeats the four chunks of a fingerprint along the slots, so with three rotations
//! every slot has them all, as q0..q3. Let d_i = q_i - k_i for the fingerprint k stored in a slot,
//! and N(a, b) = a^2 - 3b^2, which is zero only at (0, 0). By Fermat's little theorem,
//!
//! ```text
//! selector = 1 - N(N(d0, d1), N(d2, d3))^65536
//! ```
//!
//! is 1 where the fingerprints are equal and 0 elsewhere. The inner norms expand to
//! N(q0, q1) - 2 k0 q0 + 6 k1 q1 + N(k0, k1), whose first term serves every partition.
//!
//! FastPIR then lays the chosen row's words side by side: the sum over columns c of
//! rotate(selector * column_c, c). Eight rotations of the selector stand in for most of those.

use rayon::prelude::*;

use super::partition::Partition;
use super::{BABY_STEPS, Evaluator, Rotation};
use crate::{Query, Result};

/// 65536 = 2^16.
const SQUARINGS: usize = 16;

pub(super) struct Circuit<'a, E: Evaluator> {
    evaluator: &'a E,
    keys: &'a E::Keys,
    chunks: Vec<E::Cipher>,
    /// N(q0, q1) and N(q2, q3).
    norms: [E::Cipher; 2],
}

impl<'a, E: Evaluator> Circuit<'a, E> {
    pub fn expand(evaluator: &'a E, keys: &'a E::Keys, query: E::Cipher) -> Self {
        let chunks = rotations(evaluator, keys, query, Rotation::Query, 4);
        let norms = both(|i| evaluator.norm(keys, [&chunks[2 * i], &chunks[2 * i + 1]], false));
        Self { evaluator, keys, chunks, norms }
    }

    fn selector(&self, partition: &Partition<E>) -> E::Cipher {
        let Self { evaluator, keys, chunks, norms } = self;
        let [low, high] = both(|i| {
            let pair = [&chunks[2 * i], &chunks[2 * i + 1]];
            evaluator.affine(&norms[i], pair, &partition.operands[i])
        });
        let distance = evaluator.norm(keys, [&low, &high], true);
        evaluator
            .complement((0..SQUARINGS).fold(distance, |power, _| evaluator.square(keys, &power)))
    }

    /// For each plane, the sums that share a giant rotation.
    fn products(&self, partition: &Partition<E>) -> Vec<Vec<E::Cipher>> {
        let steps = partition.planes[0].len().min(BABY_STEPS);
        let selector = self.selector(partition);
        let selectors = rotations(self.evaluator, self.keys, selector, Rotation::Baby, steps);
        let group = |columns: &[_]| self.evaluator.dot(&selectors[..columns.len()], columns);
        partition
            .planes
            .iter()
            .map(|plane| plane.par_chunks(BABY_STEPS).map(group).collect())
            .collect()
    }

    /// One ciphertext a plane, which holds the matching row or only zeros.
    pub fn retrieve(&self, partitions: &[&Partition<E>], query: &Query) -> Result<Vec<E::Cipher>> {
        let Self { evaluator, keys, .. } = self;
        let mut planes: Vec<Vec<E::Cipher>> = Vec::new();
        // A wave at a time, so that memory does not grow with the number of partitions.
        for wave in partitions.chunks(rayon::current_num_threads()) {
            query.check_wanted()?;
            let mut products: Vec<_> = wave.par_iter().map(|p| self.products(p)).collect();
            if planes.is_empty() {
                planes = products.swap_remove(0);
            }
            for (plane, sums) in planes.iter_mut().enumerate() {
                sums.par_iter_mut().enumerate().for_each(|(group, sum)| {
                    products.iter().for_each(|more| *sum = evaluator.add(sum, &more[plane][group]));
                });
            }
        }
        let horner = |later, earlier| {
            evaluator.add(&evaluator.rotate(keys, &later, Rotation::Giant), &earlier)
        };
        Ok(planes
            .into_par_iter()
            .filter_map(|sums| sums.into_iter().rev().reduce(horner))
            .collect())
    }
}

/// x and its first rotations, `count` in all.
fn rotations<E: Evaluator>(
    evaluator: &E,
    keys: &E::Keys,
    x: E::Cipher,
    by: Rotation,
    count: usize,
) -> Vec<E::Cipher> {
    let mut rotations = vec![x];
    for last in 0..count - 1 {
        rotations.push(evaluator.rotate(keys, &rotations[last], by));
    }
    rotations
}

fn both<T: Send>(compute: impl Fn(usize) -> T + Sync) -> [T; 2] {
    rayon::join(|| compute(0), || compute(1)).into()
}
