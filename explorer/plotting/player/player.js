// Playback state, and the toolbar, keyboard and pointer. The host calls the default export with each payload.

// At automatic speed, one walker plays (time + RAMP_STEPS) / RAMP_SECONDS steps a second.
const RAMP_STEPS = 20;
const RAMP_SECONDS = 8;
const CLOUD_FRAME_RATE = 5;
const MAX_READABLE_FRAME_RATE = 6; // above it, the panel omits the description of each step
const MAX_TICK_SECONDS = 0.1; // prevents a jump after the tab was hidden
const FULLSCREEN_LAYOUT = { width: 900, height: 540 }; // drawing units, so that text scales with the screen
const DRAG_THRESHOLD_PIXELS = 4; // a shorter drag is a click
const DRAG_PIXELS_PER_RADIAN = 120;
const KEY_ROTATION_RADIANS = 0.1;
const MAX_PITCH = 1.55; // just below π/2, so that the camera cannot flip over
const INTERACTIVE_SELECTOR =
  "input, textarea, select, button, a, summary, [role=slider], [role=option], [role=dialog]";

const prefersReducedMotion = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

class Player {
  constructor(root) {
    this.root = root;
    this.canvas = this.getElement("canvas");
    this.camera = { yaw: -0.5, pitch: 0.42 };
    this.time = 0;
    this.isPaused = prefersReducedMotion();
    this.bindToolbar();
    this.bindPointer();
  }

  getElement(className) {
    return this.root.querySelector(`.${className}`);
  }

  /** Show `payload`, keeping the time if its `runId` is unchanged. `emitEvent(name, value)` notifies the host. */
  loadPayload(payload, emitEvent) {
    this.emitEvent = emitEvent;
    if (!this.animation) this.getElement("speed").value = payload.speed;
    if (payload.viewId !== this.animation?.viewId) {
      const isSameRun = payload.runId === this.animation?.runId;
      this.animation = decodePayload(payload);
      this.renderer = null;
      this.root.classList.toggle("is-race", this.animation.tracks.length > 1);
      this.root.classList.toggle("is-3d", this.is3d);
      this.canvas.setAttribute("aria-label", this.animation.description);
      if (!isSameRun) {
        this.stopRecording();
        this.seekTo(prefersReducedMotion() && this.isPaused ? this.duration : 0);
      }
    }
    if (!this.loopController) this.startLoop();
  }

  /** Run the render loop and listen for keys, until the root element leaves the document. */
  startLoop() {
    this.loopController = new AbortController();
    const { signal } = this.loopController;
    document.addEventListener("keydown", (event) => this.handleKeyDown(event), { signal });
    let previousTimestamp = performance.now();
    const handleTick = (timestamp) => {
      if (!this.root.isConnected) {
        this.stopRecording();
        this.loopController.abort();
        this.loopController = null;
        return;
      }
      requestAnimationFrame(handleTick);
      const elapsedSeconds = clamp((timestamp - previousTimestamp) / 1000, 0, MAX_TICK_SECONDS);
      if (this.isPlaying) this.seekTo(this.time + this.frameRate * elapsedSeconds);
      previousTimestamp = timestamp;
      this.renderFrame();
    };
    requestAnimationFrame(handleTick);
  }

  get duration() {
    return getDuration(this.animation);
  }

  get isPlaying() {
    return !this.isPaused && this.time < this.duration;
  }

  get isCloud() {
    return this.animation.tracks[0].walkerCount > 1;
  }

  get is3d() {
    return this.animation.scene.limits.length === 3;
  }

  /** Animation frames per second. */
  get frameRate() {
    const selectedRate = Number(this.getElement("speed").value);
    return selectedRate || (this.isCloud ? CLOUD_FRAME_RATE : (this.time + RAMP_STEPS) / RAMP_SECONDS);
  }

  /** Map `time` to [0, 1]. One walker's scale is logarithmic; a cloud's frames are already unevenly spaced. */
  toTimelinePosition(time) {
    if (this.isCloud) return time / this.duration;
    return Math.log1p(time / RAMP_STEPS) / Math.log1p(this.duration / RAMP_STEPS);
  }

