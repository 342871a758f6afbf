"""The learned models of all three methods."""

from slu.encoder.encoding import Encoder
from slu.learning.crf.model import DefaultModel
from slu.learning.learner import Learner, Opens
from slu.learning.path_learner import PathLearner
from slu.learning.two_level.model import TwoLevelModel
from slu.learning.voting.classifier import VotingLearner, VotingModel

LearnedModel = DefaultModel | TwoLevelModel | VotingModel


def learner_of(model: LearnedModel, opens: Opens, encoder: Encoder | None) -> Learner:
    if isinstance(model, VotingModel):
        return VotingLearner(model)
    return PathLearner(model, opens, encoder)
