//! Turns a block's hint into plaintexts.
//!
//! The hints of `STRIDE` columns, end to end, are a polynomial P_i, and P_i s holds their results
//! at the multiples of `SECRET`. With Y = X^`BLOCKS`, the automorphisms g of the images clear all
//! other powers of Y when they are summed. So the sum of Y^i g(P_i s) over i and g holds all of a
//! block's results, and g(s) meets the plaintext g(sum of g^-1(Y)^i P_i). Those inner sums are one
//! Fourier transform, whose twiddles are powers of X.

use std::sync::LazyLock;

use blindkv_ring::Limb;
use blindkv_ring::torus::{Substitution, Torus};

use super::vector::image_levels;
use super::{BLOCKS, HINT_SHIFT, IMAGES, PAGE, SECRET, widen};
use crate::rlwe::EXPONENTS;

/// The hint gives up these bits, so that a sum of `IMAGES` numbers fits in 32.
const HEADROOM: u32 = IMAGES.ilog2() + 1;

/// For each image, its automorphism and the output of the transform that goes with it.
static OUTPUTS: LazyLock<Vec<(Substitution, usize)>> = LazyLock::new(|| {
    let (mut images, mut points) = (vec![1], vec![SECRET]);
    for level in image_levels() {
        images.extend(images.clone().iter().map(|x| x * EXPONENTS[level] % (2 * PAGE)));
        points = points.iter().flat_map(|power| [power / 2, power / 2 + PAGE]).collect();
    }
    let output = |exponent: usize| {
        let output = points.iter().position(|power| power * exponent % (2 * PAGE) == BLOCKS);
        (Substitution::new(exponent, PAGE), output.expect("each image has its point"))
    };
    images.into_iter().map(output).collect()
});

/// One for each image. They are rounded only here, at the end, where it adds least noise.
pub(super) fn plaintexts(torus: &Torus, hint: &[i32]) -> impl Iterator<Item = Limb> {
    let round = |x: i32, bits: u32| x.wrapping_add(1 << (bits - 1)) >> bits;
    let mut sums = torus.vectorized(|| Vec::from_iter(hint.iter().map(|&x| round(x, HEADROOM))));
    transform(torus, sums.as_chunks_mut().0, SECRET);
    OUTPUTS.iter().map(move |(substitution, output)| {
        let (sum, bits) = (&sums.as_chunks::<PAGE>().0[*output], i32::BITS - HEADROOM - HINT_SHIFT);
        substitution.apply(&widen(torus, sum, |x| round(x, bits)))
    })
}

/// Evaluates the polynomial in Z with these n coefficients at the roots of Z^n - X^`power`.
fn transform(torus: &Torus, coefficients: &mut [[i32; PAGE]], power: usize) {
    if coefficients.len() == 1 {
        return;
    }
    let ((lower, upper), shift) = (coefficients.split_at_mut(coefficients.len() / 2), power / 2);
    torus.vectorized(
        #[inline(always)]
        || {
            let mut shifted = [0; PAGE];
            for (a, b) in lower.iter_mut().zip(upper.iter_mut()) {
                shifted[shift..].copy_from_slice(&b[..PAGE - shift]);
                shifted.iter_mut().zip(&b[PAGE - shift..]).for_each(|(to, x)| *to = -x);
                for ((a, b), x) in a.iter_mut().zip(b).zip(&shifted) {
                    (*a, *b) = (*a + x, *a - x);
                }
            }
        },
    );
    transform(torus, lower, shift);
    transform(torus, upper, shift + PAGE);
}
