//! The distribution of a complex number's magnitude, on a grid from 0 to 1.
//!
//! Magnitudes are rounded up to the grid, and every step is monotone, so every tail is an upper
//! bound.

use std::f64::consts::PI;

const CELLS: usize = 200;
const ANGLES: usize = 24;

/// The chance that the magnitude exceeds each grid point. Past 1, noise never comes back.
pub(crate) struct Tail(Vec<f64>);

fn points() -> impl Iterator<Item = f64> {
    (1..=CELLS).map(|cell| cell as f64 / CELLS as f64)
}

impl Tail {
    /// Of `offset` plus a complex Gaussian.
    pub fn around(offset: f64, variance: f64) -> Self {
        let directions: [_; ANGLES] =
            std::array::from_fn(|angle| (PI * (angle as f64 + 0.5) / ANGLES as f64).sin_cos());
        let beyond = |distance: f64| -distance.max(0.0).powi(2) / variance;
        // In each direction, the Gaussian stops before the disc or runs through it.
        let outside = |radius: f64, (sine, cosine): (f64, f64)| {
            let half_chord = (radius * radius - (offset * sine).powi(2)).max(0.0).sqrt();
            let middle = offset * cosine;
            beyond(middle + half_chord).exp() - beyond(middle - half_chord).exp_m1()
        };
        let tail = |radius| directions.iter().map(|&way| outside(radius, way)).sum::<f64>();
        Self(points().map(|radius| tail(radius) / ANGLES as f64).collect())
    }

    /// Of the larger of `count` magnitudes like this one.
    pub fn largest_of(&self, count: f64) -> Self {
        Self(self.0.iter().map(|chance| (count * chance).min(1.0)).collect())
    }

    pub fn escaped(&self) -> f64 {
        self.0[CELLS - 1]
    }
}

/// y -> y^2 + a complex Gaussian, as the tail that follows from each grid point.
pub(crate) struct Squaring(Vec<Tail>);

impl Squaring {
    pub fn new(variance: f64) -> Self {
        Self(points().map(|magnitude| Tail::around(magnitude * magnitude, variance)).collect())
    }

    pub fn apply(&self, before: &Tail) -> Tail {
        let mut after = vec![before.escaped(); CELLS];
        let mut above = 1.0;
        for (&tail, outcome) in before.0.iter().zip(&self.0) {
            let chance = (above - tail).max(0.0);
            after.iter_mut().zip(&outcome.0).for_each(|(sum, tail)| *sum += chance * tail);
            above = tail;
        }
        Tail(after)
    }
}
