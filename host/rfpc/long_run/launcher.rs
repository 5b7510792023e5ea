//! Finds a process's place in its job from the variables that Slurm and MPI set.

use super::shard::Shard;
use crate::error::require;
use crate::{Error, Result};

/// The variables that hold the rank, the count of ranks and the rank on this node: first Open MPI's, and
/// then those of MPICH and Intel MPI. They are tried before Slurm's, because under `mpirun` Slurm's
/// describe MPI's daemons.
const MPI: [[&str; 3]; 2] = [
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"],
    ["PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"],
];

/// Where else a launcher that sets MPI's rank may put the rank on the node: Cray's PMI and PALS, MVAPICH, and
/// Slurm.
const LOCAL_RANKS: [&str; 4] =
    ["PMI_LOCAL_RANK", "PALS_LOCAL_RANKID", "MV2_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"];

/// A process's place in its job.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Placement {
    shard: Shard,
    /// Which of the job's processes on this node it is.
    local_rank: u32,
}

/// Looks up the environment's variables, or a test's.
struct Variables<F>(F);

impl Shard {
    /// The shard that `srun`, a Slurm job array or `mpirun` gives this process, and the process's rank
    /// on its node, by which it can choose a card. It is an error if none of them started the process.
    pub fn from_launcher() -> Result<(Self, u32)> {
        let Placement { shard, local_rank } = Variables(|name: &str| std::env::var(name).ok()).placement()?;
        Ok((shard, local_rank))
    }
}

impl<F: Fn(&str) -> Option<String>> Variables<F> {
    /// Each task of a job array may itself have ranks, so the shard is task * ranks + rank.
    fn placement(&self) -> Result<Placement> {
        let (ranks, array) = (self.ranks()?, self.array()?);
        require!(
            ranks.is_some() || array.is_some(),
            "neither srun, a Slurm job array nor mpirun started this process; \
             use one of them, or give the shard as I/N"
        );
        let Placement { shard: rank, local_rank } =
            ranks.unwrap_or(Placement { shard: Shard::WHOLE, local_rank: 0 });
        let (task, ranks) = (array.unwrap_or(Shard::WHOLE), u64::from(rank.count()));
        let shard = Shard::new(
            u64::from(task.index()) * ranks + u64::from(rank.index()),
            u64::from(task.count()) * ranks,
        );
        Ok(Placement { shard: shard?, local_rank })
    }

    fn ranks(&self) -> Result<Option<Placement>> {
        // Slurm gives a batch script a rank and a count too, although it runs only once. Those are
        // ignored.
        let is_script =
            self.0("ENVIRONMENT").as_deref() == Some("BATCH") && self.0("SLURM_STEP_ID").is_none();
        let srun =
            ["SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"].map(|count| ["SLURM_PROCID", count, "SLURM_LOCALID"]);
        for [rank, count, local] in MPI.into_iter().chain(srun.into_iter().filter(|_| !is_script)) {
            if let (Some(index), Some(ranks)) = (self.number(rank)?, self.number(count)?) {
                let shard = Shard::new(index.into(), ranks.into())
                    .map_err(|error| error.at(format_args!("{rank} and {count}")))?;
                let mut names = [local].into_iter().chain(LOCAL_RANKS);
                let local_rank = names.find_map(|name| self.number(name).transpose()).unwrap_or(Ok(0))?;
                return Ok(Some(Placement { shard, local_rank }));
            }
        }
        Ok(None)
    }

    fn array(&self) -> Result<Option<Shard>> {
        let [id, count, first, last, step] = ["ID", "COUNT", "MIN", "MAX", "STEP"]
            .map(|name| self.number(&format!("SLURM_ARRAY_TASK_{name}")));
        let (Some(id), Some(count)) = (id?, count?) else { return Ok(None) };
        let [id, count, first, step] =
            [id, count, first?.unwrap_or(0), step?.unwrap_or(1).max(1)].map(u64::from);
        let is_even = last?.is_none_or(|last| u64::from(last) + step == first + count * step);
        require!(
            is_even && id >= first && (id - first).is_multiple_of(step),
            "the job array's indices are not evenly spaced; give the shard as $SLURM_ARRAY_TASK_ID/N"
        );
        Shard::new((id - first) / step, count).map(Some)
    }

    fn number(&self, name: &str) -> Result<Option<u32>> {
        let parse = |text: String| {
            text.parse().map_err(|_| Error::Input(format!("{name} ({text}) must be a whole number")))
        };
        self.0(name).map(parse).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(variables: &str) -> String {
        let variables = variables.replace("A_", "SLURM_ARRAY_TASK_").replace("O_", "OMPI_COMM_WORLD_");
        let pairs = || variables.split(' ').filter_map(|pair| pair.split_once('='));
        match Variables(|name: &str| pairs().find(|pair| pair.0 == name).map(|pair| pair.1.into()))
            .placement()
        {
            Ok(Placement { shard, local_rank }) => format!("{shard} on {local_rank}"),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn each_launcher_gives_the_shard_and_the_local_rank() {
        let script = "ENVIRONMENT=BATCH SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_LOCALID=0";
        let step = "SLURM_STEP_ID=0 SLURM_PROCID=3 SLURM_STEP_NUM_TASKS=4 SLURM_LOCALID=1";
        for (variables, expected) in [
            ("O_RANK=2 O_SIZE=3 O_LOCAL_RANK=1".into(), "2/3 on 1"),
            ("PMI_RANK=5 PMI_SIZE=6 MPI_LOCALRANKID=2".into(), "5/6 on 2"),
            ("PMI_RANK=5 PMI_SIZE=6 PMI_LOCAL_RANK=3 SLURM_LOCALID=0".into(), "5/6 on 3"),
            ("PMI_RANK=5 PMI_SIZE=6 MV2_COMM_WORLD_LOCAL_RANK=1".into(), "5/6 on 1"),
            (format!("{step} {script}"), "3/4 on 1"),
            (format!("O_RANK=6 O_SIZE=8 O_LOCAL_RANK=2 {step} {script}"), "6/8 on 2"),
            (format!("A_ID=7 A_COUNT=4 A_MIN=1 A_MAX=10 A_STEP=3 {script}"), "2/4 on 0"),
            (format!("A_ID=1 A_COUNT=3 A_MIN=0 A_MAX=2 {step} {script}"), "7/12 on 1"),
            ("A_ID=2 A_COUNT=3 A_MIN=1 A_MAX=5 A_STEP=1".into(), "not evenly spaced"),
            (script.into(), "neither srun"),
            ("O_RANK=3 O_SIZE=3".into(), "no shard 3 of 3"),
            ("PMI_RANK=one PMI_SIZE=3".into(), "PMI_RANK (one)"),
        ] {
            assert!(place(&variables).contains(expected), "{variables}: {}", place(&variables));
        }
    }
}
