//! Where `radiant rfpc` runs: on which cards, and as which shard.

use super::backend::{BackendArgs, Choice, check_card};
use crate::cuda::Device;
use crate::rfpc::Shard;
use crate::{Backend, Result};

const MAX_CARDS: usize = 64;

#[derive(clap::Args)]
#[command(next_help_heading = "Where to run")]
pub struct PlaceArgs {
    /// Where to compute
    #[arg(long, value_enum, default_value = "auto")]
    backend: Choice,
    /// The card, counting from 0; or several, as 0,1 or all
    #[arg(long, value_name = "N[,N...]|all", value_parser = parse_cards)]
    device: Option<Cards>,
    /// CPU threads [default: one a core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Do share I of N, counting from 0; auto takes it and the card from srun, a job array or mpirun
    #[arg(long, value_name = "auto|I/N", value_parser = parse_shard, conflicts_with = "no_checkpoint")]
    shard: Option<ShardChoice>,
}

#[derive(Clone)]
enum Cards {
    All,
    These(Vec<u32>),
}

#[derive(Clone)]
enum ShardChoice {
    Auto,
    Given(Shard),
}

fn parse_cards(text: &str) -> std::result::Result<Cards, String> {
    match text.split(',').map(|card| card.trim().parse()).collect::<std::result::Result<Vec<_>, _>>() {
        Ok(cards) if cards.len() <= MAX_CARDS => Ok(Cards::These(cards)),
        _ if text == "all" => Ok(Cards::All),
        _ => Err(format!("expected `all`, or up to {MAX_CARDS} numbers of cards, as 0,1")),
    }
}

fn parse_shard(text: &str) -> std::result::Result<ShardChoice, String> {
    if text == "auto" {
        Ok(ShardChoice::Auto)
    } else {
        text.parse().map(ShardChoice::Given).map_err(|error| format!("{error}, or else `auto`"))
    }
}

impl PlaceArgs {
    /// Opens the cards: one backend for each, or else the CPU alone. The flags
    /// for the first of them come along, since they decide about falling back to the CPU.
    pub fn open(&self) -> Result<(BackendArgs, Vec<Backend>, Shard)> {
        let (shard, local_rank) = match self.shard {
            Some(ShardChoice::Auto) => Shard::from_launcher().map_err(|error| error.at("--shard auto"))?,
            Some(ShardChoice::Given(shard)) => (shard, 0),
            None => (Shard::WHOLE, 0),
        };
        let count = if self.backend == Choice::Cpu { 1 } else { Device::count().unwrap_or(1).max(1) };
        let cards = match &self.device {
            Some(Cards::These(cards)) => cards.clone(),
            Some(Cards::All) => (0..count).collect(),
            None => vec![local_rank % count],
        };
        let device = Some(cards[0]).filter(|&card| self.device.is_some() || card > 0);
        let first = BackendArgs { backend: self.backend, device, threads: self.threads };
        let mut backends = vec![first.open_card()?];
        if backends[0].card().is_some() {
            for &card in &cards[1..] {
                check_card(card)?;
                backends.push(Backend::Gpu(Device::open(card)?));
            }
        }
        Ok((first, backends, shard))
    }
}