  fromTimelinePosition(position) {
    if (this.isCloud) return position * this.duration;
    return RAMP_STEPS * Math.expm1(position * Math.log1p(this.duration / RAMP_STEPS));
  }

  seekTo(time) {
    this.time = clamp(time, 0, this.duration);
    this.needsRedraw = true;
  }

  pauseAt(time) {
    this.isPaused = true;
    this.seekTo(time);
  }

  togglePlayback() {
    if (this.isPlaying) return this.pauseAt(Math.ceil(this.time));
    this.isPaused = false;
    this.seekTo(this.time < this.duration ? this.time : 0);
  }

  stepFrames(frameCount) {
    this.pauseAt(Math.ceil(this.time) + frameCount);
  }

  /** Select the next faster speed if `direction` is positive, and otherwise the next slower one. */
  changeSpeed(direction) {
    const menu = this.getElement("speed");
    const rates = Array.from(menu.options, (option) => Number(option.value)).filter(Boolean);
    const nextRate =
      direction > 0
        ? rates.find((rate) => rate > this.frameRate)
        : rates.findLast((rate) => rate < this.frameRate);
    if (nextRate) menu.value = nextRate;
    this.emitEvent("speed", menu.value);
  }

  rotateCamera(yawChange, pitchChange) {
    const { yaw, pitch } = this.camera;
    this.camera = { yaw: yaw + yawChange, pitch: clamp(pitch + pitchChange, -MAX_PITCH, MAX_PITCH) };
    this.renderer = null;
  }

  toggleFullscreen() {
    if (document.fullscreenElement) document.exitFullscreen();
    else this.root.requestFullscreen();
  }

  toggleRecording() {
    if (this.recorder) return this.stopRecording();
    if (!this.isPlaying) this.togglePlayback();
    this.recorder = new VideoRecorder(this);
  }

  stopRecording() {
    this.recorder?.stop();
    this.recorder = null;
    this.needsRedraw = true;
  }

