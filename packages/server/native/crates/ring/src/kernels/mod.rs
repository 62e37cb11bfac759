//! The vector kernels, and all of the crate's `unsafe`.
//!
//! Each kernel is written once over [`Lanes`](lanes::Lanes) and compiled for every instruction
//! set. `tests` checks each one that the CPU can run against plain integer arithmetic.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod complex;
mod fft;
mod lanes;
mod limb;
mod matrix;
#[cfg(any(target_arch = "aarch64", test))]
mod neon;
mod ntt;
mod ntt_tables;
mod pointwise;
mod portable;
mod reals;
mod scan;
#[cfg(test)]
mod tests;
mod two_lanes;

pub(crate) use fft::Twiddles;
pub(crate) use lanes::Constants;
pub use limb::Limb;
pub use matrix::{Entry, PackedMatrix};
pub(crate) use ntt_tables::NttTables;
pub use ntt_tables::bit_reverse;
pub use reals::Rows;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    /// AVX-512 with VBMI: Ice Lake, Zen 4 and later.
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

    pub(crate) fn checked(self) -> Self {
        assert!(self.is_supported(), "this CPU cannot run the {} kernel", self.name());
        self
    }

    fn is_supported(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        use std::is_x86_feature_detected as has;
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => has!("avx512dq") && has!("avx512vbmi"),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => has!("avx2") && has!("fma"),
            Self::Neon => cfg!(any(target_arch = "aarch64", test)),
            _ => self == Self::Portable,
        }
    }
}

/// Defines `unsafe fn name(owner, ...)`, which runs the body with `L` set to the lanes of the
/// owner, a prime or a torus. Its constructor has checked that the CPU has them.
macro_rules! kernel {
    ($(#[$doc:meta])* $visibility:vis unsafe fn $name:ident<L>($owner:ident: &$owner_type:ty $(, $argument:ident: $type:ty)* $(,)?) $body:block) => {
        $(#[$doc])*
        $visibility unsafe fn $name($owner: &$owner_type $(, $argument: $type)*) {
            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx512f,avx512dq,avx512vbmi")]
            unsafe fn avx512($owner: &$owner_type $(, $argument: $type)*) {
                type L = $crate::kernels::avx512::Avx512;
                unsafe { $body }
            }
            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx2,fma")]
            unsafe fn avx2($owner: &$owner_type $(, $argument: $type)*) {
                type L = $crate::kernels::avx2::Avx2;
                unsafe { $body }
            }
            type L = $crate::kernels::portable::Portable;
            unsafe {
                match $owner.kernel {
                    #[cfg(target_arch = "x86_64")]
                    $crate::Kernel::Avx512 => avx512($owner $(, $argument)*),
                    #[cfg(target_arch = "x86_64")]
                    $crate::Kernel::Avx2 => avx2($owner $(, $argument)*),
                    #[cfg(any(target_arch = "aarch64", test))]
                    $crate::Kernel::Neon => {
                        type L = $crate::kernels::neon::Neon;
                        $body
                    }
                    _ => $body,
                }
            }
        }
    };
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
