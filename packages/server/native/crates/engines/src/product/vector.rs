//! The steps of a product that need a client's keys.

use blindkv_ring::Limb;
use blindkv_ring::torus::{SwitchKey, Torus};
use rayon::prelude::*;

use super::{BLOCKS, PAGE, SCALAR_BYTES, SECRET};
use crate::rlwe::{Leaf, Pair, into_pair, substitute};

pub(crate) struct Vector<'a> {
    /// One for each level.
    keys: &'a [SwitchKey],
    pub(super) images: Vec<Pair>,
    /// Each matrix's b in turn.
    pub(super) scalars: Vec<u32>,
}

/// Each of these doubles the images. Packing takes the levels below.
pub(super) fn image_levels() -> impl Iterator<Item = usize> {
    (BLOCKS.ilog2() as usize..SECRET.ilog2() as usize).rev()
}

impl<'a> Vector<'a> {
    /// `secret` has the inner secret in its lowest coefficients. Any bytes are valid scalars.
    pub fn new(torus: &Torus, keys: &'a [SwitchKey], secret: &Leaf, scalars: &[u8]) -> Self {
        // A hint is stored backwards, so its product with s would otherwise land on s's last power.
        let mut images = vec![secret.each_ref().map(|part| shifted(part, 2 * PAGE + 1 - SECRET))];
        for level in image_levels() {
            let more: Vec<_> =
                images.par_iter().map(|x| substitute(torus, keys, level, x)).collect();
            images.extend(more);
        }
        let scalars = scalars.as_chunks::<SCALAR_BYTES>().0.iter();
        Self {
            keys,
            images: images.into_par_iter().map(|image| into_pair(torus, image)).collect(),
            scalars: scalars.map(|&[a, b, c]| u32::from_le_bytes([a, b, c, 0])).collect(),
        }
    }

    /// Interleaves every `BLOCKS`-th coefficient of each block, and drops all others.
    pub(super) fn pack(&self, torus: &Torus, blocks: Vec<Pair>) -> Leaf {
        let mut blocks: Vec<Leaf> =
            blocks.into_iter().map(|x| x.map(|x| torus.inverse(x))).collect();
        for level in (0..BLOCKS.ilog2() as usize).rev() {
            let odd = blocks.split_off(1 << level);
            blocks.iter_mut().zip(odd).for_each(|(even, odd)| self.merge(torus, level, even, &odd));
        }
        blocks.swap_remove(0)
    }

    /// With Y = X^(2^`level`): keeps the even powers of Y, and puts those of `odd` between them.
    fn merge(&self, torus: &Torus, level: usize, even: &mut Leaf, odd: &Leaf) {
        let odd = odd.each_ref().map(|part| shifted(part, 1 << level));
        // Halving first keeps the noise from doubling.
        for (even, odd) in even.iter_mut().zip(&odd) {
            let pairs = even.iter_mut().zip(&odd[..]);
            torus.vectorized(|| pairs.for_each(|(x, y)| *x = fraction(*x - y) / 2.0));
        }
        let image = substitute(torus, self.keys, level, even);
        for ((half, image), odd) in even.iter_mut().zip(&image).zip(&odd) {
            let terms = half.iter_mut().zip(&image[..]).zip(&odd[..]);
            torus.vectorized(|| terms.for_each(|((x, y), z)| *x = fraction(*x + y + fraction(*z))));
        }
    }
}

#[inline(always)]
fn fraction(x: f64) -> f64 {
    x - x.round_ties_even()
}

/// Times X^`power`.
fn shifted(coefficients: &[f64], power: usize) -> Limb {
    let (sign, power) = (if power < PAGE { 1.0 } else { -1.0 }, power % PAGE);
    let (mut product, (kept, wrapped)) = (Limb::zero(PAGE), coefficients.split_at(PAGE - power));
    product[power..].iter_mut().zip(kept).for_each(|(to, x)| *to = sign * x);
    product.iter_mut().zip(wrapped).for_each(|(to, x)| *to = -sign * x);
    product
}
