// Exports the animation as a PNG image or a video.

// In order of preference.
const VIDEO_MIME_TYPES = ["video/mp4;codecs=avc1", "video/webm;codecs=vp9", "video/webm", "video/mp4"];
const EXPORT_LAYOUT = { width: 960, height: 540, margin: 16 }; // a 16:9 slide, whatever the window's size
const IMAGE_PIXEL_RATIO = 3; // 2880 × 1620
const VIDEO_PIXEL_RATIO = 2; // 1920 × 1080
const VIDEO_FRAME_RATE = 30;
const VIDEO_BITS_PER_SECOND = 8e6;
const OBJECT_URL_LIFETIME_MS = 60_000; // long enough for the browser to start the download

function downloadBlob(blob, fileName) {
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(blob),
    download: fileName,
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), OBJECT_URL_LIFETIME_MS);
}

function saveImage(player) {
  const canvas = document.createElement("canvas");
  const renderer = new Renderer(canvas, player, { ...EXPORT_LAYOUT, pixelRatio: IMAGE_PIXEL_RATIO });
  renderer.drawFrame(Math.ceil(player.time));
  canvas.toBlob((blob) => downloadBlob(blob, "walk.png"));
}

/** Records the player's frames from construction until `stop`, which downloads the video. */
class VideoRecorder {
  constructor(player) {
    this.canvas = document.createElement("canvas");
    this.rebuildRenderer(player);
    this.renderer.drawFrame(player.time);
    const mimeType = VIDEO_MIME_TYPES.find((type) => MediaRecorder.isTypeSupported(type));
    const stream = this.canvas.captureStream(VIDEO_FRAME_RATE);
    this.mediaRecorder = new MediaRecorder(stream, { mimeType, videoBitsPerSecond: VIDEO_BITS_PER_SECOND });
    this.mediaRecorder.ondataavailable = ({ data }) =>
      downloadBlob(data, mimeType.includes("mp4") ? "walk.mp4" : "walk.webm");
    this.mediaRecorder.start();
  }

  /** Adopt the current camera, theme and animation of `player`. */
  rebuildRenderer(player) {
    this.renderer = new Renderer(this.canvas, player, { ...EXPORT_LAYOUT, pixelRatio: VIDEO_PIXEL_RATIO });
  }

  stop() {
    this.mediaRecorder.stop();
  }
}
