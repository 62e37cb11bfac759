use super::{cost, divisions, plan};

#[test]
fn every_division_covers_each_length_once() {
    let all = divisions(40_000, 50_000);
    // Four boundaries lie below the longest value, and at most three may be used.
    assert_eq!(all.len(), 15);
    for classes in all {
        assert!(classes.into_iter().flatten().eq(0..=50_000));
    }
}

#[test]
fn a_further_attempt_has_more_room() {
    for lengths in [(20, 100_000), (256, 1 << 20)] {
        let room = |attempt| -> usize {
            let grids = plan(&[lengths], 1, attempt).unwrap();
            grids.iter().map(|grid| grid.buckets() * grid.capacity()).sum()
        };
        assert!(room(0) > lengths.0 * lengths.1 as usize);
        assert!(room(2) as f64 > 1.1 * room(0) as f64, "{lengths:?}");
    }
}

#[test]
fn a_few_long_values_get_a_grid_of_their_own() {
    let grids = plan(&[(100, 1 << 20), (100_000, 5)], 1, 0).unwrap();
    assert!(matches!(grids[..], [short, long] if short.depth == 1 && long.buckets() < 100));
}

#[test]
fn shards_share_the_memory_out() {
    let memory = |shards| cost(&plan(&[(256, 1 << 22)], shards, 0).unwrap(), shards).memory_bytes;
    assert!(memory(4) < 0.4 * memory(1));
}
