//! Number-by-number operations on the torus and on spectra.

use super::complex::Complex;
use super::lanes::Lanes;
use super::{Limb, kernel, unrolled};
use crate::torus::{Spectrum, Torus};

impl Torus {
    /// The sum of all `products`, and of the addend.
    pub fn dot(&self, products: &[(&Spectrum, &Spectrum)], addend: Option<&Spectrum>) -> Spectrum {
        let inputs = products.iter().flat_map(|&(a, b)| [a, b]).chain(addend).map(|x| &x.0[..]);
        // SAFETY: here and below, `Limb::produce` has checked the lengths, and the kernel fills `to`.
        Spectrum(Limb::produce(self.degree, inputs, |to| unsafe {
            dot(self, products, addend, to)
        }))
    }

    pub fn subtract(&self, Spectrum(a): &Spectrum, Spectrum(b): &Spectrum) -> Spectrum {
        Spectrum(Limb::produce(self.degree, [&a[..], b], |to| unsafe { subtract(self, a, b, to) }))
    }

    /// Signed digits of `modulus` times each coefficient's fraction, one spectrum for each of the
    /// falling powers of two in `gadget`. What lies below the last power is rounded away.
    pub fn decompose(&self, coefficients: &[f64], modulus: f64, gadget: &[f64]) -> Vec<Spectrum> {
        self.digits(coefficients, modulus, gadget).into_iter().map(|x| self.forward(x)).collect()
    }

    fn digits(&self, coefficients: &[f64], modulus: f64, gadget: &[f64]) -> Vec<Limb> {
        assert_eq!(coefficients.len(), self.degree);
        // SAFETY: the kernel fills each digit's limb.
        unsafe {
            let mut digits: Vec<_> = gadget.iter().map(|_| Limb::unwritten(self.degree)).collect();
            let targets = digits.iter_mut().zip(gadget);
            let targets: Vec<_> = targets.map(|(to, &x)| (to.pointer(), x, 1.0 / x)).collect();
            decompose(self, coefficients, modulus, &targets);
            digits
        }
    }

    /// The integers nearest to `modulus` times each coefficient's fraction.
    pub fn round(&self, coefficients: &[f64], modulus: f64) -> Limb {
        self.digits(coefficients, modulus, &[1.0]).swap_remove(0)
    }

    /// Replaces (a, b) with (a + b, a - b) modulo 1.
    pub fn butterfly(&self, a: &mut [f64], b: &mut [f64]) {
        assert!([a.len(), b.len()] == [self.degree; 2]);
        // SAFETY: both hold `degree` numbers.
        unsafe { butterfly(self, a.as_mut_ptr(), b.as_mut_ptr()) }
    }

    /// round(`high`) * `unit` + `low` + the addend, modulo 1. `unit` is a power of two.
    pub(crate) fn join(&self, high: Limb, unit: f64, low: &[f64], addend: Option<&[f64]>) -> Limb {
        let mut sum = high;
        assert!([&sum[..], low].into_iter().chain(addend).all(|x| x.len() == self.degree));
        // SAFETY: all hold `degree` numbers.
        unsafe { join(self, sum.pointer(), unit, low, addend) };
        sum
    }
}

kernel! {
    unsafe fn dot<L>(
        torus: &Torus,
        products: &[(&Spectrum, &Spectrum)],
        addend: Option<&Spectrum>,
        to: *mut f64,
    ) {
        let size = torus.degree / 2;
        for offset in (0..size).step_by(4 * L::WIDTH) {
            let load = |x: &Spectrum, i: usize| Complex::<L>::load(x.0.as_ptr().add(offset + i * L::WIDTH), size);
            let mut sums = [Complex::splat([0.0; 2]); 4];
            if let Some(addend) = addend {
                unrolled!(for i in [0, 1, 2, 3] { sums[i] = load(addend, i) });
            }
            for &(a, b) in products {
                unrolled!(for i in [0, 1, 2, 3] { sums[i] = load(a, i).mul_add(load(b, i), sums[i]) });
            }
            unrolled!(for i in [0, 1, 2, 3] { sums[i].store(to.add(offset + i * L::WIDTH), size) });
        }
    }
}

kernel! {
    unsafe fn subtract<L>(torus: &Torus, a: &[f64], b: &[f64], to: *mut f64) {
        for i in (0..torus.degree).step_by(L::WIDTH) {
            L::load(a.as_ptr().add(i)).sub(L::load(b.as_ptr().add(i))).store(to.add(i));
        }
    }
}

kernel! {
    unsafe fn decompose<L>(
        torus: &Torus,
        coefficients: &[f64],
        modulus: f64,
        targets: &[(*mut f64, f64, f64)],
    ) {
        for offset in (0..torus.degree).step_by(4 * L::WIDTH) {
            let mut rest = [L::splat(modulus); 4];
            unrolled!(for i in [0, 1, 2, 3] {
                let coefficient = L::load(coefficients.as_ptr().add(offset + i * L::WIDTH));
                rest[i] = rest[i].mul(coefficient.fraction());
            });
            for &(to, power, reciprocal) in targets {
                unrolled!(for i in [0, 1, 2, 3] {
                    let digit = rest[i].mul_round(L::splat(reciprocal));
                    digit.store(to.add(offset + i * L::WIDTH));
                    rest[i] = digit.mul_sub_from(L::splat(power), rest[i]);
                });
            }
        }
    }
}

kernel! {
    unsafe fn butterfly<L>(torus: &Torus, a: *mut f64, b: *mut f64) {
        for i in (0..torus.degree).step_by(L::WIDTH) {
            let (x, y) = (L::load(a.add(i)), L::load(b.add(i)));
            x.add(y).fraction().store(a.add(i));
            x.sub(y).fraction().store(b.add(i));
        }
    }
}

kernel! {
    unsafe fn join<L>(torus: &Torus, high: *mut f64, unit: f64, low: &[f64], addend: Option<&[f64]>) {
        for i in (0..torus.degree).step_by(L::WIDTH) {
            let mut rest = L::load(low.as_ptr().add(i));
            if let Some(addend) = addend {
                rest = rest.add(L::load(addend.as_ptr().add(i)));
            }
            let exact = L::load(high.add(i)).mul_round(L::splat(1.0)).mul(L::splat(unit));
            exact.fraction().add(rest).fraction().store(high.add(i));
        }
    }
}
