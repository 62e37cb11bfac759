//! Residue-by-residue operations. Inputs and outputs are reduced, unless a function says otherwise.

use super::lanes::Lanes;
use super::{Limb, kernel};
use crate::{Modulus, Prime};

/// Independent sums in flight, enough to hide a multiplier's latency.
const UNROLL: usize = 4;

impl Prime {
    /// `factor` times the sum of all `products` of two limbs and all `scaled` limbs. A scaled limb
    /// may hold centred residues of another prime.
    pub fn dot(
        &self,
        products: &[(&[f64], &[f64])],
        scaled: &[(&[f64], u64)],
        factor: u64,
    ) -> Limb {
        let magnitudes =
            (products.len() << self.modulus.bits()) + (scaled.len() << Modulus::MAX_BITS);
        assert!(magnitudes <= 1 << 53, "too many terms for one exact sum");
        let centre = |scalar: u64| self.modulus.centre(scalar % self.modulus.value());
        let scaled: Vec<_> = scaled.iter().map(|&(limb, scalar)| (limb, centre(scalar))).collect();
        let inputs = products.iter().flat_map(|&(a, b)| [a, b]).chain(scaled.iter().map(|s| s.0));
        // SAFETY: here and below, `produce` has checked the lengths, and the kernel fills `to`.
        self.produce(inputs, |to| unsafe { dot(self, products, &scaled, centre(factor), to) })
    }

    pub fn add(&self, a: &[f64], b: &[f64]) -> Limb {
        self.produce([a, b], |to| unsafe { add_multiple(self, a, b, 1.0, to) })
    }

    pub fn subtract(&self, a: &[f64], b: &[f64]) -> Limb {
        self.produce([a, b], |to| unsafe { add_multiple(self, a, b, -1.0, to) })
    }

    /// Replaces (a, b) with (a + b, (a - b) * twist).
    pub fn butterfly(&self, a: &mut [f64], b: &mut [f64], twist: &[f64]) {
        assert!([a.len(), b.len(), twist.len()] == [self.degree; 3]);
        // SAFETY: all three hold `degree` residues.
        unsafe { butterfly(self, a.as_mut_ptr(), b.as_mut_ptr(), twist) }
    }

    /// The integers nearest to a weighted sum over the reals.
    pub(crate) fn rounded_sum(&self, terms: &[(&[f64], f64)]) -> Limb {
        self.produce(terms.iter().map(|term| term.0), |to| unsafe { rounded_sum(self, terms, to) })
    }

    fn produce<'a>(
        &self,
        inputs: impl IntoIterator<Item = &'a [f64]>,
        fill: impl FnOnce(*mut f64),
    ) -> Limb {
        assert!(inputs.into_iter().all(|input| input.len() == self.degree));
        // SAFETY: every caller's `fill` writes `degree` residues.
        let mut limb = unsafe { Limb::unwritten(self.degree) };
        fill(limb.pointer());
        limb
    }
}

/// Signed digits of each coefficient, one limb for each of the falling powers of two in `gadget`.
/// What lies below the last power is rounded away.
pub fn decompose(prime: &Prime, mut coefficients: Limb, gadget: &[f64]) -> Vec<Limb> {
    assert_eq!(coefficients.len(), prime.degree);
    let rest = coefficients.pointer();
    // SAFETY: `rest` holds `degree` residues, and the kernel fills `to`.
    let digit = |&power| prime.produce([], |to| unsafe { take_digit(prime, rest, power, to) });
    gadget.iter().map(digit).collect()
}

kernel! {
    unsafe fn dot<L>(
        prime: &Prime,
        products: &[(&[f64], &[f64])],
        scaled: &[(&[f64], f64)],
        factor: f64,
        to: *mut f64,
    ) {
        let constants = prime.constants.splat::<L>();
        for offset in (0..prime.degree).step_by(UNROLL * L::WIDTH) {
            let load = |limb: &[f64], i: usize| L::load(limb.as_ptr().add(offset + i * L::WIDTH));
            let mut sums = [L::sum_start(&constants); UNROLL];
            for &(a, b) in products {
                for (i, sum) in sums.iter_mut().enumerate() {
                    *sum = L::sum_add(*sum, load(a, i), load(b, i));
                }
            }
            for &(a, scalar) in scaled {
                for (i, sum) in sums.iter_mut().enumerate() {
                    *sum = L::sum_add(*sum, load(a, i), L::splat(scalar));
                }
            }
            for (i, &sum) in sums.iter().enumerate() {
                let mut total = L::sum_reduce(sum, &constants);
                if factor != 1.0 {
                    total = total.mul_mod(L::splat(factor), &constants).reduce(&constants);
                }
                total.store(to.add(offset + i * L::WIDTH));
            }
        }
    }
}

kernel! {
    unsafe fn add_multiple<L>(prime: &Prime, a: &[f64], b: &[f64], sign: f64, to: *mut f64) {
        let constants = prime.constants.splat::<L>();
        for i in (0..prime.degree).step_by(L::WIDTH) {
            let sum = L::load(b.as_ptr().add(i)).mul_add(L::splat(sign), L::load(a.as_ptr().add(i)));
            sum.reduce(&constants).store(to.add(i));
        }
    }
}

kernel! {
    unsafe fn butterfly<L>(prime: &Prime, a: *mut f64, b: *mut f64, twist: &[f64]) {
        let constants = prime.constants.splat::<L>();
        for i in (0..prime.degree).step_by(L::WIDTH) {
            let (x, y) = (L::load(a.add(i)), L::load(b.add(i)));
            x.add(y).reduce(&constants).store(a.add(i));
            let twisted = x.sub(y).mul_mod(L::load(twist.as_ptr().add(i)), &constants);
            twisted.reduce(&constants).store(b.add(i));
        }
    }
}

kernel! {
    unsafe fn rounded_sum<L>(prime: &Prime, terms: &[(&[f64], f64)], to: *mut f64) {
        for i in (0..prime.degree).step_by(L::WIDTH) {
            let mut sum = L::splat(0.0);
            for &(limb, weight) in terms {
                sum = L::load(limb.as_ptr().add(i)).mul_add(L::splat(weight), sum);
            }
            sum.mul_round(L::splat(1.0)).store(to.add(i));
        }
    }
}

kernel! {
    unsafe fn take_digit<L>(prime: &Prime, rest: *mut f64, power: f64, to: *mut f64) {
        let (reciprocal, power) = (L::splat(1.0 / power), L::splat(power));
        for i in (0..prime.degree).step_by(L::WIDTH) {
            let value = L::load(rest.add(i));
            let digit = value.mul_round(reciprocal);
            digit.store(to.add(i));
            digit.mul_sub_from(power, value).store(rest.add(i));
        }
    }
}
