export interface Point {
  x: number;
  y: number;
}

export interface Rect extends Point {
  width: number;
  height: number;
}

export function overlap(a: Rect, b: Rect): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

/** The stretches of a line that bends at right angles, each as a rectangle with no thickness. */
export function stretchesOf(points: Point[]): Rect[] {
  return points.slice(1).map((end, index) => {
    const start = points[index] ?? end;

    return {
      x: Math.min(start.x, end.x),
      y: Math.min(start.y, end.y),
      width: Math.abs(end.x - start.x),
      height: Math.abs(end.y - start.y),
    };
  });
}

const CORNER_RADIUS = 8;

/** SVG path data for a line through the points, with its corners rounded. */
export function roundedPath(points: Point[]): string {
  const steps = points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before) return `M${pair(point)}`;
    if (!after) return `L${pair(point)}`;

    const radius = Math.min(CORNER_RADIUS, distance(point, before) / 2, distance(point, after) / 2);
    return `L${pair(towards(point, before, radius))}Q${pair(point)} ${pair(towards(point, after, radius))}`;
  });

  return steps.join('');
}

/** SVG path data for the triangle at the end of a line. */
export function arrowheadPath(points: Point[]): string {
  const [before, tip] = points.slice(-2);
  if (!before || !tip) throw new Error('An arrow was not routed.');

  const { x, y } = towards(tip, before, 8);
  const [dx, dy] = [(tip.y - y) / 2, (tip.x - x) / 2];
  return `M${pair(tip)}L${x + dx} ${y + dy}L${x - dx} ${y - dy}z`;
}

function distance(a: Point, b: Point): number {
  return Math.hypot(b.x - a.x, b.y - a.y);
}

function towards(from: Point, to: Point, by: number): Point {
  return { x: from.x + Math.sign(to.x - from.x) * by, y: from.y + Math.sign(to.y - from.y) * by };
}

function pair({ x, y }: Point): string {
  return `${x} ${y}`;
}
