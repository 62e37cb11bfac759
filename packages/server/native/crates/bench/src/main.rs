//! Prints, as JSON, how fast this machine reads memory and runs `tfhe-ntt`, and our transforms too.

use std::hint::black_box;
use std::time::Instant;

use blindkv_engines::equality::SEAL_PRESET;
use blindkv_engines::presets::PRESETS;
use blindkv_ring::torus::Torus;
use blindkv_ring::{Kernel, Limb, Prime};
use memmap2::MmapMut;

/// The least of several timings, in seconds: other work on the machine can only add to one.
fn best_of(runs: usize, mut work: impl FnMut()) -> f64 {
    let timings = (0..runs).map(|_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    });
    timings.fold(f64::INFINITY, f64::min)
}

/// By one thread and by two. On huge pages where there are any, like a table.
fn read_gibibyte() -> std::io::Result<[f64; 2]> {
    let mut memory = MmapMut::map_anon(1 << 30)?;
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    memory.fill(1);
    // The search is vectorised for this CPU, and finds nothing to stop at.
    let read = |part: &[u8]| assert!(memchr::memchr(0, black_box(part)).is_none());
    let (first, second) = memory.split_at(memory.len() / 2);
    let read_halves = || {
        std::thread::scope(|scope| {
            scope.spawn(|| read(second));
            read(first);
        })
    };
    Ok([best_of(7, || read(&memory)), best_of(7, read_halves)])
}

fn library_ntt(prime: u64, degree: usize) -> f64 {
    let plan = tfhe_ntt::prime64::Plan::try_new(degree, prime).expect("the prime suits the degree");
    let mut residues: Vec<u64> = (0..degree as u64).collect();
    best_of(500, || plan.fwd(black_box(&mut residues)))
}

fn own_ntt(prime: u64, degree: usize, kernel: Kernel) -> f64 {
    let prime = Prime::new(prime, degree, kernel);
    let mut limb = Some(Limb::from_fn(degree, |index| index as f64));
    best_of(200, || limb = limb.take().map(|limb| prime.forward(black_box(limb))))
}

/// The mean of the two directions.
fn own_fft(degree: usize, kernel: Kernel) -> f64 {
    let torus = Torus::new(degree, kernel);
    let mut limb = Some(Limb::from_fn(degree, |index| index as f64));
    best_of(500, || limb = limb.take().map(|x| torus.inverse(torus.forward(black_box(x))))) / 2.0
}

fn main() -> std::io::Result<()> {
    let fifty_bit_prime = PRESETS[SEAL_PRESET].special_primes[0];
    let mut figures = serde_json::Map::new();
    let [one, two] = read_gibibyte()?;
    figures.insert("readGibMilliseconds".into(), (1e3 * one).into());
    figures.insert("readGibTwoThreadsMilliseconds".into(), (1e3 * two).into());
    for degree in [4096, 32768] {
        let own = Kernel::supported().map(|k| (k.name(), own_ntt(fifty_bit_prime, degree, k)));
        for (name, seconds) in own.chain([("tfhe", library_ntt(fifty_bit_prime, degree))]) {
            figures.insert(format!("{name}Ntt{degree}Microseconds"), (1e6 * seconds).into());
        }
    }
    for kernel in Kernel::supported() {
        let name = format!("{}Fft4096Microseconds", kernel.name());
        figures.insert(name, (1e6 * own_fft(4096, kernel)).into());
    }
    println!("{}", serde_json::Value::Object(figures));
    Ok(())
}
