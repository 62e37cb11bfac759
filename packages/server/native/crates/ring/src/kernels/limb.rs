use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

/// Residues in a cache line. A multiple of every kernel's width.
pub(super) const LINE: usize = 8;

#[repr(align(64))]
struct Line(#[expect(dead_code, reason = "read through pointers")] [f64; LINE]);

/// A polynomial's residues modulo one prime, or its numbers on the torus, aligned for the kernels.
pub struct Limb(Box<[MaybeUninit<Line>]>);

impl Limb {
    /// # Safety
    /// Every residue must be written through [`Limb::pointer`] before the limb is dereferenced.
    pub(super) unsafe fn unwritten(length: usize) -> Self {
        assert!(length.is_multiple_of(LINE));
        Self(Box::new_uninit_slice(length / LINE))
    }

    pub(super) fn pointer(&mut self) -> *mut f64 {
        self.0.as_mut_ptr().cast()
    }

    #[inline]
    pub fn from_fn(length: usize, mut residue: impl FnMut(usize) -> f64) -> Self {
        // SAFETY: the loop writes each of the `length` residues.
        unsafe {
            let mut limb = Self::unwritten(length);
            let pointer = limb.pointer();
            for index in 0..length {
                pointer.add(index).write(residue(index));
            }
            limb
        }
    }

    pub fn zero(length: usize) -> Self {
        Self::from_fn(length, |_| 0.0)
    }
}

impl Clone for Limb {
    fn clone(&self) -> Self {
        Self::from_fn(self.len(), |index| self[index])
    }
}

impl Deref for Limb {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        // SAFETY: lines are arrays of f64 without padding, and all have been written.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len() * LINE) }
    }
}

impl DerefMut for Limb {
    fn deref_mut(&mut self) -> &mut [f64] {
        // SAFETY: as in `deref`, and the limb is borrowed mutably.
        unsafe { std::slice::from_raw_parts_mut(self.pointer(), self.0.len() * LINE) }
    }
}
