"""This process's place among a run's workers, from the TF_CONFIG environment variable."""

import json
import os
from dataclasses import dataclass

from word_rnn.errors import WordRnnError

WORKER_TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class Cluster:
    index: int = 0  # 0 is the chief
    size: int = 1


def read_cluster() -> Cluster:
    try:
        config = json.loads(os.environ.get("TF_CONFIG") or "{}")
        if not config:
            return Cluster()
        jobs, task = config["cluster"], config["task"]
        tasks = [(job, index) for job in ("chief", "worker") for index in range(len(jobs.get(job, [])))]
        return Cluster(tasks.index((task["type"], int(task["index"]))), len(tasks))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise WordRnnError(
            "TF_CONFIG must be JSON that lists this task, like "
            '{"cluster": {"worker": ["a:2222", "b:2222"]}, "task": {"type": "worker", "index": 0}}.'
        ) from None
