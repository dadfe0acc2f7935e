"""Time gpcli beside its peers, in one run. `peers` needs torch and implicit.

python benchmarks/speed.py peers DATA     epochs, top-k and ALS, against PyTorch and implicit
python benchmarks/speed.py commands DATA  every command, as a process and as a Python function
python benchmarks/speed.py attacks DATA   each method that trains a surrogate
python benchmarks/speed.py scaling        an epoch against size, factors and threads
python benchmarks/speed.py large          41 million generated interactions
python benchmarks/speed.py wide           100,000 users × 100,000 items with 300,000 rows
"""

import machine  # isort: skip

import resource
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click
import numpy as np
from scipy.sparse import csr_array, csr_matrix

import gpcli
from generate import generate
from gpcli.models.metrics import recall_and_ndcg, top_k
from gpcli_backends.host import usable_cores

cli = click.Group(help=__doc__)


def unsplit(matrix):
    """Nothing is held out, so nothing but training is timed."""
    ids = ([str(number) for number in range(size)] for size in matrix.shape)
    return gpcli.Dataset(matrix, csr_array(matrix.shape, dtype=matrix.dtype), *ids)


def epoch(data, **settings):
    return gpcli.train(data, epochs=1, **settings).train_seconds


def versus(work, peer, theirs, **ours):
    peer_seconds, *own = machine.side_by_side(theirs, *ours.values(), rounds=5)
    for backend, seconds in zip(ours, own, strict=True):
        machine.row(
            work,
            backend,
            f"{seconds:.3f}",
            peer,
            f"{peer_seconds:.3f}",
            f"{peer_seconds / seconds:.2f}",
        )


@cli.command()
@click.argument("source")
@click.option("--recall", default=0.315, help="What ALS must reach.")
def peers(source, recall):
    import torch
    from implicit.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    from torch_baseline import TorchSurrogate

    data = gpcli.load(source)
    users, matrix, bare = np.arange(len(data.users)), csr_matrix(data.train), unsplit(data.train)
    torch.set_num_threads(usable_cores())
    machine.header("work", "backend", "seconds", "peer", "its seconds", "times as fast")
    for gp in (True, False):
        ours = {
            name: partial(epoch, bare, preset="paper", gp=gp, backend=name)
            for name in ("numba", "scipy")
        }
        theirs = partial(machine.seconds, lambda gp=gp: TorchSurrogate(data.train).epoch(gp))
        versus(f"paper epoch, {'GP' if gp else 'plain'}", "careful PyTorch", theirs, **ours)

    def their_als(sweeps):
        model = AlternatingLeastSquares(
            64, regularization=20, alpha=20, iterations=sweeps, random_state=0, use_gpu=False
        )
        model.fit(matrix, show_progress=False)
        return model

    def our_als(sweeps, backend="numba"):
        return gpcli.train(bare, model="ials", epochs=sweeps, backend=backend).recommender.model

    def needed(lists):
        return next(
            (n for n in range(2, 41) if recall_and_ndcg(lists(n), data.held_out)[0] >= recall), 40
        )

    theirs = needed(lambda sweeps: their_als(sweeps).recommend(users, matrix, N=50)[0])
    ours = needed(lambda sweeps: top_k(our_als(sweeps), users, 50, data.train))
    timed = partial(partial, machine.seconds)
    work = f"ALS to Recall@50 {recall:.1%} ({ours} sweeps; the peer {theirs})"
    versus(work, "implicit", timed(partial(their_als, theirs)), numba=timed(partial(our_als, ours)))

    def their_lists(model):
        with threadpool_limits(usable_cores(), "blas"):  # Its scoring is threaded only by BLAS.
            model.recommend(users, matrix, N=50)

    ranking = {
        name: timed(partial(top_k, our_als(2, name), users, 50, data.train))
        for name in ("numba", "scipy")
    }
    versus("top 50 for all users", "implicit", timed(partial(their_lists, their_als(2))), **ranking)


