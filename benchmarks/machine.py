"""What the benchmarks share. Import it before NumPy: it gives BLAS one thread, as the command line does."""

from gpcli.cli import limit_blas_threads

limit_blas_threads()


def row(*cells):
    """A row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
