use super::Request;
use crate::rlwe::tests::{Client, largest};

#[test]
fn each_wanted_leaf_holds_its_own_coefficient_and_nothing_else() {
    let mut client = Client::new(1);
    let keys = client.keys();
    for (count, every) in [(1usize, 1), (2, 1), (5, 1), (37, 3), (64, 2), (256, 1)] {
        let message: Vec<f64> = (0..count).map(|_| client.random.f64()).collect();
        let wanted: Vec<bool> = (0..count).map(|index| index % every == 0).collect();
        let spread = 4096 / count.next_power_of_two();
        let query = client.encrypt_sparse(&message, spread);
        let request = Request { torus: client.torus(), keys: &keys, spread, wanted: &wanted };
        let leaves = request.expand(query);

        assert_eq!(leaves.len(), usize::div_ceil(count, every));
        for (leaf, index) in leaves.iter().zip((0..).step_by(every)) {
            let doublings = (0..8).filter(|level| index % (1 << level) + (1 << level) < count);
            let expected = message[index] * f64::from(1 << doublings.count());
            let noise = largest(&client.noise(leaf, &[expected]));
            assert!(noise < 1e-9, "leaf {index} of {count} is off by {noise}");
        }
    }
}
