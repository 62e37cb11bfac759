//! A matrix D of signed bytes times an encrypted vector u. All is modulo 1. Mirrors `product.ts`.
//!
//! The client draws a new secret s and sends b = e - A s + u, as in SimplePIR, where A is public.
//! Then D'u is D'b + H s, up to noise, with the hint H = D'A. The server keeps the hint, and the
//! client also sends s, encrypted under its lasting key. So the server
//!
//! 1. computes D'b in plain integers,
//! 2. takes images of the encrypted s under automorphisms,
//! 3. multiplies them into plaintexts made from H, which gives H s for a block of columns in some
//!    coefficients of a ciphertext, and
//! 4. packs the blocks of a page of columns into one ciphertext, and adds D'b.

mod hint;
mod mask;
mod matrix;
#[cfg(test)]
mod tests;
mod vector;
mod write;

use blindkv_ring::Limb;
use blindkv_ring::torus::{PackedMatrix, Torus};
pub(crate) use matrix::{Earlier, Matrix};
pub(crate) use vector::Vector;
pub(crate) use write::{Patch, Prepared};

use crate::rlwe::{ERROR_VARIANCE, PARAMETERS, product_variance, switch_variance, uniform};

/// Columns whose results fill one ciphertext. It is the ring's degree.
pub(crate) const PAGE: usize = 4096;
/// The inner secret's coefficients. In the ring, they are `STRIDE` apart.
const SECRET: usize = 1024;
const STRIDE: usize = PAGE / SECRET;
const MODULUS_BITS: u32 = 28;
/// What is sent of each scalar of b.
pub(crate) const SCALAR_BYTES: usize = 3;
/// The client encrypts s divided by this power of two.
const SECRET_SHIFT: u32 = 23;

/// More images cost key switches, and save as many again for each page.
const IMAGES: usize = 128;
/// In a page.
const BLOCKS: usize = SECRET / IMAGES;
/// Columns in a block.
const BLOCK: usize = PAGE / BLOCKS;
/// The hint is a multiple of 2^-16 in its plaintexts, since the images add up to `IMAGES` times s.
const HINT_SHIFT: u32 = SECRET_SHIFT - IMAGES.ilog2();
/// A plaintext's coefficient is a sum of `IMAGES` of those.
const HINT_BITS: u32 = HINT_SHIFT + IMAGES.ilog2().div_ceil(2);

/// Several matrices of one size, each with a vector of its own. They share the inner secret.
#[derive(Clone, Copy)]
pub(crate) struct Size {
    pub matrices: usize,
    pub rows: usize,
    /// In each matrix.
    pub pages: usize,
}

impl Size {
    fn blocks(self) -> usize {
        self.matrices * self.pages * BLOCKS
    }

    pub fn bytes(self) -> usize {
        self.blocks() * BLOCK * self.rows
    }

    pub fn plaintexts(self) -> usize {
        self.blocks() * IMAGES
    }

    pub fn key_switches(self) -> usize {
        IMAGES + self.blocks()
    }

    pub fn memory_bytes(self) -> usize {
        let exact = self.blocks() * BLOCK * SECRET * size_of::<i32>();
        self.bytes() + exact + PackedMatrix::bytes_for(PAGE, IMAGES, self.blocks())
    }

    /// Of the noise in a result, modulo 1, for a column whose bytes have this mean square.
    pub fn variance(self, mean_square: f64) -> f64 {
        let fraction = |bits: u32| 0.5f64.powi(bits as i32);
        let error = ERROR_VARIANCE * fraction(2 * MODULUS_BITS);
        // Rounding ties to even adds a little to the variance, and leaves no bias.
        let scalar = error + 1.01 * uniform(fraction(8 * SCALAR_BYTES as u32));
        let secret = SECRET as f64 * ERROR_VARIANCE;
        let rounded_hint = IMAGES as f64 * secret * uniform(fraction(SECRET_SHIFT));
        // On average, an image has passed half of the levels.
        let image = ERROR_VARIANCE + f64::from(IMAGES.ilog2()) / 2.0 * switch_variance();
        let plaintext = IMAGES as f64 * uniform(1.0 / fraction(HINT_SHIFT));
        let outer = IMAGES as f64 * product_variance(image, plaintext, HINT_BITS);
        let prime = PARAMETERS.primes[0] as f64;
        self.rows as f64 * mean_square * scalar + rounded_hint + outer / (prime * prime)
    }
}

/// The coefficient that holds the result for a column of a page. Neighbours share a block, so a
/// short write changes few plaintexts.
fn coefficient_of(column: usize) -> usize {
    column / BLOCK + column % BLOCK / STRIDE * BLOCKS + column % STRIDE * SECRET
}

/// The polynomial with an integer coefficient for each of these numbers.
fn widen<T: Copy>(torus: &Torus, numbers: &[T], integer: impl Fn(T) -> i32) -> Limb {
    let mut limb = Limb::zero(numbers.len());
    torus.vectorized(|| limb.iter_mut().zip(numbers).for_each(|(to, &x)| *to = integer(x).into()));
    limb
}
