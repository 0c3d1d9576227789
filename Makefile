# make train export [DATA=mnist] [METHOD=honest]
DATA ?= mnist
METHOD ?= honest
RUNS ?= runs
MODELS ?= models
# More flags for the two trainers, such as ADVOCACY_FLAGS='--epochs 1'.
ADVOCACY_FLAGS ?=
GENERATOR_FLAGS ?=
PREFIX ?= $(HOME)/.local

# Runs a command with cgo set up for libtorch, from LIBTORCH= or else fetched once.
TORCH := go run ./internal/withtorch

# conda-forge environments for the checks and the benchmarks. Training and `make test` need neither.
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/moot
CONDA := $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))
CHECKS := $(CACHE)/checks
PEERS := $(CACHE)/peers
$(CHECKS)/.complete: PACKAGES := python=3.11 onnx=1.22 'onnxruntime=1.26=*cpu' 'onnxruntime-cpp=1.24.2=*cpu' golangci-lint=2.12 ruff mypy
$(PEERS)/.complete: PACKAGES := python=3.12 'pytorch=2.13=cpu_mkl*' scikit-learn

# --version prints the commit, which Go stamps into a build from a clone.
BUILD := go build -buildvcs=auto

KERNEL_GENERATOR := infer/internal/kernel/gen

.NOTPARALLEL:
.PHONY: build bin/moot bin/moot-train train export install dist test lint conformance check-onnx check-bits check-generated bench bench-inference bench-training bench-tables bench-commands reproduce figures

build: bin/moot-train bin/moot

bin/moot:
	CGO_ENABLED=0 $(BUILD) -o $@ ./cmd/moot

bin/moot-train:
	$(TORCH) $(BUILD) -tags libtorch -o $@ ./cmd/moot-train

train: build
	bin/moot train advocacy --data "$$DATA" --method "$$METHOD" --out "$$RUNS/advocacy" --resume $(ADVOCACY_FLAGS)
	bin/moot train generator --task gaussian --out "$$RUNS/generator" --resume $(GENERATOR_FLAGS)

export: bin/moot
	bin/moot export "$$RUNS/advocacy" -o "$$MODELS/advocacy.onnx" --check
	bin/moot export "$$RUNS/generator" -o "$$MODELS/generator.onnx" --check

# Recipes read these from the environment, so that any path stays one word of text.
export DATA METHOD RUNS MODELS PREFIX

