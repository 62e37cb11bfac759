//! Hybrid key switching and rescaling, which share one division.
//!
//! A key for s' has a row for each digit, a run of primes. Row d encrypts P * s' on that digit's
//! primes and zero on the others, where P is the product of the key's special primes. The sum of
//! digit_d(x) * row_d therefore decrypts to P * x * s'. Dividing by P, and to rescale by the last
//! prime as well, shrinks the rows' noise below that of the rounding.

use crate::lift::Lift;
use crate::{Ciphertext, Limb, Polynomial, Ring, bit_reverse};

/// The map X -> X^k, which permutes a limb's evaluation points.
pub struct Automorphism {
    sources: Vec<u16>,
}

impl Automorphism {
    pub fn new(exponent: usize, degree: usize) -> Self {
        assert!(exponent % 2 == 1 && degree <= 1 << u16::BITS);
        // Position i holds the value at root^(2 * bit_reverse(i) + 1).
        let source = |position| {
            let point = (2 * bit_reverse(position, degree) + 1) * exponent % (2 * degree);
            bit_reverse(point / 2, degree) as u16
        };
        Self { sources: (0..degree).map(source).collect() }
    }

    pub fn apply(&self, limb: &[f64]) -> Limb {
        let sources = &self.sources[..limb.len()];
        Limb::from_fn(limb.len(), |position| limb[usize::from(sources[position])])
    }
}

pub struct SwitchKey {
    /// Each row has `level` ordinary limbs, already divided by P, and then its special limbs.
    rows: Vec<Ciphertext>,
    level: usize,
}

impl SwitchKey {
    pub fn new(ring: &Ring, mut rows: Vec<Ciphertext>, level: usize) -> Self {
        assert_eq!(rows.len(), level.div_ceil(ring.primes_per_digit));
        let specials = ring.top_level..ring.top_level + rows[0][0].len() - level;
        for polynomial in rows.as_flattened_mut() {
            for (index, limb) in polynomial[..level].iter_mut().enumerate() {
                let prime = &ring.primes[index];
                let inverse =
                    prime.modulus.product(ring.inverses[index][specials.clone()].to_vec());
                *limb = prime.dot(&[], &[(limb, inverse)], 1);
            }
        }
        Self { rows, level }
    }

    pub fn memory_bytes(&self) -> usize {
        self.rows.iter().flatten().flatten().map(|limb| size_of_val(&limb[..])).sum()
    }
}

/// A polynomial x that multiplies s', cut into digits, and the key that takes it back to s.
struct Switch<'a> {
    key: &'a SwitchKey,
    polynomial: &'a Polynomial,
    digits: Vec<Lift<'a>>,
}

impl Ring {
    /// Applies an automorphism to the plaintext. `key` is for the automorphism's image of s.
    pub fn substitute(&self, x: &Ciphertext, map: &Automorphism, key: &SwitchKey) -> Ciphertext {
        let [c0, c1] =
            self.polynomials(x[0].len(), |i, _| [map.apply(&x[0][i]), map.apply(&x[1][i])]);
        self.divide([Some(&c0), None], Some(self.switch(&c1, key)), false)
    }

    /// Turns c0 + c1 * s + c2 * s^2 into a ciphertext, and may drop its last prime at no extra
    /// cost. An absent part is zero.
    pub fn relinearize(
        &self,
        linear: [Option<&Polynomial>; 2],
        c2: &Polynomial,
        key: &SwitchKey,
        rescale: bool,
    ) -> Ciphertext {
        self.divide(linear, Some(self.switch(c2, key)), rescale)
    }

    /// Drops the last prime. In BGV this divides the plaintext by it.
    pub fn rescale(&self, x: &Ciphertext) -> Ciphertext {
        self.divide([Some(&x[0]), Some(&x[1])], None, true)
    }

