//! Polynomials modulo X^N + 1 whose coefficients are real numbers modulo 1.
//!
//! A ciphertext modulo q is one of these once it is divided by q. Its low bits are noise, so its
//! products need not be exact, and a complex FFT in `f64` can stand in for the NTT: no reduction
//! after each step, and about a third of the time.

mod key_switch;
mod substitution;

pub use key_switch::SwitchKey;
pub use substitution::Substitution;

use crate::kernels::Twiddles;
pub use crate::kernels::{Entry, PackedMatrix, Rows};
use crate::{Kernel, Limb};

/// The operations are in `kernels`.
pub struct Torus {
    pub degree: usize,
    pub(crate) kernel: Kernel,
    pub(crate) twiddles: Twiddles,
}

/// A polynomial's values at N/2 complex roots, in an order that depends on the kernel: the real
/// parts, and then the imaginary ones.
pub struct Spectrum(pub(crate) Limb);

impl Torus {
    pub fn new(degree: usize, kernel: Kernel) -> Self {
        Self { degree, kernel: kernel.checked(), twiddles: Twiddles::new(degree) }
    }
}
