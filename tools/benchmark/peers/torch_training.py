"""PyTorch in eager mode, with fused optimizers. The runs of a sweep are one batched product."""

from functools import reduce
from operator import mul

import torch

from tools.benchmark.jobs import UNREACHABLE_MSE, Job, Trainer


def trainers(job: Job) -> dict[str, Trainer]:
    torch.set_num_threads(1)
    recipe, forward = job.recipe, _forward(job)
    x, y = torch.from_numpy(job.features), torch.from_numpy(job.y)

    def train(epochs: int, shuffle: bool):
        numbers = [
            [torch.tensor(a).squeeze(0).contiguous().requires_grad_() for a in (w, b[:, None])]
            for w, b in job.start
        ]
        flat = [tensor for pair in numbers for tensor in pair]
        if recipe.defaults:
            optimizer = torch.optim.Adam(flat, recipe.rate, fused=True)
        else:
            optimizer = torch.optim.SGD(flat, recipe.rate, recipe.momentum, fused=True)
        for _ in range(epochs):
            order = torch.randperm(len(x)) if shuffle else slice(None)
            for rows, wanted in zip(
                x[order].split(job.batch), y[order].split(job.batch), strict=True
            ):
                optimizer.zero_grad()
                ((forward(numbers, rows) - wanted).square().sum() / (2 * job.batch)).backward()
                optimizer.step()
            with torch.no_grad():
                if recipe.defaults and (forward(numbers, x) - y).square().mean() <= UNREACHABLE_MSE:
                    break
        return [
            [a.detach().numpy().reshape(like.shape) for a, like in zip(pair, start, strict=True)]
            for pair, start in zip(numbers, job.start, strict=True)
        ]

    return {"PyTorch": train}


def _forward(job: Job):
    shape, layers = job.model.shape, job.model.layers
    masks = [torch.tensor(layer.mask, dtype=torch.float32) for layer in layers]
    selectors = [
        [[*map(torch.from_numpy, pair)] for pair in layer.selectors()]
        if index and layer.has_products
        else []
        for index, layer in enumerate(layers)
    ]
    affine = torch.baddbmm if job.runs > 1 else torch.addmm

    def forward(numbers, z):
        z = z.expand(job.runs, -1, -1) if job.runs > 1 else z
        for layer, (w, b), mask, pairs in zip(layers, numbers, masks, selectors, strict=True):
            terms = reduce(mul, (z @ s + c for s, c in pairs)) if pairs else z
            total = affine(b, terms, w * mask if shape.masked else w)
            out = total.sigmoid() if layer.activation == "sigmoid" else total
            z = torch.cat([z, out], -1) if shape.skips else out
        return out

    return forward
