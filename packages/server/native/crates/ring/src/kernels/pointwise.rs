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
        let factor = centre(factor);
        let mut inputs =
            products.iter().flat_map(|&(a, b)| [a, b]).chain(scaled.iter().map(|s| s.0));
        assert!(inputs.all(|input| input.len() == self.degree));
        // SAFETY: the inputs hold `degree` numbers, and the loop writes as many.
        kernel!(self, unsafe {
            let mut result = Limb::unwritten(self.degree);
            let to = result.pointer();
            let constants = self.constants.splat::<L>();
            for offset in (0..self.degree).step_by(UNROLL * L::WIDTH) {
                let load =
                    |limb: &[f64], i: usize| L::load(limb.as_ptr().add(offset + i * L::WIDTH));
                let mut sums = [L::sum_start(&constants); UNROLL];
                for &(a, b) in products {
                    for (i, sum) in sums.iter_mut().enumerate() {
                        *sum = L::sum_add(*sum, load(a, i), load(b, i));
                    }
                }
                for &(a, scalar) in &scaled {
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
            result
        })
    }

    pub fn add(&self, a: &[f64], b: &[f64]) -> Limb {
        self.add_multiple(a, b, 1.0)
    }

    pub fn subtract(&self, a: &[f64], b: &[f64]) -> Limb {
        self.add_multiple(a, b, -1.0)
    }

    fn add_multiple(&self, a: &[f64], b: &[f64], sign: f64) -> Limb {
        assert!(a.len() == self.degree && b.len() == self.degree);
        // SAFETY: the inputs hold `degree` numbers, and the loop writes as many.
        kernel!(self, unsafe {
            let mut result = Limb::unwritten(self.degree);
            let to = result.pointer();
            let constants = self.constants.splat::<L>();
            for i in (0..self.degree).step_by(L::WIDTH) {
                let sum =
                    L::load(b.as_ptr().add(i)).mul_add(L::splat(sign), L::load(a.as_ptr().add(i)));
                sum.reduce(&constants).store(to.add(i));
            }
            result
        })
    }

    /// The integers nearest to a weighted sum over the reals.
    pub(crate) fn rounded_sum(&self, terms: &[(&[f64], f64)]) -> Limb {
        assert!(terms.iter().all(|term| term.0.len() == self.degree));
        // SAFETY: the inputs hold `degree` numbers, and the loop writes as many.
        kernel!(self, unsafe {
            let mut result = Limb::unwritten(self.degree);
            let to = result.pointer();
            for i in (0..self.degree).step_by(L::WIDTH) {
                let mut sum = L::splat(0.0);
                for &(limb, weight) in terms {
                    sum = L::load(limb.as_ptr().add(i)).mul_add(L::splat(weight), sum);
                }
                sum.mul_round(L::splat(1.0)).store(to.add(i));
            }
            result
        })
    }
}
