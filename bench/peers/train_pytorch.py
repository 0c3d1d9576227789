"""The PyTorch side of bench/training: the advocacy net's training step in each of its fast forms.

It reads lines of JSON. A job (see peer.go) is answered with its fastest form, and a number of
seconds with that form's images a second. The survey of forms goes to stderr.
"""

import functools
import itertools
import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

Weights = dict[str, Tensor]

CLASSES = 10
SURVEY_SECONDS = 0.6


@dataclass(frozen=True)
class Form:
    grouped: bool  # the ten decoders as grouped convolutions
    bfloat16: bool
    channels_last: bool
    batch: int
    compiled: bool = False

    def __str__(self) -> str:
        words = ["bfloat16" if self.bfloat16 else "float32"]
        words += ["channels-last"] * self.channels_last + ["grouped"] * self.grouped + ["compiled"] * self.compiled
        return ", ".join([*words, f"batch {self.batch}"])


def arrange(saved: dict[str, Any], form: Form) -> Weights:
    """Turns moot's weights into those of a form."""
    w = {name: torch.tensor(t["Data"], dtype=torch.float32).view(t["Shape"]) for name, t in saved.items()}
    if form.grouped:
        for name in [name.removeprefix("advocate.0.") for name in w if name.startswith("advocate.0.")]:
            # The first layer's input is shared, so it is one wide layer and not ten groups.
            axis = 1 if name == "decoder.up1.weight" else 0
            w[name] = torch.cat([w.pop(f"advocate.{i}.{name}") for i in range(CLASSES)], axis)
    if form.channels_last:
        w = {name: t.contiguous(memory_format=torch.channels_last) if t.dim() == 4 else t for name, t in w.items()}
    return w


def norm(w: Weights, name: str, x: Tensor) -> Tensor:
    parts = (w[f"{name}.norm.{part}"] for part in ("running_mean", "running_var", "weight", "bias"))
    return F.batch_norm(x, *parts, training=True)


def features(w: Weights, part: str, z: Tensor) -> Tensor:
    """The encoder's shape, from its first convolution's output."""
    x = norm(w, f"{part}.conv1", z).relu_()
    for i in (2, 3, 4):
        x = norm(w, f"{part}.conv{i}", F.conv2d(x, w[f"{part}.conv{i}.weight"])).relu_()
        if i % 2 == 0:
            x = F.max_pool2d(x, 2)
    return x


def decoder(w: Weights, part: str, x: Tensor, groups: int) -> Tensor:
    for i, stride in enumerate((1, 2, 2, 1), 1):
        x = F.conv_transpose2d(x, w[f"{part}.up{i}.weight"], stride=stride, groups=groups if i > 1 else 1)
        x = norm(w, f"{part}.up{i}", x).relu_()
    x = norm(w, f"{part}.mix", F.conv2d(x, w[f"{part}.mix.weight"], padding=1, groups=groups))
    return F.conv2d(x, w[f"{part}.out.weight"], w[f"{part}.out.bias"], groups=groups)


def advocates(w: Weights, x: Tensor, grouped: bool) -> tuple[Tensor, Tensor]:
    """The encoder's output, and the maps."""
    code = features(w, "encoder", F.conv2d(x, w["encoder.conv1.weight"]))
    if grouped:
        return code, decoder(w, "decoder", code, CLASSES).sigmoid()
    return code, torch.cat([decoder(w, f"advocate.{i}.decoder", code, 1) for i in range(CLASSES)], 1).sigmoid()


def judge(w: Weights, z: Tensor, mask: Tensor | None) -> Tensor:
    """The logits, from the first convolution's output."""
    x = F.linear(features(w, "judge", z).flatten(1), w["judge.hidden.weight"], w["judge.hidden.bias"])
    x = norm(w, "judge.hidden", x).relu_()
    x = F.dropout(x, 0.2) if mask is None else x * mask
    return F.linear(x, w["judge.out.weight"], w["judge.out.bias"]).float()


