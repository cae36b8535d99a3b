"""The workers of a run, which are processes, on one machine or several."""

import json
import os
from dataclasses import dataclass

from word_rnn.messages import WordRnnError


@dataclass(frozen=True)
class Cluster:
    """This worker's place among those that TF_CONFIG lists."""

    index: int = 0  # 0 is the chief
    size: int = 1


def read_cluster() -> Cluster:
    try:
        config = json.loads(os.environ.get("TF_CONFIG") or "{}")
        if not config:
            return Cluster()
        jobs = config["cluster"]
        task = config["task"]
        if "master" in jobs:
            raise WordRnnError('TF_CONFIG has a "master", which TensorFlow no longer knows. Call it "chief".')
        if (role := task["type"]) not in ("chief", "worker"):
            raise WordRnnError(f'TF_CONFIG makes this task "{role}", but a run has only a "chief" and "worker" tasks.')
        if len(jobs.get("chief", [])) > 1:
            raise WordRnnError('TF_CONFIG lists more than one "chief". List the others under "worker".')
        tasks = [(job, index) for job in ("chief", "worker") for index in range(len(jobs.get(job, [])))]
        return Cluster(tasks.index((role, int(task["index"]))), len(tasks))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise WordRnnError(
            "TF_CONFIG must be JSON with a cluster that lists this task, like "
            '{"cluster": {"worker": ["a:2222", "b:2222"]}, "task": {"type": "worker", "index": 0}}. '
            "To train on one machine, unset it."
        ) from None
