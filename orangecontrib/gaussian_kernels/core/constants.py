"""The numbers that were fitted, tuned or chosen for calling, and how each was found.

fitted   by `python -m benchmarks FOLDER refit`, which prints these lines anew
tuned    on half of the tasks across studies, and kept only where it held on the other half
chosen   by convention, or for the reason given
"""

from typing import NamedTuple

MODEL = 3  # goes up with any change that can change a call, so that fingerprints do too

# The direction of values
OPPOSED = 0.5  # tuned: a profile's correlation under minus this; ratios reach -0.3 by chance
ALIKE = 0.2  # tuned: the correlation from which two studies share a profile
SIGNIFICANT = 2.5  # chosen: standard errors, which chance passes in one case of 160
MOST_IN_QPCR = 400  # chosen: genes, as on a plate of 384 wells
PILE = 0.1  # chosen: the share of values on the lowest one that marks a detection limit

# The training scale
ENOUGH_FOR_PROFILE = 30  # chosen: fewer genes show no profile, and need not share their units
ENOUGH_FOR_RANKS = 30  # chosen: fewer genes have no distribution to map
LEAST_PROFILE_SHARE = 0.4  # measured: of a sample's variance; ratios have under 0.3, tissues 0.5
FITS = 3.0  # chosen: SDs of the training samples' own quality statistics
SAME_PLATFORM = 0.3  # chosen: the typical gene's offset in SDs, up to which offsets average out
OTHER_SIZE = 4.0  # chosen: times a table's usual SD over genes; sequencing depth gives less
CLEAR_PROFILE = 0.6  # chosen: the correlation above which every sound sample shows the profile
COHORT_ROWS = 1_000  # chosen: a larger table is judged by a seeded sample of this many

# The discriminant
RIDGES = (1.0, 3.0, 10.0)  # chosen: what cross-validation picks from
RIDGE_ELSEWHERE = 5.0  # tuned: the least, since another study has correlations of its own
FAINTNESS = 0.5  # tuned: how much noisier the faintest gene is elsewhere than the brightest
LUCK = 2.58  # chosen: standard errors that noise takes a class's mean in one gene of a hundred
LEAST_CREDIT = 0.02  # chosen: the say that is left to a gene within those
SMALL_CLASS = 2.0  # tuned: samples; by these a small class errs about as often as a large one
BEYOND = 3.0  # chosen: SDs past the outermost class at which a value stops saying more
ATTENUATION = 0.3  # tuned: class differences on another platform, over those in training
GENES_PER_TREND = 8  # tuned: a smaller panel cannot spare a shift, a tilt and a bend

# A cohort
LABORATORY_OFFSET = 0.45  # tuned: SDs by which two laboratories differ in their median gene
LABORATORY_GAP = 0.7  # tuned: that offset times the gap between them, in SDs
LABORATORY_BY_CLASS = 0.3  # tuned: the most of their difference that classes may explain
CONTRADICTION = 20.0  # chosen: the odds against a given class at which it is not obeyed
SMALLEST_COHORT = 3  # chosen: different samples
SMALLEST_BATCH = 8  # chosen: for calibrating, and for aligning gene by gene on request
REPLICATE = 0.25  # chosen: of the distance between two members of a class
ROUNDS = 8  # tuned: of expectation and maximisation
SHARPNESS = 10.0  # tuned: log odds for a unit of score, in the soft memberships
PRIOR_HOLD, PRIOR_SCALE = 10.0, 20.0  # tuned: samples that say a gene behaves as in training
STRENGTHS = (0.4, 1.2)  # tuned: the range of a cohort's class differences over the training's
MOST_WEIGHT, HALF_WEIGHT = 0.8, 1.1  # tuned: the cohort's greatest say, and where it has half
# tuned: of the markers' correlation, the samples' spread and the offsets' reach over a cohort
MIXING_UNITS, MIXING_POWERS = (1.0, 0.45, 0.15), (1.0, 0.7, 0.2)
COHERENT = 2.2  # tuned: the coherence from which it alone shows several classes
MANY_MARKERS = 200  # measured: with fewer, coherence beyond 1 falls with their square root
# measured on all tasks: centred samples of one class spread 0.8 along the markers, of several 1.4
MIXED_SPREAD = 1.25
PLAIN = 8  # tuned: the power of that say which tells how plainly a cohort is mixed
PRIOR_KNOWN = 3.0  # tuned: known samples that show a cohort's offsets as well as it does itself

