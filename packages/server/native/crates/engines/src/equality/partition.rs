//! The plaintexts for one ciphertext's worth of slots.

use std::collections::BTreeMap;

use blindkv_ring::{Kernel, Limb, Prime, bit_reverse};
use rayon::prelude::*;

use super::record::{Columns, Record};
use super::{BABY_STEPS, CYCLE, Evaluator, NON_SQUARE, SLOTS};

/// The rows in one rotation cycle, by fingerprint.
#[derive(Default)]
pub(super) struct Cycle {
    pub records: BTreeMap<u64, Record>,
    pub cells: usize,
}

pub(super) struct Partition<E: Evaluator> {
    /// For each pair of chunks: -2 k0, 6 k1 and k0^2 - 3 k1^2.
    pub operands: [[E::Operand; 3]; 2],
    /// Each column comes already rotated by its baby step.
    pub planes: Vec<Vec<E::Column>>,
}

/// SEAL's batching: slot i is the value at root^(3^i), and in the second cycle at its inverse.
pub(super) struct SlotEncoder {
    plain: Prime,
    positions: Vec<usize>,
}

/// The part of a row that is in one slot.
struct Cell<'a> {
    cycle: usize,
    slot: usize,
    fingerprint: u64,
    record: &'a Record,
    first_word: usize,
}

impl SlotEncoder {
    pub fn new(plain_modulus: u64, kernel: Kernel) -> Self {
        let powers =
            std::iter::successors(Some(1), |power| Some(power * 3 % (2 * SLOTS))).take(CYCLE);
        let points = powers.clone().chain(powers.map(|power| 2 * SLOTS - power));
        Self {
            plain: Prime::new(plain_modulus, SLOTS, kernel),
            positions: points.map(|point| bit_reverse(point / 2, SLOTS)).collect(),
        }
    }

    /// The coefficients of the plaintext with `value(cell)` in each cell's slot, rotated left.
    fn encode(&self, cells: &[Cell], rotation: usize, value: impl Fn(&Cell) -> i64) -> Limb {
        let (mut slots, modulus) = (Limb::zero(SLOTS), self.plain.modulus);
        for cell in cells {
            let slot = cell.cycle * CYCLE + (cell.slot + CYCLE - rotation) % CYCLE;
            let residue = value(cell).rem_euclid(modulus.value() as i64) as u64;
            slots[self.positions[slot]] = modulus.centre(residue);
        }
        self.plain.inverse(&slots, 1)
    }

    /// Unused slots hold only zeros, so it does not matter what they match.
    pub fn partition<E: Evaluator>(
        &self,
        evaluator: &E,
        shape: Columns,
        cycles: &[Cycle],
    ) -> Partition<E> {
        let cells = cells(shape, cycles);
        let operands = [0, 2].map(|first| {
            // In slot s, the query rotated by j has chunk s + j.
            let pair = |cell: &Cell| {
                [0, 1].map(|j| {
                    (cell.fingerprint >> ((cell.slot + first + j) % 4 * 16) & 0xffff) as i64
                })
            };
            let terms: [fn([i64; 2]) -> i64; 3] = [
                |[a, _]| -2 * a,
                |[_, b]| 2 * NON_SQUARE as i64 * b,
                |[a, b]| a * a - NON_SQUARE as i64 * b * b,
            ];
            terms.map(|term| evaluator.operand(&self.encode(&cells, 0, |cell| term(pair(cell)))))
        });
        let column = |plane: usize, column: usize| {
            let word =
                |cell: &Cell| cell.record.word(cell.first_word + column * shape.planes + plane);
            evaluator.column(&self.encode(&cells, column % BABY_STEPS, |cell| word(cell).into()))
        };
        let plane = |plane| (0..shape.columns).into_par_iter().map(|c| column(plane, c)).collect();
        Partition { operands, planes: (0..shape.planes).map(plane).collect() }
    }
}

/// Each cell lies one column count to the left of the one before. Column c is rotated left by c,
/// so a row's pieces end up one after another.
fn cells(shape: Columns, cycles: &[Cycle]) -> Vec<Cell<'_>> {
    let mut cells = Vec::new();
    for (cycle, Cycle { records, .. }) in cycles.iter().enumerate() {
        let mut slot = 0;
        for (&fingerprint, record) in records {
            for piece in 0..shape.cells(record.value.len()) {
                let first_word = piece * shape.columns * shape.planes;
                cells.push(Cell { cycle, slot, fingerprint, record, first_word });
                slot = (slot + CYCLE - shape.columns) % CYCLE;
            }
        }
    }
    cells
}
