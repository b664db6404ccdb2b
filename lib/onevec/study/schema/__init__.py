"""Every parameter of the study. The defaults are the `quick` profile's.

Users write flat names: `bivase_width` is `Params.bivase.width`.
"""

from typing import Any

from onevec.study.schema.base import Section
from onevec.study.schema.measures import Controls, Evaluation, Search
from onevec.study.schema.models import Bivase, Laro, Vlaro
from onevec.study.schema.run import Data, Run

PROFILES = ("sample", "quick", "laptop", "paper")
RECIPES = ("bivase", "laro", "vlaro")
ABLATIONS: dict[str, dict[str, Any]] = {
    "vlaro-small": {},
    "vlaro-no-kl": {"vlaro_beta": 0},
    "vlaro-ranking-only": {"vlaro_translation_weight": 0},
    "vlaro-translation-only": {"vlaro_ranking_weight": 0, "vlaro_decoded_share": 1},
}


class Params(Controls, Search, Evaluation, Data, Run):
    bivase: Bivase = Bivase.model_validate({})
    laro: Laro = Laro.model_validate({})
    vlaro: Vlaro = Vlaro.model_validate({})


SECTIONS: list[tuple[str, type[Section]]] = [
    ("", Run),
    ("", Data),
    ("bivase_", Bivase),
    ("laro_", Laro),
    ("vlaro_", Vlaro),
    ("", Evaluation),
    ("", Search),
    ("", Controls),
]
FIELDS = {
    prefix + name: field
    for prefix, section in SECTIONS
    for name, field in section.model_fields.items()
}
