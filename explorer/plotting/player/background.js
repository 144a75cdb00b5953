// The static layer: the density, the body and the axes.

const CONTOUR_LEVEL_COUNT = 10;

function drawBackground(painter, viewport, scene, pixelRatio) {
  if (viewport.dimension === 3) return drawBackground3d(painter, viewport, scene);
  const { plot } = viewport;
  const boundaryStyle = { stroke: painter.theme.foreground, width: 1.6, alpha: 0.85 };
  const outline = viewport.projectPoints(scene.outline);
  drawAxis(painter, viewport, scene, 0);
  if (viewport.dimension === 1) {
    painter.drawPolyline(viewport.projectPoints(scene.limits[0]), { ...boundaryStyle, alpha: 0.4 });
    for (const [x] of outline) painter.drawSegment([x, plot.y], [x, plot.y + plot.height], boundaryStyle);
    return;
  }
  drawAxis(painter, viewport, scene, 1);
  painter.drawClipped(plot, () => {
    painter.context.save();
    if (outline.length) {
      painter.drawPolyline(outline, {});
      painter.context.clip();
    }
    if (scene.densityGrid) drawDensityContours(painter, plot, scene.densityGrid, pixelRatio);
    painter.context.restore();
    if (outline.length) painter.drawPolyline([...outline, outline[0]], boundaryStyle);
  });
}

/** Draw filled contours with antialiased lines, by bilinear interpolation of the square `grid` at each pixel. */
function drawDensityContours(painter, plot, grid, pixelRatio) {
  const gridSize = Math.sqrt(grid.length);
  const [width, height] = [plot.width, plot.height].map((length) =>
    Math.max(2, Math.round(length * Math.min(pixelRatio, 2))),
  );
  const layer = new OffscreenCanvas(width, height).getContext("2d");
  const image = layer.createImageData(width, height);
  const toGridCoordinate = (fraction) =>
    clamp(((fraction - PLOT_PADDING) / (1 - 2 * PLOT_PADDING)) * (gridSize - 1), 0, gridSize - 1.001);
  const columns = Float32Array.from({ length: width }, (_, x) => toGridCoordinate((x + 0.5) / width));
  const levelsPerUnit = CONTOUR_LEVEL_COUNT / 65536;
  const pixelsPerCell = width / gridSize;
  for (let y = 0; y < height; y++) {
    const row = toGridCoordinate(1 - (y + 0.5) / height);
    const [rowOffset, yFraction] = [Math.floor(row) * gridSize, row % 1];
    for (let x = 0; x < width; x++) {
      const index = rowOffset + Math.floor(columns[x]);
      const xFraction = columns[x] % 1;
      const lower = grid[index] + (grid[index + 1] - grid[index]) * xFraction;
      const upper =
        grid[index + gridSize] + (grid[index + gridSize + 1] - grid[index + gridSize]) * xFraction;
      const level = (lower + (upper - lower) * yFraction) * levelsPerUnit;
      if (level === 0) continue;
      const [dx, dy] = [grid[index + 1] - grid[index], upper - lower];
      const levelsPerPixel = (Math.sqrt(dx * dx + dy * dy) * levelsPerUnit) / pixelsPerCell + 1e-9;
      const contour = Math.round(level);
      const signedDistance = (level - contour) / levelsPerPixel;
      const isInterior = contour > 0 && contour < CONTOUR_LEVEL_COUNT;
      const band = isInterior ? contour - 1 + clamp(signedDistance + 0.5, 0, 1) : Math.floor(level);
      const lineCoverage = isInterior ? Math.max(0, 1 - Math.abs(signedDistance)) : 0;
      const alpha = 0.05 + 0.62 * (band / (CONTOUR_LEVEL_COUNT - 1)) ** 1.35 + 0.16 * lineCoverage;
      image.data[4 * (y * width + x) + 3] = 255 * alpha;
    }
  }
  layer.putImageData(image, 0, 0);
  Object.assign(layer, { globalCompositeOperation: "source-in", fillStyle: painter.theme.density });
  layer.fillRect(0, 0, width, height);
  painter.context.drawImage(layer.canvas, plot.x, plot.y, plot.width, plot.height);
}

