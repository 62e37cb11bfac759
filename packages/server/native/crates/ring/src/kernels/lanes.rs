//! Exact modular arithmetic on integers held in floating point.
//!
//! AVX2 and NEON cannot multiply 64-bit integers, but a fused multiply-add gives the exact error
//! of a rounded product, and so all 100 bits of it.

use crate::Modulus;

/// Adding and then subtracting this rounds any number below 2^51 to an integer.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// The largest magnitude that [`Lanes::mul_factor`] takes on its left.
pub(super) const OPERAND_LIMIT: f64 = (1u64 << 52) as f64;

/// A packed residue is six bytes, in two's complement. Flipping the sign bit adds this.
pub(super) const PACKED_SIGN: i64 = 1 << 47;
pub(super) const PACKED_BYTES: usize = 6;
/// The mantissa of 2^52 + n is n, so one exclusive or with this turns packed bits into a float.
pub(super) const ENTRY_OFFSET: f64 = ((1 << 52) + PACKED_SIGN) as f64;

#[derive(Clone, Copy)]
pub(crate) struct Constants<T> {
    pub prime: T,
    pub reciprocal: T,
    /// Where a [`Sum`]'s high part starts: so large that it always rounds at the same bit.
    pub bias: T,
    /// 2^52 modulo the prime.
    pub word: T,
}

impl Constants<f64> {
    pub fn new(modulus: Modulus) -> Self {
        Self {
            prime: modulus.value() as f64,
            reciprocal: 1.0 / modulus.value() as f64,
            bias: ROUNDER * (1u64 << modulus.bits()) as f64,
            word: modulus.centre(modulus.pow(2, 52)),
        }
    }

    #[inline(always)]
    pub(super) fn splat<L: Lanes>(self) -> Constants<L> {
        Constants {
            prime: L::splat(self.prime),
            reciprocal: L::splat(self.reciprocal),
            bias: L::splat(self.bias),
            word: L::splat(self.word),
        }
    }
}

impl<L> Constants<L> {
    /// For twice the prime, which gives a [`Sum`] twice the range.
    #[inline(always)]
    fn doubled(&self) -> Self
    where
        L: Lanes,
    {
        let (prime, bias) = (self.prime.add(self.prime), self.bias.add(self.bias));
        Self { prime, bias, reciprocal: self.reciprocal.mul(L::splat(0.5)), word: self.word }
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

/// A vector of `f64`. Only code inside `kernel!` may name an implementation, because its methods
/// assume their instruction set.
pub(super) trait Lanes: Copy {
    const WIDTH: usize;

    fn splat(value: f64) -> Self;
    unsafe fn load(from: *const f64) -> Self;
    unsafe fn store(self, to: *mut f64);
    /// Lane i is `from[i / repeat]`. May read a whole vector.
    unsafe fn load_repeated(from: *const f64, repeat: usize) -> Self;
    /// Swaps the odd runs of `run` lanes in `self` with the even runs in `other`.
    fn exchange(self, other: Self, run: usize) -> (Self, Self);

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

    // The scan multiplies sums of a matrix entry and an operand. Both have forms of their own,
    // which make unpacking cheap and let IFMA use integers.

    /// Unpacks `WIDTH` entries, each as the bits of 2^52 + `PACKED_SIGN` + entry. May read 4 bytes
    /// before them and 16 after.
    unsafe fn scan_entries(from: *const u8) -> Self;

    #[inline(always)]
    fn scan_operand(self, _constants: &Constants<Self>) -> Self {
        self.sub(Self::splat(ENTRY_OFFSET))
    }

    #[inline(always)]
    fn scan_start(constants: &Constants<Self>) -> Sum<Self> {
        Self::sum_start(&constants.doubled())
    }

    /// Adds (entry + operand) * (entry + operand). At most 16 times, for a 48-bit prime.
    #[inline(always)]
    fn scan_add(sum: Sum<Self>, entries: [Self; 2], operands: [Self; 2]) -> Sum<Self> {
        Self::sum_add(sum, entries[0].add(operands[0]), entries[1].add(operands[1]))
    }

    /// `sum + carry`, below 2^53 but not reduced: the next sum would have to wait for that.
    #[inline(always)]
    fn scan_finish(sum: Sum<Self>, carry: Self, constants: &Constants<Self>) -> Self {
        let doubled = constants.doubled();
        sum.high.sub(doubled.bias).reduce(&doubled).add(sum.low.add(carry.reduce(constants)))
    }

    /// Hints that the cache line at an address, valid or not, will be read soon.
    #[inline(always)]
    fn prefetch(_address: *const u8) {}
}

/// Implements the methods that are one intrinsic each.
#[cfg(target_arch = "x86_64")]
macro_rules! intrinsics {
    ($splat:ident, $load:ident, $store:ident; $($method:ident($($argument:ident),*) = $intrinsic:ident;)*) => {
        #[inline(always)]
        fn splat(value: f64) -> Self {
            Self(unsafe { $splat(value) })
        }
        #[inline(always)]
        unsafe fn load(from: *const f64) -> Self {
            Self(unsafe { $load(from) })
        }
        #[inline(always)]
        unsafe fn store(self, to: *mut f64) {
            unsafe { $store(to, self.0) }
        }
        #[inline(always)]
        fn prefetch(address: *const u8) {
            unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
        }
        $(#[inline(always)]
        fn $method(self, $($argument: Self),*) -> Self {
            Self(unsafe { $intrinsic(self.0, $($argument.0),*) })
        })*
    };
}
#[cfg(target_arch = "x86_64")]
pub(super) use intrinsics;
