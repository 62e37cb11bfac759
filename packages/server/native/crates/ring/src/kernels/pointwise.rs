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
        // SAFETY: here and below, `Limb::produce` has checked the lengths, and the kernel fills `to`.
        Limb::produce(self.degree, inputs, |to| unsafe {
            dot(self, products, &scaled, centre(factor), to)
        })
    }

    pub fn add(&self, a: &[f64], b: &[f64]) -> Limb {
        Limb::produce(self.degree, [a, b], |to| unsafe { add_multiple(self, a, b, 1.0, to) })
    }

    pub fn subtract(&self, a: &[f64], b: &[f64]) -> Limb {
        Limb::produce(self.degree, [a, b], |to| unsafe { add_multiple(self, a, b, -1.0, to) })
    }

    /// The integers nearest to a weighted sum over the reals.
    pub(crate) fn rounded_sum(&self, terms: &[(&[f64], f64)]) -> Limb {
        Limb::produce(self.degree, terms.iter().map(|term| term.0), |to| unsafe {
            rounded_sum(self, terms, to)
        })
    }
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
