//! The public matrix A, and a panel's share of the hint.
//!
//! Each `PAGE` rows of A are one polynomial a, and their part of A s is a(X) s(X^4). A row of A and
//! a column's hint are kept in units of 2^-32, with the factor of s's last coefficient first.

use blindkv_ring::Limb;
use blindkv_ring::torus::{PANEL, Quad, Rows, Torus};

use super::{MODULUS_BITS, PAGE, SECRET, STRIDE, widen};

const SPARE_BITS: u32 = i32::BITS - MODULUS_BITS;
/// Columns and numbers whose sums stay in registers.
const TILE: (usize, usize) = (4, 16);

pub(super) struct Mask {
    /// For each polynomial and each remainder of a row: every `STRIDE`-th coefficient, first
    /// negated and then as it is. A row is a window on one of these.
    strands: Vec<Vec<i32>>,
    /// Each a(1/X).
    spectra: Rows,
}

impl Mask {
    pub fn stream(seed: &[u8]) -> blake3::OutputReader {
        blake3::Hasher::new_derive_key("blindkv product").update(seed).finalize_xof()
    }

    pub fn new(torus: &Torus, stream: &mut blake3::OutputReader, rows: usize) -> Self {
        let (mut strands, mut spectra) = (Vec::new(), Vec::new());
        for _ in 0..rows.div_ceil(PAGE) {
            let mut words = [[0; 4]; PAGE];
            stream.fill(words.as_flattened_mut());
            let a = words.map(|word| i32::from_le_bytes(word) >> SPARE_BITS);
            for remainder in 0..STRIDE {
                let strand = a[remainder..].iter().step_by(STRIDE).map(|x| x << SPARE_BITS);
                strands.push(strand.clone().map(i32::wrapping_neg).chain(strand).collect());
            }
            let reversed =
                Limb::from_fn(PAGE, |at| if at == 0 { a[0] } else { -a[PAGE - at] }.into());
            spectra.push([reversed.clone(), reversed].map(|x| torus.forward(x)));
        }
        Self { strands, spectra: Rows::new(&spectra) }
    }

    fn row(&self, row: usize) -> &[i32] {
        &self.strands[row / PAGE * STRIDE + row % STRIDE][row % PAGE / STRIDE + 1..][..SECRET]
    }

    /// The hint of a column with these weights in these rows.
    pub fn combine(
        &self,
        torus: &Torus,
        terms: impl Iterator<Item = (usize, u32)>,
    ) -> [i32; SECRET] {
        let mut hint = [0i32; SECRET];
        for (row, weight) in terms {
            let add =
                |(sum, x): (&mut i32, &i32)| *sum = sum.wrapping_add(x.wrapping_mul(weight as i32));
            torus.vectorized(|| hint.iter_mut().zip(self.row(row)).for_each(add));
        }
        hint
    }

    /// Computes a panel's hint afresh, through the FFT. It is exact.
    pub fn multiply(&self, torus: &Torus, panel: &[Quad], hint: &mut [i32]) {
        for (column, hint) in hint.as_chunks_mut::<SECRET>().0.iter_mut().enumerate() {
            let transform = |quads: &[Quad]| {
                let mut bytes = [[0; 4]; PAGE / 4];
                bytes.iter_mut().zip(quads).for_each(|(x, quad)| *x = quad[column].to_le_bytes());
                torus.forward(widen(torus, bytes.as_flattened(), |byte| (byte as i8).into()))
            };
            let factors: Vec<_> = panel.chunks(PAGE / 4).map(transform).collect();
            let [sums, _] = torus.dot(&factors, &self.spectra, None);
            for (number, sum) in
                hint.iter_mut().rev().zip(torus.inverse(sums).as_chunks::<STRIDE>().0)
            {
                // The low bits of a float near 1.5 * 2^52 are the nearest integer.
                *number = ((sum[0] + (3u64 << 51) as f64).to_bits() as i32) << SPARE_BITS;
            }
        }
    }

    /// Adds to a panel's hint what these changes to its rows add.
    pub fn add(&self, torus: &Torus, changes: &[(usize, [i16; PANEL])], hint: &mut [i32]) {
        for (tile, hint) in hint.as_chunks_mut::<{ TILE.0 * SECRET }>().0.iter_mut().enumerate() {
            let terms = changes.iter().filter_map(|(row, change)| {
                let factors = change.as_chunks::<{ TILE.0 }>().0[tile].map(i32::from);
                (factors != [0; TILE.0]).then(|| (self.row(*row).as_chunks().0, factors))
            });
            let terms: Vec<_> = terms.collect();
            if terms.is_empty() {
                continue;
            }
            torus.vectorized(
                #[inline(always)]
                || add_terms(&terms, hint),
            );
        }
    }
}

#[inline(always)]
fn add_terms(terms: &[(&[[i32; TILE.1]], [i32; TILE.0])], hint: &mut [i32]) {
    let (hint, runs) = (hint.as_chunks_mut::<{ TILE.1 }>().0, SECRET / TILE.1);
    for run in 0..runs {
        let mut sums: [_; TILE.0] = std::array::from_fn(|column| hint[column * runs + run]);
        for (row, factors) in terms {
            let numbers = row[run];
            for (sums, factor) in sums.iter_mut().zip(factors) {
                for (sum, number) in sums.iter_mut().zip(&numbers) {
                    *sum = sum.wrapping_add(number.wrapping_mul(*factor));
                }
            }
        }
        (0..TILE.0).for_each(|column| hint[column * runs + run] = sums[column]);
    }
}
