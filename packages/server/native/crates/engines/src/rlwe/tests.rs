//! A client for the tests of each step. Its randomness is seeded and weak.

use blindkv_ring::torus::Torus;
use blindkv_ring::{Automorphism, Ciphertext, Kernel, Limb};

use super::{Arithmetic, Leaf, PARAMETERS, SwitchKeys};

pub(crate) struct Client {
    pub arithmetic: Arithmetic,
    pub random: fastrand::Rng,
    /// In NTT form, under each prime.
    secret: Vec<Limb>,
}

impl Client {
    pub fn new(seed: u64) -> Self {
        let arithmetic = Arithmetic::new(Kernel::supported().next().unwrap());
        let mut random = fastrand::Rng::with_seed(seed);
        let ternary = Limb::from_fn(PARAMETERS.degree, |_| random.i32(-1..=1).into());
        let secret =
            arithmetic.ring.primes.iter().map(|prime| prime.forward_from(&ternary)).collect();
        Self { arithmetic, random, secret }
    }

    pub fn keys(&mut self) -> SwitchKeys {
        let rows = Vec::from_iter(PARAMETERS.keys.iter().map(|key| self.key(key.automorphism)));
        SwitchKeys::new(self.torus(), &self.arithmetic.ring, &rows)
    }

    pub fn torus(&self) -> &Torus {
        &self.arithmetic.torus
    }

    /// From SEAL's centred binomial distribution.
    pub fn error(&mut self) -> f64 {
        let mut heads = || f64::from(self.random.u32(..1 << 21).count_ones());
        heads() - heads()
    }

    /// The coefficients are modulo 1, and those that are not given are zero.
    pub fn encrypt(&mut self, message: &[f64]) -> Leaf {
        let zero = self.zero();
        let mut leaf = self.arithmetic.import(zero);
        leaf[0].iter_mut().zip(message).for_each(|(x, message)| *x += message);
        leaf
    }

    /// With the message in every `spread`-th coefficient, and none of c0's others.
    pub fn encrypt_sparse(&mut self, message: &[f64], spread: usize) -> Leaf {
        let mut leaf = self.encrypt(&[]);
        for (at, run) in leaf[0].chunks_mut(spread).enumerate() {
            run[0] += message.get(at).unwrap_or(&0.0);
            run[1..].fill(0.0);
        }
        leaf
    }

    /// How far each coefficient decrypts from the message, modulo 1.
    pub fn noise(&self, [c0, c1]: &Leaf, message: &[f64]) -> Vec<f64> {
        let (prime, modulus) = (&self.arithmetic.ring.primes[0], self.arithmetic.modulus());
        let c1 = prime.forward_from(&self.arithmetic.torus.round(c1, modulus));
        let mask = prime.inverse(&prime.dot(&[(&c1, &self.secret[0])], &[], 1), 1);
        let noise =
            (0..c0.len()).map(|i| c0[i] + mask[i] / modulus - message.get(i).unwrap_or(&0.0));
        noise.map(|x| x - x.round()).collect()
    }

    fn zero(&mut self) -> Ciphertext {
        let error = Limb::from_fn(PARAMETERS.degree, |_| self.error());
        let limbs = self.arithmetic.ring.primes.iter().zip(&self.secret).map(|(prime, secret)| {
            let modulus = prime.modulus;
            let c1 =
                Limb::from_fn(error.len(), |_| modulus.centre(self.random.u64(..modulus.value())));
            (prime.subtract(&prime.forward_from(&error), &prime.dot(&[(&c1, secret)], &[], 1)), c1)
        });
        <(Vec<_>, Vec<_>)>::from_iter(limbs).into()
    }

    fn key(&mut self, automorphism: Option<usize>) -> Ciphertext {
        let mut row = self.zero();
        let ring = &self.arithmetic.ring;
        let (prime, secret) = (&ring.primes[0], &self.secret[0]);
        let special = PARAMETERS.special_primes[0] % PARAMETERS.primes[0];
        let message = match automorphism.map(|k| Automorphism::new(k, ring.degree)) {
            Some(map) => prime.dot(&[], &[(&map.apply(secret), special)], 1),
            None => prime.dot(&[(secret, secret)], &[], special),
        };
        row[0][0] = prime.add(&row[0][0], &message);
        row
    }
}

pub(crate) fn largest(noise: &[f64]) -> f64 {
    noise.iter().fold(0.0, |largest, x| x.abs().max(largest))
}
