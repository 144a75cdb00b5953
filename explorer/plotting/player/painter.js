// Canvas drawing primitives, in the colours and font of the page's theme.

// Polylines, in units of the marker's size: a triangle and a cross.
// prettier-ignore
const MARKER_STROKES = {
  [REJECTED]: [[[0, -1.15], [1.1, 0.8], [-1.1, 0.8], [0, -1.15]]],
  [OUTSIDE]: [[[-0.9, -0.9], [0.9, 0.9]], [[-0.9, 0.9], [0.9, -0.9]]],
};

/** Return the page's theme at `element`, merged with the payload's `colors`. */
function readTheme(element, colors) {
  const style = getComputedStyle(element);
  const readVariable = (name) => style.getPropertyValue(`--st-${name}`).trim();
  return {
    foreground: readVariable("text-color"),
    background: readVariable("background-color"),
    font: readVariable("font"),
    ...colors,
  };
}

class Painter {
  constructor(canvas, pixelRatio, theme) {
    this.context = canvas.getContext("2d");
    this.context.setTransform(pixelRatio, 0, 0, pixelRatio, 0, 0);
    this.context.lineJoin = this.context.lineCap = "round";
    this.theme = theme;
  }

  /**
   * Fill, then stroke, the path that `buildPath` creates. `fill` and `stroke` are colours.
   * The stroke's opacity is `alpha`, and the fill's is `fillAlpha * alpha`.
   */
  drawPath(buildPath, { fill, stroke, fillAlpha = 1, alpha = 1, width = 1, dash = [] }) {
    const { context } = this;
    context.beginPath();
    buildPath(context);
    if (fill) {
      Object.assign(context, { fillStyle: fill, globalAlpha: fillAlpha * alpha }).fill();
    }
    if (stroke) {
      context.setLineDash(dash);
      Object.assign(context, { strokeStyle: stroke, globalAlpha: alpha, lineWidth: width }).stroke();
    }
    context.globalAlpha = 1;
  }

  drawPolyline(points, style) {
    this.drawPath((path) => points.forEach(([x, y]) => path.lineTo(x, y)), style);
  }

  drawSegment(start, end, style) {
    this.drawPolyline([start, end], style);
  }

  drawRectangle({ x, y, width, height }, style, cornerRadius = 0) {
    this.drawPath((path) => path.roundRect(x, y, width, height, cornerRadius), style);
  }

  drawCircle([x, y], radius, style) {
    this.drawPath((path) => path.arc(x, y, radius, 0, 2 * Math.PI), style);
  }

  /** Draw a square at each `getPosition(index)`. Separate rectangles are much faster than one long path. */
  drawPoints(pointCount, getPosition, size, color, alpha) {
    const { context } = this;
    Object.assign(context, { fillStyle: color, globalAlpha: alpha });
    for (let i = 0; i < pointCount; i++) {
      const [x, y] = getPosition(i);
      context.fillRect(x - size / 2, y - size / 2, size, size);
    }
    context.globalAlpha = 1;
  }

  /** Draw a disc for ACCEPTED, a triangle for REJECTED or a cross for OUTSIDE. */
  drawOutcomeMarker(outcome, [x, y], size, alpha = 1) {
    const color = this.theme.outcomes[outcome];
    if (outcome === ACCEPTED) return this.drawCircle([x, y], size, { fill: color, alpha });
    for (const stroke of MARKER_STROKES[outcome]) {
      const points = stroke.map(([dx, dy]) => [x + size * dx, y + size * dy]);
      this.drawPolyline(points, { stroke: color, width: 0.8 + size / 4, alpha });
    }
  }

  drawText(text, x, y, { size = 13, weight = 400, align = "left", alpha = 1, maxWidth, angle = 0 } = {}) {
    const { context } = this;
    context.save();
    context.font = `${weight} ${size}px ${this.theme.font}`;
    Object.assign(context, {
      fillStyle: this.theme.foreground,
      globalAlpha: alpha,
      textAlign: align,
      textBaseline: "middle",
    });
    context.translate(x, y);
    context.rotate(angle);
    context.fillText(text, 0, 0, maxWidth);
    context.restore();
  }

  /** Draw `text`, wrapped to `maxWidth`. */
  drawParagraph(text, x, y, maxWidth, { size = 13, alpha = 1 } = {}) {
    this.context.font = `400 ${size}px ${this.theme.font}`;
    const lines = [];
    for (const word of text.split(" ")) {
      const extended = `${lines.at(-1)} ${word}`;
      if (lines.length && this.context.measureText(extended).width <= maxWidth)
        lines[lines.length - 1] = extended;
      else lines.push(word);
    }
    lines.forEach((line, row) => this.drawText(line, x, y + 1.3 * size * row, { size, alpha, maxWidth }));
  }

  /** Call `draw` with the canvas clipped to a rectangle. */
  drawClipped({ x, y, width, height }, draw) {
    const { context } = this;
    context.save();
    context.beginPath();
    context.rect(x, y, width, height);
    context.clip();
    draw();
    context.restore();
  }
}
