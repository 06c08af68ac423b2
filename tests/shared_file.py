"""Reading a shared file as a curious recipient could, and a study with secrets to look for."""

import base64
import json
import re
import zlib

import numpy as np

from sciviz_dash.dataset.simulations import treated_and_control

_PACKED = re.compile(r'<script type="text/plain" id="packed-(\w+)">([^<]*)</script>')
HOSTILE = '</script><img src=x onerror="window.hacked=1"><b>T</b>'


def inflated(text):
    return zlib.decompress(base64.b64decode(text))


def unpacked(part, scale):
    high, low = np.frombuffer(part, np.uint8).reshape(2, len(scale["low"]), -1)
    return np.squeeze((256.0 * high + low).T * scale["step"] + scale["low"])


class SharedFile:
    def __init__(self, path):
        self.html = path.read_text("utf-8")
        self.parts = {key: inflated(text) for key, text in _PACKED.findall(self.html)}
        self.content = json.loads(self.parts["content"])
        self.views = self.content["views"]
        self.explore = self.views[0].get("explore")

    @property
    def everything(self):
        """All its text: the HTML, and every packed part, with JSON's escapes undone."""
        texts = [_PACKED.sub("", self.html), json.dumps(self.content, ensure_ascii=False)]
        return "\n".join([*texts, *(part.decode("latin-1") for part in self.parts.values())])

    def array(self, key):
        return unpacked(self.parts[key], self.content["scales"][key])

    def places(self, pose):
        return self.array(pose["cells"]["layers"][0]["positions"])

    def colourings(self, *kinds):
        return {own["title"]: own for own in self.explore["colourings"] if own["kind"] in kinds}


def home_pose(card):
    return next(pose for pose in card["poses"] if pose["stop"] == card["home"])


def patients(n=900):
    """A treated and a control group, with a sheet's private columns and a hostile cell type.

    One type is found in one patient alone, whom the verdict would name. Another patient has no
    condition, which Compare would say by name.
    """
    adata = treated_and_control(n)
    obs = adata.obs
    number = obs["donor"].astype("category").cat.codes.to_numpy().astype(int)
    label = obs["label"].astype(str).replace("T cell", HOSTILE).to_numpy()
    label[(number == 0) & (label == "Monocyte")] = "Blast"
    condition = obs["condition"].astype(object).where(number != number.max())
    adata.obs = obs[[]].assign(
        label=label,
        donor=[f"Wexford-{at}" for at in number],
        condition=condition,
        diagnosis=np.where(number % 2, "Sarcoidosis", "Lymphoma"),
        record=7_310_000.5 + 1111 * np.arange(n),
    )
    adata.obs_names = [f"Barcode-{at}" for at in range(n)]
    return adata
