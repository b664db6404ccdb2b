"""What each rule measures, read from the published run."""

from collections.abc import Callable
from itertools import product
from operator import itemgetter

from onevec.evaluation.comparisons import mcc_estimates, mean_estimate, mean_mcc, over_seeds
from onevec.evaluation.scores import predictions
from onevec.study.style import label
from onevec_book import roundtrip
from onevec_book.facts import Facts
from onevec_book.figures import Figure, weighted_sum
from onevec_book.verdicts import Figures, Verdict, read_rules, verdict

LANGUAGES = {"en": "English", "hu": "Hungarian", "es": "Spanish"}
WARM_LARO = "laro-warm"


def _mean_lead(f: Facts, first: str, second: str) -> Figures:
    return {"mean lead": f.lead(first, second).mean}


def _in_order(f: Facts, order: str, *models: str) -> Figures:
    runs = f.saved("order_runs")
    return {label(name): Figure.estimated(mean_mcc(runs[name, order]), 2) for name in models}


def _over_the_paper(f: Facts) -> Figures:
    """Wherever we have the paper's checkpoint and data."""
    data = {
        "CoLA": ("acceptability", "en"),
        "SST-2": ("sentiment", "en"),
        "HuCOLA": ("acceptability", "hu"),
    }
    found = {}
    for model, name in [*product(["bert", "xlm-r"], ["CoLA", "SST-2"]), ("xlm-r", "HuCOLA")]:
        ours = f.saved("pipeline_scores")["frozen-paper", model, *data[name], "all"]
        paper = over_seeds([f.paper(model, *data[name])] * len(ours.by_seed))
        found[f"{label(model)}, {name}"] = Figure.estimated(ours - paper, 2)
    return found


def _cost_of_sampling(f: Facts) -> Figures:
    def lead(code: str) -> Figure:
        scores, cell = f.saved("pipeline_scores"), ("frozen-paper", "bivase", "tense", code)
        return Figure.estimated(scores[*cell, "no-fault"] - scores[*cell, "sampled"], 2)

    return {LANGUAGES[code]: lead(code) for code in ("en", "hu")}


def _objective_lead(f: Facts, first: str, second: str, test: str) -> Figures:
    return {"lead": f.objective_lead(first, second, test)}


def _parallel_vae(f: Facts) -> Figures:
    runs = f.saved("objective_latent").query("objective == 'variational-translation'")
    return {"ratio": Figure.estimated(over_seeds(runs["ratio"]), 2)}


def _layernorm_order(f: Facts) -> Figures:
    effects = f.saved("warm_start_effects").items()
    return {
        words.partition(", ")[2]: Figure.estimated(effect, 1)
        for (measure, words), effect in effects
        if measure == "cross-entropy"
    }


def _warm_start_rate(f: Facts) -> Figures:
    effect = f.saved("warm_start_effects")["retrieval", "low minus high learning rate, intact"]
    return {"lead": Figure.estimated(effect, 2)}


def _shifted(f: Facts) -> Figures:
    found = predictions(f.corrections()["laro"]).xs("es", level="language")
    centred, plain = found.loc["centring", "into English"], found.loc["plain", "from English"]
    return {"difference": Figure.estimated(mean_estimate(centred) - mean_estimate(plain))}


def _leak(f: Facts) -> Figures:
    names = {"BiVaSE": "bivase", "the small VAE": "bivase-small"}
    return {words: f.row(f"{name}-leak", "leak", metric="gain") for words, name in names.items()}


def _latent_ratio(f: Facts) -> Figures:
    ratios = f.saved("variational_latent").eval("reconstruction_shuffled / reconstruction")
    return {"ratio": Figure.estimated(over_seeds(ratios), 2)}


def _guards(f: Facts, models: dict[str, str]) -> Figures:
    runs = f.saved("collapse").set_index(["model", "seed"])
    lost = runs["reconstruction_shuffled"] - runs["reconstruction"]
    added = {words: lost[name] - lost["bivase-beta-1"] for words, name in models.items()}
    return {words: Figure.estimated(over_seeds(nats), 1) for words, nats in added.items()}


def _tense(f: Facts, size: str = "small") -> Figures:
    lead = f.lead(f"bivase-{size}-frozen", f"untrained-{size}-frozen")
    return {LANGUAGES[language]: lead.size("tense", language) for language in ("en", "hu")}


