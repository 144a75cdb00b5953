// Draws an animation, at any playback time, on a canvas of fixed size.

const TRACK_GAP = 24;

class Renderer {
  /** `width`, `height` and `margin` are in drawing units, and `pixelRatio` is canvas pixels per unit. */
  constructor(canvas, { animation, theme, camera }, { width, height, pixelRatio, margin }) {
    // Video encoders require even dimensions.
    [canvas.width, canvas.height] = [width, height].map((length) => 2 * Math.ceil((length * pixelRatio) / 2));
    const [positionKey, lengthKey] = width >= height ? ["x", "width"] : ["y", "height"];
    const bounds = { x: margin, y: margin, width: width - 2 * margin, height: height - 2 * margin };
    const stride = (bounds[lengthKey] + TRACK_GAP) / animation.tracks.length;
    this.viewports = animation.tracks.map((_, index) => {
      const trackBounds = {
        ...bounds,
        [lengthKey]: stride - TRACK_GAP,
        [positionKey]: margin + index * stride,
      };
      return new Viewport(animation.scene, trackBounds, camera);
    });
    this.backgroundLayer = new OffscreenCanvas(canvas.width, canvas.height);
    const layerPainter = new Painter(this.backgroundLayer, pixelRatio, theme);
    layerPainter.drawRectangle(
      { x: 0, y: 0, width: width + 2, height: height + 2 },
      { fill: theme.background },
    );
    for (const viewport of this.viewports)
      drawBackground(layerPainter, viewport, animation.scene, pixelRatio);
    Object.assign(this, { animation, pixelRatio, painter: new Painter(canvas, pixelRatio, theme) });
  }

  /** Draw the animation at `time`. `isFast` omits the description of each step, which would be unreadable. */
  drawFrame(time, isFast = false) {
    const { painter, animation, backgroundLayer, pixelRatio } = this;
    const { width, height } = backgroundLayer;
    painter.context.drawImage(backgroundLayer, 0, 0, width / pixelRatio, height / pixelRatio);
    animation.tracks.forEach((track, index) => {
      const viewport = this.viewports[index];
      const state = getTrackState(animation, track, time);
      for (const axis of viewport.marginals.keys()) {
        drawHistogram(painter, viewport, animation.scene, track, state.countedFrame, axis);
      }
      const isCloud = track.walkerCount > 1;
      // In 2-D, a proposal outside the body may be drawn over the axes.
      const clipBounds = viewport.dimension === 2 && !isCloud ? viewport.chartArea : viewport.plot;
      painter.drawClipped(clipBounds, () =>
        (isCloud ? drawCloud : drawWalker)(painter, viewport, track, state),
      );
      drawPanel(painter, viewport, animation.scene, track, state.countedFrame, isFast);
    });
  }
}
