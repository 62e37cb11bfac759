//! A client's evaluation keys, and the automorphisms that they allow.

use std::sync::LazyLock;

use blindkv_ring::torus::{CoarseKey, Substitution, SwitchKey, Torus};
use blindkv_ring::{Ciphertext, Ring};
use rayon::prelude::*;

use super::{Leaf, PARAMETERS, Pair};

/// X -> X^5 and X -> X^3, which between them reach every automorphism.
pub(crate) const COARSE_LEVELS: [usize; 2] = [10, 11];

/// A level's automorphism fixes the even powers of X^(2^`level`), and negates the odd ones.
pub(crate) fn exponent(level: usize) -> usize {
    (PARAMETERS.degree >> level) + 1
}

struct Level {
    substitution: Substitution,
    /// Its number in an upload. A little-used level has none, and takes the next level twice.
    key: Option<usize>,
}

static LEVELS: LazyLock<Vec<Level>> = LazyLock::new(|| {
    let level = |exponent| Level {
        substitution: Substitution::new(exponent, PARAMETERS.degree),
        key: PARAMETERS.keys.iter().position(|key| key.automorphism == Some(exponent)),
    };
    (0..PARAMETERS.degree.ilog2() as usize).map(exponent).map(level).collect()
});

/// Key switches that a level's automorphism takes.
pub(crate) fn switches(level: usize) -> usize {
    if LEVELS[level].key.is_some() { 1 } else { 2 }
}

pub(crate) struct SwitchKeys {
    exact: Vec<SwitchKey>,
    coarse: [CoarseKey; 2],
}

impl SwitchKeys {
    /// From one row for each of the preset's keys.
    pub fn new(torus: &Torus, ring: &Ring, rows: &[Ciphertext]) -> Self {
        let row = |level: usize| &rows[LEVELS[level].key.expect("the preset has these keys")];
        Self {
            exact: rows.par_iter().map(|row| SwitchKey::new(torus, ring, row)).collect(),
            coarse: COARSE_LEVELS.map(|level| CoarseKey::new(torus, ring, row(level))),
        }
    }

    pub fn memory_bytes(&self) -> usize {
        let coarse = self.coarse.iter().map(CoarseKey::memory_bytes);
        self.exact.iter().map(SwitchKey::memory_bytes).chain(coarse).sum()
    }

    pub fn times_secret(&self, torus: &Torus, [c0, c1]: &Leaf) -> Leaf {
        self.exact[0].switch(torus, c1, [None, Some(c0)])
    }

    pub fn substitute(&self, torus: &Torus, level: usize, x: &Leaf) -> Leaf {
        let Level { substitution, key: Some(key) } = &LEVELS[level] else {
            return self.substitute(torus, level + 1, &self.substitute(torus, level + 1, x));
        };
        let [c0, c1] = x.each_ref().map(|part| substitution.apply(part));
        self.exact[*key].switch(torus, &c1, [Some(&c0), None])
    }

    /// The addend plus an image at one of `COARSE_LEVELS`, with the noise of a [`CoarseKey`].
    pub fn add_image(&self, torus: &Torus, addend: &Pair, level: usize, x: &Leaf) -> Leaf {
        let [c0, c1] = x.each_ref().map(|part| LEVELS[level].substitution.apply(part));
        let mut sum = self.coarse[level - COARSE_LEVELS[0]].switch(torus, &c1, addend);
        torus.vectorized(|| sum[0].iter_mut().zip(&c0[..]).for_each(|(sum, x)| *sum += x));
        sum
    }
}
