import { overlap, stretchesOf } from './geometry.ts';
import { type Engine, type Layout, layOut } from './layout.ts';
import type { Sketch } from './sketch.ts';

const OTHER_SEEDS = [2, 3, 4, 5, 6, 7, 8];

/** ELK's result turns on its seed, so a chart with crossings is tried with several. */
export async function untangled(sketch: Sketch, engine: Engine): Promise<Layout> {
  let best = await layOut(sketch, engine, { direction: 'DOWN', seed: 1 });

  for (const seed of OTHER_SEEDS) {
    if (crossingsOf(best) === 0) break;

    const next = await layOut(sketch, engine, { direction: 'DOWN', seed });
    if (clutterOf(next) < clutterOf(best)) best = next;
  }
  return best;
}

function crossingsOf({ arrows }: Layout): number {
  const lines = arrows.flatMap(({ points }) => stretchesOf(points));
  const uprights = lines.filter(({ width }) => width === 0);

  return uprights.flatMap((upright) => lines.filter((line) => overlap(upright, line))).length;
}

/** In pixels of line. A crossing costs the eye as much as a long detour. */
export function clutterOf(layout: Layout): number {
  const lines = layout.arrows.flatMap(({ points }) => stretchesOf(points));
  const length = lines.reduce((sum, { width, height }) => sum + width + height, 0);

  return length + 400 * crossingsOf(layout) + 2 * layout.canvas.width;
}
