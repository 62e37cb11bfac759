//! Turns the coefficients of a query's plaintext into ciphertexts of their own, called leaves.
//!
//! At level j only every 2^j-th coefficient is in use, and X -> X^(N/2^j + 1) negates every other
//! one of those. The sum with that image keeps the even ones and the difference keeps the odd
//! ones, both doubled. The client has divided by the doublings in advance.

use std::sync::LazyLock;

use blindkv_ring::Limb;
use blindkv_ring::torus::{Substitution, SwitchKey, Torus};

use super::shape::PARAMETERS;

/// A ciphertext on the torus, as coefficients.
pub(super) type Leaf = [Limb; 2];

static LEVELS: LazyLock<Vec<Substitution>> = LazyLock::new(|| {
    let exponents = PARAMETERS.keys.iter().filter_map(|key| key.automorphism);
    exponents.map(|exponent| Substitution::new(exponent, PARAMETERS.degree)).collect()
});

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
        let [c0, c1] = node.each_ref().map(|part| LEVELS[level].apply(part));
        let mut image = keys[level].switch(torus, &c1, [Some(&c0), None]);
        drop((c0, c1));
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
