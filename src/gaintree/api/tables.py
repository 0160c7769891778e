"""Opens a table for training: in memory, in batches on this machine, or on a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

from gaintree.distributed.dispatch import is_dask, predicts_in_parts, trains_in_parts
from gaintree.errors import GaintreeError
from gaintree.options import Options

if TYPE_CHECKING:
    from gaintree.distributed.batched import Streamed
    from gaintree.distributed.source import Source
    from gaintree.evaluation.result import Evaluation
    from gaintree.schema.dataset import Dataset
    from gaintree.tree.fitted import Fitted
    from gaintree.tree.rule_list import Classifier

TrainingTable: TypeAlias = "InMemory | Streamed"


class InMemory:
    """A table that is held whole, with the same methods as `Streamed`."""

    def __init__(self, dataset: "Dataset", options: Options) -> None:
        self.dataset = dataset
        self.options = options
        self.notes = dataset.notes

    def fit(self) -> "Fitted":
        from gaintree.learn.fit import fit

        return fit(self.dataset, self.options)

    def estimate(self, fitted: "Fitted | None" = None) -> "Evaluation | None":
        from gaintree.evaluation.cross_validation import estimate

        return estimate(self.dataset, self.options, fitted)

    def cross_validate(self, **settings: Any) -> "Evaluation":
        from gaintree.evaluation.cross_validation import cross_validate

        return cross_validate(self.dataset, self.options, **settings)


@contextmanager
def training_table(
    data: Any,
    target: Any,
    options: Options,
    sample_weight: Any = None,
    scheduler: str | None = None,
    workers: int | None = None,
) -> Iterator[TrainingTable]:
    """A cluster that this joins or starts lasts as long as the block."""
    if scheduler is None and workers is None and not trains_in_parts(data):
        from gaintree.schema.builder import prepare

        yield InMemory(prepare(data, target, options, sample_weight), options)
        return
    from gaintree.distributed.apart import Apart
    from gaintree.distributed.batched import Streamed

    apart = Apart.of(data, target, options, sample_weight)
    with source_of(data, options, apart.series, scheduler, workers) as source:
        if getattr(source, "client", None):
            from gaintree.distributed.dask.rows import Clustered

            yield Clustered(source, apart)
        else:
            yield Streamed(source, apart)


def score(
    fitted: "Classifier",
    data: Any,
    target: Any,
    options: Options,
    scheduler: str | None = None,
    workers: int | None = None,
) -> "Evaluation":
    """Score a model on a table of any size."""
    from gaintree.evaluation.holdout import score_model

    labels_apart = not (target is None or isinstance(target, str) or is_dask(data))
    if scheduler is None and workers is None and (labels_apart or not predicts_in_parts(data)):
        return score_model(fitted, data, target, options)
    from gaintree.distributed.holdout import score_parts

    beside = {fitted.schema.label.name: target} if is_dask(target) else {}
    with source_of(data, options, beside, scheduler, workers) as source:
        return score_parts(fitted, source, None if beside else target, options)


@contextmanager
def source_of(
    data: Any, options: Options, beside: dict[str, Any], scheduler: str | None, workers: int | None
) -> Iterator["Source"]:
    """The parts of files or of a Dask frame, to be read on this machine or on a cluster."""
    from gaintree.distributed.source import Source
    from gaintree.io.batches import file_parts
    from gaintree.io.options import FILE_OPTIONS, ReadOptions
    from gaintree.schema.frames.table import is_path

    if is_dask(data):
        from gaintree.distributed.dask.frames import partitions_of

        ReadOptions.of(options).refuse(FILE_OPTIONS, "a Dask frame")
        parts = partitions_of(data, beside)
        sizes = [1] * len(parts)
    elif is_path(data) and data != "-":
        parts = file_parts(data, ReadOptions.of(options))
        sizes = [part.size for part in parts]
        if scheduler is None and workers is None:
            yield Source(parts, sizes, options.threads)
            return
    else:
        option = "workers" if scheduler is None else "scheduler"
        raise GaintreeError(f"With `{option}`, workers read the table. Give files or a Dask frame.")
    from gaintree.distributed.dask.client import connected
    from gaintree.distributed.dask.frames import ClusterSource, LoneSource

    with connected(scheduler, workers) as client:
        if client and options.threads is not None:
            raise GaintreeError("`threads` does not apply on a cluster: workers have their own.")
        if client:
            yield ClusterSource(parts, sizes, client=client)
        else:
            yield LoneSource(parts, sizes, options.threads)