def _tense_easiest(f: Facts) -> Figures:
    scores = mcc_estimates(f.saved("variational_probes")["bivase-small"])
    return {
        f"{task}, {LANGUAGES[language]}": Figure.estimated(scores["tense", language] - score, 2)
        for (task, language), score in sorted(scores.items())
        if task != "tense"
    }


def _prior_samples(f: Facts) -> Figures:
    prior, real, salad = (
        f.row("bivase-prior-samples", "attested", text=text, metric="known_pairs")
        for text in ("decoded from the prior", "dev sentences", "with words shuffled")
    )
    span = real.value - salad.value
    place = (prior.value - salad.value) / span
    # The delta method: how far each of the three scores can move that place.
    error = weighted_sum((1 / span, prior), (-place / span, real), ((place - 1) / span, salad))
    return {"place on that scale": Figure(place, place + error.low, place + error.high)}


def _outliers(f: Facts) -> Figures:
    rows = f.step("bivase-outliers")["auc"].query("measure == 'KL'")
    return {
        f"{odd}, {LANGUAGES[language]}": Figure.of(rows, odd=odd, language=language)
        for odd, language in rows[["odd", "language"]].to_numpy()
    }


def _language_agnostic(f: Facts, laro: str) -> Figures:
    def lead(task: str, way: str) -> Figure:
        return f.over_tfidf(laro, "retrieval", (task.lower(), "es"), itemgetter(f"{way}_english"))

    tests = product(["Tatoeba", "NTREX"], ["into", "from"])
    return {f"{task}, {way} English": lead(task, way) for task, way in tests}


def cosine_separation(f: Facts, model: str) -> Figure:
    like, unlike = (
        f.row(f"{model}-cosine-spread", "above", pairs=pairs)
        for pairs in ("paraphrases", "unrelated")
    )
    return weighted_sum((1, like), (-1, unlike))


def _zero_shot(f: Facts, laro: str, *codes: str) -> Figures:
    def lead(code: str) -> Figure:
        return f.over_tfidf(laro, "topics-frozen", ("sib200", code), itemgetter("correct"))

    return {LANGUAGES[code]: lead(code) for code in codes}


def _zero_shot_in_folds(f: Facts) -> Figures:
    leads = f.saved("topics_in_folds")["LARO's lead"]
    return {LANGUAGES[code]: Figure.estimated(leads[code]) for code in ("es", "hu")}


def _search(f: Facts, laro: str) -> Figures:
    return {"lead": f.over_tfidf(laro, "xquad", ("xquad", "es"), lambda row: 1 / row["rank"])}


def _mean_pooling(f: Facts) -> Figures:
    leads = f.saved("pooling_leads").items()
    return {f"{label(task)}, {way}": Figure.estimated(lead, 2) for (task, _, way), lead in leads}


# The tests that the warm LARO, and both seeds of the one from random weights, took alike.
OF_ANY_LARO: dict[str, Callable[[Facts, str], Figures]] = {
    "translates": lambda f, laro: {"BLEU": f.score(laro, "tatoeba", "es", "bleu")},
    "language-agnostic": _language_agnostic,
    "cosine": lambda f, laro: {"difference": cosine_separation(f, laro)},
    "search": _search,
}


def _of_warm_laro(rule: str) -> Callable[[Facts], Figures]:
    return lambda f: OF_ANY_LARO[rule](f, WARM_LARO)