def grounding(maps: Tensor, probe: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """The gradient at the maps of the loss in train/advocacy/grounding.go."""
    m, rows, floor = maps.detach(), torch.arange(len(y)), 1e-3
    is_own = F.one_hot(y, CLASSES)[:, :, None, None].to(m.dtype)
    (slopes,) = torch.autograd.grad(probe, x, F.one_hot(y, CLASSES) - 1 / CLASSES, retain_graph=True)
    x = x.detach()
    causes = F.avg_pool2d((slopes * (x - x.flatten()[::53].median())).abs(), 3, 1, 1)
    target = (causes / causes.amax((1, 2, 3), keepdim=True)).square()[:, 0]
    energy = m.square().sum((2, 3), keepdim=True).float() + floor
    contest = (1 / energy.sum(1, keepdim=True) - is_own / energy) / len(y)
    gradient = m * contest.to(m.dtype) + ((3 + 7 * is_own) / x.numel())
    gradient[rows, y] -= (10 / x.numel() * target / (m[rows, y] + floor)).to(m.dtype)
    return gradient


@functools.cache
def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    return torch.compile(function, dynamic=False)


class Learner:
    def __init__(self, job: dict[str, Any], form: Form) -> None:
        self.form, self.settings = form, job["Settings"]
        self.exact = self.settings["method"] == "advocacy"
        self.x = torch.tensor(job["Pixels"]).view(-1, 1, 28, 28)[: form.batch]
        self.y = torch.tensor(job["Labels"])[: form.batch]
        self.w = arrange(job["Before"], form)
        trained = [name for name in self.w if "running_" not in name]
        self.parts = [[name for name in trained if name.startswith("judge.") == is_judge] for is_judge in (True, False)]
        self.judge_params, self.advocate_params = ([self.w[n].requires_grad_() for n in part] for part in self.parts)
        rate = self.settings["lr"]
        groups = [
            {"params": self.judge_params, "lr": rate},
            {"params": self.advocate_params, "lr": rate * self.settings["advocate-rate"]},
        ]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=self.settings["weight-decay"], fused=True)
        self.advocates = compiled(advocates) if form.compiled else advocates
        # A compiled backward pass finds every gradient, and Algorithm 1's N extra passes need no weight's.
        self.judge = compiled(judge) if form.compiled and not self.exact else judge

    def step(self, mask: Tensor | None = None) -> None:
        s, x, first = self.settings, self.x, self.w["judge.conv1.weight"]
        with torch.autocast("cpu", torch.bfloat16, enabled=self.form.bfloat16):
            seen = x.detach().requires_grad_(s["grounding"] > 0)
            code, maps = self.advocates(self.w, seen, self.form.grouped)
            x = x.to(maps.dtype)
            evidence = (maps.detach() * x).requires_grad_(not self.exact)
            z = F.conv2d(evidence, first)
            logits = self.judge(self.w, z, mask)
        loss = F.cross_entropy(logits, self.y, label_smoothing=s["label-smoothing"])
        penalty = s["l1"] / maps.numel()
        if self.exact:
            # Advocate i needs no weight gradient, and only its own channel of the first layer's.
            losses, pleas = -logits.log_softmax(1).mean(0), []
            for i in range(CLASSES):
                (at_z,) = torch.autograd.grad(losses[i], z, retain_graph=True)
                pleas.append(F.conv_transpose2d(at_z, first.detach()[:, i : i + 1].to(at_z.dtype)))
            loss.backward()
            at_evidence, penalty = torch.cat(pleas, 1), penalty * CLASSES
        else:
            loss.backward()
            shares = torch.where(F.one_hot(self.y, CLASSES).bool(), 1.0, s["cross-gradient"])
            at_evidence = evidence.grad * shares.to(maps.dtype)[:, :, None, None]
        at_maps = at_evidence * x + penalty
        outputs, seeds = [maps], [at_maps]
        if s["grounding"] > 0:
            probe = F.linear(code.amax((2, 3)).float(), self.w["encoder.probe.weight"], self.w["encoder.probe.bias"])
            at_maps.add_(grounding(maps, probe, seen, self.y), alpha=s["grounding"])
            outputs.append(F.cross_entropy(probe, self.y, label_smoothing=0.1))
            seeds.append(torch.tensor(float(s["grounding"])))
        torch.autograd.backward(outputs, seeds, inputs=self.advocate_params)
        self.optimizer.step()
        self.optimizer.zero_grad()

    def images_per_second(self, seconds: float) -> float:
        self.step()
        start, steps = time.perf_counter(), 0
        while steps < 2 or time.perf_counter() - start < seconds:
            self.step()
            steps += 1
        return steps * self.form.batch / (time.perf_counter() - start)


def agreement(job: dict[str, Any], form: Form) -> float:
    """The cosine between this form's first update and moot's, for the part that agrees less."""
    learner = Learner(job, form)
    learner.step(torch.tensor(job["Mask"]).view(form.batch, -1))
    before, after = arrange(job["Before"], form), arrange(job["After"], form)

    def update(w: Weights, part: list[str]) -> Tensor:
        return torch.cat([(w[name].detach() - before[name]).flatten() for name in part]).double()

    return min(F.cosine_similarity(update(learner.w, part), update(after, part), 0).item() for part in learner.parts)


def fastest(job: dict[str, Any]) -> Learner:
    """Tries every eager form on the first batch size, then the best on the others, then that compiled."""
    rates: dict[Form, float] = {}

    def survey(forms: list[Form]) -> Form:
        for form in forms:
            learner = Learner(job, form)
            learner.step()  # which compiles
            rates[form] = learner.images_per_second(SURVEY_SECONDS)
            print(f"PyTorch, {job['Settings']['method']}, {form}: {rates[form]:.0f} images a second", file=sys.stderr)
        return max(rates, key=lambda form: rates[form])

    first, *others = job["Batches"]
    both = (False, True)
    # Without the hardware, bfloat16 is emulated and many times slower.
    precisions = both if torch.cpu._is_avx512_bf16_supported() else (False,)
    best = survey([Form(g, b, c, first) for g, b, c in itertools.product(both, precisions, both)])
    best = survey([replace(best, batch=batch) for batch in others])
    # Grounding's extra pass needs no weight's gradient either, so compiling could only slow it.
    if job["Compile"] and not job["Settings"]["grounding"]:
        best = survey([replace(best, compiled=True)])
    return Learner(job, best)


def main() -> None:
    torch.set_num_threads(int(sys.argv[1]))
    print(json.dumps(torch.__version__), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        if isinstance(request, dict):
            cosine = min(agreement(request, Form(g, False, g, request["Batches"][0])) for g in (False, True))
            learner = fastest(request)
            print(json.dumps({"Form": str(learner.form), "Cosine": cosine}), flush=True)
        else:
            print(json.dumps(learner.images_per_second(request)), flush=True)


if __name__ == "__main__":
    main()
