//! The default back end: BGV on our own kernels, dropping one prime at each multiplication.

use blindkv_ring::{Automorphism, Ciphertext, Kernel, Limb, Polynomial, Prime, Ring, SwitchKey};

use super::{Evaluator, NON_SQUARE, RESULT_LEVEL, Rotation};
use crate::presets::Preset;

pub struct Simd {
    preset: Preset,
    ring: Ring,
    plain: Prime,
    /// By the position of their keys.
    automorphisms: Vec<Option<Automorphism>>,
    /// Dropping a prime divides the plaintext by it. This is what 1 has become by the result level.
    selector_scale: u64,
    /// Undoes that scale, and the one from dropping the last prime.
    column_scale: u64,
}

impl Simd {
    pub fn new(preset: Preset, kernel: Kernel) -> Self {
        let plain = Prime::new(preset.plain_modulus, preset.degree, kernel);
        let t = plain.modulus;
        let dropped = preset.primes[RESULT_LEVEL..].iter().rev();
        let selector_scale =
            dropped.fold(1, |scale, &prime| t.product([scale, scale, t.inverse(prime)]));
        let automorphism = |exponent| Automorphism::new(exponent, preset.degree);
        assert!(preset.primes[..RESULT_LEVEL].iter().all(|&prime| prime <= u32::MAX.into()));
        Self {
            ring: preset.ring(kernel),
            automorphisms: preset
                .keys
                .iter()
                .map(|key| key.automorphism.map(automorphism))
                .collect(),
            column_scale: t.mul(preset.primes[1], t.inverse(selector_scale)),
            selector_scale,
            plain,
            preset,
        }
    }

    fn relinearize(
        &self,
        keys: &[SwitchKey],
        [c0, c1, c2]: [Polynomial; 3],
        rescale: bool,
    ) -> Ciphertext {
        self.ring.relinearize([Some(&c0), Some(&c1)], &c2, &keys[0], rescale)
    }
}

fn narrow(limb: &[f64]) -> Vec<i32> {
    limb.iter().map(|&residue| residue as i32).collect()
}

fn widen(residues: &[i32]) -> Limb {
    Limb::from_fn(residues.len(), |index| residues[index].into())
}

impl Evaluator for Simd {
    type Keys = Vec<SwitchKey>;
    type Cipher = Ciphertext;
    /// Coefficients. In NTT form they would double a table's memory to save 4% of its time.
    type Operand = Vec<i32>;
    /// In NTT form under the result level's primes, which fit 32 bits.
    type Column = Vec<Vec<i32>>;
    const WORD_BYTES: usize = 4;
    const SLOWDOWN: f64 = 1.0;

    fn preset(&self) -> &Preset {
        &self.preset
    }

    fn ring(&self) -> &Ring {
        &self.ring
    }

    fn load_keys(&self, keys: Vec<Vec<Ciphertext>>) -> (Self::Keys, usize) {
        let keys = keys.into_iter().zip(&self.preset.keys);
        let keys = Vec::from_iter(keys.map(|(x, key)| SwitchKey::new(&self.ring, x, key.primes)));
        let bytes = keys.iter().map(SwitchKey::memory_bytes).sum();
        (keys, bytes)
    }

    fn import(&self, query: Ciphertext) -> Ciphertext {
        query
    }

    fn export(&self, result: Ciphertext) -> Ciphertext {
        result
    }

    fn operand(&self, coefficients: &[f64]) -> Self::Operand {
        narrow(coefficients)
    }

    fn column(&self, coefficients: &[f64]) -> Self::Column {
        let scaled = self.plain.dot(&[], &[(coefficients, self.column_scale)], 1);
        let primes = self.ring.primes[..RESULT_LEVEL].iter();
        primes.map(|prime| narrow(&prime.forward_from(&scaled))).collect()
    }

    fn rotate(&self, keys: &Self::Keys, x: &Ciphertext, by: Rotation) -> Ciphertext {
        let map = self.automorphisms[by as usize].as_ref().expect("a rotation has an automorphism");
        self.ring.substitute(x, map, &keys[by as usize])
    }

    fn norm(&self, keys: &Self::Keys, [a, b]: [&Ciphertext; 2], descend: bool) -> Ciphertext {
        let tensor = self.ring.polynomials(a[0].len(), |i, prime| {
            let weight = prime.modulus.value() - NON_SQUARE;
            let weighted = [0, 1].map(|part| prime.dot(&[], &[(&b[part][i], weight)], 1));
            [(0, 0, 1), (0, 1, 2), (1, 1, 1)].map(|(x, y, times)| {
                prime.dot(&[(&a[x][i], &a[y][i]), (&b[x][i], &weighted[y])], &[], times)
            })
        });
        self.relinearize(keys, tensor, descend)
    }

    fn affine(
        &self,
        base: &Ciphertext,
        [a, b]: [&Ciphertext; 2],
        operands: &[Vec<i32>; 3],
    ) -> Ciphertext {
        let operands = operands.each_ref().map(|operand| widen(operand));
        self.ring.rescale(&self.ring.polynomials(base[0].len(), |i, prime| {
            let [for_a, for_b, constant] = operands.each_ref().map(|x| prime.forward_from(x));
            [0, 1].map(|part| {
                let addends = [(&base[part][i][..], 1), (&constant[..], 1)];
                prime.dot(&[(&a[part][i], &for_a), (&b[part][i], &for_b)], &addends[..2 - part], 1)
            })
        }))
    }

    fn square(&self, keys: &Self::Keys, x: &Ciphertext) -> Ciphertext {
        let tensor = self.ring.polynomials(x[0].len(), |i, prime| {
            let product =
                |(a, b, times): (usize, usize, _)| prime.dot(&[(&x[a][i], &x[b][i])], &[], times);
            [(0, 0, 1), (0, 1, 2), (1, 1, 1)].map(product)
        });
        self.relinearize(keys, tensor, true)
    }

    fn complement(&self, x: Ciphertext) -> Ciphertext {
        let one = [self.selector_scale as f64, 0.0].map(|c| Limb::from_fn(self.ring.degree, |_| c));
        self.ring.polynomials(RESULT_LEVEL, |i, prime| {
            [0, 1].map(|part| prime.subtract(&one[part], &x[part][i]))
        })
    }

    fn dot(&self, selectors: &[Ciphertext], columns: &[Self::Column]) -> Ciphertext {
        self.ring.polynomials(RESULT_LEVEL, |i, prime| {
            let columns: Vec<Limb> = columns.iter().map(|column| widen(&column[i])).collect();
            [0, 1].map(|part| {
                let pairs = selectors.iter().zip(&columns).map(|(x, y)| (&x[part][i][..], &y[..]));
                prime.dot(&pairs.collect::<Vec<_>>(), &[], 1)
            })
        })
    }

    fn add(&self, a: &Ciphertext, b: &Ciphertext) -> Ciphertext {
        self.ring.add(a, b)
    }
}
