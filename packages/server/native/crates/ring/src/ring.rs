use rayon::prelude::*;

use crate::{Kernel, Limb, Prime};

/// One limb for each of the ring's first primes. Their number is the polynomial's level.
pub type Polynomial = Vec<Limb>;

/// (c0, c1), which decrypts to c0 + c1 * s.
pub type Ciphertext = [Polynomial; 2];

/// Below this degree, a limb is too little work to hand to another thread.
const PARALLEL_DEGREE: usize = 16384;

pub struct Ring {
    pub degree: usize,
    /// The primes of ciphertexts, and then the special primes, which only keys use.
    pub primes: Vec<Prime>,
    /// The level of a fresh ciphertext, and so the position of the first special prime.
    pub top_level: usize,
    pub primes_per_digit: usize,
    /// Rounding errors are multiples of this: the plain modulus in BGV, and 1 in BFV.
    pub(crate) noise_factor: u64,
    /// `inverses[i][j]` is the inverse of prime j modulo prime i.
    pub(crate) inverses: Vec<Vec<u64>>,
    pub(crate) noise_factor_inverses: Vec<u64>,
}

impl Ring {
    pub fn new(
        degree: usize,
        primes: &[u64],
        special_primes: &[u64],
        primes_per_digit: usize,
        noise_factor: u64,
        kernel: Kernel,
    ) -> Self {
        let values = [primes, special_primes].concat();
        let all: Vec<Prime> = values.iter().map(|&p| Prime::new(p, degree, kernel)).collect();
        let inverses_in =
            |prime: &Prime| values.iter().map(|&p| prime.modulus.inverse(p)).collect();
        Self {
            degree,
            top_level: primes.len(),
            primes_per_digit,
            noise_factor,
            inverses: all.iter().map(inverses_in).collect(),
            noise_factor_inverses: all.iter().map(|p| p.modulus.inverse(noise_factor)).collect(),
            primes: all,
        }
    }

    /// Computes `count` limb-sized things, on several threads where that pays.
    pub fn map<T: Send>(&self, count: usize, compute: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
        if self.degree >= PARALLEL_DEGREE {
            (0..count).into_par_iter().with_max_len(1).map(compute).collect()
        } else {
            (0..count).map(compute).collect()
        }
    }

    /// Builds `PARTS` polynomials at one level from `limbs(index, prime)`.
    pub fn polynomials<const PARTS: usize>(
        &self,
        level: usize,
        limbs: impl Fn(usize, &Prime) -> [Limb; PARTS] + Send + Sync,
    ) -> [Polynomial; PARTS] {
        let mut parts = std::array::from_fn(|_| Vec::with_capacity(level));
        for limbs in self.map(level, |index| limbs(index, &self.primes[index])) {
            parts.iter_mut().zip(limbs).for_each(|(part, limb)| part.push(limb));
        }
        parts
    }

    pub fn add(&self, a: &Ciphertext, b: &Ciphertext) -> Ciphertext {
        self.polynomials(a[0].len(), |i, prime| {
            [0, 1].map(|part| prime.add(&a[part][i], &b[part][i]))
        })
    }

    pub(crate) fn value(&self, index: usize) -> u64 {
        self.primes[index].modulus.value()
    }
}
