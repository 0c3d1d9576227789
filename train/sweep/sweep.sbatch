#!/bin/sh
# Runs one shard of a sweep in each task of a Slurm array:
#
#   sbatch --array=0-7 --cpus-per-task=4 sweep.sbatch FILE.toml
#
# moot must be on the PATH, and the working folder on a shared file system.
# Submit it again to finish whatever was cut short.
#SBATCH --job-name=moot-sweep
#SBATCH --ntasks=1
#SBATCH --requeue

exec moot train sweep "$@" --threads "${SLURM_CPUS_PER_TASK:-1}"
