use super::lanes::Lanes;

/// A vector of complex numbers. In memory, the imaginary parts lie `gap` after the real ones.
#[derive(Clone, Copy)]
pub(super) struct Complex<L> {
    pub re: L,
    pub im: L,
}

impl<L: Lanes> Complex<L> {
    #[inline(always)]
    pub fn splat([re, im]: [f64; 2]) -> Self {
        Self { re: L::splat(re), im: L::splat(im) }
    }

    /// # Safety
    /// As for [`Lanes::load`], at `from` and `gap` further on.
    #[inline(always)]
    pub unsafe fn load(from: *const f64, gap: usize) -> Self {
        Self { re: L::load(from), im: L::load(from.add(gap)) }
    }

    /// # Safety
    /// As for [`Lanes::store`], at `to` and `gap` further on.
    #[inline(always)]
    pub unsafe fn store(self, to: *mut f64, gap: usize) {
        self.re.store(to);
        self.im.store(to.add(gap));
    }

    #[inline(always)]
    pub fn prefetch(at: *const f64, gap: usize) {
        L::prefetch(at.cast());
        L::prefetch(at.wrapping_add(gap).cast());
    }

    #[inline(always)]
    pub fn exchange(self, other: Self, run: usize) -> (Self, Self) {
        let (re, im) = (self.re.exchange(other.re, run), self.im.exchange(other.im, run));
        (Self { re: re.0, im: im.0 }, Self { re: re.1, im: im.1 })
    }

    #[inline(always)]
    pub fn add(self, other: Self) -> Self {
        Self { re: self.re.add(other.re), im: self.im.add(other.im) }
    }

    #[inline(always)]
    pub fn sub(self, other: Self) -> Self {
        Self { re: self.re.sub(other.re), im: self.im.sub(other.im) }
    }

    /// `self + i * other`.
    #[inline(always)]
    pub fn add_turned(self, other: Self) -> Self {
        Self { re: self.re.sub(other.im), im: self.im.add(other.re) }
    }

    /// `self - i * other`.
    #[inline(always)]
    pub fn sub_turned(self, other: Self) -> Self {
        Self { re: self.re.add(other.im), im: self.im.sub(other.re) }
    }

    #[inline(always)]
    pub fn scale(self, factor: L) -> Self {
        Self { re: self.re.mul(factor), im: self.im.mul(factor) }
    }

    #[inline(always)]
    pub fn mul(self, other: Self) -> Self {
        Self {
            re: self.re.mul_sub(other.re, self.im.mul(other.im)),
            im: self.re.mul_add(other.im, self.im.mul(other.re)),
        }
    }

    #[inline(always)]
    pub fn mul_conjugate(self, other: Self) -> Self {
        Self {
            re: self.re.mul_add(other.re, self.im.mul(other.im)),
            im: self.im.mul_sub(other.re, self.re.mul(other.im)),
        }
    }

    /// `self * factor + addend`.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self {
            re: self.im.mul_sub_from(factor.im, self.re.mul_add(factor.re, addend.re)),
            im: self.im.mul_add(factor.re, self.re.mul_add(factor.im, addend.im)),
        }
    }
}