# A rule that is not here has not been run.
MEASURES: dict[str, Callable[[Facts], Figures]] = {
    **roundtrip.MEASURES,
    "order-bert": lambda f: _in_order(f, "sorted", "bert"),
    "order-xlm-r": lambda f: _in_order(f, "sorted", "xlm-r"),
    "competes": lambda f: _in_order(f, "shuffled", "bert", "xlm-r"),
    "pipeline-baselines": _over_the_paper,
    "pipeline-sampled": _cost_of_sampling,
    "pipeline-finetuned": lambda f: {
        "MCC": f.pipeline("bivase", "sentiment", "en", "all", "finetuned")
    },
    "translation-over-reconstruction": lambda f: _objective_lead(
        f, "translation", "reconstruction", "meaning"
    ),
    "decoder-for-meaning": lambda f: _objective_lead(
        f, "translation-and-ranking", "ranking", "meaning"
    ),
    "decoder-for-probes": lambda f: _objective_lead(
        f, "translation-and-ranking", "ranking", "probes"
    ),
    "layernorm-order": _layernorm_order,
    "warm-start-rate": _warm_start_rate,
    "shifted": _shifted,
    "ladder": lambda f: {"change": Figure.estimated(f.saved("ladder_growth"))},
    "kl-over-noise": lambda f: _mean_lead(f, "bivase-small-frozen", "bivase-noise-frozen"),
    "frozen-baselines": lambda f: {
        "SST-2": f.mcc("bert", "sentiment", "en"),
        "CoLA": f.mcc("bert", "acceptability", "en"),
    },
    "leak": _leak,
    "regularisation": lambda f: _mean_lead(f, "bivase-small-frozen", "bivase-ae-frozen"),
    "finetuning-speed": lambda f: _mean_lead(
        f, "bivase-small-learning-curves", "bivase-ae-learning-curves"
    ),
    "trains-as-vae": _latent_ratio,
    "low-beta-and-free-bits": lambda f: _guards(
        f, {"a low β": "bivase-low-beta", "free bits": "bivase-free-bits"}
    ),
    "annealing": lambda f: _guards(f, {"annealing": "bivase-annealed"}),
    "tense": _tense,
    "tense-easiest": _tense_easiest,
    "finetuning": lambda f: _mean_lead(f, "bivase-finetuned", "bivase-frozen-paper"),
    "prior-samples": _prior_samples,
    "outliers": _outliers,
    "parallel-vae": _parallel_vae,
    **{rule: _of_warm_laro(rule) for rule in OF_ANY_LARO},
    "zero-shot-warm": lambda f: _zero_shot(f, WARM_LARO, "es"),
    "zero-shot": lambda f: _zero_shot(f, "laro", "es", "hu"),
    "mean-pooling": _mean_pooling,
    "xnli": lambda f: {"score": f.score("constant", "xnli", "es", "paper-score")},
}
SECOND_MEASURES: dict[str, Callable[[Facts], Figures]] = {
    "ladder": lambda f: _mean_lead(f, "bivase-small-long-frozen", "bivase-small-short-frozen"),
    "finetuning-speed": lambda f: _mean_lead(
        f, "bivase-small-long-learning-curves", "bivase-ae-long-learning-curves"
    ),
    "trains-as-vae": lambda f: {"ratio": Figure.estimated(f.saved("ratio_again"), 2)},
    "annealing": lambda f: {"annealing": Figure.estimated(f.saved("annealing_again"))},
    "tense": lambda f: _tense(f, "small-long"),
    "decoder-for-probes": lambda f: {"lead": Figure.estimated(f.saved("decoder_leads")["second"])},
    "shifted": lambda f: {
        "difference": Figure.estimated(f.saved("pooled_retrieval")["difference"])
    },
    "zero-shot": _zero_shot_in_folds,
}


class Evidence:
    """`evidence["leak"]` has the figures that the rule of that id judges, from its first runs."""

    def __init__(self, facts: Facts) -> None:
        self.facts, self.rules = facts, read_rules()
        self._measured: dict[Callable[[Facts], Figures], Figures] = {}

    def _figures(self, measure: Callable[[Facts], Figures] | None) -> Figures:
        if measure is None:
            return {}
        if measure not in self._measured:
            self._measured[measure] = measure(self.facts)
        return self._measured[measure]

    def __getitem__(self, rule: str) -> Figures:
        return self._figures(MEASURES.get(self.rules[rule].id))

    def second(self, rule: str) -> Figures:
        return self._figures(SECOND_MEASURES.get(self.rules[rule].id))

    def verdict(self, rule: str) -> Verdict:
        return verdict(self.rules[rule], self[rule], self.second(rule))

    def deciding(self, rule: str) -> Figures:
        return self.second(rule) or self[rule]

    def of_laro(self, rule: str, model: str) -> Figures:
        """What the rule measures in the warm LARO, measured in another."""
        return OF_ANY_LARO[rule](self.facts, model)

    def verdict_on_laro(self, rule: str, model: str) -> Verdict:
        return verdict(self.rules[rule], self.of_laro(rule, model))

    def changed_by_laro_again(self) -> list[str]:
        """The rules that would judge the two seeds of the LARO from random weights differently."""
        return [
            rule
            for rule in OF_ANY_LARO
            if self.verdict_on_laro(rule, "laro") != self.verdict_on_laro(rule, "laro-again")
        ]

    def by_seed(self, model: str, order: str) -> list[float]:
        """Test MCCs on SST-2, with the training file in that order."""
        return mean_mcc(self.facts.saved("order_runs")[model, order]).by_seed.tolist()

    def cosine_separation(self, model: str) -> Figure:
        return cosine_separation(self.facts, model)
