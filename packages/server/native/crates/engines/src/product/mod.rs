//! A matrix D of signed bytes times an encrypted vector u. All is modulo 1. Mirrors `product.ts`.
//!
//! The client draws a new secret s and sends b = e - A s + u, as in SimplePIR, where A is public.
//! Then D'u is D'b + H s, up to noise, with the hint H = D'A. The server keeps the hint, and the
//! client also sends s, encrypted under its lasting key. So the server
//!
//! 1. computes D'b in plain integers,
//! 2. takes images of the encrypted s under automorphisms,
//! 3. multiplies them into plaintexts made from H, which gives a few sums for a page of columns, and
//! 4. adds up images of those sums, which leaves the page's H s in one ciphertext, and adds D'b.

mod hint;
mod mask;
mod matrix;
mod sparse;
#[cfg(test)]
mod tests;
mod vector;
mod write;

use blindkv_ring::Limb;
use blindkv_ring::torus::Torus;
pub(crate) use hint::Plaintexts;
pub(crate) use matrix::{Earlier, Matrix};
pub(crate) use sparse::{Entry, SparsePage, row_and_weight};
pub(crate) use vector::Vector;
pub(crate) use write::{Change, Patch};

use crate::rlwe::{
    COARSE_LEVELS, ERROR_VARIANCE, PARAMETERS, cleared_variance, clearing_switches,
    product_variance, switch_variance, switches, uniform,
};

/// Columns whose results fill one ciphertext. It is the ring's degree.
pub(crate) const PAGE: usize = 4096;
/// The inner secret's coefficients. In the ring, they are `STRIDE` apart.
const SECRET: usize = 1024;
pub(crate) const STRIDE: usize = PAGE / SECRET;
const MODULUS_BITS: u32 = 28;
/// What is sent of each scalar of b.
pub(crate) const SCALAR_BYTES: usize = 3;
/// The client encrypts s divided by this power of two.
const SECRET_SHIFT: u32 = 24;

/// Each doubles the images of s. The first is done once, so it is the one that takes two switches.
const IMAGE_LEVELS: [usize; 6] = [3, 2, 4, 5, 6, 7];
const IMAGES: usize = 1 << IMAGE_LEVELS.len();
/// For a page.
const SUMS: usize = SECRET / IMAGES;
/// The hint is a multiple of 2^-14 in its plaintexts, since all images add up to `SECRET` times s.
const HINT_SHIFT: u32 = SECRET_SHIFT - SECRET.ilog2();
/// A plaintext's coefficient is a sum of `SECRET` of those.
const HINT_BITS: u32 = HINT_SHIFT + SECRET.ilog2() / 2;
/// Bits of the hint that go into that sum. Then 32 bits hold it modulo 2^`SECRET_SHIFT`.
const SUMMED_BITS: u32 = HINT_SHIFT + i32::BITS - SECRET_SHIFT;

/// The automorphism that leads from a sum to the one before it.
fn step_level(sum: usize) -> usize {
    COARSE_LEVELS[usize::from(sum == SUMS / 2)]
}

/// Several matrices of one size, each with a vector of its own. They share the inner secret.
#[derive(Clone, Copy)]
pub(crate) struct Size {
    pub matrices: usize,
    pub rows: usize,
    /// In each matrix.
    pub pages: usize,
    /// A page's columns are cut into so many runs, whose results are interleaved.
    pub lanes: usize,
}

impl Size {
    pub fn all_pages(self) -> usize {
        self.matrices * self.pages
    }

    pub fn bytes(self) -> usize {
        self.all_pages() * PAGE * self.rows
    }

    pub fn plaintexts(self) -> usize {
        self.all_pages() * SECRET
    }

    /// A coarse one counts as a third.
    pub fn key_switches(self) -> usize {
        clearing_switches(STRIDE) + IMAGES + self.all_pages() * SUMS / 3
    }

    /// Once every page has been written to.
    pub fn memory_bytes(self) -> usize {
        let exact = PAGE * SECRET * size_of::<i32>();
        self.bytes() + self.all_pages() * (exact + Plaintexts::BYTES)
    }

    /// Of the noise in a result, modulo 1, for a column whose bytes have this mean square.
    pub fn variance(self, mean_square: f64) -> f64 {
        let fraction = |bits: u32| 0.5f64.powi(bits as i32);
        let error = ERROR_VARIANCE * fraction(2 * MODULUS_BITS);
        // Rounding ties to even adds a little to the variance, and leaves no bias.
        let scalar = error + 1.01 * uniform(fraction(8 * SCALAR_BYTES as u32));
        let secret = SECRET as f64 * ERROR_VARIANCE;
        let steps = [fraction(SUMMED_BITS), fraction(SECRET_SHIFT)].map(uniform);
        let rounded_hint = secret * (steps[0] + SECRET as f64 * steps[1]);
        // On average, an image has passed half of the levels.
        let passed = IMAGE_LEVELS.map(switches).iter().sum::<usize>() as f64 / 2.0;
        let image = cleared_variance(STRIDE) + passed * switch_variance();
        let plaintext = SECRET as f64 * uniform(1.0 / fraction(HINT_SHIFT));
        // The coarse key switches add less than a hundredth of this.
        let outer = 1.01 * SECRET as f64 * product_variance(image, plaintext, HINT_BITS);
        let prime = PARAMETERS.primes[0] as f64;
        self.rows as f64 * mean_square * scalar + rounded_hint + outer / (prime * prime)
    }
}

/// The polynomial with an integer coefficient for each of these numbers.
fn widen<T: Copy>(torus: &Torus, numbers: &[T], integer: impl Fn(T) -> i32) -> Limb {
    let mut limb = Limb::zero(numbers.len());
    torus.vectorized(|| limb.iter_mut().zip(numbers).for_each(|(to, &x)| *to = integer(x).into()));
    limb
}
