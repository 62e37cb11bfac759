use super::{EncryptedBit, fold, into_pair, rotate};
use crate::bucket::shape::GADGET;
use crate::rlwe::tests::{Client, largest};
use crate::rlwe::{PARAMETERS, SwitchKeys};

fn encrypt_bit(client: &mut Client, keys: &SwitchKeys, bit: usize) -> EncryptedBit {
    let scale = bit as f64 / client.arithmetic.modulus();
    let leaves = GADGET.iter().map(|term| client.encrypt(&[scale * term])).collect();
    EncryptedBit::new(&client.arithmetic.torus, keys, leaves)
}

#[test]
fn picks_each_of_any_number_of_candidates() {
    let mut client = Client::new(2);
    let keys = client.keys();
    for count in [1usize, 2, 3, 5, 8, 11] {
        let mut message = || Vec::from_iter((0..PARAMETERS.degree).map(|_| client.random.f64()));
        let messages: Vec<_> = (0..count).map(|_| message()).collect();
        for (number, expected) in messages.iter().enumerate() {
            let places = 0..count.next_power_of_two().ilog2();
            let bits: Vec<_> =
                places.map(|x| encrypt_bit(&mut client, &keys, number >> x & 1)).collect();
            let leaves: Vec<_> = messages.iter().map(|message| client.encrypt(message)).collect();
            let torus = &client.arithmetic.torus;
            let candidates = leaves.into_iter().map(|leaf| into_pair(torus, leaf)).collect();
            let picked = fold(torus, candidates, &bits).map(|part| torus.inverse(part));
            let noise = largest(&client.noise(&picked, expected));
            assert!(noise < 1e-5, "candidate {number} of {count} is off by {noise}");
        }
    }
}

#[test]
fn brings_each_lane_to_the_front() {
    let mut client = Client::new(3);
    let keys = client.keys();
    let message = Vec::from_iter((0..PARAMETERS.degree).map(|_| client.random.f64()));
    for lane in 0..8 {
        let bits = [0, 1, 2].map(|place| encrypt_bit(&mut client, &keys, lane >> place & 1));
        let (leaf, torus) = (client.encrypt(&message), client.torus());
        let rotated = rotate(torus, into_pair(torus, leaf), &bits).map(|x| torus.inverse(x));
        let noise = client.noise(&rotated, &message[lane..]);
        assert!(largest(&noise[..message.len() - lane]) < 1e-5, "lane {lane}");
    }
}
