//! The vector kernels, and all of the crate's `unsafe`.
//!
//! Each kernel is written once over [`Lanes`](lanes::Lanes) and compiled for every instruction
//! set. `tests` checks each one that the CPU can run against plain integer arithmetic.

// An unsafe function here is pointer arithmetic throughout, and its contract covers all of it.
#![allow(unsafe_code, unsafe_op_in_unsafe_fn)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod byte_lanes;
mod bytes;
mod complex;
mod fft;
mod lanes;
mod limb;
mod matrix;
mod ntt;
mod ntt_tables;
mod pointwise;
mod portable;
mod reals;
mod scan;
#[cfg(test)]
mod tests;
mod two_lanes;

pub use bytes::{ByteMatrix, PANEL, Quad};
pub(crate) use fft::Twiddles;
pub(crate) use lanes::Constants;
pub use limb::Limb;
pub use matrix::{Entry, PackedMatrix};
pub(crate) use ntt_tables::NttTables;
pub use ntt_tables::bit_reverse;
pub use reals::Rows;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    /// AVX-512 with VBMI and VNNI: Ice Lake, Zen 4 and later.
    Avx512,
    Avx2,
    Neon,
    Portable,
}

impl Kernel {
    /// The kernels that this CPU can run, fastest first.
    pub fn supported() -> impl Iterator<Item = Self> {
        [Self::Avx512, Self::Avx2, Self::Neon, Self::Portable]
            .into_iter()
            .filter(|k| k.is_supported())
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Avx512 => "avx512",
            Self::Avx2 => "avx2",
            Self::Neon => "neon",
            Self::Portable => "portable",
        }
    }

    fn is_supported(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        use std::is_x86_feature_detected as has;
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => has!("avx512dq") && has!("avx512vbmi") && has!("avx512vnni"),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => has!("avx2") && has!("fma"),
            Self::Neon => cfg!(any(target_arch = "aarch64", test)),
            _ => self == Self::Portable,
        }
    }
}

/// Runs the body with `L` set to the lanes of a prime or a torus, compiled for their instruction
/// set. Functions that the body calls with lanes must be inlined, to be compiled for it too.
macro_rules! kernel {
    ($owner:expr, $body:expr) => {
        match $owner.kernel {
            #[cfg(target_arch = "x86_64")]
            $crate::Kernel::Avx512 => kernel!(@avx512::Avx512, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::Kernel::Avx2 => kernel!(@avx2::Avx2, $body),
            #[cfg(any(target_arch = "aarch64", test))]
            $crate::Kernel::Neon => kernel!(@two_lanes::Neon, $body),
            _ => kernel!(@portable::Portable, $body),
        }
    };
    (@$module:ident::$lanes:ident, $body:expr) => {{
        type L = $crate::kernels::$module::$lanes;
        L::run(#[inline(always)] move || $body)
    }};
}
use kernel;

/// Repeats a block for each listed value. The compiler does not reliably unroll these loops, and
/// vectors stay in registers only if it does.
macro_rules! unrolled {
    (for $index:ident in [$($value:literal),*] $body:block) => {
        $({
            let $index: usize = $value;
            $body
        })*
    };
}
use unrolled;

/// Repeats a block for each vector of `L` in a line, with its number and its first lane.
macro_rules! for_each_vector {
    ($index:ident, $lane:ident, $body:block) => {
        unrolled!(for $index in [0, 1, 2, 3] {
            let $lane = $index * L::WIDTH;
            if $lane < LINE $body
        })
    };
}
use for_each_vector;
