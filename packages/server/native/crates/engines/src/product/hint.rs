//! Turns a page's hint into plaintexts.
//!
//! With Z = X^4, a column's result is the constant term of h(Z) s(Z). That is the mean of g(h s)
//! over the 1024 automorphisms g of Z. The result at X^j Z^c comes from h_jc, so g(s) meets the sum
//! over j of X^j g(F_j), where F_j is the sum over c of g^-1(Z)^c h_jc. For all g at once, that is
//! a Fourier transform whose twiddles are powers of Z.
//!
//! Each g is an image's automorphism followed by a sum's. The latter comes after the product, so
//! the plaintext has it undone.

use std::sync::LazyLock;

use blindkv_ring::Limb;
use blindkv_ring::torus::{PackedMatrix, Torus};
use rayon::prelude::*;

use super::{
    HINT_BITS, HINT_SHIFT, IMAGE_LEVELS, IMAGES, PAGE, SECRET, STRIDE, SUMMED_BITS, SUMS,
    step_level, widen,
};
use crate::rlwe::{exponent, interleaved};

/// A polynomial in Z.
type Row = [i32; SECRET];

/// A row for each image, and a column for each sum.
pub(crate) struct Plaintexts(pub(super) PackedMatrix);

/// How one plaintext comes from the transforms.
struct Recipe {
    output: usize,
    /// The inverses of the image's exponent and of the sum's.
    image: usize,
    sum: usize,
}

/// By sum and image.
static RECIPES: LazyLock<Vec<Recipe>> = LazyLock::new(|| {
    let times = |a: usize, b: usize| a * b % (2 * PAGE);
    let inverse = |x| (1..2 * PAGE).step_by(2).find(|&y| times(x, y) == 1).expect("it is odd");
    let (mut images, mut sums, mut points) = (vec![1], vec![1], vec![SECRET]);
    for level in IMAGE_LEVELS {
        images.extend(images.clone().iter().map(|&x| times(x, inverse(exponent(level)))));
    }
    (1..SUMS).for_each(|at| sums.push(times(sums[at - 1], inverse(exponent(step_level(at))))));
    while points.len() < SECRET {
        points = points.iter().flat_map(|power| [power / 2, power / 2 + SECRET]).collect();
    }
    let recipe = |sum: usize, image: usize| {
        let output = points.iter().position(|&power| power == sum * image % (2 * SECRET));
        Recipe { output: output.expect("every odd power is a point"), image, sum }
    };
    sums.iter()
        .flat_map(|&sum| images.iter().map(move |&image| (sum, image)))
        .map(|(sum, image)| recipe(sum, image))
        .collect()
});

impl Plaintexts {
    pub const BYTES: usize = PackedMatrix::bytes_for(PAGE, IMAGES, SUMS);

    /// For a hint of zeros.
    pub(super) fn zero() -> std::io::Result<Self> {
        PackedMatrix::new(PAGE, IMAGES, SUMS, HINT_BITS).map(Self)
    }

    /// `hint` has a row for each column of the page.
    pub(super) fn new(torus: &Torus, hint: &[Row], lanes: usize) -> std::io::Result<Self> {
        let mut columns = vec![0; PAGE];
        (0..PAGE).for_each(|column| columns[interleaved(column, PAGE, lanes)] = column);
        let transformed = |remainder: usize| {
            let own = columns[remainder..].iter().step_by(STRIDE);
            let mut rows = Vec::with_capacity(SECRET * SECRET);
            for &column in own {
                let coarse = hint[column].iter().map(|&x| round(x, i32::BITS - SUMMED_BITS));
                torus.vectorized(|| rows.extend(coarse));
            }
            transform(torus, rows.as_chunks_mut().0, SECRET);
            rows
        };
        let transforms: Vec<_> = (0..STRIDE).into_par_iter().map(transformed).collect();
        let Self(mut matrix) = Self::zero()?;
        for (sum, recipes) in RECIPES.chunks(IMAGES).enumerate() {
            let entry = |(image, recipe): (_, &Recipe)| {
                matrix.entry(torus, image, sum, recipe.plaintext(torus, &transforms))
            };
            let entries = recipes.par_iter().enumerate().map(entry).collect();
            matrix.write(torus, entries);
        }
        Ok(Self(matrix))
    }
}

impl Recipe {
    /// It is rounded only here, at the end, where that adds least noise.
    fn plaintext(&self, torus: &Torus, transforms: &[Vec<i32>]) -> Limb {
        // By the remainder of a power of X: the output with its negation, and where it starts.
        let (mut signed, mut firsts) = ([[[0; SECRET]; 2]; STRIDE], [0; STRIDE]);
        for (remainder, transform) in transforms.iter().enumerate() {
            let start = remainder * self.sum % (2 * PAGE);
            firsts[start % STRIDE] = (2 * SECRET - start / STRIDE) * self.image;
            let [plus, minus] = &mut signed[start % STRIDE];
            let terms =
                plus.iter_mut().zip(minus).zip(&transform[self.output * SECRET..][..SECRET]);
            torus.vectorized(|| {
                for ((plus, minus), &x) in terms {
                    *plus = round(x, SUMMED_BITS - HINT_SHIFT);
                    *minus = -*plus;
                }
            });
        }
        let mut integers = [[0; STRIDE]; SECRET];
        for (at, run) in integers.iter_mut().enumerate() {
            let source = |x: usize| (firsts[x] + at * self.image) % (2 * SECRET);
            *run = std::array::from_fn(|x| signed[x].as_flattened()[source(x)]);
        }
        widen(torus, integers.as_flattened(), |x| x)
    }
}

#[inline(always)]
fn round(x: i32, bits: u32) -> i32 {
    x.wrapping_add(1 << (bits - 1)) >> bits
}

/// Evaluates the polynomial in W with these n coefficients at the roots of W^n - Z^`power`.
fn transform(torus: &Torus, coefficients: &mut [Row], power: usize) {
    if coefficients.len() == 1 {
        return;
    }
    let ((lower, upper), shift) = (coefficients.split_at_mut(coefficients.len() / 2), power / 2);
    torus.vectorized(
        #[inline(always)]
        || {
            let mut shifted = [0; SECRET];
            for (a, b) in lower.iter_mut().zip(upper.iter_mut()) {
                shifted[shift..].copy_from_slice(&b[..SECRET - shift]);
                let wrapped = shifted.iter_mut().zip(&b[SECRET - shift..]);
                wrapped.for_each(|(to, x)| *to = x.wrapping_neg());
                for ((a, b), &x) in a.iter_mut().zip(b).zip(&shifted) {
                    (*a, *b) = (a.wrapping_add(x), a.wrapping_sub(x));
                }
            }
        },
    );
    transform(torus, lower, shift);
    transform(torus, upper, shift + SECRET);
}
