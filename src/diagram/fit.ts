import type { Detail } from './captions.ts';
import { inside, opened } from './fold.ts';
import { type Arrangement, type Engine, type Layout, layOut } from './layout.ts';
import { type Outline, ROOT } from './outline.ts';
import { type Sketch, sketchOf } from './sketch.ts';
import { clutterOf } from './untangle.ts';

/** What the page leaves for a chart on a screen of 1440 × 900. */
const WINDOW = { width: 1080, height: 485 };

/** The smallest text is then 9 pixels high. */
const READABLE_SCALE = 0.86;

/** Labels of 8 pixels are still better than none. */
const SMALLEST_SCALE = 0.76;

/** Arrangements differ in shape far more than in area, so with one that is this large, no other is tried. */
const HOPELESS_AREA = 1.7 * WINDOW.width * WINDOW.height;

const PLAIN: Arrangement = { direction: 'RIGHT', seed: 1, isTight: true };
const RANKS = [6, 5, 4, 3];
const OTHER_SEEDS = [2, 3];

/** The picture of a chart with one state open that says the most, and is still readable whole. */
export function fitOpened(outline: Outline, path: string, engine: Engine): Promise<Layout> {
  const whole = opened(outline, path);
  if (path === ROOT) return fit(whole, engine);

  const alone = (detail: Detail) => sketchOf(inside(outline, path), detail, path);
  const sketches = [sketchOf(whole, 'guards'), alone('guards'), alone('events')];
  return firstThatFits(sketches, alone('lit'), engine);
}

export function fit(outline: Outline, engine: Engine): Promise<Layout> {
  const details: Detail[] = ['actions', 'guards', 'events'];
  const sketches = details.map((detail) => sketchOf(outline, detail));
  return firstThatFits(sketches, sketchOf(outline, 'lit'), engine);
}

/** If none does, the last is drawn smaller, unless it is then so small that `bare` must do. */
async function firstThatFits(sketches: Sketch[], bare: Sketch, engine: Engine): Promise<Layout> {
  for (const sketch of sketches) {
    const isLast = sketch === sketches.at(-1);
    const first = await layOut(sketch, engine, PLAIN);
    if (!isLast && first.canvas.width * first.canvas.height > HOPELESS_AREA) continue;

    const best = await bestOf(sketch, engine, first);
    if (scaleOf(best) >= (isLast ? SMALLEST_SCALE : READABLE_SCALE)) return best;
  }
  return bestOf(bare, engine, await layOut(bare, engine, PLAIN));
}

async function bestOf(sketch: Sketch, engine: Engine, first: Layout): Promise<Layout> {
  let best = { layout: first, arrangement: PLAIN };

  async function attempt(arrangement: Arrangement): Promise<void> {
    const layout = await layOut(sketch, engine, arrangement);
    if (isBetter(layout, best.layout)) best = { layout, arrangement };
  }

  await attempt({ ...PLAIN, direction: 'DOWN' });

  // A chart that turns back is harder to follow, so that is tried only for lack of room.
  if (scaleOf(best.layout) >= READABLE_SCALE) return best.layout;
  for (const ranks of RANKS) await attempt({ ...PLAIN, ranks });

  if (scaleOf(best.layout) < SMALLEST_SCALE) return best.layout;
  for (const seed of OTHER_SEEDS) await attempt({ ...best.arrangement, seed });
  return best.layout;
}

/** Size decides until both are readable. Then large text still counts for more than short lines. */
function isBetter(a: Layout, b: Layout): boolean {
  if (Math.min(scaleOf(a), scaleOf(b)) < READABLE_SCALE) return scaleOf(a) > scaleOf(b);

  const cost = (layout: Layout) => clutterOf(layout) / Math.min(1, scaleOf(layout)) ** 3;
  return cost(a) < cost(b);
}

function scaleOf({ canvas }: Layout): number {
  return Math.min(WINDOW.width / canvas.width, WINDOW.height / canvas.height);
}
