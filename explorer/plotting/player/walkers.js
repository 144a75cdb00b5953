// The animated layer: a single walker with its proposals and trail, or a cloud of walkers.

const TRAIL_STEP_COUNT = 36; // how many recent moves and rejected proposals are drawn
const MAX_VISITED_POINTS = 2500; // bounds the drawing time of one frame
const GOLDEN_RATIO_CONJUGATE = 0.6180339887; // its multiples modulo 1 are evenly distributed

function drawWalker(painter, viewport, track, { frame, phase }) {
  const { foreground, background } = painter.theme;
  const { plot, screenCenter } = viewport;
  const is1d = viewport.dimension === 1;
  // In 1-D the vertical axis shows a step's age, since the trail would otherwise overlap the walker.
  const pixelsPerStep = is1d ? (plot.y + plot.height - screenCenter[1]) / TRAIL_STEP_COUNT : 0;
  const offsetByAge = ([x, y], step) => [x, y + pixelsPerStep * Math.max(frame - 1 + phase - step, 0)];
  const getTrailPoint = (step) => offsetByAge(viewport.projectPoint(track.positions, step), step);
  if (!is1d) {
    const firstFrame = Math.max(frame - MAX_VISITED_POINTS, 0);
    const getPosition = (index) => viewport.projectPoint(track.positions, firstFrame + index);
    painter.drawPoints(frame - firstFrame, getPosition, 1.8, foreground, 0.3);
  }
  const trailStyle = { stroke: foreground, width: 1.3, alpha: 0.6 };
  for (let step = Math.max(frame - TRAIL_STEP_COUNT, 1); step < frame; step++) {
    const alpha = (1 - (frame - step) / TRAIL_STEP_COUNT) ** (is1d ? 0.5 : 1.5);
    const outcome = getOutcome(track, step);
    if (outcome === ACCEPTED || is1d) {
      const path =
        track.proposalShape === "path" && !is1d
          ? projectStepPath(viewport, track, step)
          : [getTrailPoint(step - 1), getTrailPoint(step)];
      painter.drawPolyline(path, { ...trailStyle, alpha: trailStyle.alpha * alpha });
    }
    const proposed = offsetByAge(viewport.projectPoint(track.proposals, step - 1), step);
    painter.drawOutcomeMarker(outcome, proposed, 3.6, alpha);
  }
  const current =
    frame === 0 ? viewport.projectPoint(track.positions) : drawStep(painter, viewport, track, frame, phase);
  if (is1d && frame > 0) painter.drawSegment(getTrailPoint(frame - 1), current, trailStyle);
  painter.drawCircle(current, 6, { fill: foreground, stroke: background, width: 2 });
}

/** Draw `step` at `phase`: the proposal, its outcome, and then the move. Return the walker's screen position. */
function drawStep(painter, viewport, track, step, phase) {
  const { foreground, background, outcomes } = painter.theme;
  const current = viewport.projectPoint(track.positions, step - 1);
  const proposed = viewport.projectPoint(track.proposals, step - 1);
  const outcome = getOutcome(track, step);
  const isAccepted = outcome === ACCEPTED;
  const isOutcomeVisible = phase >= OUTCOME_PHASE;
  const path = track.proposalShape === "path" ? projectStepPath(viewport, track, step) : [current, proposed];
  drawProposalRegion(painter, viewport, track, step, current);
  const visiblePath = truncatePath(path, smoothstep(phase, 0, 0.35));
  painter.drawPolyline(visiblePath, {
    stroke: isOutcomeVisible ? outcomes[outcome] : foreground,
    width: 2,
    dash: isOutcomeVisible && isAccepted ? [] : [2, 5],
  });
  const hollowStyle = { fill: background, stroke: foreground, width: 1.5 };
  for (const vertex of visiblePath.slice(1, -1))
    painter.drawCircle(vertex, 2.5, { ...hollowStyle, width: 1 });
  if (isOutcomeVisible) {
    const size = (isAccepted ? 9 : 7) * lerp(0.5, 1, smoothstep(phase, OUTCOME_PHASE, 0.5));
    painter.drawOutcomeMarker(outcome, proposed, size);
  } else {
    painter.drawCircle(visiblePath.at(-1), 3.5, hollowStyle);
  }
  if (!isAccepted) return current;
  painter.drawCircle(current, 3, hollowStyle);
  return truncatePath(path, smoothstep(phase, 0.6, 0.95)).at(-1);
}