function drawBackground3d(painter, viewport, scene) {
  const { foreground, density } = painter.theme;
  painter.drawClipped(viewport.plot, () => {
    const silhouette = computeConvexHull(viewport.projectPoints(scene.outline));
    if (silhouette.length) {
      const style = { fill: density, fillAlpha: 0.06, stroke: foreground, width: 1.5, alpha: 0.85 };
      painter.drawPolyline([...silhouette, silhouette[0]], style);
    }
    const { samplePoints } = scene;
    const getPosition = (index) => viewport.projectPoint(samplePoints, index);
    painter.drawPoints(samplePoints.length / 3, getPosition, 2.2, density, 0.42);
    const endpoints = viewport.projectPoints(scene.edges);
    painter.drawPath(
      (path) => endpoints.forEach(([x, y], index) => (index % 2 ? path.lineTo(x, y) : path.moveTo(x, y))),
      { stroke: foreground, alpha: 0.38 },
    );
  });
  drawAxisTriad(painter, viewport, scene.axisNames);
}

/** Draw the directions of the three axes in the plot's bottom left corner. */
function drawAxisTriad(painter, { plot, matrix, axisUnits }, axisNames) {
  const origin = [plot.x + 36, plot.y + plot.height - 34];
  const scale = Math.hypot(...matrix[0].map((entry, axis) => entry * axisUnits[axis]));
  axisNames.forEach((name, axis) => {
    const direction = matrix.map((row) => (row[axis] * axisUnits[axis]) / scale);
    const getPointAt = (distance) =>
      origin.map((start, screenAxis) => start + distance * direction[screenAxis]);
    painter.drawSegment(origin, getPointAt(20), { stroke: painter.theme.foreground, alpha: 0.55 });
    painter.drawText(name, ...getPointAt(30), { align: "center", size: 12, alpha: 0.75, maxWidth: 70 });
  });
}

/** Return the vertices of the convex hull of 2-D `points`, by Andrew's monotone chain. */
function computeConvexHull(points) {
  const sorted = points.toSorted((p, q) => p[0] - q[0] || p[1] - q[1]);
  const buildChain = (ordered) => {
    const chain = [];
    for (const [x, y] of ordered) {
      while (chain.length > 1) {
        const [[ax, ay], [bx, by]] = chain.slice(-2);
        if ((bx - ax) * (y - ay) > (by - ay) * (x - ax)) break;
        chain.pop();
      }
      chain.push([x, y]);
    }
    return chain.slice(0, -1);
  };
  return [...buildChain(sorted), ...buildChain(sorted.toReversed())];
}

function drawAxis(painter, viewport, scene, axis) {
  const { plot } = viewport;
  const isVertical = axis === 1;
  const [length, bottom] = [isVertical ? plot.height : plot.width, plot.y + plot.height];
  const tickStyle = { stroke: painter.theme.foreground, alpha: 0.4 };
  for (const { value, label } of computeTicks(...scene.limits[axis], length / 75)) {
    const [x, y] = viewport.projectPoint([value, value]);
    if (isVertical) {
      painter.drawSegment([plot.x - 4, y], [plot.x, y], tickStyle);
      painter.drawText(label, plot.x - 7, y, { align: "right", size: 12, alpha: 0.7, maxWidth: 28 });
    } else {
      painter.drawSegment([x, bottom], [x, bottom + 4], tickStyle);
      painter.drawText(label, x, bottom + 13, { align: "center", size: 12, alpha: 0.7, maxWidth: 70 });
    }
  }
  const title = scene.axisNames[axis];
  const titleStyle = { align: "center", size: 14, alpha: 0.85, maxWidth: length };
  if (isVertical)
    painter.drawText(title, plot.x - 39, plot.y + length / 2, { ...titleStyle, angle: -Math.PI / 2 });
  else painter.drawText(title, plot.x + length / 2, bottom + 29, titleStyle);
}

/** Return about `tickCount` ticks from `lower` to `upper`, spaced by 1, 2 or 5 times a power of ten. */
function computeTicks(lower, upper, tickCount) {
  const targetStep = (upper - lower) / Math.max(tickCount, 2);
  const magnitude = 10 ** Math.floor(Math.log10(targetStep));
  const step = magnitude * [1, 2, 5, 10].find((multiple) => 1.4 * multiple * magnitude >= targetStep);
  const firstIndex = Math.ceil(lower / step - 1e-6);
  return Array.from({ length: Math.floor(upper / step + 1e-6) - firstIndex + 1 }, (_, index) => {
    const value = (firstIndex + index) * step;
    return { value, label: formatTick(value, step) };
  });
}

/** Format `value` to a precision of about `scale` / 100. */
function formatTick(value, scale) {
  const unit = 10 ** (Math.floor(Math.log10(scale)) - 2);
  return String(Number((Math.round(value / unit) * unit).toPrecision(14))).replace("-", "−");
}
