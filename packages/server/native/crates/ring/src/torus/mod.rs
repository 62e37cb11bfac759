//! Polynomials modulo X^N + 1 whose coefficients are real numbers modulo 1.
//!
//! A ciphertext modulo q is one of these once it is divided by q. Its low bits are noise, so its
//! products need not be exact, and a complex FFT in `f64` can stand in for the NTT: no reduction
//! after each step, and about a third of the time.

mod key_switch;

pub use key_switch::{CoarseKey, SwitchKey};

use crate::kernels::Twiddles;
pub use crate::kernels::{ByteMatrix, Entry, PANEL, PackedMatrix, Quad, Rows};
use crate::{Kernel, Limb};

/// The operations are in `kernels`.
pub struct Torus {
    /// The kernels trust it to match the twiddles.
    pub(crate) degree: usize,
    pub(crate) kernel: Kernel,
    pub(crate) twiddles: Twiddles,
}

/// A polynomial's values at N/2 complex roots, in an order that depends on the kernel: the real
/// parts, and then the imaginary ones.
pub struct Spectrum(pub(crate) Limb);

impl Torus {
    pub fn new(degree: usize, kernel: Kernel) -> Self {
        Self { degree, kernel, twiddles: Twiddles::new(degree) }
    }
}

/// The map X -> X^k, on coefficients.
pub struct Substitution {
    /// The inverse of k modulo 2N: the coefficient of X^i comes from X^(i * inverse).
    inverse: usize,
    degree: usize,
}

impl Substitution {
    pub fn new(exponent: usize, degree: usize) -> Self {
        assert!(degree.is_power_of_two());
        let inverse = (0..2 * degree).find(|inverse| inverse * exponent % (2 * degree) == 1);
        Self { inverse: inverse.expect("the exponent is odd"), degree }
    }

    pub fn apply(&self, coefficients: &[f64]) -> Limb {
        let Self { inverse, degree } = *self;
        let (coefficients, degree_bits) = (&coefficients[..degree], degree.ilog2());
        Limb::from_fn(degree, |position| {
            let power = position * inverse;
            // X^N = -1.
            let sign = ((power >> degree_bits) as u64) << 63;
            f64::from_bits(coefficients[power & (degree - 1)].to_bits() ^ sign)
        })
    }
}