/** Draw the support of the proposal distribution at `step`: an ellipsoid or a chord. */
function drawProposalRegion(painter, viewport, track, step, [x, y]) {
  const { foreground } = painter.theme;
  const { dimension } = viewport;
  if (track.proposalShape === "chord") {
    const endpoints = projectStepPath(viewport, track, step);
    painter.drawPolyline(endpoints, { stroke: foreground, width: 5, alpha: 0.2 });
    for (const endpoint of endpoints) painter.drawCircle(endpoint, 3, { fill: foreground, alpha: 0.7 });
  } else if (track.proposalShape === "ellipsoid") {
    // The ball walk has one matrix for all steps.
    const offset = track.ellipsoids.length > dimension ** 2 ? (step - 1) * dimension ** 2 : 0;
    const { majorRadius, minorRadius, angle } = viewport.projectEllipsoid(
      (i, j) => track.ellipsoids[offset + i * dimension + j],
    );
    const style = { fill: foreground, fillAlpha: 0.1, stroke: foreground, width: 1.2, alpha: 0.65 };
    if (dimension === 1) {
      painter.drawRectangle({ x: x - majorRadius, y: y - 9, width: 2 * majorRadius, height: 18 }, style, 9);
    } else {
      painter.drawPath((path) => path.ellipse(x, y, majorRadius, minorRadius, angle, 0, 2 * Math.PI), style);
    }
  }
}

/** Return the screen positions of the chord or trajectory of `step`. */
function projectStepPath(viewport, track, step) {
  const [start, stop] = [track.pathOffsets[step - 1], track.pathOffsets[step]];
  return viewport.projectPoints(track.paths.subarray(start * viewport.dimension, stop * viewport.dimension));
}

/** Return the first `fraction` of the polyline `path`, by arc length. */
function truncatePath(path, fraction) {
  const lengths = path.slice(1).map(([x, y], index) => Math.hypot(x - path[index][0], y - path[index][1]));
  let remaining = fraction * lengths.reduce((sum, length) => sum + length, 0);
  for (const [index, length] of lengths.entries()) {
    if (remaining < length) {
      return [...path.slice(0, index + 1), lerpPoints(path[index], path[index + 1], remaining / length)];
    }
    remaining -= length;
  }
  return path;
}

function drawCloud(painter, viewport, { walkerCount, positions }, { frame, phase }) {
  const jitterHeight = viewport.plot.y + viewport.plot.height - viewport.screenCenter[1] - 14;
  const getPosition = (walker) => {
    // Moves are staggered: interpolating all walkers at once would visibly contract the cloud between frames.
    const delay = 0.65 * ((walker * GOLDEN_RATIO_CONJUGATE) % 1);
    const fraction = smoothstep(phase, delay, delay + 0.35);
    const projectFrame = (index) => viewport.projectPoint(positions, index * walkerCount + walker);
    const [x, y] =
      fraction === 1
        ? projectFrame(frame)
        : fraction === 0
          ? projectFrame(frame - 1)
          : lerpPoints(projectFrame(frame - 1), projectFrame(frame), fraction);
    return [x, viewport.dimension === 1 ? y + 8 + (jitterHeight * walker) / walkerCount : y];
  };
  painter.drawPoints(walkerCount, getPosition, 2.3, painter.theme.foreground, 0.72);
}
