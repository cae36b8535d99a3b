import base64
import io
import re

import nbformat
import numpy as np
from matplotlib.image import imread
from nbclient import NotebookClient

from tests.helpers import TINY


class Client(NotebookClient):
    """Also keeps each version of the outputs that are redrawn in place."""

    def process_message(self, message, cell, index):
        if message["msg_type"] == "update_display_data":
            self.updates.append(message["content"]["data"])
        return super().process_message(message, cell, index)


def test_training_and_playing_in_a_notebook(corpus):
    cells = [
        f"import word_rnn; summary = word_rnn.train({str(corpus)!r}, num_epochs=3, report_every=10, **{TINY})",
        "from IPython.utils.capture import capture_output\n"
        "with capture_output() as shown:\n"
        "    word_rnn.load('save').play(port=0)\n"
        "shown.show()",
        "import httpx, re\n"
        "address = re.search('src=\"(.*?)\"', shown.outputs[0].data['text/html'])[1]\n"
        "print(re.search('<title>(.*?)<', httpx.get(address, trust_env=False, timeout=60).text)[1])",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    client = Client(notebook, timeout=300)
    client.updates = []
    client.execute()
    training, playing, fetching = (cell.outputs for cell in notebook.cells)

    bar, curve = (output.data for output in training if output.output_type == "display_data")
    assert re.match(r'<progress value="1.000">.*validation perplexity \d', bar["text/html"])
    assert any("left" in update["text/plain"] for update in client.updates)  # it moved during the run
    red, _, blue, _ = imread(io.BytesIO(base64.b64decode(curve["image/png"]))).T
    assert np.sum(blue - red > 0.4) > 300 and np.sum(red - blue > 0.8) > 300  # both curves are there
    assert len({update["image/png"] for update in client.updates if "image/png" in update}) > 1
    assert not any("train_loss" in output.get("text", "") for output in training)

    assert 'src="http://127.0.0.1:' in playing[0].data["text/html"]
    assert fetching[0].text == "word-rnn\n"
