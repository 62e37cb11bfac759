//! Plain Rust, two lanes wide so that the compiler can map it onto NEON.

use super::lanes::{ENTRY_OFFSET, Lanes, PACKED_BYTES, PACKED_SIGN};

#[derive(Clone, Copy)]
pub(super) struct Portable([f64; 2]);

macro_rules! lanewise {
    ($($method:ident($first:ident $(, $argument:ident)*) = $result:expr;)*) => {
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

impl Lanes for Portable {
    const WIDTH: usize = 2;

    lanewise! {
        add(a, b) = a + b;
        sub(a, b) = a - b;
        mul(a, b) = a * b;
        mul_add(a, b, c) = a.mul_add(b, c);
        mul_sub(a, b, c) = a.mul_add(b, -c);
        mul_sub_from(a, b, c) = (-a).mul_add(b, c);
    }

    #[inline(always)]
    fn splat(value: f64) -> Self {
        Self([value; 2])
    }

    #[inline(always)]
    unsafe fn load(from: *const f64) -> Self {
        Self(unsafe { *from.cast() })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut f64) {
        unsafe { *to.cast() = self.0 }
    }

    #[inline(always)]
    unsafe fn load_repeated(from: *const f64, repeat: usize) -> Self {
        Self(unsafe { [*from, *from.add(1 / repeat)] })
    }

    #[inline(always)]
    fn exchange(self, other: Self, _run: usize) -> (Self, Self) {
        (Self([self.0[0], other.0[0]]), Self([self.0[1], other.0[1]]))
    }

    #[inline(always)]
    unsafe fn scan_entries(from: *const u8) -> Self {
        Self([0, 1].map(|lane| {
            let word = i64::from_le_bytes(unsafe { *from.add(lane * PACKED_BYTES).cast() });
            f64::from_bits((word & (2 * PACKED_SIGN - 1)) as u64 ^ ENTRY_OFFSET.to_bits())
        }))
    }
}
