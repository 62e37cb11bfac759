//! A client that can use any primes, with SEAL's distributions. Its randomness is seeded and
//! weak: it is for measuring only.

use blindkv_engines::presets::{KeySpec, Preset};
use blindkv_ring::{Automorphism, Limb, Polynomial, Ring, Seed, expand_seed};

/// Coin flips on each side of SEAL's centred binomial distribution.
const FLIPS: u32 = 21;

pub(crate) struct Client<'a> {
    preset: &'a Preset,
    ring: &'a Ring,
    secret: Polynomial,
    random: fastrand::Rng,
}

impl<'a> Client<'a> {
    pub fn new(preset: &'a Preset, ring: &'a Ring, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let ternary = Limb::from_fn(ring.degree, |_| random.i32(-1..=1).into());
        let secret = ring.primes.iter().map(|prime| prime.forward_from(&ternary)).collect();
        Self { preset, ring, secret, random }
    }

    pub fn evaluation_keys(&mut self) -> Vec<u8> {
        let Preset { keys, primes_per_digit, .. } = self.preset;
        let mut upload = Vec::new();
        for key in keys {
            for digit in 0..key.primes.div_ceil(*primes_per_digit) {
                self.key_row(key, digit, &mut upload);
            }
        }
        upload
    }

    /// For the fingerprint whose four chunks are all zero.
    pub fn query(&mut self) -> Vec<u8> {
        let mut query = Vec::new();
        self.encrypt(&Vec::from_iter(0..self.ring.top_level), |_, _| None, &mut query);
        query
    }

    /// The coefficients of c0 + c1 * s, for a reply's first plane.
    pub fn phase(&self, reply: &[u8]) -> Limb {
        let prime = &self.ring.primes[0];
        let mut limbs = reply.chunks(prime.packed_bytes()).map(|bytes| prime.unpack(bytes));
        let [c0, c1] = [(); 2].map(|()| limbs.next().flatten().expect("a reply has two limbs"));
        prime.inverse(&prime.dot(&[(&c1, &self.secret[0])], &[(&c0, 1)], 1), 1)
    }

    fn key_row(&mut self, key: &KeySpec, digit: usize, upload: &mut Vec<u8>) {
        let Self { preset, ring, .. } = *self;
        let map = key.automorphism.map(|exponent| Automorphism::new(exponent, ring.degree));
        let message = |index: usize, secret: &Limb| {
            let prime = &ring.primes[index];
            let specials = preset.special_primes[..key.special_primes].iter().copied();
            let factor = prime.modulus.product(specials);
            (index < key.primes && index / preset.primes_per_digit == digit).then(|| match &map {
                Some(map) => prime.dot(&[], &[(&map.apply(secret), factor)], 1),
                None => prime.dot(&[(secret, secret)], &[], factor),
            })
        };
        let specials = ring.top_level..ring.top_level + key.special_primes;
        self.encrypt(&Vec::from_iter((0..key.primes).chain(specials)), message, upload);
    }

    /// Appends a seed for a, and then message + t * error - a * s under each of `primes`.
    fn encrypt(
        &mut self,
        primes: &[usize],
        message: impl Fn(usize, &Limb) -> Option<Limb>,
        bytes: &mut Vec<u8>,
    ) {
        let seed: Seed = std::array::from_fn(|_| self.random.u8(..));
        let uniform = expand_seed(self.ring, &seed, primes[primes.len() - 1] + 1);
        let mut heads = || f64::from(self.random.u32(..1 << FLIPS).count_ones());
        let plain = self.preset.plain_modulus as f64;
        let error = Limb::from_fn(self.ring.degree, |_| plain * (heads() - heads()));
        bytes.extend(seed);
        for &index in primes {
            let (prime, secret) = (&self.ring.primes[index], &self.secret[index]);
            let mask = prime.dot(&[(&uniform[index], secret)], &[], 1);
            let zero = prime.subtract(&prime.forward_from(&error), &mask);
            let sum = message(index, secret).map(|message| prime.add(&zero, &message));
            prime.pack(&sum.unwrap_or(zero), bytes);
        }
    }
}
