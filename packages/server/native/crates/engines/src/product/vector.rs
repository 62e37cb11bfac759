//! The steps of a product that need a client's keys.

use blindkv_ring::torus::Torus;
use rayon::prelude::*;

use super::{IMAGE_LEVELS, PAGE, SCALAR_BYTES, STRIDE, SUMS, step_level};
use crate::rlwe::{Leaf, Pair, SwitchKeys, clear, fraction, interleaved, into_pair, shifted};

pub(crate) struct Vector<'a> {
    keys: &'a SwitchKeys,
    pub(super) images: Vec<Pair>,
    /// Each matrix's b in turn.
    pub(super) scalars: Vec<u32>,
}

impl<'a> Vector<'a> {
    /// `secret` has the inner secret in every `STRIDE`-th coefficient. Any bytes are valid scalars.
    pub fn new(torus: &Torus, keys: &'a SwitchKeys, secret: Leaf, scalars: &[u8]) -> Self {
        let secret = clear(torus, keys, STRIDE, secret);
        // A hint is stored backwards, so its product with s would otherwise land on s's last power.
        let mut images = vec![secret.map(|part| shifted(&part, PAGE + STRIDE))];
        for level in IMAGE_LEVELS {
            let more: Vec<_> =
                images.par_iter().map(|x| keys.substitute(torus, level, x)).collect();
            images.extend(more);
        }
        let scalars = scalars.as_chunks::<SCALAR_BYTES>().0.iter();
        Self {
            keys,
            images: images.into_par_iter().map(|image| into_pair(torus, image)).collect(),
            scalars: scalars.map(|&[a, b, c]| u32::from_le_bytes([a, b, c, 0])).collect(),
        }
    }

    /// A ciphertext for each page, from its sums and from its columns' shares of D'b times 2^8.
    pub(super) fn finish(
        &self,
        torus: &Torus,
        sums: Vec<Pair>,
        totals: &[i32],
        lanes: usize,
    ) -> Vec<Leaf> {
        let finish = |(sums, totals): (_, &[i32])| {
            let mut page = self.gather(torus, sums);
            for part in &mut page {
                torus.vectorized(|| part.iter_mut().for_each(|x| *x = fraction(*x)));
            }
            for (column, &total) in totals.iter().enumerate() {
                page[0][interleaved(column, PAGE, lanes)] += f64::from(total) / 2f64.powi(32);
            }
            page
        };
        sums.into_par_iter().chunks(SUMS).zip(totals.par_chunks(PAGE)).map(finish).collect()
    }

    /// Adds up a page's sums, each under its own automorphism, by Horner's rule.
    fn gather(&self, torus: &Torus, mut sums: Vec<Pair>) -> Leaf {
        let last = sums.pop().expect("a page has sums").map(|part| torus.inverse(part));
        let step = |rest, (at, sum)| self.keys.add_image(torus, sum, step_level(at + 1), &rest);
        sums.iter().enumerate().rfold(last, step)
    }
}
