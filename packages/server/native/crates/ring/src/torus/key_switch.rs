//! Key switching with a key modulo q * P, for one prime q and one special prime P.
//!
//! Divided by q * P, the key encrypts s' / q, so the integer round(q * x) times the key encrypts
//! x * s'. That product has a hundred bits, and `f64` has 53. So the integer is cut into digits,
//! and each digit's multiple of the key into a high part, whose product rounds to an exact
//! integer, and a low part, whose product is small enough to be precise.

use super::{Rows, Spectrum, Torus};
use crate::{Ciphertext, Limb, Modulus, Ring};

const GADGET: [f64; 3] = [(1u64 << 32) as f64, (1 << 16) as f64, 1.0];
/// With these digits, the high product's error has a deviation near 2^-8, and the low one's 2^-56.
const HIGH_BITS: u32 = 24;

pub struct SwitchKey {
    modulus: f64,
    /// For c0 and c1: each digit's high and low part.
    pieces: [Rows; 2],
}

impl SwitchKey {
    /// From the key's one row, which has a limb for q and one for P.
    pub fn new(torus: &Torus, ring: &Ring, row: &Ciphertext) -> Self {
        let pieces = row.each_ref().map(|polynomial| {
            let key = Fractions::new(ring, polynomial);
            let multiple = |power: f64| {
                let (mut high, mut low) = (Limb::zero(torus.degree), Limb::zero(torus.degree));
                for (at, fraction) in key.times(power).enumerate() {
                    (high[at], low[at]) = split(fraction);
                }
                [torus.forward(high), torus.forward(low)]
            };
            Rows::new(&GADGET.map(multiple))
        });
        Self { modulus: ring.value(0) as f64, pieces }
    }

    pub fn memory_bytes(&self) -> usize {
        self.pieces.iter().map(Rows::memory_bytes).sum()
    }

    /// An encryption of addend0 + addend1 * s + x * s'.
    pub fn switch(&self, torus: &Torus, x: &[f64], addends: [Option<&[f64]>; 2]) -> [Limb; 2] {
        let digits = torus.decompose(x, self.modulus, &GADGET);
        [0, 1].map(|part| {
            let [high, low] =
                torus.dot(&digits, &self.pieces[part], None).map(|x| torus.inverse(x));
            torus.join(high, 0.5f64.powi(HIGH_BITS as i32), &low, addends[part])
        })
    }
}

/// The same with one digit and no high part: a third of the time, and noise near 2^-20.
pub struct CoarseKey {
    modulus: f64,
    row: Rows,
}

impl CoarseKey {
    /// It balances what the digit rounds off against the error of `f64`.
    const POWER: f64 = (1 << 24) as f64;

    pub fn new(torus: &Torus, ring: &Ring, row: &Ciphertext) -> Self {
        let parts = row.each_ref().map(|polynomial| {
            let (key, mut part) = (Fractions::new(ring, polynomial), Limb::zero(torus.degree));
            for (to, fraction) in part.iter_mut().zip(key.times(Self::POWER)) {
                *to = (fraction >> 64) as i64 as f64 * 0.5f64.powi(64);
            }
            torus.forward(part)
        });
        Self { modulus: ring.value(0) as f64, row: Rows::new(&[parts]) }
    }

    pub fn memory_bytes(&self) -> usize {
        self.row.memory_bytes()
    }

    /// The addend plus an encryption of x * s', not reduced modulo 1.
    pub fn switch(&self, torus: &Torus, x: &[f64], addend: &[Spectrum; 2]) -> [Limb; 2] {
        let digit = torus.decompose(x, self.modulus, &[Self::POWER]);
        torus.dot(&digit, &self.row, Some(addend)).map(|part| torus.inverse(part))
    }
}

/// A polynomial of a key, divided by q * P.
struct Fractions<'a> {
    ring: &'a Ring,
    /// x / (q * P) = [x / P]_q / q + [x / q]_P / P, modulo 1.
    numerators: [Limb; 2],
}

impl<'a> Fractions<'a> {
    fn new(ring: &'a Ring, polynomial: &[Limb]) -> Self {
        assert!(ring.primes.len() == 2 && ring.primes[0].modulus.bits() <= 48);
        let numerator = |i: usize| ring.primes[i].inverse(&polynomial[i], ring.inverses[i][1 - i]);
        Self { ring, numerators: [0, 1].map(numerator) }
    }

    /// Modulo 1, in units of 2^-128.
    fn times(&self, power: f64) -> impl Iterator<Item = i128> {
        let [u, v] = [0, 1].map(|i| fixed_point(power as u64, self.ring.primes[i].modulus));
        let product = |weight: i128, x: f64| weight.wrapping_mul(x as i64 as i128);
        let pairs = self.numerators[0].iter().zip(&self.numerators[1][..]);
        pairs.map(move |(&x, &y)| product(u, x).wrapping_add(product(v, y)))
    }
}

/// `numerator / modulus` modulo 1, in units of 2^-128.
fn fixed_point(numerator: u64, modulus: Modulus) -> i128 {
    let divisor = u128::from(modulus.value());
    let upper = u128::from(numerator) << 64;
    (((upper / divisor) << 64) | (((upper % divisor) << 64) / divisor)) as i128
}

/// A fixed-point fraction as an integer of `HIGH_BITS` bits, and the real number that is left.
fn split(fraction: i128) -> (f64, f64) {
    let rest = fraction << HIGH_BITS;
    let high = fraction.wrapping_sub(rest >> HIGH_BITS) >> (i128::BITS - HIGH_BITS);
    (high as i64 as f64, (rest >> 64) as i64 as f64 * 0.5f64.powi(64 + HIGH_BITS as i32))
}
