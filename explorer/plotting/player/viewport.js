// The layout of one track, and the projection from scene coordinates to the screen.

const SIDE_PANEL_WIDTH = 250;
const BOTTOM_PANEL_HEIGHT = 104;
const MARGINAL_THICKNESS = 58;
const AXIS_MARGIN = { left: 46, bottom: 41 };
const PLOT_PADDING = 0.035; // the fraction of the plot that is empty on each side of the scene

/** Split `bounds` into the statistics `panel` and the `chartArea`, which holds the `plot` and the `marginals`. */
function computeLayout(scene, bounds) {
  const { x, y, width, height } = bounds;
  const hasSidePanel = width > 1.3 * height && width > 620;
  const panel = hasSidePanel
    ? { x: x + width - SIDE_PANEL_WIDTH, y, width: SIDE_PANEL_WIDTH, height }
    : { x, y: y + height - BOTTOM_PANEL_HEIGHT, width, height: BOTTOM_PANEL_HEIGHT };
  const chartArea = hasSidePanel
    ? { ...bounds, width: width - SIDE_PANEL_WIDTH - 28 }
    : { ...bounds, height: height - BOTTOM_PANEL_HEIGHT - 6 };
  const computeChartLayout = [computeLayout1d, computeLayout2d, computeLayout3d][scene.limits.length - 1];
  return { hasSidePanel, panel, chartArea, ...computeChartLayout(chartArea, scene) };
}

function computeLayout1d(area) {
  const plot = {
    x: area.x + 10,
    y: area.y,
    width: area.width - 20,
    height: area.height - AXIS_MARGIN.bottom,
  };
  const padding = PLOT_PADDING * plot.width;
  return {
    plot,
    marginals: [
      { ...plot, x: plot.x + padding, width: plot.width - 2 * padding, height: 0.62 * plot.height },
    ],
  };
}

function computeLayout2d(area, scene) {
  const thickness = Math.min(MARGINAL_THICKNESS, area.width / 9);
  const maxWidth = area.width - AXIS_MARGIN.left - thickness;
  const maxHeight = area.height - AXIS_MARGIN.bottom - thickness;
  const [xSpan, ySpan] = scene.limits.map(([lower, upper]) => upper - lower);
  const aspectRatio = scene.hasEqualScales ? xSpan / ySpan : 1.2;
  const width = Math.min(maxWidth, maxHeight * aspectRatio);
  const height = Math.min(maxHeight, maxWidth / aspectRatio);
  const x = area.x + (area.width - width + AXIS_MARGIN.left - thickness) / 2;
  const y = area.y + (area.height - height - AXIS_MARGIN.bottom + thickness) / 2;
  const fraction = 1 - 2 * PLOT_PADDING;
  return {
    plot: { x, y, width, height },
    marginals: [
      { x: x + PLOT_PADDING * width, y: y - thickness, width: fraction * width, height: thickness },
      {
        x: x + width,
        y: y + PLOT_PADDING * height,
        width: thickness,
        height: fraction * height,
        isRotated: true,
      },
    ],
  };
}

function computeLayout3d(area) {
  const width = Math.min(140, area.width / 4.5);
  const rowHeight = Math.min(area.height / 3, 150);
  const [x, y] = [area.x + area.width - width, area.y + (area.height - 3 * rowHeight) / 2];
  return {
    plot: { ...area, width: area.width - width - 12 },
    marginals: [0, 1, 2].map((row) => ({
      x,
      y: y + row * rowHeight + 8,
      width,
      height: rowHeight - 40,
      hasLabels: true,
    })),
  };
}

/** A layout, with an orthographic projection of the scene's one, two or three coordinates onto its plot. */
class Viewport {
  constructor(scene, bounds, camera) {
    Object.assign(this, computeLayout(scene, bounds));
    const { plot } = this;
    const spans = scene.limits.map(([lower, upper]) => upper - lower);
    this.dimension = spans.length;
    this.sceneCenter = scene.limits.map(([lower, upper]) => (lower + upper) / 2);
    this.screenCenter = [plot.x + plot.width / 2, plot.y + plot.height / 2];
    const fraction = 1 - 2 * PLOT_PADDING;
    if (this.dimension === 1) {
      this.screenCenter[1] = plot.y + this.marginals[0].height + 14;
      this.matrix = [[(fraction * plot.width) / spans[0]], [0]];
    } else if (this.dimension === 2) {
      this.matrix = [
        [(fraction * plot.width) / spans[0], 0],
        [0, (-fraction * plot.height) / spans[1]],
      ];
    } else {
      const { yaw, pitch } = camera;
      const right = [Math.cos(yaw), Math.sin(yaw), 0];
      const down = [Math.sin(pitch) * Math.sin(yaw), -Math.sin(pitch) * Math.cos(yaw), -Math.cos(pitch)];
      this.axisUnits = scene.hasEqualScales ? spans.map(() => Math.max(...spans)) : spans;
      const scale = (0.485 * Math.min(plot.width, plot.height)) / scene.boundingRadius;
      this.matrix = [right, down].map((row) =>
        row.map((entry, axis) => (scale * entry) / this.axisUnits[axis]),
      );
    }
  }

  /** Return the screen position of the point at `index` in the flat array `points`. */
  projectPoint(points, index = 0) {
    let [x, y] = this.screenCenter;
    for (let axis = 0; axis < this.dimension; axis++) {
      const offset = points[index * this.dimension + axis] - this.sceneCenter[axis];
      x += this.matrix[0][axis] * offset;
      y += this.matrix[1][axis] * offset;
    }
    return [x, y];
  }

  projectPoints(points) {
    return Array.from({ length: points.length / this.dimension }, (_, index) =>
      this.projectPoint(points, index),
    );
  }

  /** Return the scene point at a screen `position`. In 3-D it is on the view plane through the scene's centre. */
  unprojectPoint(position) {
    const point = [...this.sceneCenter];
    this.matrix.slice(0, Math.min(this.dimension, 2)).forEach((row, screenAxis) => {
      const weighted = row.map((entry, axis) => entry * (this.axisUnits?.[axis] ?? 1) ** 2);
      const squaredNorm = row.reduce((sum, entry, axis) => sum + entry * weighted[axis], 0);
      const offset = position[screenAxis] - this.screenCenter[screenAxis];
      weighted.forEach((entry, axis) => (point[axis] += (entry * offset) / squaredNorm));
    });
    return point;
  }

  /** Return the screen ellipse of the ellipsoid whose shape matrix has the entries `getEntry(i, j)`. */
  projectEllipsoid(getEntry) {
    const evaluateForm = (left, right) =>
      left.reduce((sum, u, i) => sum + right.reduce((rowSum, v, j) => rowSum + u * getEntry(i, j) * v, 0), 0);
    const [xRow, yRow] = this.matrix;
    const [a, b, c] = [evaluateForm(xRow, xRow), evaluateForm(xRow, yRow), evaluateForm(yRow, yRow)];
    const halfGap = Math.hypot((a - c) / 2, b);
    const [majorRadius, minorRadius] = [(a + c) / 2 + halfGap, (a + c) / 2 - halfGap].map((eigenvalue) =>
      Math.sqrt(Math.max(eigenvalue, 0)),
    );
    return { majorRadius, minorRadius, angle: Math.atan2(2 * b, a - c) / 2 };
  }

  isInPlot([x, y]) {
    const { plot } = this;
    return x >= plot.x && x <= plot.x + plot.width && y >= plot.y && y <= plot.y + plot.height;
  }
}
