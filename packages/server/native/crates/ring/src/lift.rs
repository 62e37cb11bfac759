//! Carries a polynomial from some primes, with product M, to any other prime.
//!
//! With y_i = x * (M/m_i)^-1 mod m_i, the sum of y_i * M/m_i is x plus a small multiple of M.

use crate::{Limb, Prime, Ring};

pub(crate) struct Lift<'ring> {
    ring: &'ring Ring,
    sources: Vec<usize>,
    /// Each y_i, as coefficients.
    terms: Vec<Limb>,
    /// Minus the multiple of M, where it is to be removed.
    excess: Option<Limb>,
}

impl<'ring> Lift<'ring> {
    /// y_i for `factor` times a polynomial, from its limb at `source`, which is one of `sources`.
    pub fn term(ring: &Ring, sources: &[usize], source: usize, limb: &[f64], factor: u64) -> Limb {
        let prime = &ring.primes[source];
        let others = sources.iter().filter(|&&other| other != source);
        let weight = prime.modulus.product(others.map(|&other| ring.inverses[source][other]));
        prime.inverse(limb, prime.modulus.mul(weight, factor))
    }

    /// Keeps the multiple of M, which a key-switching digit can afford.
    pub fn approximate(ring: &'ring Ring, sources: Vec<usize>, terms: Vec<Limb>) -> Self {
        Self { ring, sources, terms, excess: None }
    }

    /// Lifts to (-M/2, M/2), so that a division rounds to the nearest integer.
    pub fn centred(ring: &'ring Ring, sources: Vec<usize>, terms: Vec<Limb>) -> Self {
        let excess = (sources.len() > 1).then(|| {
            let weights = sources.iter().map(|&source| -1.0 / ring.value(source) as f64);
            let fractions: Vec<_> = terms.iter().map(|term| &term[..]).zip(weights).collect();
            ring.primes[0].rounded_sum(&fractions)
        });
        Self { ring, sources, terms, excess }
    }

    pub fn to(&self, target: &Prime) -> Limb {
        if let [only] = &self.terms[..] {
            return target.forward_from(only);
        }
        let product_without = |left_out: Option<usize>| {
            let kept = self.sources.iter().filter(|&&source| Some(source) != left_out);
            target.modulus.product(kept.map(|&source| self.ring.value(source)))
        };
        let terms = self.terms.iter().zip(&self.sources);
        let scaled: Vec<(&[f64], u64)> = terms
            .map(|(term, &source)| (&term[..], product_without(Some(source))))
            .chain(self.excess.iter().map(|excess| (&excess[..], product_without(None))))
            .collect();
        target.forward(target.dot(&[], &scaled, 1))
    }
}
