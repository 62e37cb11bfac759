//! What the kernels in plain Rust share: a vector is an array of two.

/// Implements the methods without defaults. `$multiply_add` is of the form `|a, b, c| a * b + c`.
macro_rules! two_lanes {
    ($multiply_add:expr) => {
        two_lanes! {
            add(a, b) = a + b;
            sub(a, b) = a - b;
            mul(a, b) = a * b;
            mul_add(a, b, c) = $multiply_add(a, b, c);
            mul_sub(a, b, c) = $multiply_add(a, b, -c);
            mul_sub_from(a, b, c) = $multiply_add(-a, b, c);
        }

        const WIDTH: usize = 2;

        #[inline(always)]
        fn splat(value: f64) -> Self {
            Self([value; 2])
        }

        #[inline(always)]
        unsafe fn load(from: *const f64) -> Self {
            Self(*from.cast())
        }

        #[inline(always)]
        unsafe fn store(self, to: *mut f64) {
            *to.cast() = self.0
        }

        #[inline(always)]
        unsafe fn load_repeated(from: *const f64, repeat: usize) -> Self {
            Self([*from, *from.add(1 / repeat)])
        }

        #[inline(always)]
        fn exchange(self, other: Self, _run: usize) -> (Self, Self) {
            (Self([self.0[0], other.0[0]]), Self([self.0[1], other.0[1]]))
        }

        #[inline(always)]
        unsafe fn load_packed(from: *const u8) -> Self {
            use super::lanes::{PACKED_BYTES, PACKED_OFFSET};
            Self([0, 1].map(|lane| {
                let word = u64::from_le_bytes(*from.add(lane * PACKED_BYTES).cast());
                f64::from_bits(word & ((1 << (8 * PACKED_BYTES)) - 1) ^ PACKED_OFFSET.to_bits())
            }))
            .sub(Self::splat(PACKED_OFFSET))
        }
    };
    ($($method:ident($first:ident $(, $argument:ident)*) = $result:expr;)+) => {
        $(#[inline(always)]
        fn $method(self, $($argument: Self),*) -> Self {
            let lane = |index: usize| {
                let ($first, $($argument),*) = (self.0[index], $($argument.0[index]),*);
                $result
            };
            Self([lane(0), lane(1)])
        })*
    };
}
pub(super) use two_lanes;

/// The compiler maps this onto NEON. It runs anywhere, so tests cover it everywhere.
#[cfg(any(target_arch = "aarch64", test))]
#[derive(Clone, Copy)]
pub(super) struct Neon([f64; 2]);

#[cfg(any(target_arch = "aarch64", test))]
impl super::lanes::Lanes for Neon {
    two_lanes!(f64::mul_add);
}
