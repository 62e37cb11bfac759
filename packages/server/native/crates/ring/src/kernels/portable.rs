//! For CPUs without a fused multiply-add, where imitating one would be very slow.
//!
//! Floating point estimates each quotient, and wrapping integers give the exact remainder.

use super::lanes::{Constants, Factor, Lanes, Sum};
use super::two_lanes::two_lanes;

#[derive(Clone, Copy)]
pub(super) struct Portable([f64; 2]);

/// Integers modulo 2^64.
type Words = [i64; 2];

/// On x86-64, `as` would spend several instructions on numbers out of range, which never come.
#[inline(always)]
fn truncate(number: f64) -> i64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE2, and the instruction is defined for every number.
    return unsafe { std::arch::x86_64::_mm_cvttsd_si64(std::arch::x86_64::_mm_set_sd(number)) };
    #[cfg(not(target_arch = "x86_64"))]
    return number as i64;
}

impl Portable {
    #[inline(always)]
    fn words(self) -> Words {
        self.0.map(truncate)
    }

    #[inline(always)]
    fn from_words(words: Words) -> Self {
        Self(words.map(|word| word as f64))
    }

    /// `addend + self * factor`.
    #[inline(always)]
    fn wrapping_mul_add(self, factor: Self, addend: Words) -> Words {
        let (a, b) = (self.words(), factor.words());
        [0, 1].map(|lane| a[lane].wrapping_mul(b[lane]).wrapping_add(addend[lane]))
    }

    /// `words - self * p`.
    #[inline(always)]
    fn primes_off(self, words: Words, constants: &Constants<Self>) -> Words {
        self.wrapping_mul_add(Self::splat(0.0).sub(constants.prime), words)
    }

    /// A sum keeps its estimate in `high`, and the bits of its wrapped integers in `low`.
    #[inline(always)]
    fn sum(estimate: Self, words: Words) -> Sum<Self> {
        Sum { high: estimate, low: Self(words.map(|word| f64::from_bits(word as u64))) }
    }

    #[inline(always)]
    fn wrapped(sum: Sum<Self>) -> Words {
        sum.low.0.map(|lane| lane.to_bits() as i64)
    }
}

impl Lanes for Portable {
    two_lanes!(|a: f64, b: f64, c: f64| a * b + c);

    #[inline(always)]
    fn reduce(self, constants: &Constants<Self>) -> Self {
        Self::from_words(self.mul_round(constants.reciprocal).primes_off(self.words(), constants))
    }

    #[inline(always)]
    fn mul_factor(self, factor: Factor<Self>, constants: &Constants<Self>) -> Self {
        let product = self.wrapping_mul_add(factor.value, [0; 2]);
        Self::from_words(self.mul_round(factor.quotient).primes_off(product, constants))
    }

    #[inline(always)]
    fn sum_start(_constants: &Constants<Self>) -> Sum<Self> {
        Self::sum(Self::splat(0.0), [0; 2])
    }

    #[inline(always)]
    fn sum_add(sum: Sum<Self>, a: Self, b: Self) -> Sum<Self> {
        Self::sum(a.mul_add(b, sum.high), a.wrapping_mul_add(b, Self::wrapped(sum)))
    }

    #[inline(always)]
    fn sum_reduce(sum: Sum<Self>, constants: &Constants<Self>) -> Self {
        // The estimate is off by a few primes, which the second step removes.
        let near = sum.high.mul(constants.reciprocal).primes_off(Self::wrapped(sum), constants);
        let quotient = Self::from_words(near).mul_round(constants.reciprocal);
        Self::from_words(quotient.primes_off(near, constants))
    }
}
