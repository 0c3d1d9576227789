# The commands that the manual and the help may use; see examples_test.go.
# The PATH holds only moot, so any other program fails the test.
set -euo pipefail

# moot runs the real command on little data. Of two values for a flag, the last wins.
moot() {
	echo "$ moot $*" >&2
	local arg args=() previous=
	for arg; do
		# A local folder stands in for each named data set, which would be fetched.
		if [[ $previous == --data && -d $arg ]]; then arg=./$arg; fi
		args+=("$arg")
		previous=$arg
	done
	case "$*" in
	"train advocacy "*--config*) args+=(--epochs 1 --limit 32 --threads 1 --data ./mnist) ;;
	"train advocacy "*) args+=(--epochs 1 --limit 32 --threads 1) ;;
	"train generator "*) args+=(--epochs 1 --steps 1 --threads 1) ;;
	"train sweep "*) args+=(--list) ;; # checks every key and value
	"eval "*--evidence* | "eval "*gaussian*) args+=(--limit 4) ;;
	"inspect "*--profile*) args+=(--runs 1) ;;
	esac
	command moot "${args[@]}"
}

# Skipped: make works on the checkout, and .ci/run calls it there. The targets must exist.
make() {
	local arg
	for arg; do
		[[ $arg == *=* || $(<"$MAKEFILE") == *$'\n'$arg:* ]] || { echo "make has no target $arg" && return 1; }
	done
}

go() { :; }     # Skipped: it needs the checkout, or the module of .ci/check-install.
git() { :; }    # Skipped: .ci/check-install makes the same setting.
sbatch() { :; } # Skipped: it needs a cluster.
