//! Changes to the bytes, and what they do to the hint.

use blindkv_ring::torus::{PANEL, Quad, Torus};
use rayon::prelude::*;

use super::matrix::{Matrix, Page, row_of};
use super::{PAGE, Plaintexts, SECRET};

/// Once one row in so many has changed, the FFT gives a page's hint sooner than the changes do.
const DENSE: usize = 4;
const PANELS: usize = PAGE / PANEL;

/// New bytes for distinct rows of one page.
pub(crate) struct Patch {
    pub matrix: usize,
    pub page: usize,
    pub rows: Vec<(usize, Vec<u8>)>,
}

/// A patch, with its page as that is afterwards.
pub(crate) struct Change {
    /// Among all pages.
    pub page: usize,
    patch: Patch,
    after: Page,
}

impl Matrix {
    /// Does the slow part of a write, while products go on. No other change to its page may be
    /// committed before this one.
    pub fn prepare(&self, torus: &Torus, patch: Patch) -> std::io::Result<Change> {
        let (page, mask) = (self.number(&patch), &self.parts[patch.matrix].1);
        let is_small = patch.rows.len() * DENSE <= self.size.rows;
        let known = self.pages[page].exact.lock().take().filter(|_| is_small);
        let hint = match known {
            Some(hint) => by_panel(hint, |at, x| mask.add(torus, &self.changes(&patch, at), x)),
            None => by_panel(vec![0; PAGE * SECRET], |at, hint| {
                let mut panel = self.panel(&patch, at).to_vec();
                patch.apply(torus, at, &mut panel);
                mask.multiply(torus, &panel, hint);
            }),
        };
        let plaintexts = Plaintexts::new(torus, hint.as_chunks().0, self.size.lanes)?;
        let after = Page { plaintexts: plaintexts.into(), exact: is_small.then_some(hint).into() };
        Ok(Change { page, patch, after })
    }

    pub fn commit(&mut self, torus: &Torus, Change { page, patch, after }: Change) {
        self.pages[page] = after;
        self.apply(torus, &patch);
    }

    /// For a build: both steps in one, with no copy of the bytes.
    pub fn fill(&mut self, torus: &Torus, patch: &Patch) -> std::io::Result<()> {
        self.apply(torus, patch);
        let (page, mask) = (self.number(patch), &self.parts[patch.matrix].1);
        let multiply = |at, hint: &mut [i32]| mask.multiply(torus, self.panel(patch, at), hint);
        let hint = by_panel(vec![0; PAGE * SECRET], multiply);
        self.pages[page] =
            Page::new(Plaintexts::new(torus, hint.as_chunks().0, self.size.lanes)?.into());
        Ok(())
    }

    fn apply(&mut self, torus: &Torus, patch: &Patch) {
        let panels = self.parts[patch.matrix].0.panels_mut().skip(patch.page * PANELS).take(PANELS);
        let panels = Vec::from_iter(panels).into_par_iter();
        panels.enumerate().for_each(|(at, panel)| patch.apply(torus, at, panel));
    }

    /// Of a patch's page, among all pages.
    pub(super) fn number(&self, patch: &Patch) -> usize {
        patch.matrix * self.size.pages + patch.page
    }

    fn panel(&self, patch: &Patch, at: usize) -> &[Quad] {
        self.parts[patch.matrix].0.panel(patch.page * PANELS + at)
    }

    /// The rows that change in one of a patch's panels, and by how much.
    pub(super) fn changes(&self, patch: &Patch, at: usize) -> Vec<(usize, [i16; PANEL])> {
        let changes = patch.rows.iter().filter_map(|(row, bytes)| {
            let (old, new) = (row_of(self.panel(patch, at), *row), bytes.as_chunks().0[at]);
            let change =
                |column: usize| i16::from(new[column] as i8) - i16::from(old[column] as i8);
            (old != new).then(|| (*row, std::array::from_fn(change)))
        });
        changes.collect()
    }
}

/// Updates each panel's share of a page's hint.
fn by_panel(mut hint: Vec<i32>, update: impl Fn(usize, &mut [i32]) + Sync) -> Vec<i32> {
    hint.par_chunks_mut(PANEL * SECRET).enumerate().for_each(|(at, hint)| update(at, hint));
    hint
}

impl Patch {
    /// To one of its panels.
    fn apply(&self, torus: &Torus, at: usize, panel: &mut [Quad]) {
        torus.vectorized(
            #[inline(always)]
            || {
                for (row, bytes) in &self.rows {
                    let (shift, bytes) = (row % 4 * 8, bytes.as_chunks::<PANEL>().0[at]);
                    for (word, byte) in panel[row / 4].iter_mut().zip(bytes) {
                        *word = *word & !(0xff << shift) | u32::from(byte) << shift;
                    }
                }
            },
        );
    }
}
