//! Turns the coefficients of a query's plaintext into ciphertexts of their own, called leaves.
//!
//! At level j only every 2^j-th coefficient is in use, and X -> X^(N/2^j + 1) negates every other
//! one of those. The sum with that image keeps the even ones and the difference keeps the odd
//! ones, both doubled. The client has divided by the doublings in advance.

use blindkv_ring::torus::Torus;

use crate::rlwe::{Leaf, SwitchKeys, clear};

/// What to take from one query ciphertext.
pub(super) struct Request<'a> {
    pub torus: &'a Torus,
    pub keys: &'a SwitchKeys,
    /// From one coefficient in use to the next. What lies between them is garbage.
    pub spread: usize,
    /// For each coefficient in use, whether this shard needs it.
    pub wanted: &'a [bool],
}

impl Request<'_> {
    /// The wanted leaves, in order.
    pub fn expand(&self, query: Leaf) -> Vec<Leaf> {
        if !self.wanted.contains(&true) {
            return Vec::new();
        }
        let mut leaves = self.subtree(clear(self.torus, self.keys, self.spread, query), 0, 1);
        leaves.sort_unstable_by_key(|&(index, _)| index);
        leaves.into_iter().map(|(_, leaf)| leaf).collect()
    }

    /// `node` holds the leaves whose index is `first` modulo `step`.
    fn subtree(&self, mut node: Leaf, first: usize, step: usize) -> Vec<(usize, Leaf)> {
        let Request { torus, keys, spread, wanted } = self;
        if !wanted[first..].iter().step_by(step).any(|&wanted| wanted) {
            return Vec::new();
        }
        if first + step >= wanted.len() {
            return vec![(first, node)];
        }
        let mut image = keys.substitute(torus, (step * spread).ilog2() as usize, &node);
        for (even, odd) in node.iter_mut().zip(&mut image) {
            torus.butterfly(even, odd, step * spread);
        }
        let (mut even, odd) = rayon::join(
            || self.subtree(node, first, 2 * step),
            || self.subtree(image, first + step, 2 * step),
        );
        even.extend(odd);
        even
    }
}

#[cfg(test)]
mod tests;
