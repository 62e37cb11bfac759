//! The scan multiplies with IFMA, on integers that travel in the same registers as the floats.

use std::arch::x86_64::*;

use super::lanes::{Constants, ENTRY_OFFSET, Lanes, PACKED_BYTES, PACKED_SIGN, Sum, intrinsics};

#[derive(Clone, Copy)]
pub(super) struct Avx512(__m512d);

impl Avx512 {
    #[inline(always)]
    fn from_bits(bits: __m512i) -> Self {
        Self(unsafe { _mm512_castsi512_pd(bits) })
    }

    #[inline(always)]
    fn bits(self) -> __m512i {
        unsafe { _mm512_castpd_si512(self.0) }
    }
}

#[inline(always)]
fn indices(index: impl Fn(usize) -> usize) -> __m512i {
    let lanes: [usize; 8] = std::array::from_fn(index);
    unsafe { _mm512_loadu_si512(lanes.as_ptr().cast()) }
}

impl Lanes for Avx512 {
    const WIDTH: usize = 8;

    intrinsics! {
        _mm512_set1_pd, _mm512_loadu_pd, _mm512_storeu_pd;
        add(other) = _mm512_add_pd;
        sub(other) = _mm512_sub_pd;
        mul(other) = _mm512_mul_pd;
        mul_add(factor, addend) = _mm512_fmadd_pd;
        mul_sub(factor, subtrahend) = _mm512_fmsub_pd;
        mul_sub_from(factor, minuend) = _mm512_fnmadd_pd;
    }

    #[inline(always)]
    unsafe fn load_repeated(from: *const f64, repeat: usize) -> Self {
        Self(unsafe { _mm512_permutexvar_pd(indices(|lane| lane / repeat), Self::load(from).0) })
    }

    #[inline(always)]
    fn exchange(self, other: Self, run: usize) -> (Self, Self) {
        // Indices from 8 on are lanes of `other`.
        let first = |lane: usize| if lane & run == 0 { lane } else { 8 + lane - run };
        unsafe {
            (
                Self(_mm512_permutex2var_pd(self.0, indices(first), other.0)),
                Self(_mm512_permutex2var_pd(self.0, indices(|lane| first(lane) + run), other.0)),
            )
        }
    }

    #[inline(always)]
    unsafe fn scan_entries(from: *const u8) -> Self {
        let spread = indices(|lane| 0x0504_0302_0100 + lane * PACKED_BYTES * 0x0101_0101_0101);
        unsafe {
            let bytes = _mm512_loadu_si512(from.cast());
            let packed = _mm512_maskz_permutexvar_epi8(0x3f3f_3f3f_3f3f_3f3f, spread, bytes);
            Self::from_bits(_mm512_xor_si512(packed, Self::splat(ENTRY_OFFSET).bits()))
        }
    }

    /// IFMA reads only the mantissa, as an unsigned number. Twice the prime keeps sums positive.
    #[inline(always)]
    fn scan_operand(self, constants: &Constants<Self>) -> Self {
        let shift = constants.prime.mul_sub(Self::splat(2.0), Self::splat(PACKED_SIGN as f64));
        Self::from_bits(unsafe { _mm512_cvttpd_epi64(self.add(shift).0) })
    }

    #[inline(always)]
    fn scan_start(_constants: &Constants<Self>) -> Sum<Self> {
        Sum { high: Self::splat(0.0), low: Self::splat(0.0) }
    }

    #[inline(always)]
    fn scan_add(sum: Sum<Self>, entries: [Self; 2], operands: [Self; 2]) -> Sum<Self> {
        unsafe {
            let a = _mm512_add_epi64(entries[0].bits(), operands[0].bits());
            let b = _mm512_add_epi64(entries[1].bits(), operands[1].bits());
            Sum {
                high: Self::from_bits(_mm512_madd52hi_epu64(sum.high.bits(), a, b)),
                low: Self::from_bits(_mm512_madd52lo_epu64(sum.low.bits(), a, b)),
            }
        }
    }

    #[inline(always)]
    fn scan_finish(sum: Sum<Self>, carry: Self, constants: &Constants<Self>) -> Self {
        unsafe {
            let high = _mm512_add_epi64(sum.high.bits(), _mm512_srli_epi64::<52>(sum.low.bits()));
            let low = _mm512_and_si512(sum.low.bits(), _mm512_set1_epi64((1 << 52) - 1));
            let (high, low) = (Self(_mm512_cvtepi64_pd(high)), Self(_mm512_cvtepi64_pd(low)));
            high.mul_mod(constants.word, constants).add(low.add(carry.reduce(constants)))
        }
    }
}
