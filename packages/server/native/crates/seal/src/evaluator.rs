use std::sync::OnceLock;

use blindkv_engines::equality::{Evaluator, NON_SQUARE, RESULT_LEVEL, Rotation};
use blindkv_engines::presets::Preset;
use blindkv_ring::{Ciphertext, Kernel, Modulus, Ring};
use sealy::{Evaluator as _, FromBytes, GaloisKey, Plaintext, RelinearizationKey, Result};

use crate::frames::{self, Form};
use crate::levels::{LEVELS, Levels};

pub struct Seal {
    preset: Preset,
    /// Only for going into and out of NTT form, which `sealy` does not offer.
    ring: Ring,
    pub(crate) all: Levels,
    /// SEAL wants keys under every prime of a context, so the small keys get a small context.
    low: Levels,
}

pub struct Keys {
    relinearization: RelinearizationKey,
    query: GaloisKey,
    steps: GaloisKey,
}

#[derive(Clone)]
pub struct Cipher {
    pub(crate) value: sealy::Ciphertext,
    /// Multiplications so far.
    depth: usize,
    /// A selector meets many columns, and is transformed for them once.
    transformed: OnceLock<sealy::Ciphertext>,
}

/// SEAL refuses only objects of the wrong shape, and no input decides a shape.
fn run<T>(steps: impl FnOnce() -> Result<T>) -> T {
    steps().expect("SEAL accepts the objects that we frame")
}

fn cipher(depth: usize, steps: impl FnOnce() -> Result<sealy::Ciphertext>) -> Cipher {
    Cipher { value: run(steps), depth, transformed: OnceLock::new() }
}

impl Seal {
    pub fn new(preset: Preset, kernel: Kernel) -> Self {
        let [all, low] =
            [preset.primes.len(), RESULT_LEVEL].map(|level| run(|| Levels::new(&preset, level)));
        Self { ring: preset.ring(kernel), all, low, preset }
    }

    /// Drops the primes that the rest of the circuit can do without.
    fn descend(&self, x: Cipher) -> Cipher {
        while x.value.coeff_modulus_size() as usize > LEVELS[x.depth - 1] {
            run(|| self.all.evaluator.mod_switch_to_next_inplace(&x.value));
        }
        x
    }

    /// At the result level. On one thread, because it runs inside a `OnceLock`.
    fn to_ntt(&self, x: &Cipher) -> Ciphertext {
        run(|| self.low.read(&x.value)).map(|part| {
            part.into_iter().zip(&self.ring.primes).map(|(x, prime)| prime.forward(x)).collect()
        })
    }
}

impl Evaluator for Seal {
    type Keys = Keys;
    type Cipher = Cipher;
    /// Coefficients.
    type Operand = Plaintext;
    /// In NTT form at the result level.
    type Column = Plaintext;
    const WORD_BYTES: usize = 8;
    const SLOWDOWN: f64 = 10.0;

    fn preset(&self) -> &Preset {
        &self.preset
    }

    fn ring(&self) -> &Ring {
        &self.ring
    }

    fn load_keys(&self, keys: Vec<Vec<Ciphertext>>) -> (Keys, usize) {
        // SEAL files the key for X -> X^k under (k - 1) / 2.
        let galois = |by: Rotation| {
            let exponent = self.preset.keys[by as usize].automorphism;
            (exponent.expect("a rotation has an automorphism") / 2, &keys[by as usize][..])
        };
        let loaded = Keys {
            relinearization: run(|| self.all.load_keys(&[(0, &keys[0])])),
            query: run(|| self.all.load_keys(&[galois(Rotation::Query)])),
            steps: run(|| self.low.load_keys(&[Rotation::Baby, Rotation::Giant].map(galois))),
        };
        let limbs = keys.iter().flatten().flatten().flatten().count();
        (loaded, limbs * self.ring.degree * size_of::<u64>())
    }

    fn import(&self, query: Ciphertext) -> Cipher {
        let coefficients = self.ring.polynomials(self.ring.top_level, |i, prime| {
            query.each_ref().map(|part| prime.inverse(&part[i], 1))
        });
        cipher(0, || self.all.load(Form::Coefficients, &coefficients))
    }