  renderFrame() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!width || !height) return;
    const theme = readTheme(this.root, this.animation.colors);
    const rendererKey = JSON.stringify([width, height, devicePixelRatio, theme, document.fonts.status]);
    if (!this.renderer || rendererKey !== this.rendererKey) {
      const zoom = this.root.matches(":fullscreen")
        ? Math.max(1, Math.min(height / FULLSCREEN_LAYOUT.height, width / FULLSCREEN_LAYOUT.width))
        : 1;
      Object.assign(this, { theme, rendererKey, zoom, needsRedraw: true });
      this.renderer = new Renderer(this.canvas, this, {
        width: width / zoom,
        height: height / zoom,
        pixelRatio: zoom * devicePixelRatio,
        margin: zoom > 1 ? 14 : 2,
      });
      this.recorder?.rebuildRenderer(this);
    }
    if (!this.needsRedraw) return;
    this.needsRedraw = false;
    const time = prefersReducedMotion() ? Math.floor(this.time) : this.time;
    const isFast = this.isPlaying && this.frameRate > MAX_READABLE_FRAME_RATE;
    for (const renderer of [this.renderer, this.recorder?.renderer]) renderer?.drawFrame(time, isFast);
    if (this.recorder && this.time === this.duration) this.stopRecording();
    this.updateToolbar();
  }

  updateToolbar() {
    const { root, animation, isPlaying } = this;
    const frame = Math.ceil(this.time);
    const timeline = this.getElement("timeline");
    timeline.value = this.toTimelinePosition(this.time);
    Object.assign(root.dataset, { frame, runId: animation.runId });
    const state = isPlaying ? "playing" : frame === this.duration ? "ended" : "paused";
    if (root.dataset.state !== state) {
      root.dataset.state = state;
      this.getElement("play").ariaLabel = { playing: "Pause", paused: "Play", ended: "Play again" }[state];
    }
    this.getElement("record-video").ariaPressed = Boolean(this.recorder);
    if (isPlaying) return;
    const [track] = animation.tracks;
    const [accepted, rejected, outside] = getOutcomeCounts(track, frame);
    const proposalCount = accepted + rejected + outside;
    this.getElement("status").textContent = timeline.ariaValueText =
      `Step ${formatCount(proposalCount / track.walkerCount)}: ` +
      `${formatCount(accepted)} of ${formatCount(proposalCount)} proposals accepted`;
  }

  bindToolbar() {
    const clickHandlers = {
      play: () => this.togglePlayback(),
      restart: () => this.seekTo(0),
      "step-back": () => this.stepFrames(-1),
      "step-forward": () => this.stepFrames(1),
      "save-image": () => saveImage(this),
      "record-video": () => this.toggleRecording(),
      fullscreen: () => this.toggleFullscreen(),
    };
    for (const [className, handler] of Object.entries(clickHandlers))
      this.getElement(className).onclick = handler;
    this.getElement("timeline").oninput = ({ target }) =>
      this.pauseAt(Math.round(this.fromTimelinePosition(Number(target.value))));
    this.getElement("speed").onchange = ({ target }) => this.emitEvent("speed", target.value);
    this.getElement("fullscreen").hidden = !document.fullscreenEnabled;
  }

  bindPointer() {
    const { canvas } = this;
    let dragDistance = 0;
    const getPosition = (event) => [event.offsetX / this.zoom, event.offsetY / this.zoom];
    const findViewport = (event) =>
      this.renderer?.viewports.find((viewport) => viewport.isInPlot(getPosition(event)));
    canvas.onpointerdown = () => (dragDistance = 0);
    canvas.onpointermove = (event) => {
      canvas.classList.toggle("is-over-plot", Boolean(findViewport(event) ?? event.buttons));
      if (!event.buttons || !this.is3d) return;
      dragDistance += Math.hypot(event.movementX, event.movementY);
      if (dragDistance <= DRAG_THRESHOLD_PIXELS) return;
      canvas.setPointerCapture(event.pointerId);
      this.rotateCamera(-event.movementX / DRAG_PIXELS_PER_RADIAN, event.movementY / DRAG_PIXELS_PER_RADIAN);
    };
    canvas.onclick = (event) => {
      const viewport = findViewport(event);
      if (viewport && dragDistance <= DRAG_THRESHOLD_PIXELS) {
        this.emitEvent("start", viewport.unprojectPoint(getPosition(event)));
      }
    };
  }

  /** Shortcuts work anywhere on the page, unless a control outside the player has the focus. */
  handleKeyDown(event) {
    const [target] = event.composedPath();
    if (event.ctrlKey || event.metaKey || event.altKey || target.matches("select")) return;
    const isHandledByTarget = this.root.contains(target)
      ? event.key === " " && target.matches("button")
      : target.closest(INTERACTIVE_SELECTOR);
    if (isHandledByTarget) return;
    const frameCount = event.shiftKey ? 10 : 1;
    const handler = {
      " ": () => this.togglePlayback(),
      ArrowLeft: () => this.stepFrames(-frameCount),
      ArrowRight: () => this.stepFrames(frameCount),
      Home: () => this.pauseAt(0),
      End: () => this.pauseAt(Infinity),
      "+": () => this.changeSpeed(1),
      "=": () => this.changeSpeed(1),
      "-": () => this.changeSpeed(-1),
      f: () => this.toggleFullscreen(),
      a: () => this.rotateCamera(KEY_ROTATION_RADIANS, 0),
      d: () => this.rotateCamera(-KEY_ROTATION_RADIANS, 0),
      w: () => this.rotateCamera(0, -KEY_ROTATION_RADIANS),
      s: () => this.rotateCamera(0, KEY_ROTATION_RADIANS),
    }[event.key];
    if (!handler) return;
    event.preventDefault();
    handler();
  }
}

const playersByRoot = new WeakMap();

export default function mountPlayer({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".player");
  if (!playersByRoot.has(root)) playersByRoot.set(root, new Player(root));
  playersByRoot.get(root).loadPayload(JSON.parse(new TextDecoder().decode(data)), setTriggerValue);
}
