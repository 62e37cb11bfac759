//! Holds the schedule to the failure rate, and the model to what SEAL really does.

mod model;

use blindkv_engines::equality::{Evaluator, RESULT_LEVEL, Rotation, SEAL_PRESET};
use blindkv_engines::presets::{FORMAT, KeySpec, PRESETS};
use blindkv_ring::{Automorphism, Ciphertext, Kernel, Limb};
use fastrand::Rng;
use sealy::{Decryptor, FromBytes, SecretKey};

use crate::levels::LEVELS;
use crate::{Seal, frames};
use model::Noise;

#[test]
fn the_largest_table_fails_less_than_once_in_2_to_the_40_lookups() {
    let preset = &PRESETS[SEAL_PRESET];
    let products = FORMAT.equality.max_products;
    let each_plane = 2f64.powi(-40) / FORMAT.equality.max_planes as f64;
    let bound = Noise::in_reply(preset, products as f64).bound(each_plane);
    println!("noise in the reply: under {bound}");
    assert!(bound < 0.5);
    assert_eq!(LEVELS.last(), Some(&RESULT_LEVEL));
    assert!(preset.primes.iter().all(|prime| *prime < preset.special_primes[0]));
}

#[test]
fn seal_measures_less_noise_than_the_model_at_every_depth() {
    let preset = &PRESETS[SEAL_PRESET];
    let seal = Seal::new(preset.clone(), Kernel::supported().next().unwrap());
    let mut client = Client::new(&seal);
    let (keys, _) = seal.load_keys(preset.keys.iter().map(|key| client.key(key)).collect());
    let decryptor = client.decryptor();

    let mut chunks = vec![seal.import(client.zero(0..preset.primes.len()))];
    (0..3).for_each(|last| chunks.push(seal.rotate(&keys, &chunks[last], Rotation::Query)));
    let [low, high] = [0, 2].map(|first| {
        let pair = [&chunks[first], &chunks[first + 1]];
        let operands = [(); 3].map(|()| seal.operand(&client.sample(|r| r.i32(-32768..=32768))));
        seal.affine(&seal.norm(&keys, pair, false), pair, &operands)
    });
    let mut power = seal.norm(&keys, [&low, &high], true);
    for depth in 2..=LEVELS.len() {
        if depth > 2 {
            power = seal.square(&keys, &power);
        }
        let measured = -1.0 - f64::from(decryptor.invariant_noise_budget(&power.value).unwrap());
        let modelled = Noise::at_depth(preset, depth).bound(0.5).log2();
        println!("depth {depth}: noise 2^{measured}, and 2^{modelled:.1} in the model");
        assert!((modelled - 12.0..modelled).contains(&measured));
    }
}

/// Samples as SEAL does, but from a fixed seed.
struct Client<'a> {
    seal: &'a Seal,
    random: Rng,
    secret: Vec<Limb>,
}

impl<'a> Client<'a> {
    fn new(seal: &'a Seal) -> Self {
        let mut client = Self { seal, random: Rng::with_seed(1), secret: Vec::new() };
        let secret = client.sample(|random| random.i32(-1..=1));
        client.secret = seal.ring().primes.iter().map(|p| p.forward_from(&secret)).collect();
        client
    }

    fn sample(&mut self, coefficient: impl Fn(&mut Rng) -> i32) -> Limb {
        Limb::from_fn(self.seal.ring().degree, |_| coefficient(&mut self.random).into())
    }

    fn zero(&mut self, primes: impl Iterator<Item = usize>) -> Ciphertext {
        let coins = |random: &mut Rng| random.u32(..1 << 21).count_ones() as i32;
        let error = self.sample(|random| coins(random) - coins(random));
        let limbs = primes.map(|index| {
            let prime = &self.seal.ring().primes[index];
            let uniform = |_| prime.modulus.centre(self.random.u64(..prime.modulus.value()));
            let c1 = Limb::from_fn(error.len(), uniform);
            let mask = prime.dot(&[(&c1, &self.secret[index])], &[], 1);
            (prime.subtract(&prime.forward_from(&error), &mask), c1)
        });
        limbs.unzip().into()
    }

    fn key(&mut self, key: &KeySpec) -> Vec<Ciphertext> {
        let (ring, special) = (self.seal.ring(), self.seal.preset().special_primes[0]);
        let row = |digit: usize| {
            let mut row = self.zero((0..key.primes).chain([ring.top_level]));
            let (prime, secret) = (&ring.primes[digit], &self.secret[digit]);
            let other = match key.automorphism {
                Some(exponent) => Automorphism::new(exponent, ring.degree).apply(secret),
                None => prime.dot(&[(secret, secret)], &[], 1),
            };
            row[0][digit] = prime.dot(&[], &[(&row[0][digit], 1), (&other, special)], 1);
            row
        };
        (0..key.primes).map(row).collect()
    }

    fn decryptor(&self) -> Decryptor {
        let levels = &self.seal.all;
        let limbs = self.secret.iter().zip(&levels.key.moduli).map(|(limb, &m)| (&limb[..], m));
        let frame = frames::plaintext(Some(&levels.key.id), &limbs.collect::<Vec<_>>());
        let secret = SecretKey::from_bytes(&levels.context, &frame).unwrap();
        Decryptor::new(&levels.context, &secret).unwrap()
    }
}
