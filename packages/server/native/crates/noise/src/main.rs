//! `cargo run --release -p blindkv-noise [CLIENTS [BITS...]]` prints the bound at the shipped
//! primes, and then holds it against real lookups with squaring primes of each size.

use blindkv_engines::equality::{RESULT_LEVEL, SIMD_PRESET};
use blindkv_engines::presets::{FORMAT, PRESETS};
use blindkv_noise::{Experiment, Model, Size, with_primes_near};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let clients = arguments.next().map_or(Ok(200), |text| text.parse())?;
    let mut sizes = arguments.map(|text| text.parse()).collect::<Result<Vec<f64>, _>>()?;
    if sizes.is_empty() {
        sizes = vec![32.0, 32.15, 32.3, 32.5];
    }

    let shipped = &PRESETS[SIMD_PRESET];
    let model = Model::new(shipped);
    let partitions = FORMAT.max_shards * FORMAT.equality.max_partitions;
    println!("squarings  escaped by then, in 1 partition and in {partitions}");
    let levels = model.level_bounds(1).into_iter().zip(model.level_bounds(partitions));
    for (level, (one, all)) in levels.enumerate() {
        println!("{level:9}  2^{:.1}  2^{:.1}", one.log2(), all.log2());
    }
    let largest = Size::largest().max_by(|a, b| model.bound(*a).total_cmp(&model.bound(*b)));
    let worst = largest.ok_or("there are no sizes")?;
    let [cap, reply, all] = [model.cap_bound(), model.reply_bound(worst), model.bound(worst)];
    println!("{worst:?}");
    println!("cap 2^{:.1}, reply 2^{:.1}, in all 2^{:.1}", cap.log2(), reply.log2(), all.log2());

    println!("\n bits  bound  failures in {clients} lookups");
    for bits in sizes {
        let preset = with_primes_near(shipped, RESULT_LEVEL..shipped.primes.len() - 2, bits);
        let rate = Model::new(&preset).escape_rate();
        let failures = Experiment::new(preset, 1, 1, &[]).failures(clients);
        println!("{bits:5}  {rate:.3}  {failures}");
    }
    Ok(())
}
