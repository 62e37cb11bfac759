//! What a sealed table shows of its values' lengths: a few widths, and a rough count for each.

use std::collections::BTreeMap;

/// `(value length, rows)`.
pub type Lengths = [(usize, usize)];

const MAX_WIDTHS: usize = 4;
/// Padding of this many bytes in a whole table adds nothing noticeable to a lookup.
const FREE_BYTES: usize = 1 << 20;

/// Rounds up to `bits` significant bits.
fn round_up(number: usize, bits: u32) -> usize {
    number.next_multiple_of(1 << (number | 1).ilog2().saturating_sub(bits - 1))
}

/// How many rows of a width a table shows, dummies included, when it really has `rows`.
pub fn padded_count(rows: usize, width: usize) -> usize {
    let step = (FREE_BYTES / 16 / width).clamp(1, 64);
    round_up(rows.max(1).next_multiple_of(step), 7)
}

/// The lengths to which values are padded, in rising order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Widths(pub Vec<usize>);

impl Widths {
    /// The index of the narrowest width that holds a value.
    pub fn class_of(&self, length: usize) -> Option<usize> {
        self.0.iter().position(|&width| length <= width)
    }

    /// Rows for each width, or nothing if some value is too long.
    pub fn counts(&self, lengths: &Lengths) -> Option<Vec<usize>> {
        let mut counts = vec![0; self.0.len()];
        for &(length, rows) in lengths {
            counts[self.class_of(length)?] += rows;
        }
        Some(counts)
    }

    fn bytes(&self, lengths: &Lengths) -> usize {
        let total = |counts: Vec<_>| counts.iter().zip(&self.0).map(|(rows, w)| rows * w).sum();
        self.counts(lengths).map_or(usize::MAX, total)
    }

    fn with(&self, width: usize) -> Self {
        let mut widths = [self.0.as_slice(), &[width]].concat();
        widths.sort_unstable();
        Self(widths)
    }

    /// One width for every row, and more only where each saves a quarter of the table.
    fn fresh(lengths: &Lengths) -> Self {
        let rows: usize = lengths.iter().map(|&(_, rows)| rows).sum();
        let narrowest = (FREE_BYTES / rows.next_power_of_two()).clamp(16, 256);
        let mut rounded = BTreeMap::new();
        for &(length, rows) in lengths {
            *rounded.entry(round_up(length.max(narrowest), 4)).or_default() += rows;
        }
        let rounded: Vec<_> = rounded.into_iter().collect();
        let mut widths = Self(vec![rounded.last().map_or(narrowest, |&(width, _)| width)]);
        while widths.0.len() < MAX_WIDTHS {
            let bytes = widths.bytes(&rounded);
            let best = rounded
                .iter()
                .map(|&(width, _)| widths.with(width))
                .min_by_key(|candidate| candidate.bytes(&rounded));
            match best {
                Some(best) if bytes - best.bytes(&rounded) > FREE_BYTES.max(bytes / 4) => {
                    widths = best;
                }
                _ => break,
            }
        }
        widths
    }

    /// The next epoch's widths. Everyone sees a change of widths, so they change only when a value
    /// outgrows them or they double the table.
    pub fn next(self, lengths: &Lengths) -> Self {
        let fresh = Self::fresh(lengths);
        let keep = self.bytes(lengths) <= 2 * fresh.bytes(lengths) + FREE_BYTES;
        if keep && !self.0.is_empty() { self } else { fresh }
    }
}
