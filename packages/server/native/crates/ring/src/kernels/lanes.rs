//! Exact modular arithmetic on integers held in floating point.
//!
//! AVX2 and NEON cannot multiply 64-bit integers, but a fused multiply-add gives the exact error
//! of a rounded product, and so all 100 bits of it.

use crate::Modulus;

/// Adding and then subtracting this rounds any number below 2^51 to an integer.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// The largest magnitude that [`Lanes::mul_factor`] takes on its left.
pub(super) const OPERAND_LIMIT: f64 = (1u64 << 52) as f64;

/// A packed number is six bytes, in two's complement.
pub(super) const PACKED_BYTES: usize = 6;
pub(super) const PACKED_SIGN: u64 = 1 << (8 * PACKED_BYTES - 1);
/// What a packed number gains by being loaded into the top of a 64-bit integer.
pub(super) const PACKED_SCALE: f64 = (1u64 << (64 - 8 * PACKED_BYTES)) as f64;
/// The mantissa of this plus a scaled number ends in the packed bits, with the sign flipped.
pub(super) const PACKED_OFFSET: f64 = ((1 << 52) + PACKED_SIGN) as f64 * PACKED_SCALE;

#[derive(Clone, Copy)]
pub(crate) struct Constants<T> {
    pub prime: T,
    pub reciprocal: T,
    /// Where a [`Sum`]'s high part starts: so large that it always rounds at the same bit.
    pub bias: T,
}

impl Constants<f64> {
    pub fn new(modulus: Modulus) -> Self {
        Self {
            prime: modulus.value() as f64,
            reciprocal: 1.0 / modulus.value() as f64,
            bias: ROUNDER * (1u64 << modulus.bits()) as f64,
        }
    }

    #[inline(always)]
    pub(super) fn splat<L: Lanes>(self) -> Constants<L> {
        Constants {
            prime: L::splat(self.prime),
            reciprocal: L::splat(self.reciprocal),
            bias: L::splat(self.bias),
        }
    }
}

/// An exact sum of products of a reduced residue with other integers. The magnitudes of those
/// integers must add up to less than 2^52, each counted as at least half the prime.
#[derive(Clone, Copy)]
pub(super) struct Sum<L> {
    pub high: L,
    pub low: L,
}

/// A reduced residue with its quotient by the prime, which shortens the wait for a product.
#[derive(Clone, Copy)]
pub(super) struct Factor<L> {
    pub value: L,
    pub quotient: L,
}

/// A vector of `f64`. An implementation's methods assume that the CPU has its instruction set. So
/// only `kernel!` may name one: it goes through [`Lanes::run`], which checks.
pub(super) trait Lanes: Copy {
    const WIDTH: usize;

    /// Runs a job that is compiled for this instruction set. Panics if the CPU lacks it.
    #[inline(never)]
    fn run<T>(job: impl FnOnce() -> T) -> T {
        job()
    }

    fn splat(value: f64) -> Self;
    /// # Safety
    /// `from` must point to `WIDTH` written numbers.
    unsafe fn load(from: *const f64) -> Self;
    /// # Safety
    /// `to` must have room for `WIDTH` numbers.
    unsafe fn store(self, to: *mut f64);
    /// Lane i is `from[i / repeat]`.
    /// # Safety
    /// As for `load`, whatever `repeat` is.
    unsafe fn load_repeated(from: *const f64, repeat: usize) -> Self;
    /// Swaps the odd runs of `run` lanes in `self` with the even runs in `other`.
    fn exchange(self, other: Self, run: usize) -> (Self, Self);

    /// `WIDTH` packed numbers, each times `PACKED_SCALE`.
    /// # Safety
    /// They must be readable, with 4 bytes before them and 16 after.
    unsafe fn load_packed(from: *const u8) -> Self;

    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    /// `self * factor + addend`. The defaults below need it, and the next two, rounded only once.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// `self * factor - subtrahend`.
    fn mul_sub(self, factor: Self, subtrahend: Self) -> Self;
    /// `minuend - self * factor`.
    fn mul_sub_from(self, factor: Self, minuend: Self) -> Self;

