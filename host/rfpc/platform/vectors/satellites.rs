//! Chooses one satellite in a file that may have several.

use super::series::Wanted;
use crate::Result;
use crate::error::require;

/// Refuses `satellite` for a format that does not name any.
pub(super) fn refuse_a_choice(wanted: &Wanted) -> Result<()> {
    require!(wanted.satellite.is_none(), "`satellite` chooses among those of a TLE, an OEM or an SP3 file");
    Ok(())
}

/// The satellites that a file has, of which one is wanted.
pub(super) struct Satellites<'a> {
    wanted: Option<&'a str>,
    /// The names of the first few.
    labels: Vec<String>,
    is_found: bool,
}

impl<'a> Satellites<'a> {
    /// A message lists no more than this many.
    const LISTED: usize = 12;

    pub fn new(wanted: &Wanted<'a>) -> Self {
        Self { wanted: wanted.satellite, labels: Vec::new(), is_found: false }
    }

    /// Whether the satellite that goes by these names is the one.
    pub fn wants(&mut self, names: &[&str]) -> bool {
        let tidy = |name: &str| name.trim().trim_start_matches('0').to_uppercase();
        let label = names.iter().map(|name| name.trim()).filter(|name| !name.is_empty());
        let label = label.collect::<Vec<_>>().join(" = ");
        if self.labels.len() <= Self::LISTED && !self.labels.contains(&label) {
            self.labels.push(label);
        }
        let is_wanted = self.wanted.is_none_or(|wanted| names.iter().any(|name| tidy(name) == tidy(wanted)));
        self.is_found |= is_wanted;
        is_wanted
    }

    /// Fails unless the choice was clear.
    pub fn finish(mut self) -> Result<()> {
        if self.labels.len() > Self::LISTED {
            self.labels[Self::LISTED] = "...".into();
        }
        let all = self.labels.join(", ");
        require!(self.wanted.is_some() || self.labels.len() <= 1, "give `satellite` to choose one of {all}");
        if let Some(wanted) = self.wanted {
            require!(self.is_found, "it has no satellite `{wanted}`; it has {all}");
        }
        Ok(())
    }
}