install: build
	case $$PREFIX in "~"/*) PREFIX=$$HOME$${PREFIX#?};; esac; to=$$DESTDIR$$PREFIX && \
		install -D -t "$$to/bin" bin/moot bin/moot-train && \
		mkdir -p "$$to/share/bash-completion/completions" "$$to/share/zsh/site-functions" "$$to/share/fish/vendor_completions.d" && \
		bin/moot completion bash >"$$to/share/bash-completion/completions/moot" && \
		bin/moot completion zsh >"$$to/share/zsh/site-functions/_moot" && \
		bin/moot completion fish >"$$to/share/fish/vendor_completions.d/moot.fish"
	@if ldd bin/moot-train | grep -qF "=> $$PWD/"; then \
		echo "warning: moot-train loads libtorch from this clone, and stops working if the clone goes; see docs/install.md" >&2; \
	fi

PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64

dist:
	rm -rf dist
	for platform in $(PLATFORMS); do \
		export CGO_ENABLED=0 GOOS=$${platform%-*} GOARCH=$${platform#*-}; \
		$(BUILD) -trimpath -ldflags=-s -o dist/moot-$$platform$$(go env GOEXE) ./cmd/moot || exit; \
	done
	cd dist && sha256sum moot-* >SHA256SUMS

test:
	$(TORCH) go test -tags libtorch ./...
	$(TORCH) go test -race -run ManyGoroutines ./infer

# Under the same cgo settings, the runs with and without the tag share their work.
lint: $(CHECKS)/.complete
	$(TORCH) go vet ./...
	$(TORCH) go vet -tags libtorch ./...
	$(TORCH) $(CHECKS)/bin/golangci-lint run ./...
	$(TORCH) $(CHECKS)/bin/golangci-lint run --build-tags libtorch ./...
	cd $(KERNEL_GENERATOR) && go vet ./... && $(CHECKS)/bin/golangci-lint run ./...
	$(CHECKS)/bin/ruff check bench
	$(CHECKS)/bin/ruff format --check bench
	$(CHECKS)/bin/mypy --config-file bench/pyproject.toml bench

conformance: $(CHECKS)/.complete
	MOOT_ONNX_TESTS=$(CHECKS)/lib/python3.11/site-packages/onnx/backend/test/data/node go test -count=1 -v ./infer/internal/conformance

# onnx.checker and ONNX Runtime, on every file in MODELS.
check-onnx: bin/moot $(CHECKS)/.complete
	$(CHECKS)/bin/python bench/peers/check_onnx.py bin/moot "$$MODELS"/*.onnx

check-generated:
	go generate ./infer/internal/kernel
	git diff --exit-code --stat -- infer/internal/kernel train/internal/lanes

# `make test` checks the output hashes on each kernel set that this CPU has. These are the other builds.
HASHED := ./infer ./infer/internal/ops ./infer/internal/fmath
check-bits:
	GOAMD64=v3 go test -run SameBits $(HASHED)
	GOARCH=arm64 go test -exec qemu-aarch64 -run SameBits $(HASHED)
	GOARCH=arm64 go test -exec qemu-aarch64 ./infer/internal/kernel -rapid.checks 30
	for platform in darwin-arm64 windows-amd64 js-wasm; do \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} go build -gcflags='all=-N -l -dwarf=false' ./infer || exit; \
	done

# The committed results are complete, so name another folder to train every cell again.
RESULTS ?= bench/reproduce/results
# Cells train on one thread each, which is the fastest way to many of them, and fixes their bits.
JOBS ?= $(shell nproc)
SWEEPS ?= $(basename $(notdir $(wildcard bench/reproduce/sweeps/*.toml)))
export RESULTS JOBS

reproduce: build $(if $(wildcard $(DATA_DIR)/tables),$(PEERS)/.complete)
	@mkdir -p "$$RUNS/reproduce" && echo "Cells with no result in $$RESULTS are trained, and logged in $$RUNS/reproduce/log."
	@for sweep in $(SWEEPS); do seq -f "$$sweep %g" $(JOBS); done | xargs -P $(JOBS) -L 1 sh -c \
		'bin/moot train sweep "bench/reproduce/sweeps/$$0.toml" --shard "$$1/$$JOBS" --threads 1 \
			--out "$$RUNS/reproduce/$$0" --results "$$RESULTS/$$0" 2>>"$$RUNS/reproduce/log"'
	go run ./bench/reproduce measure --results "$$RESULTS" --runs "$$RUNS/reproduce" --python $(PEERS)/bin/python
	$(MAKE) figures

figures:
	go run ./bench/reproduce draw --results "$$RESULTS"

bench: bench-inference bench-training bench-tables bench-commands

bench-commands: build
	go run ./bench/commands

bench-tables: $(PEERS)/.complete
	go run ./bench/tables -python $(PEERS)/bin/python

# It runs outside withtorch, whose unoptimising compiler torch.compile would otherwise pick up.
bench-training: $(PEERS)/.complete
	$(TORCH) go build -tags libtorch -o bin/bench-training ./bench/training
	bin/bench-training -python $(PEERS)/bin/python

INFERENCE := go run ./bench/inference -onnxruntime $(CHECKS)/lib/libonnxruntime.so \
	$(addprefix -advocacy ,$(wildcard $(MODELS)/advocacy.onnx))

# OTHER_MODELS names a folder of ONNX files to time as well.
bench-inference: $(CHECKS)/.complete
	$(INFERENCE) -models "$$OTHER_MODELS"
	if grep -qs avx512f /proc/cpuinfo; then MOOT_KERNELS=avx2 $(INFERENCE) -only '^(advocacy|Judge alone), .*threads 1$$'; fi

$(CACHE)/%/.complete:
	$(if $(CONDA),,$(error this needs micromamba, mamba or conda on the PATH))
	rm -rf $(@D)
	$(CONDA) create --yes --quiet --prefix $(@D) --override-channels --channel conda-forge $(PACKAGES)
	touch $@
