import { protocol } from '../../machines/protocol.ts';
import { draw, outlinesOf } from './draw.ts';
import type { Engine } from './layout.ts';
import { manualOf } from './manual.ts';
import type { Diagram } from './outline.ts';

/** Runs in the build, so that a user waits for no layout of a built-in chart. */
export async function drawProtocol(engine: Engine) {
  const diagrams: Record<string, Diagram> = {};

  for (const outline of outlinesOf(protocol)) diagrams[outline.name] = await draw(outline, engine);
  return { diagrams, manual: manualOf(Object.values(diagrams)) };
}
