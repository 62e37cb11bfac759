use std::arch::x86_64::*;

use super::lanes::{Lanes, PACKED_BYTES, intrinsics};

#[derive(Clone, Copy)]
pub(super) struct Avx512(__m512d);

#[inline(always)]
fn indices(index: impl Fn(usize) -> usize) -> __m512i {
    let lanes: [usize; 8] = std::array::from_fn(index);
    // SAFETY: any 64 bytes are a vector.
    unsafe { std::mem::transmute(lanes) }
}

impl Lanes for Avx512 {
    const WIDTH: usize = 8;

    intrinsics! {
        Avx512 = "avx512f,avx512dq,avx512vbmi,avx512vnni";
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
        Self(_mm512_permutexvar_pd(indices(|lane| lane / repeat), Self::load(from).0))
    }

    #[inline(always)]
    fn exchange(self, other: Self, run: usize) -> (Self, Self) {
        // Indices from 8 on are lanes of `other`.
        let first = |lane: usize| if lane & run == 0 { lane } else { 8 + lane - run };
        // SAFETY: `run` has checked the CPU.
        unsafe {
            (
                Self(_mm512_permutex2var_pd(self.0, indices(first), other.0)),
                Self(_mm512_permutex2var_pd(self.0, indices(|lane| first(lane) + run), other.0)),
            )
        }
    }

    #[inline(always)]
    unsafe fn load_packed(from: *const u8) -> Self {
        let spread =
            indices(|lane| 0x0504_0302_0100_0000 + lane * PACKED_BYTES * 0x0101_0101_0101_0000);
        let bytes = _mm512_loadu_si512(from.cast());
        let integers = _mm512_maskz_permutexvar_epi8(0xfcfc_fcfc_fcfc_fcfc, spread, bytes);
        Self(_mm512_cvtepi64_pd(integers))
    }
}