# Probabilities
ASTRAY = 0.05  # tuned: how far a class's mean strays in new patients, in squared class distances
LEAD_VARIANCE = (0.05, 1.0)  # tuned: the shares of noise and of the errors of the class means
BROAD_TRAINING = (
    60  # tuned, with a gain on one half only: samples; fewer show their classes narrowly
)
# fitted: ln(slope) elsewhere, on the features of `model.slope_features`
SLOPE = (-3.39, -0.52, 0.76)
BEST_ACCURACY = 0.98  # chosen: true classes are themselves wrong about this often
CONCENTRATION_AT_HOME = 30.0  # chosen: of the beta distribution of a table's accuracy
CONCENTRATION_ELSEWHERE = 5.0  # fitted: the same

# A signature without training data; all tuned on its own tasks
SIGNATURE_EFFECT = 0.6  # of a class's distance from the middle in the usual gene, in SDs
OWN_LEVEL = 0.5  # the share of the signature genes' own mean that is taken off a sample's values
FEW_MARKERS = 4.0  # genes, with which a class gets half of its say
LEVELS_SAY = 3.0  # scores for a unit of mean standardised value
SIGNATURE_SHARPNESS, SIGNATURE_WEIGHT = 6.0, 0.92  # as SHARPNESS and MOST_WEIGHT
# Of the markers' coherence, the scores' spread, and that spread over their mean.
SIGNATURE_UNITS, SIGNATURE_POWERS = (1.6, 0.9, 1.0), (1.3, 0.65, 0.8)
SIGNATURE_MARKERS = 50  # as MANY_MARKERS
SIGNATURE_SLOPE = (0.02, -0.36, 1.29)  # fitted: ln(slope), on `model.signature_features`
SIGNATURE_TRUST = (0.38, 1.25)  # times that slope, for a sample alone and in a plainly mixed cohort
LEAST_MARKERS = 0.5  # chosen: of the share of its markers that the usual class has in the data
FEWEST_MARKERS = (0.25, 5)  # chosen: the share of a class's markers, or their number, that it needs
BACKGROUND_GENES = 1_000  # chosen: by which a sample's values are standardised

# Markers of shape
SHAPE_LUCK = 4.3  # measured on noise: areas reach this many standard errors in one gene of 1,000
SHAPE_FLOOR = 0.02  # chosen: added to a height share, so that one gene cannot veto a class

# Checks
UNUSUAL = 2.0  # chosen: standard errors
TISSUE_SIGNS = (0.3, 0.5, 0.1)  # tuned: the weights in `checks.tissue_agreement`
OTHER_TISSUE = 0.05  # tuned: agreement that under one cohort in 200 of the right tissue falls to
SOME_PATTERN, CLEAR_PATTERN = 1.64, 3.3  # chosen: standard errors, for 1 in 20 and 1 in 2,000
USUAL_LEVELS = 0.7  # measured: the median correlation of two studies' profiles
FEWEST_FOR_TISSUE = 6  # chosen: markers, and different samples; fewer show no correlations


class Limits(NamedTuple):
    """The least that a call needs."""

    probability: float
    resemblance: float  # on the training platform; see `checks.resemblance`
    similarity: float  # elsewhere: `checks.pattern`, plus its likeness beyond its cohort's usual
    coherence: float  # of a cohort of ratios, whose levels tell nothing
    agreement: float  # of a cohort with the training tissue


# tuned: at "normal", nine calls in ten are right across studies
STRICTNESS = {
    "lenient": Limits(0.0, 0.3, -0.4, 1.0, OTHER_TISSUE),
    "normal": Limits(0.65, 0.74, 0.13, 1.8, 0.29),
    "strict": Limits(0.9, 0.85, 0.25, 2.3, 0.4),
}
