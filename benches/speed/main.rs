//! Times warpvec on the cases of `docs/performance.md`, and prints a JSON line for each result that
//! it has checked. The CUDA C++ peers are in `benches/peers`.

mod anywhere;
mod append;
mod bench;
mod by_row;
mod caps;
mod count;
mod cpu;
#[cfg(feature = "cuda")]
mod launch;
mod maps;
mod multimap;
mod on_chip;
mod programs;
mod rows;
mod scopes;
mod tiles;
mod top_k;
mod transfers;
mod vertices;
mod whole;

use clap::Parser;
use warpvec::Device;

use bench::Bench;

#[derive(Parser)]
#[command(about = "Times warpvec, and prints a JSON line for each case and implementation")]
struct Options {
    /// Run only the cases whose names start with one of these
    prefixes: Vec<String>,
    /// cpu or cuda[:N]
    #[arg(long)]
    device: Option<Device>,
    /// Halve each input this many times
    #[arg(long, default_value_t = 0, value_parser = 0..=16)]
    shrink: i64,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    options.device.inspect(Device::set_default);
    let bench = Bench::new(options.prefixes, options.shrink as u32)?;
    append::run(&bench)?;
    anywhere::run(&bench)?;
    whole::run(&bench)?;
    transfers::run(&bench)?;
    scopes::run(&bench)?;
    rows::run(&bench)?;
    by_row::run(&bench)?;
    top_k::run(&bench)?;
    on_chip::run(&bench)?;
    tiles::run(&bench)?;
    count::run(&bench)?;
    maps::run(&bench)?;
    multimap::run(&bench)?;
    #[cfg(feature = "cuda")]
    launch::run(&bench)?;
    programs::run(&bench)?;
    caps::run(&bench)?;
    vertices::run(&bench)?;
    cpu::run(&bench)?;
    anyhow::ensure!(bench.has_reported(), "no case starts with such a prefix");
    Ok(())
}
