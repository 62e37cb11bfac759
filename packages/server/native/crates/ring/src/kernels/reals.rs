//! Number-by-number operations on the torus and on spectra.

use super::complex::Complex;
use super::lanes::Lanes;
use super::limb::LINE;
use super::{Limb, for_each_vector, kernel, unrolled};
use crate::torus::{Spectrum, Torus};

/// Rows of two spectra, stored in the order in which [`Torus::dot`] reads them.
pub struct Rows(Limb);

impl Rows {
    pub fn new(rows: &[[Spectrum; 2]]) -> Self {
        let size = rows[0][0].0.len() / 2;
        let mut numbers = Limb::zero(4 * size * rows.len());
        let mut lines = numbers.chunks_exact_mut(LINE);
        for at in (0..size).step_by(LINE) {
            let halves = rows.as_flattened().iter().flat_map(|x| [&x.0[at..], &x.0[at + size..]]);
            halves.zip(&mut lines).for_each(|(half, line)| line.copy_from_slice(&half[..LINE]));
        }
        Self(numbers)
    }

    pub fn memory_bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

impl Torus {
    /// The sum of each factor times its row, and of the addend.
    pub fn dot(
        &self,
        factors: &[Spectrum],
        rows: &Rows,
        addend: Option<&[Spectrum; 2]>,
    ) -> [Spectrum; 2] {
        assert!(
            factors.iter().chain(addend.into_iter().flatten()).all(|x| x.0.len() == self.degree)
        );
        assert_eq!(rows.0.len(), 2 * factors.len() * self.degree);
        // SAFETY: here and below, the lengths are checked, and the kernel fills its outputs.
        unsafe {
            let mut sums = [(); 2].map(|()| Limb::unwritten(self.degree));
            dot(self, factors, rows.0.as_ptr(), addend, sums.each_mut().map(Limb::pointer));
            sums.map(Spectrum)
        }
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

    /// Replaces (a, b) with (a + b, (a - b) / X^`power`) modulo 1.
    pub fn butterfly(&self, a: &mut [f64], b: &mut [f64], power: usize) {
        assert!([a.len(), b.len()] == [self.degree; 2] && power <= self.degree);
        // The first differences wrap round to the end, so they wait aside.
        let mut first = Limb::zero(power.next_multiple_of(LINE));
        let (a_at, b_at, rest) = (a.as_mut_ptr(), b.as_mut_ptr(), first.len());
        // SAFETY: both hold `degree` numbers, and none of b is written before it is read.
        unsafe {
            butterfly(self, a_at, b_at, first.pointer(), rest);
            let to = b_at.add(rest - power);
            butterfly(self, a_at.add(rest), b_at.add(rest), to, self.degree - rest);
        }
        b[..rest - power].copy_from_slice(&first[power..]);
        b[self.degree - power..].iter_mut().zip(&first[..]).for_each(|(to, x)| *to = -x);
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
        factors: &[Spectrum],
        rows: *const f64,
        addend: Option<&[Spectrum; 2]>,
        to: [*mut f64; 2],
    ) {
        let (size, mut row) = (torus.degree / 2, rows);
        for at in (0..size).step_by(LINE) {
            let mut sums = [[Complex::<L>::splat([0.0; 2]); 2]; LINE / 2];
            for factor in factors {
                unrolled!(for line in [0, 1, 2, 3] { L::prefetch(row.wrapping_add((32 + line) * LINE).cast()) });
                for_each_vector!(i, lane, {
                    let factor = Complex::<L>::load(factor.0.as_ptr().add(at + lane), size);
                    unrolled!(for part in [0, 1] {
                        let entry = Complex::load(row.add(2 * part * LINE + lane), LINE);
                        sums[i][part] = factor.mul_add(entry, sums[i][part]);
                    });
                });
                row = row.add(4 * LINE);
            }
            for_each_vector!(i, lane, {
                unrolled!(for part in [0, 1] {
                    let mut sum = sums[i][part];
                    if let Some(addend) = addend {
                        sum = sum.add(Complex::load(addend[part].0.as_ptr().add(at + lane), size));
                    }
                    sum.store(to[part].add(at + lane), size);
                });
            });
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
    unsafe fn butterfly<L>(_torus: &Torus, a: *mut f64, b: *const f64, to: *mut f64, count: usize) {
        for i in (0..count).step_by(L::WIDTH) {
            let (x, y) = (L::load(a.add(i)), L::load(b.add(i)));
            x.add(y).fraction().store(a.add(i));
            x.sub(y).fraction().store(to.add(i));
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
