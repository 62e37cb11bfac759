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
        let mut lines = numbers.as_chunks_mut::<LINE>().0.iter_mut();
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
        // SAFETY: the lengths are checked, and the loop writes both halves of both results.
        kernel!(self, unsafe {
            let mut results = [(); 2].map(|()| Limb::unwritten(self.degree));
            let to = results.each_mut().map(Limb::pointer);
            let (size, mut row) = (self.degree / 2, rows.0.as_ptr());
            for at in (0..size).step_by(LINE) {
                let mut sums = [[Complex::<L>::splat([0.0; 2]); 2]; LINE / 2];
                for factor in factors {
                    unrolled!(for line in [0, 1, 2, 3] {
                        L::prefetch(row.wrapping_add((32 + line) * LINE).cast());
                    });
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
                            let from = addend[part].0.as_ptr().add(at + lane);
                            sum = sum.add(Complex::load(from, size));
                        }
                        sum.store(to[part].add(at + lane), size);
                    });
                });
            }
            results.map(Spectrum)
        })
    }

    pub fn subtract(&self, Spectrum(a): &Spectrum, Spectrum(b): &Spectrum) -> Spectrum {
        assert!(a.len() == self.degree && b.len() == self.degree);
        let (a, b) = (&a[..], &b[..]);
        // SAFETY: the inputs hold `degree` numbers, and the loop writes as many.
        kernel!(self, unsafe {
            let mut result = Limb::unwritten(self.degree);
            let to = result.pointer();
            for i in (0..self.degree).step_by(L::WIDTH) {
                L::load(a.as_ptr().add(i)).sub(L::load(b.as_ptr().add(i))).store(to.add(i));
            }
            Spectrum(result)
        })
    }

    /// Signed digits of `modulus` times each coefficient's fraction, one spectrum for each of the
    /// falling powers of two in `gadget`. What lies below the last power is rounded away.
    pub fn decompose(&self, coefficients: &[f64], modulus: f64, gadget: &[f64]) -> Vec<Spectrum> {
        self.digits(coefficients, modulus, gadget).into_iter().map(|x| self.forward(x)).collect()
    }

    fn digits(&self, coefficients: &[f64], modulus: f64, gadget: &[f64]) -> Vec<Limb> {
        assert_eq!(coefficients.len(), self.degree);
        // SAFETY: the input holds `degree` numbers, and the loop writes as many of each digit.
        kernel!(self, unsafe {
            let mut digits: Vec<_> = gadget.iter().map(|_| Limb::unwritten(self.degree)).collect();
            let targets = digits.iter_mut().zip(gadget);
            let targets: Vec<_> = targets.map(|(to, &x)| (to.pointer(), x, 1.0 / x)).collect();
            for offset in (0..self.degree).step_by(4 * L::WIDTH) {
                let mut rest = [L::splat(modulus); 4];
                unrolled!(for i in [0, 1, 2, 3] {
                    let coefficient = L::load(coefficients.as_ptr().add(offset + i * L::WIDTH));
                    rest[i] = rest[i].mul(coefficient.fraction());
                });
                for &(to, power, reciprocal) in &targets {
                    unrolled!(for i in [0, 1, 2, 3] {
                        let digit = rest[i].mul_round(L::splat(reciprocal));
                        digit.store(to.add(offset + i * L::WIDTH));
                        rest[i] = digit.mul_sub_from(L::splat(power), rest[i]);
                    });
                }
            }
            digits
        })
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
        let rest = first.len();
        let (a_at, b_at, first_at) = (a.as_mut_ptr(), b.as_mut_ptr(), first.pointer());
        // SAFETY: both runs lie within the `degree` numbers of a and b, or the `rest` of `first`.
        // None of b is written before it is read.
        kernel!(self, unsafe {
            let runs = [(0..rest, first_at), (rest..self.degree, b_at.add(rest - power))];
            for (run, to) in runs {
                let (a, b) = (a_at.add(run.start), b_at.add(run.start));
                for i in (0..run.len()).step_by(L::WIDTH) {
                    let (x, y) = (L::load(a.add(i)), L::load(b.add(i)));
                    x.add(y).fraction().store(a.add(i));
                    x.sub(y).fraction().store(to.add(i));
                }
            }
        });
        b[..rest - power].copy_from_slice(&first[power..]);
        b[self.degree - power..].iter_mut().zip(&first[..]).for_each(|(to, x)| *to = -x);
    }

    /// round(`high`) * `unit` + `low` + the addend, modulo 1. `unit` is a power of two.
    pub(crate) fn join(&self, high: Limb, unit: f64, low: &[f64], addend: Option<&[f64]>) -> Limb {
        let mut sum = high;
        assert!([&sum[..], low].into_iter().chain(addend).all(|x| x.len() == self.degree));
        let high = sum.pointer();
        // SAFETY: all hold `degree` numbers.
        kernel!(self, unsafe {
            for i in (0..self.degree).step_by(L::WIDTH) {
                let mut rest = L::load(low.as_ptr().add(i));
                if let Some(addend) = addend {
                    rest = rest.add(L::load(addend.as_ptr().add(i)));
                }
                let exact = L::load(high.add(i)).mul_round(L::splat(1.0)).mul(L::splat(unit));
                exact.fraction().add(rest).fraction().store(high.add(i));
            }
        });
        sum
    }
}