    /// The integer nearest to `self * factor`.
    #[inline(always)]
    fn mul_round(self, factor: Self) -> Self {
        self.mul_add(factor, Self::splat(ROUNDER)).sub(Self::splat(ROUNDER))
    }

    /// What is left of a number below 2^51 without its nearest integer.
    #[inline(always)]
    fn fraction(self) -> Self {
        self.sub(self.add(Self::splat(ROUNDER)).sub(Self::splat(ROUNDER)))
    }

    /// Reduces an integer below 2^53 to at most p/2 + 2 in magnitude.
    #[inline(always)]
    fn reduce(self, constants: &Constants<Self>) -> Self {
        self.mul_round(constants.reciprocal).mul_sub_from(constants.prime, self)
    }

    #[inline(always)]
    fn factor(self, constants: &Constants<Self>) -> Factor<Self> {
        Factor { value: self, quotient: self.mul(constants.reciprocal) }
    }

    /// The modular product, at most p * (1/2 + 3 |self| / 2^54) in magnitude.
    #[inline(always)]
    fn mul_factor(self, factor: Factor<Self>, constants: &Constants<Self>) -> Self {
        let (high, quotient) = (self.mul(factor.value), self.mul_round(factor.quotient));
        quotient.mul_sub_from(constants.prime, high).add(self.mul_sub(factor.value, high))
    }

    #[inline(always)]
    fn mul_mod(self, reduced: Self, constants: &Constants<Self>) -> Self {
        self.mul_factor(reduced.factor(constants), constants)
    }

    #[inline(always)]
    fn sum_start(constants: &Constants<Self>) -> Sum<Self> {
        Sum { high: constants.bias, low: Self::splat(0.0) }
    }

    #[inline(always)]
    fn sum_add(sum: Sum<Self>, a: Self, b: Self) -> Sum<Self> {
        let high = a.mul_add(b, sum.high);
        Sum { high, low: sum.low.add(a.mul_add(b, sum.high.sub(high))) }
    }

    #[inline(always)]
    fn sum_reduce(sum: Sum<Self>, constants: &Constants<Self>) -> Self {
        sum.high.sub(constants.bias).reduce(constants).add(sum.low).reduce(constants)
    }

    /// Hints that the cache line at an address, valid or not, will be read soon.
    #[inline(always)]
    fn prefetch(_address: *const u8) {}
}

/// Implements `run`, and the methods that are one intrinsic each.
#[cfg(target_arch = "x86_64")]
macro_rules! intrinsics {
    ($kernel:ident = $features:literal; $splat:ident, $load:ident, $store:ident;
     $($method:ident($($argument:ident),*) = $intrinsic:ident;)*) => {
        fn run<T>(job: impl FnOnce() -> T) -> T {
            /// # Safety
            /// The CPU must have the features.
            #[target_feature(enable = $features)]
            fn with_features<T>(job: impl FnOnce() -> T) -> T {
                job()
            }
            assert!($crate::Kernel::$kernel.is_supported(), "this CPU lacks {}", $features);
            // SAFETY: that was just checked.
            unsafe { with_features(job) }
        }
        #[inline(always)]
        fn splat(value: f64) -> Self {
            // SAFETY: `run` has checked the CPU.
            Self(unsafe { $splat(value) })
        }
        #[inline(always)]
        unsafe fn load(from: *const f64) -> Self {
            Self($load(from))
        }
        #[inline(always)]
        unsafe fn store(self, to: *mut f64) {
            $store(to, self.0)
        }
        #[inline(always)]
        fn prefetch(address: *const u8) {
            // SAFETY: every x86-64 CPU has it, and it reads nothing.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
        }
        $(#[inline(always)]
        fn $method(self, $($argument: Self),*) -> Self {
            // SAFETY: `run` has checked the CPU.
            Self(unsafe { $intrinsic(self.0, $($argument.0),*) })
        })*
    };
}
#[cfg(target_arch = "x86_64")]
pub(super) use intrinsics;
