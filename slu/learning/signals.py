"""What a learned model says of its own best path, for the scorer. Kernels read these numbers."""

NAMES = (
    "bias",  # always 1
    "odds",  # of this path against all others, from the two margins
    "tag_margin",  # how much more the next best tags would cost
    "intent_margin",  # and the next best intent
    "unseen_share",  # of the words, which training never had
    "unseen_carrier_share",  # the same, of the words outside values
    "size",  # the log of the number of units
    "support",  # how well the words fit the intent
    "elsewhere",  # how near "no frame" comes, if training had such sentences
    "length",  # the log of the number of words
    "remoteness",  # from the intent's nearest training sentence, by the encoder
)
(
    BIAS, ODDS, TAG_MARGIN, INTENT_MARGIN, UNSEEN_SHARE, UNSEEN_CARRIER_SHARE, SIZE, SUPPORT,
    ELSEWHERE, LENGTH, REMOTENESS,
) = range(len(NAMES))  # fmt: skip
COUNT = len(NAMES)
