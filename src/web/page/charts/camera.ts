export interface Size {
  width: number;
  height: number;
}

export interface Rect extends Size {
  x: number;
  y: number;
}

/** The point of the chart that is in the middle of the window, and how large it is drawn. */
export interface Camera {
  x: number;
  y: number;
  scale: number;
}

/** Below this a chart's labels are hard to read, so the camera shows a part and follows the state. */
const READABLE_SCALE = 0.7;
const SMALLEST_PART = 0.76;
const LARGEST_PART = 0.9;
const LARGEST_FIT = 1.15;
const MARGIN = 28;

export function fitted(chart: Size, window: Size): Camera {
  const scale = Math.min(window.width / chart.width, window.height / chart.height, LARGEST_FIT);
  return { x: chart.width / 2, y: chart.height / 2, scale };
}

export function opening(chart: Size, window: Size): Camera {
  const whole = fitted(chart, window);
  if (whole.scale >= READABLE_SCALE) return whole;

  const scale = Math.max(SMALLEST_PART, Math.min(LARGEST_PART, window.width / chart.width));
  return bounded({ x: chart.width / 2, y: 0, scale }, chart, window);
}

/** Keeps the chart in the window, and centred where there is room to spare. */
export function bounded({ x, y, scale }: Camera, chart: Size, window: Size): Camera {
  const within = (middle: number, whole: number, seen: number) =>
    seen >= whole ? whole / 2 : Math.max(seen / 2, Math.min(whole - seen / 2, middle));

  return {
    x: within(x, chart.width, window.width / scale),
    y: within(y, chart.height, window.height / scale),
    scale,
  };
}

/** Zooms about a point, given in pixels from the middle of the window. */
export function zoomed(camera: Camera, factor: number, about = { x: 0, y: 0 }): Camera {
  const scale = Math.max(0.15, Math.min(2.5, camera.scale * factor));
  const shift = 1 / camera.scale - 1 / scale;
  return { x: camera.x + about.x * shift, y: camera.y + about.y * shift, scale };
}

export function panned(camera: Camera, right: number, down: number): Camera {
  return { ...camera, x: camera.x + right / camera.scale, y: camera.y + down / camera.scale };
}

export function sightOf({ x, y, scale }: Camera, window: Size): Rect {
  const width = window.width / scale;
  const height = window.height / scale;
  return { x: x - width / 2, y: y - height / 2, width, height };
}

/** Stays put if all of `wanted` is in sight. Otherwise it centres on as many as fit, first first. */
export function showing(camera: Camera, window: Size, wanted: Rect[]): Camera {
  const sight = sightOf(camera, window);
  const fits = ({ width, height }: Size) =>
    width + 2 * MARGIN <= sight.width && height + 2 * MARGIN <= sight.height;

  if (wanted.length === 0) return camera;
  const area = wanted.reduce((sofar, rect) =>
    fits(union(sofar, rect)) ? union(sofar, rect) : sofar,
  );

  const inSight =
    area.x >= sight.x &&
    area.y >= sight.y &&
    area.x + area.width <= sight.x + sight.width &&
    area.y + area.height <= sight.y + sight.height;
  return inSight ? camera : { ...camera, x: area.x + area.width / 2, y: area.y + area.height / 2 };
}

function union(a: Rect, b: Rect): Rect {
  const x = Math.min(a.x, b.x);
  const y = Math.min(a.y, b.y);
  return {
    x,
    y,
    width: Math.max(a.x + a.width, b.x + b.width) - x,
    height: Math.max(a.y + a.height, b.y + b.height) - y,
  };
}