@cli.command()
@click.argument("source", type=click.Path(exists=True, resolve_path=True))
@click.option("--backend", default="auto")
def commands(source, backend):
    data, folder = gpcli.load(source), Path(tempfile.mkdtemp())
    target, model, fakes = (
        data.items[len(data.items) // 2],
        folder / "model.npz",
        folder / "fakes.csv",
    )
    attack = {
        "targets": target,
        "method": "bandwagon",
        "evaluate": False,
        "out": fakes,
        "force": True,
    }
    cases = [
        (
            "train",
            [source, "--gp", "--out", model, "--force"],
            {"gp": True, "out": model, "force": True},
        ),
        (
            "recommend",
            [model, "--out", folder / "lists.csv", "--force"],
            {"out": folder / "lists.csv", "force": True},
        ),
        (
            "attack",
            [
                source,
                "--method",
                "bandwagon",
                "--target",
                target,
                "--no-evaluate",
                "--out",
                fakes,
                "--force",
            ],
            attack,
        ),
        (
            "evaluate",
            [source, "--target", target, "--fakes", fakes],
            {"targets": target, "fakes": fakes},
        ),
        (
            "detect",
            [source, "--fakes", fakes, "--out", folder / "suspects.csv", "--force"],
            {"fakes": fakes},
        ),
    ]

    def process(*words):
        line = [sys.executable, "-m", "gpcli", *map(str, words)]
        return machine.seconds(lambda: subprocess.run(line, check=True, capture_output=True))

    machine.header("command", "process, s", "function, s")
    machine.row("--help", f"{machine.side_by_side(partial(process, '--help'))[0]:.2f}", "")
    info = machine.side_by_side(
        partial(process, "info", source), lambda: machine.seconds(partial(gpcli.info, source))
    )
    machine.row("info", *(f"{each:.2f}" for each in info))
    for name, words, settings in cases:
        function = machine.seconds(
            partial(getattr(gpcli, name), words[0], backend=backend, **settings)
        )
        machine.row(
            f"{name} {settings.get('method', '')}",
            f"{process(name, *words, '--backend', backend):.1f}",
            f"{function:.1f}",
        )
    shutil.rmtree(folder)


@cli.command()
@click.argument("source")
def attacks(source):
    data = gpcli.load(source)
    targets = np.random.default_rng(4).choice(data.items, 5, replace=False).tolist()
    machine.header("method", "backend", "seconds")
    for method, backend in (
        *((name, "numba") for name in ("search", "dpa2dl", "pga", "revadv")),
        ("dpa2dl", "scipy"),
    ):
        made = gpcli.attack(data, targets=targets, method=method, backend=backend, evaluate=False)
        machine.row(method, backend, f"{made.attack_seconds:.0f}")


@cli.command()
def scaling():
    sizes = {1: unsplit(generate()), 10: unsplit(generate(131_490, 140_070, 4_232_180))}
    machine.header(
        "size",
        "factors",
        "layers",
        "threads",
        "default GP epoch, s",
        "ns / (interaction · layer · factor)",
    )
    for size, factors, layers, threads in [
        *((1, factors, 1, 2) for factors in (16, 64, 100, 256)),
        *((1, 64, 2, 2), (1, 64, 1, 1), (10, 64, 1, 2), (10, 64, 1, 1)),
    ]:
        (took,) = machine.side_by_side(
            partial(epoch, sizes[size], gp=True, factors=factors, layers=layers, threads=threads)
        )
        machine.row(
            size,
            factors,
            layers,
            threads,
            f"{took:.2f}",
            f"{1e9 * took / (sizes[size].train.nnz * layers * factors):.1f}",
        )


@cli.command()
@click.option("--method", "methods", multiple=True, default=["search"])
@click.option("--step", type=int, help="For dpa2dl. 12000 times one of its eight retrainings.")
@click.option("--threads", type=int)
def large(methods, threads, step):
    with ProcessPoolExecutor(1) as pool:  # So that the generator's memory is not counted.
        data = unsplit(pool.submit(generate, 1_200_000, 98_000, 41_000_000).result())

    def report(work, seconds):
        machine.row(
            work,
            f"{seconds:.0f}",
            f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f}",
        )

    machine.header(f"{data.train.nnz:,} interactions", "seconds", "peak GB so far")
    report("default GP epoch", epoch(data, gp=True, threads=threads))
    for method in methods:
        own = {"step": step} if method == "dpa2dl" else {}
        made = gpcli.attack(
            data, targets=range(5), method=method, evaluate=False, threads=threads, **own
        )
        report(f"{method}, 1% fake users", made.attack_seconds)


def wide_log(size, long_tail):
    """Three rows for each user and item, on average, and at least one."""
    random = np.random.default_rng(0)
    everyone = np.arange(size)
    popularity = 1 / (everyone + 10) if long_tail else np.ones(size)
    users = np.append(everyone, random.integers(size, size=2 * size))
    items = np.append(everyone, random.choice(size, 2 * size, p=popularity / popularity.sum()))
    return gpcli.load(np.column_stack([random.permutation(users), items]))


def middle_item(data):
    return data.items[len(data.items) // 2]


WIDE_WORK = {
    "itemknn": partial(gpcli.train, model="itemknn"),
    "ials": partial(gpcli.train, model="ials"),
    "mf-bpr": partial(gpcli.train, model="mf-bpr"),
    "multivae-epoch": lambda data: gpcli.train(unsplit(data.train), model="multivae", epochs=1),
    "pga-round": lambda data: gpcli.attack(
        data, targets=middle_item(data), method="pga", rounds=1, evaluate=False
    ),
    "attack": lambda data: gpcli.attack(data, targets=middle_item(data)),
}
"""A model's name alone is its whole training, and then its recall over all users."""


@cli.command()
@click.option("--work", "works", multiple=True, type=click.Choice(WIDE_WORK), default=[*WIDE_WORK])
@click.option("--size", default=100_000, help="Users, and items.")
@click.option("--uniform", is_flag=True, help="No item is more popular than another.")
def wide(works, size, uniform):
    data = wide_log(size, long_tail=not uniform)
    machine.header("work", "seconds", "CPU seconds")
    for name in works:
        WIDE_WORK[name](wide_log(200, long_tail=True))  # So that compiling is not counted.
        began = time.process_time()
        seconds = machine.seconds(partial(WIDE_WORK[name], data))
        machine.row(name, f"{seconds:.1f}", f"{time.process_time() - began:.1f}")


if __name__ == "__main__":
    cli()
