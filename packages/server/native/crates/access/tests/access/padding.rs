use blindkv_access::grants::{Census, Widths, sealed_lengths};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

fn sealed_bytes(stored: &[(usize, usize)]) -> usize {
    let sealed = sealed_lengths(Census::default(), Widths::default(), stored, 1);
    sealed.iter().map(|(length, rows)| length * rows).sum()
}

#[test]
fn equal_values_cost_29_bytes_each() {
    assert_eq!(sealed_bytes(&[(256, 1 << 20)]), 285 << 20);
}

#[test]
fn one_long_value_does_not_multiply_a_table() {
    let short = (100, 1 << 20);
    assert!(sealed_bytes(&[short, (1 << 20, 1)]) < sealed_bytes(&[short]) + (2 << 20));
}

#[test]
fn widths_stay_while_values_fit() {
    let widths = Widths::default().next(&[(10, 99_999), (200, 1)]);
    assert_eq!(widths.clone().next(&[(3, 100_000)]), widths);
    assert_eq!(widths.clone().next(&[(10, 5), (208, 99_995)]), widths);
    assert_ne!(widths.clone().next(&[(10, 99_999), (209, 1)]), widths);
}

#[test]
fn widths_hold_every_value_and_stay_within_the_engines_limits() {
    let mut rng = StdRng::seed_from_u64(1);
    let mut widths = Widths::default();
    for limit in [1usize << 16, 1 << 20].repeat(200) {
        let stored: Vec<_> = (0..rng.gen_range(0..20))
            .map(|_| (rng.gen_range(0..=limit) >> rng.gen_range(0..16), rng.gen_range(1..5000)))
            .collect();
        let fresh = Widths::default().next(&stored);
        assert!(fresh.0.len() <= 4 && fresh.0.iter().all(|&width| width <= limit));
        widths = widths.next(&stored);
        assert!(widths.counts(&stored).is_some());
        assert_eq!(widths.clone().next(&stored), widths);
    }
}
