// The marginal histograms, and the panel of outcome counts.

const BIN_COUNT = 36;
const MIN_NORMALIZING_COUNT = 120; // the first few points would otherwise give bars of full height
const MAX_ACCEPTANCE_POINTS = 120; // about one vertex of the acceptance curve for every two pixels
const OUTCOME_NAMES = ["Accepted", "Rejected", "Outside the body"];
const SHORT_OUTCOME_NAMES = ["accepted", "rejected", "outside"];
const OUTCOME_MESSAGES = [
  "Accepted: the walker moves.",
  "Rejected: the walker stays.",
  "Outside the body: the walker stays.",
];

const formatCount = (count) => count.toLocaleString("en-US");
const formatPercent = (fraction) => `${(100 * fraction).toFixed(1)}%`;

const getBarStyle = (theme) => ({ fill: theme.foreground, fillAlpha: 0.36 });
const getMarginalStyle = (theme, scene) => ({
  stroke: theme.density,
  width: 2,
  dash: scene.hasExactMarginals ? [] : [4, 4],
});

/** Draw the marginal on `axis`, with a histogram of one walker's positions up to `frame`, or a cloud's at it. */
function drawHistogram(painter, viewport, scene, track, frame, axis) {
  const { theme } = painter;
  const [bounds, [lower, upper], marginal] = [
    viewport.marginals[axis],
    scene.limits[axis],
    scene.marginals[axis],
  ];
  const [start, stop] = [
    track.walkerCount > 1 ? frame * track.walkerCount : 0,
    (frame + 1) * track.walkerCount,
  ];
  const binCount = viewport.dimension === 1 ? 2 * BIN_COUNT : BIN_COUNT;
  const counts = new Uint32Array(binCount);
  for (let index = start; index < stop; index++) {
    const fraction = (track.positions[index * viewport.dimension + axis] - lower) / (upper - lower);
    // The tolerance covers the quantisation error of a point on the boundary.
    if (Math.abs(fraction - 0.5) < 0.5002) counts[clamp(Math.floor(fraction * binCount), 0, binCount - 1)]++;
  }
  const maxDensity = 1.25 * Math.max(...marginal.densities);
  const toScreen = (fraction, density) => {
    const relativeHeight = Math.min(density / maxDensity, 1);
    return bounds.isRotated
      ? [bounds.x + relativeHeight * bounds.width, bounds.y + (1 - fraction) * bounds.height]
      : [bounds.x + fraction * bounds.width, bounds.y + (1 - relativeHeight) * bounds.height];
  };
  const densityPerCount = binCount / (upper - lower) / Math.max(stop - start, MIN_NORMALIZING_COUNT);
  const buildBars = (path) =>
    counts.forEach((count, bin) => {
      const [x0, y0] = toScreen((bin + 0.07) / binCount, 0);
      const [x1, y1] = toScreen((bin + 0.93) / binCount, count * densityPerCount);
      path.rect(x0, y0, x1 - x0, y1 - y0);
    });
  const curve = Array.from(marginal.densities, (density, index) =>
    toScreen((marginal.nodes[index] - lower) / (upper - lower), density),
  );
  painter.drawPolyline([toScreen(0, 0), ...curve, toScreen(1, 0)], { fill: theme.density, fillAlpha: 0.13 });
  painter.drawPath(buildBars, getBarStyle(theme));
  painter.drawPolyline(curve, getMarginalStyle(theme, scene));
  if (bounds.hasLabels) {
    const y = bounds.y + bounds.height + 11;
    const tickStyle = { size: 11, alpha: 0.7, maxWidth: bounds.width / 3 };
    const titleStyle = { ...tickStyle, size: 13, align: "center", alpha: 0.9 };
    painter.drawText(formatTick(lower, upper - lower), bounds.x, y, tickStyle);
    painter.drawText(scene.axisNames[axis], bounds.x + bounds.width / 2, y, titleStyle);
    painter.drawText(formatTick(upper, upper - lower), bounds.x + bounds.width, y, {
      ...tickStyle,
      align: "right",
    });
  }
}

function drawPanel(painter, viewport, scene, track, frame, isFast) {
  const counts = getOutcomeCounts(track, frame);
  const proposalCount = counts.reduce((sum, count) => sum + count);
  const fractions = counts.map((count) => count / Math.max(proposalCount, 1));
  const percentages = fractions.map((fraction) => (proposalCount ? formatPercent(fraction) : "–"));
  const stepLabel = `Step ${formatCount(proposalCount / track.walkerCount)}`;
  const summary = { frame, isFast, stepLabel, proposalCount, fractions, percentages };
  (viewport.hasSidePanel ? drawSidePanel : drawBottomPanel)(painter, viewport.panel, scene, track, summary);
}

function describeStep(track, frame, isFast) {
  if (isFast && track.walkerCount === 1) return "Pause to follow a single step.";
  if (frame === 0) return "At the start.";
  if (track.walkerCount > 1) return `Each of ${formatCount(track.walkerCount)} walkers moves on its own.`;
  return OUTCOME_MESSAGES[getOutcome(track, frame)];
}

