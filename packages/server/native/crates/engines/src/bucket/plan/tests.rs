use super::{Scan, cost, divisions, plan};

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

#[test]
fn scans_bytes_once_short_values_are_many() {
    let planned = |length, rows, shards| plan(&[(length, rows)], shards, 0).unwrap();
    for (length, rows, shards) in [(100, 13_000, 1), (256, 1 << 20, 16), (100_000, 2_000, 1)] {
        assert_eq!(planned(length, rows, shards)[0].scan, Scan::Spectra);
    }
    for (length, rows, shards) in [(256, 1 << 20, 1), (256, 1 << 24, 4), (8, 100_000_000, 1)] {
        let grids = planned(length, rows, shards);
        assert_eq!(grids[0].scan, Scan::Bytes);
        let entries = (length + 10) as f64 * rows as f64 / shards as f64;
        assert!(cost(&grids, shards).memory_bytes < 2.7 * entries);
    }
}
