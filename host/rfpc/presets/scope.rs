//! Which polarisations a class is meant for, and whether a task's channels keep to them.

use super::POLARISATIONS;
use crate::Result;
use crate::error::require;
use crate::rfpc::model::Task;
use std::collections::BTreeSet;

/// The polarisations of a class, each as its index among HH, HV and VV.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    /// Six coefficients, with no word of their polarisation.
    Unstated,
    /// A preset in one polarisation.
    One(usize),
    /// A polarimetric class, which has coefficients for these.
    Each([bool; 3]),
}

impl Scope {
    /// Refuses a channel that the class has nothing for, and warns of one that it was not meant for.
    pub fn check(self, class: u32, task: &mut Task) -> Result<()> {
        let received: BTreeSet<_> =
            task.channels.iter().filter_map(|channel| Some(channel.polarisation?.of_clutter())).collect();
        let names = Vec::from_iter(received.iter().map(|&index| POLARISATIONS[index])).join(" and ");
        let warning = match self {
            Self::Unstated => (received.len() > 1 && task.classes[&class] != [0.0; 6]).then(|| {
                format!(
                    "it gives the same sigma0 to the channels in {names}; to tell them apart, give it `HH`, `HV` \
                     and `VV`"
                )
            }),
            Self::One(own) => received.iter().any(|&index| index != own).then(|| {
                format!(
                    "the preset is for {}, and gives that sigma0 to the channels in {names}; leave out its \
                     `polarisation` for each channel to get its own",
                    POLARISATIONS[own]
                )
            }),
            Self::Each(has) => {
                for index in received {
                    require!(
                        has[index],
                        "classes.{class}: the preset's model has no {}, which a channel needs; give the class \
                         coefficients of your own for `HH`, `HV` and `VV`",
                        POLARISATIONS[index]
                    );
                }
                None
            }
        };
        task.warnings.extend(warning.map(|warning| format!("classes.{class}: {warning}")));
        Ok(())
    }
}
