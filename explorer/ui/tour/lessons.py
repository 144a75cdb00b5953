"""The lessons, in order. tests/pages/test_tour.py checks every number that they quote."""

from collections.abc import Mapping
from dataclasses import dataclass

from explorer.sos.examples import CONVEXITY_EXAMPLES


@dataclass(frozen=True)
class Lesson:
    """A `page` with preset `settings`, and an `explanation` and an `exercise` in Markdown."""

    name: str
    """The value of the `lesson` query parameter, and the stem of its file in pictures/."""
    title: str
    question: str
    page: str
    settings: Mapping[str, object]
    explanation: str
    exercise: str

    @property
    def link_settings(self) -> dict[str, object]:
        """The settings that open the page with this lesson's panel."""
        return {"lesson": self.name, **self.settings}


@dataclass(frozen=True)
class Chapter:
    """A row of lessons on the Tour page."""

    title: str
    introduction: str
    lessons: tuple[Lesson, ...]


_SAMPLING_LESSONS = (
    Lesson(
        "walk",
        "A walk that samples",
        "How can blind steps trace a whole shape?",
        "walk",
        {},
        explanation="The blue shading is a **density**: the bluer a place, the more often a random point "
        "should land there. The square is the **body**, which no point may leave.\n\n"
        "The **ball walk** proposes a random spot in the circle around it. It always goes to a bluer "
        "spot, sometimes to a fainter one, and never outside. That rule is enough: the grey bars count its "
        "visits, and they grow to match the blue curves.",
        exercise="Choose **Cloud of 2,000**. They start in one corner, and spread into the same shape.",
    ),
    Lesson(
        "corners",
        "Why corners are hard",
        "What traps a walker on open ground?",
        "walk",
        {"n": 10, "density": "uniform", "walkers": "cloud", "steps": 300, "start": ",".join("2" * 10)},
        explanation="At the corner of a square, only 1 proposal in 4 lands inside. Each new dimension halves "
        "that, so at a corner of this 10-dimensional cube it is 1 in 1,024.\n\n"
        "You see two of the ten coordinates. These walkers start near a corner, and after 300 steps about "
        "a fifth have never moved: they are the clump at the top right. So the theory asks for a **warm "
        "start**, with no place far more crowded than it should be.",
        exercise="In the sidebar, slide **Dimension** down to 2. Now every walker gets away.",
    ),
    Lesson(
        "mixing",
        "Forgetting the start",
        "When has a walk gone on for long enough?",
        "mixing",
        {"density": "uniform", "radius": 0.4},
        explanation="The curve is the **total-variation distance**: the fraction of the walkers that you "
        "would have to move to match the density. Once it is under 0.25, the walk has **mixed**. From the "
        "orange corner, that takes about 100 steps.\n\n"
        "The pace is set by the red line, the hardest cut to cross. In each step, about 4% of the walkers "
        "on one side cross it. That fraction, for the worst cut of all, is the **conductance**.",
        exercise="In the sidebar, halve the **Radius** to 0.2. Half as many cross, and mixing takes four "
        "times as long.",
    ),
    Lesson(
        "radius",
        "Too small, too large",
        "Which length of step mixes fastest?",
        "mixing",
        {"density": "uniform", "view": "sweeps"},
        explanation="Each dot is the number of steps to mix in a square of side 4, for one radius.\n\n"
        "On the left the steps are too short, and the walk needs over 200. On the right they are too long: "
        "most land outside and are rejected, and the walk needs about 50. Between them, a radius near "
        "the square's own width needs only 4.",
        exercise="In the sidebar, set **Size** to 1. That halves the square, and the best radius with it.",
    ),
)

