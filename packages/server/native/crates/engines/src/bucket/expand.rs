//! Turns the coefficients of a query's plaintext into ciphertexts of their own, called leaves.
//!
//! At level j only every 2^j-th coefficient is in use, and X -> X^(N/2^j + 1) negates every other
//! one of those. The sum with that image keeps the even ones and the difference keeps the odd
//! ones, both doubled. The client has divided by the doublings in advance.

use blindkv_ring::torus::{SwitchKey, Torus};

use crate::rlwe::{Leaf, substitute};

/// What to take from one query ciphertext.
pub(super) struct Request<'a> {
    pub torus: &'a Torus,
    /// One for each level.
    pub keys: &'a [SwitchKey],
    /// For each coefficient in use, whether this shard needs it.
    pub wanted: &'a [bool],
}

impl Request<'_> {
    /// The wanted leaves, in order.
    pub fn expand(&self, query: Leaf) -> Vec<Leaf> {
        let mut leaves = self.subtree(query, 0, 0);
        leaves.sort_unstable_by_key(|&(index, _)| index);
        leaves.into_iter().map(|(_, leaf)| leaf).collect()
    }

    /// `node` holds the coefficients whose index is `first` modulo 2^`level`.
    fn subtree(&self, mut node: Leaf, first: usize, level: usize) -> Vec<(usize, Leaf)> {
        let Request { torus, keys, wanted } = self;
        let step = 1 << level;
        if !wanted[first..].iter().step_by(step).any(|&wanted| wanted) {
            return Vec::new();
        }
        if first + step >= wanted.len() {
            return vec![(first, node)];
        }
        let mut image = substitute(torus, keys, level, &node);
        for (even, odd) in node.iter_mut().zip(&mut image) {
            torus.butterfly(even, odd, step);
        }
        let (mut even, odd) = rayon::join(
            || self.subtree(node, first, level + 1),
            || self.subtree(image, first + step, level + 1),
        );
        even.extend(odd);
        even
    }
}

#[cfg(test)]
mod tests;