function drawSidePanel(painter, { x, y, width, height }, scene, track, summary) {
  const { frame, isFast, stepLabel, proposalCount, fractions, percentages } = summary;
  const mutedStyle = { size: 13, alpha: 0.72 };
  y += Math.max(0, (height - 480) / 2);
  painter.drawText(track.title, x, y + 12, { ...mutedStyle, size: 14, maxWidth: width });
  painter.drawText(stepLabel, x, y + 40, { size: 28, weight: 600 });
  painter.drawParagraph(describeStep(track, frame, isFast), x, y + 68, width, mutedStyle);
  OUTCOME_NAMES.forEach((name, outcome) => {
    const rowY = y + 114 + 38 * outcome;
    painter.drawOutcomeMarker(outcome, [x + 7, rowY], 5.5);
    painter.drawText(name, x + 22, rowY, { size: 15 });
    painter.drawText(percentages[outcome], x + width, rowY, { size: 15, weight: 600, align: "right" });
    const bar = { x: x + 22, y: rowY + 12, width: width - 22, height: 4 };
    const filledBar = { ...bar, width: bar.width * fractions[outcome] };
    painter.drawRectangle(bar, { fill: painter.theme.foreground, fillAlpha: 0.08 }, 2);
    painter.drawRectangle(filledBar, { fill: painter.theme.outcomes[outcome] }, 2);
  });
  const totalStyle = { ...mutedStyle, size: 12, maxWidth: width - 22 };
  painter.drawText(`Proposals so far: ${formatCount(proposalCount)}`, x + 22, y + 221, totalStyle);
  painter.drawText("Acceptance rate so far", x, y + 256, mutedStyle);
  drawAcceptanceRate(painter, { x, y: y + 272, width: width - 34, height: 62 }, track, frame);
  drawLegend(painter, scene, track, [x, y + 362], [x, y + 383], width);
  painter.drawParagraph(scene.caption, x, y + 412, width, { ...mutedStyle, size: 12.5 });
}

function drawBottomPanel(painter, { x, y, width }, scene, track, { stepLabel, percentages }) {
  const inset = Math.max(0, (width - 400) / 2);
  [x, width] = [x + inset, width - 2 * inset];
  painter.drawText(track.title, x, y + 12, { size: 16, weight: 600, maxWidth: 0.66 * width });
  painter.drawText(stepLabel, x + width, y + 12, {
    size: 16,
    weight: 600,
    align: "right",
    maxWidth: 0.32 * width,
  });
  SHORT_OUTCOME_NAMES.forEach((name, outcome) => {
    const left = x + [0, 0.34, 0.71][outcome] * width;
    painter.drawOutcomeMarker(outcome, [left + 6, y + 35], 4.5);
    painter.drawText(`${percentages[outcome]} ${name}`, left + 16, y + 35, { maxWidth: 0.33 * width - 16 });
  });
  drawLegend(painter, scene, track, [x, y + 56], [x + 0.34 * width, y + 56], 0.66 * width);
  painter.drawParagraph(scene.caption, x, y + 77, width, { size: 12, alpha: 0.72 });
}

function drawLegend(painter, scene, track, [barX, barY], [lineX, lineY], maxWidth) {
  const labelStyle = { alpha: 0.85, maxWidth: maxWidth - 22 };
  painter.drawRectangle({ x: barX + 2, y: barY - 5, width: 10, height: 10 }, getBarStyle(painter.theme));
  painter.drawText(track.walkerCount > 1 ? "Walkers now" : "Visits so far", barX + 22, barY, labelStyle);
  painter.drawSegment([lineX, lineY], [lineX + 14, lineY], getMarginalStyle(painter.theme, scene));
  painter.drawText(scene.marginalLabel, lineX + 22, lineY, labelStyle);
}

/** Draw the cumulative acceptance rate, from the first step to `frame`. */
function drawAcceptanceRate(painter, { x, y, width, height }, track, frame) {
  for (const rate of [0, 0.5, 1]) {
    const gridY = y + (1 - rate) * height;
    painter.drawSegment([x, gridY], [x + width, gridY], { stroke: painter.theme.foreground, alpha: 0.12 });
    painter.drawText(`${100 * rate}%`, x + width + 34, gridY, { size: 11, alpha: 0.6, align: "right" });
  }
  if (frame === 0) return;
  const pointCount = Math.min(frame, MAX_ACCEPTANCE_POINTS);
  const curve = Array.from({ length: pointCount }, (_, index) => {
    const fraction = (index + 1) / pointCount;
    const [accepted, rejected, outside] = getOutcomeCounts(track, Math.round(fraction * frame));
    return [x + fraction * width, y + (1 - accepted / (accepted + rejected + outside)) * height];
  });
  const color = painter.theme.outcomes[ACCEPTED];
  painter.drawPolyline([[x, curve[0][1]], ...curve], { stroke: color, width: 1.8 });
  painter.drawCircle(curve.at(-1), 3, { fill: color });
}