_THEORY_LESSONS = (
    Lesson(
        "dimension",
        "What dimension costs",
        "Why walk at all, and not just lay a grid?",
        "mixing",
        {"body": "ball", "size": 10, "density": "gaussian", "view": "sweeps", "against": "dimension"}
        | {"start": "point", "place": 0},
        explanation="The **dimension** *n* is how many numbers make up one point. A grid with ten marks on "
        "each axis needs 10 points in one dimension, and 10²⁴ in 24.\n\n"
        "A walk from the peak of a bell curve, or **Gaussian**, needs 6 steps in one dimension, and about "
        "70 in 24. Its work grows like a power of *n*, while the grid's grows tenfold with each new "
        "dimension. The first paper asks which densities are this kind to a walk.",
        exercise="Raise **Up to dimension** to 48. Twice the dimensions take under three times the steps.",
    ),
    Lesson(
        "tails",
        "Heavy tails",
        "What if far-off points are not so rare?",
        "concavity",
        {"size": 10, "density": "cauchy", "test": 0, "log": True, "from_across": 0.1, "from_up": 0.1},
        explanation="Earlier theory covers **log-concave** densities: on a log scale, they never sag below a "
        "straight line between two points. Their tails must fade fast.\n\n"
        "The **Cauchy** density fades slowly. Along the orange chord it sags, and red marks the shortfall. "
        "So the paper relaxes the test with a number *s*. Log-concave is *s* = 0, and the lower *s* goes, "
        "the more sag an ***s*-concave** density is allowed.",
        exercise="Lower **Test *s*** to −1/3. The red is gone: that is Cauchy's own *s* in two dimensions.",
    ),
    Lesson(
        "limit",
        "The limit at −1/(n−1)",
        "How heavy can tails get before a walk is stuck?",
        "isoperimetry",
        {"view": "cone"},
        explanation="A walk is slow if a nearly empty neck separates two heavy regions. The paper's main "
        "result is that no such neck exists while *s* ≥ −1/(*n*−1), and that just below, one can.\n\n"
        "This 10-dimensional cone has *s* = −1/8, just below −1/9. The middle chart shows half of its mass "
        "at each end. The **ratio** says how open the neck is: 0.04 here, against 2.8 at the limit itself.",
        exercise="Raise **Cone's dimension** to 20. The neck gets over 400 times tighter. At the "
        "limit the ratio stays near 2.8.",
    ),
    Lesson(
        "bounds",
        "Bounds against reality",
        "How far is a proof's promise from practice?",
        "mixing",
        {"view": "theorems"},
        explanation="With no neck, a smooth density and a warm start, the walk must mix. **Theorem 5** "
        "promises it within about 4 × 10¹⁴ tiny steps. The walk of lesson 1 takes about 40 ordinary ones.\n\n"
        "Both are right. A proof must cover the worst density and the worst body, so it insists on a far "
        "smaller radius than yours: that is the line marked *Fails*. What it gives in return is certainty "
        "that the work grows only like a power of the dimension.",
        exercise="Tighten **Tolerance** to 0.05. The real walk takes about twice as long, and the bound "
        "over 30 times.",
    ),
)

_FITTING_LESSONS = (
    Lesson(
        "tent",
        "From Gaussian to tent",
        "Which density explains a table of data best?",
        "descent",
        {"view": "tent", "columns": ["pc1"], "degree": 2},
        explanation="Now the data come first: one measurement of 569 tumours. The best density is the one "
        "that makes them likeliest, which the **log-likelihood** scores.\n\n"
        "Of all log-concave densities, the orange **tent** wins, but it has creases and drops to 0 at the "
        "last row. The second paper keeps things smooth, by making the log-density a polynomial. Degree 2 "
        "is a Gaussian, which cannot lean, and falls 0.17 short.",
        exercise="In the sidebar, raise **Degree** to 12. The blue curve leans into the tent, and the gap "
        "falls below 0.01.",
    ),
    Lesson(
        "squares",
        "Convex, not sos-convex",
        "How can a computer be sure of a single peak?",
        "certificates",
        {"polynomial": CONVEXITY_EXAMPLES["plane"].text},
        explanation="A fit is log-concave if its polynomial, turned over, is **convex**: a bowl whose "
        "curvature is never negative. That is very hard to check.\n\n"
        "But squares are never negative, and a computer can quickly try to write the curvature as a **sum "
        "of squares**. If it can, the bowl is **sos-convex**. The price is that some bowls are missed. "
        "Here the left picture is a proof that this one is convex, and the right a proof that it has no "
        "such sum.",
        exercise="In the sidebar, choose **A tilted bowl**, to see a proof by squares.",
    ),
    Lesson(
        "descent",
        "Walking to the best fit",
        "Where do the two papers meet?",
        "descent",
        {},
        explanation="To improve a fit, compare the data with points drawn from the fit, and nudge the "
        "polynomial to shrink the difference. A random walk draws those points, in orange. After each "
        "nudge, the polynomial is moved to the nearest sos-convex one.\n\n"
        "Press **Replay** to watch the rings settle on the grey data. After 30 rounds, the log-likelihood "
        "is within 0.001 of the best.",
        exercise="Set **Step** to **The paper's 1/L**. That step is provably safe, and so small that the "
        "gap stays above 2.",
    ),
    Lesson(
        "own-fit",
        "Walk on your own fit",
        "Can a walk invent new rows like yours?",
        "walk",
        {"density": "fitted", "walkers": "cloud"},
        explanation="The story comes full circle. A fit is a density, so the walk of lesson 1 can sample it. "
        "This is the fit that you last sent here or, until you send one, a fit to the tumours.\n\n"
        "The walk spreads out until the grey bars match the blue curves. Each place that it then visits is "
        "a made-up row of data, in rescaled units. A fit with light tails is log-concave, so it has no "
        "neck, although Theorem 5's guarantee needs a bounded body too.",
        exercise="Open the **Fit** page, choose or upload a table, and press **Walk on this fit**. "
        "This lesson stays open.",
    ),
)

CHAPTERS = (
    Chapter(
        "Sampling by walking",
        "To pick random points from a complicated shape, wander through it in small steps.",
        _SAMPLING_LESSONS,
    ),
    Chapter(
        "How far it can go",
        "The first paper finds exactly how heavy the tails can be before a walk may get stuck.",
        _THEORY_LESSONS,
    ),
    Chapter(
        "From data to density",
        "The second paper runs the other way: given the points, it finds a smooth shape.",
        _FITTING_LESSONS,
    ),
)
LESSONS = tuple(lesson for chapter in CHAPTERS for lesson in chapter.lessons)
