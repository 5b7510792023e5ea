#!/bin/bash
# One echo over several Slurm tasks, each on its own card:
#
#     sbatch --gpus-per-task=1 echo.sbatch task.json echo.npy [more flags of radiant rfpc]
#
# Add --ntasks, --nodes, --partition or --array as your cluster needs. The output must be on a file
# system that all the nodes share. If the job is killed or runs out of time, submit it again.
#
#SBATCH --job-name=echo
#SBATCH --ntasks=2
#SBATCH --time=01:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

task=${1:?give the task file}
output=${2:?give the output}
srun radiant rfpc "$task" --output "$output" --shard auto --resume "${@:3}"
