//! Turns the coefficients of a query's plaintext into ciphertexts of their own, called leaves.
//!
//! At level j only every 2^j-th coefficient is in use, and X -> X^(N/2^j + 1) negates every other
//! one of those. The sum with that image keeps the even ones and the difference keeps the odd
//! ones, both doubled. The client has divided by the doublings in advance.

use blindkv_ring::{Automorphism, Ciphertext, Limb, Ring, SwitchKey};

use super::shape::PARAMETERS;

pub(super) struct Expander {
    /// For each level, its automorphism and X^(-2^j).
    levels: Vec<(Automorphism, Limb)>,
}

/// What to take from one query ciphertext.
pub(super) struct Request<'a> {
    pub ring: &'a Ring,
    /// One for each level.
    pub keys: &'a [SwitchKey],
    /// For each coefficient in use, whether this shard needs it.
    pub wanted: &'a [bool],
}

impl Expander {
    pub fn new(ring: &Ring) -> Self {
        let exponents = PARAMETERS.keys.iter().filter_map(|key| key.automorphism);
        let levels = exponents.enumerate().map(|(level, exponent)| {
            let mut monomial = Limb::zero(ring.degree);
            monomial[ring.degree - (1 << level)] = -1.0;
            (Automorphism::new(exponent, ring.degree), ring.primes[0].forward(monomial))
        });
        Self { levels: levels.collect() }
    }

    /// The wanted leaves, in order.
    pub fn expand(&self, request: &Request, query: Ciphertext) -> Vec<Ciphertext> {
        let mut leaves = self.subtree(request, query, 0, 0);
        leaves.sort_unstable_by_key(|&(index, _)| index);
        leaves.into_iter().map(|(_, leaf)| leaf).collect()
    }

    /// `node` holds the coefficients whose index is `first` modulo 2^`level`.
    fn subtree(
        &self,
        request: &Request,
        mut node: Ciphertext,
        first: usize,
        level: usize,
    ) -> Vec<(usize, Ciphertext)> {
        let Request { ring, keys, wanted } = request;
        let step = 1 << level;
        if !wanted[first..].iter().step_by(step).any(|&wanted| wanted) {
            return Vec::new();
        }
        if first + step >= wanted.len() {
            return vec![(first, node)];
        }
        let (automorphism, shift) = &self.levels[level];
        let mut image = ring.substitute(&node, automorphism, &keys[level]);
        for (even, odd) in node.iter_mut().zip(&mut image) {
            ring.primes[0].butterfly(&mut even[0], &mut odd[0], shift);
        }
        let (mut even, odd) = rayon::join(
            || self.subtree(request, node, first, level + 1),
            || self.subtree(request, image, first + step, level + 1),
        );
        even.extend(odd);
        even
    }
}