    fn switch<'a>(&'a self, polynomial: &'a Polynomial, key: &'a SwitchKey) -> Switch<'a> {
        let level = polynomial.len();
        assert!(level <= key.level, "a key for level {} was used at level {level}", key.level);
        let size = self.primes_per_digit;
        let run = |digit: usize| (digit * size..level.min((digit + 1) * size)).collect::<Vec<_>>();
        let terms = self.map(level, |i| Lift::term(self, &run(i / size), i, &polynomial[i], 1));
        let mut terms = terms.into_iter();
        let digits = (0..level.div_ceil(size))
            .map(|digit| Lift::approximate(self, run(digit), terms.by_ref().take(size).collect()))
            .collect();
        Switch { key, polynomial, digits }
    }

    /// Rounds (P * linear + digits * key) / M, where M is P, the last prime, or their product.
    fn divide(
        &self,
        linear: [Option<&Polynomial>; 2],
        switch: Option<Switch>,
        rescale: bool,
    ) -> Ciphertext {
        let level = linear[0].or(switch.as_ref().map(|s| s.polynomial)).map_or(0, Vec::len);
        let kept = level - usize::from(rescale);
        let special_count = switch.as_ref().map_or(0, |s| s.key.rows[0][0].len() - s.key.level);
        let specials = self.top_level..self.top_level + special_count;
        let dropped: Vec<usize> = (kept..level).chain(specials.clone()).collect();
        let dividend = |index, remainders, factor| {
            self.dividend(index, linear, switch.as_ref(), remainders, factor)
        };

        // The remainder to take away is t * [x / t mod M]: a multiple of t, equal to x mod M.
        let terms = self.map(dropped.len(), |position| {
            let index = dropped[position];
            let modulus = self.primes[index].modulus;
            let restored = specials.clone().filter(|_| index < level).map(|p| self.value(p));
            let factor = modulus.mul(modulus.product(restored), self.noise_factor_inverses[index]);
            dividend(index, None, 1).map(|limb| Lift::term(self, &dropped, index, &limb, factor))
        });
        let (first, second) = terms.into_iter().map(|[first, second]| (first, second)).unzip();
        let remainders = [first, second].map(|terms| Lift::centred(self, dropped.clone(), terms));

        self.polynomials(kept, |index, prime| {
            let (modulus, inverses) = (prime.modulus, &self.inverses[index]);
            let over_p = modulus.product(specials.clone().map(|special| inverses[special]));
            let weight = modulus.value() - modulus.mul(self.noise_factor, over_p);
            dividend(index, Some((&remainders, weight)), if rescale { inverses[kept] } else { 1 })
        })
    }

    /// One limb of (linear + digits * key + weight * remainders) * factor. An ordinary limb is
    /// thereby divided by P, because the key's is.
    fn dividend(
        &self,
        index: usize,
        linear: [Option<&Polynomial>; 2],
        switch: Option<&Switch>,
        remainders: Option<(&[Lift; 2], u64)>,
        factor: u64,
    ) -> [Limb; 2] {
        let prime = &self.primes[index];
        let special = index.checked_sub(self.top_level);
        let own_digit = special.is_none().then(|| index / self.primes_per_digit);
        let digits = switch.iter().flat_map(|switch| switch.digits.iter().enumerate());
        let lifted: Vec<Option<Limb>> = digits
            .map(|(digit, lift)| (Some(digit) != own_digit).then(|| lift.to(prime)))
            .collect();
        [0, 1].map(|part| {
            let mut products: Vec<(&[f64], &[f64])> = Vec::new();
            if let Some(Switch { key, polynomial, .. }) = switch {
                let in_key = special.map_or(index, |special| key.level + special);
                for (digit, row) in lifted.iter().zip(&key.rows) {
                    let digit = digit.as_ref().unwrap_or_else(|| &polynomial[index]);
                    products.push((digit, &row[part][in_key]));
                }
            }
            let remainder = remainders.map(|(lifts, weight)| (lifts[part].to(prime), weight));
            let addend = linear[part].filter(|_| special.is_none()).map(|x| (&x[index][..], 1));
            let remainder = remainder.as_ref().map(|(limb, weight)| (&limb[..], *weight));
            prime.dot(&products, &addend.into_iter().chain(remainder).collect::<Vec<_>>(), factor)
        })
    }
}