    fn export(&self, result: Cipher) -> Ciphertext {
        self.to_ntt(&result)
    }

    fn operand(&self, coefficients: &[f64]) -> Plaintext {
        let limb = (coefficients, Modulus::new(self.preset.plain_modulus));
        run(|| Plaintext::from_bytes(&self.all.context, &frames::plaintext(None, &[limb])))
    }

    fn column(&self, coefficients: &[f64]) -> Plaintext {
        let primes = &self.ring.primes[..RESULT_LEVEL];
        let limbs: Vec<_> = primes.iter().map(|prime| prime.forward_from(coefficients)).collect();
        let limbs: Vec<_> = limbs.iter().zip(primes).map(|(x, p)| (&x[..], p.modulus)).collect();
        let frame = frames::plaintext(Some(&self.low.first.id), &limbs);
        run(|| Plaintext::from_bytes(&self.low.context, &frame))
    }

    fn rotate(&self, keys: &Keys, x: &Cipher, by: Rotation) -> Cipher {
        let (levels, key, slots) = match by {
            Rotation::Query => (&self.all, &keys.query, 1),
            Rotation::Baby => (&self.low, &keys.steps, 1),
            Rotation::Giant => (&self.low, &keys.steps, 8),
        };
        cipher(x.depth, || levels.evaluator.rotate_rows(&x.value, slots, key))
    }

    fn norm(&self, keys: &Keys, [a, b]: [&Cipher; 2], descend: bool) -> Cipher {
        let seal = &self.all.evaluator;
        let norm = cipher(a.depth + 1, || {
            let squares = rayon::join(|| seal.square(&a.value), || seal.square(&b.value));
            let (mut norm, subtrahend) = (squares.0?, squares.1?);
            (0..NON_SQUARE).try_for_each(|_| seal.sub_inplace(&mut norm, &subtrahend))?;
            seal.relinearize_inplace(&mut norm, &keys.relinearization)?;
            Ok(norm)
        });
        if descend { self.descend(norm) } else { norm }
    }

    fn affine(&self, base: &Cipher, pair: [&Cipher; 2], operands: &[Plaintext; 3]) -> Cipher {
        let seal = &self.all.evaluator;
        self.descend(cipher(base.depth, || {
            let mut sum = seal.add_plain(&base.value, &operands[2])?;
            for (x, operand) in pair.into_iter().zip(operands) {
                seal.add_inplace(&mut sum, &seal.multiply_plain(&x.value, operand)?)?;
            }
            Ok(sum)
        }))
    }

    fn square(&self, keys: &Keys, x: &Cipher) -> Cipher {
        let seal = &self.all.evaluator;
        self.descend(cipher(x.depth + 1, || {
            let mut square = seal.square(&x.value)?;
            seal.relinearize_inplace(&mut square, &keys.relinearization)?;
            Ok(square)
        }))
    }

    fn complement(&self, x: Cipher) -> Cipher {
        let seal = &self.low.evaluator;
        cipher(x.depth, || seal.add_plain(&seal.negate(&x.value)?, &self.operand(&[1.0])))
    }

    fn dot(&self, selectors: &[Cipher], columns: &[Plaintext]) -> Cipher {
        let Self { low, .. } = self;
        let product = |index: usize| {
            let selector = &selectors[index];
            let transform = || run(|| low.load(Form::Ntt, &self.to_ntt(selector)));
            low.evaluator
                .multiply_plain(selector.transformed.get_or_init(transform), &columns[index])
        };
        cipher(selectors[0].depth, || {
            let mut sum = product(0)?;
            for index in 1..columns.len() {
                low.evaluator.add_inplace(&mut sum, &product(index)?)?;
            }
            low.load(Form::Coefficients, &low.read(&sum)?)
        })
    }

    fn add(&self, a: &Cipher, b: &Cipher) -> Cipher {
        cipher(a.depth, || self.low.evaluator.add(&a.value, &b.value))
    }
}
