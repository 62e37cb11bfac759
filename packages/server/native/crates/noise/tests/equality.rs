use blindkv_engines::equality::{RESULT_LEVEL, SIMD_PRESET};
use blindkv_engines::presets::{FORMAT, PRESETS, Preset};
use blindkv_noise::{Experiment, Model, Size, with_primes_near};

fn shipped() -> &'static Preset {
    &PRESETS[SIMD_PRESET]
}

fn with_squaring_primes(bits: f64) -> Preset {
    with_primes_near(shipped(), RESULT_LEVEL..shipped().primes.len() - 2, bits)
}

#[test]
fn the_largest_tables_fail_less_than_once_in_2_to_the_40() {
    let model = Model::new(shipped());
    let most = Size::largest().map(|size| size.partitions).max();
    assert_eq!(most, Some(FORMAT.max_shards * FORMAT.equality.max_partitions));
    for size in Size::largest() {
        let bits = model.bound(size).log2();
        assert!(bits < -40.0, "2^{bits} at {size:?}");
    }
}

#[test]
fn the_bound_refuses_primes_that_look_fine_in_a_run() {
    let preset = with_squaring_primes(33.0);
    assert!(Model::new(&preset).escape_rate().log2() > -40.0);
    assert_eq!(Experiment::new(preset, 1, 1, &[]).failures(2), 0);
}

#[test]
fn small_primes_fail_about_as_often_as_the_model_says() {
    const CLIENTS: u64 = 12;
    for bits in [31.9, 32.15, 32.5] {
        let preset = with_squaring_primes(bits);
        let rate = Model::new(&preset).escape_rate();
        let failures = Experiment::new(preset, 1, 1, &[]).failures(CLIENTS) as f64;
        let expected = CLIENTS as f64 * rate;
        let spread = 3.0 * (expected * (1.0 - rate)).sqrt();
        assert!(
            (expected / 3.0 - 1.0..=expected + spread).contains(&failures),
            "{failures} failures at {bits} bits, where the bound is {expected}"
        );
    }
}

/// Were values not masked, these would make the columns equal, and the noise in a few coefficients
/// would grow with their number instead of its square root.
#[test]
fn repeated_bytes_leave_the_reply_no_noisier_than_the_model_says() {
    let size = Size { partitions: 2, columns: 257, planes: 1 };
    // A small second prime lets the sums show above the last rounding.
    let preset = with_primes_near(shipped(), 1..2, 26.0);
    let predicted = Model::new(&preset).reply_deviation(size);
    let experiment = Experiment::new(preset, size.columns, 40_000, &[b'x'; 484]);
    for seed in 0..3 {
        let noise = experiment.look_up(seed).expect("the reply decrypts");
        let deviation = (noise.iter().map(|x| x * x).sum::<f64>() / noise.len() as f64).sqrt();
        let largest = noise.iter().fold(0.0, |largest, x| x.abs().max(largest));
        assert!(largest < 5.5 * predicted, "{} deviations", largest / predicted);
        assert!((0.93..1.02).contains(&(deviation / predicted)), "{deviation} for {predicted}");
    }
}
