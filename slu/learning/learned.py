"""The learned models of all three methods."""

from slu.learning.crf.model import DefaultModel
from slu.learning.learner import Learner, Opens
from slu.learning.path_learner import PathLearner
from slu.learning.two_level.model import TwoLevelModel
from slu.learning.voting.classifier import VotingLearner, VotingModel

LearnedModel = DefaultModel | TwoLevelModel | VotingModel


def learner_of(model: LearnedModel, opens: Opens) -> Learner:
    return VotingLearner(model) if isinstance(model, VotingModel) else PathLearner(model, opens)
