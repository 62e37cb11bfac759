//! Keeps some coefficients of a plaintext, and puts zeros or those of another between them.
//!
//! Adding a level's image doubles the even powers of X^(2^level) and cancels the odd ones. Halving
//! first keeps the noise from doubling. It spoils all other powers, so the levels go from high to
//! low, and each mends what the last one spoilt.

use blindkv_ring::Limb;
use blindkv_ring::torus::Torus;

use super::{Leaf, SwitchKeys, fraction, shifted, switch_variance, switches};

/// With Y = X^(2^`level`): keeps the even powers of Y, and puts those of `odd` between them.
pub(crate) fn merge(
    torus: &Torus,
    keys: &SwitchKeys,
    level: usize,
    mut even: Leaf,
    odd: &Leaf,
) -> Leaf {
    let odd = odd.each_ref().map(|part| shifted(part, 1 << level));
    for (even, odd) in even.iter_mut().zip(&odd) {
        let pairs = even.iter_mut().zip(&odd[..]);
        torus.vectorized(|| pairs.for_each(|(x, y)| *x = fraction(*x - y) / 2.0));
    }
    let image = keys.substitute(torus, level, &even);
    for ((half, image), odd) in even.iter_mut().zip(&image).zip(&odd) {
        let terms = half.iter_mut().zip(&image[..]).zip(&odd[..]);
        torus.vectorized(|| terms.for_each(|((x, y), z)| *x = fraction(*x + y + fraction(*z))));
    }
    even
}

/// Keeps every `spread`-th coefficient, and makes the others zero.
pub(crate) fn clear(torus: &Torus, keys: &SwitchKeys, spread: usize, x: Leaf) -> Leaf {
    let zero = x.each_ref().map(|part| Limb::zero(part.len()));
    levels(spread).rev().fold(x, |x, level| merge(torus, keys, level, x, &zero))
}

pub(crate) fn clearing_switches(spread: usize) -> usize {
    levels(spread).map(switches).sum()
}

/// Of the noise that [`clear`] adds to the average coefficient. A level's stays in one of 2^level.
pub(crate) fn cleared_variance(spread: usize) -> f64 {
    let share = |level| switches(level) as f64 / f64::from(1 << level);
    levels(spread).map(share).sum::<f64>() * switch_variance()
}

fn levels(spread: usize) -> std::ops::Range<usize> {
    0..spread.ilog2() as usize
}
