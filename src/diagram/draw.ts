import { createRequire } from 'node:module';
import type { ProtocolDefinition } from '../../machines/shared/definition.ts';
import { fit, fitOpened } from './fit.ts';
import { openable, toDepth } from './fold.ts';
import type { Engine } from './layout.ts';
import { mermaidOf } from './mermaid.ts';
import type { Diagram, Outline } from './outline.ts';
import { outlineOf } from './read-machine.ts';
import { sketchOf } from './sketch.ts';
import { svgOf } from './svg.ts';
import { untangled } from './untangle.ts';

export function outlinesOf({ charts }: ProtocolDefinition): Outline[] {
  return Object.entries(charts).map(([name, { machine }]) => outlineOf(name, machine));
}

let loaded: { layout: Engine } | undefined;

/** The layout engine is large, so it is loaded for the first chart that needs it. */
export const elk: Engine = async (graph) => {
  const Elk: new () => { layout: Engine } = createRequire(import.meta.url)('elkjs');
  loaded ??= new Elk();
  return loaded.layout(graph);
};

export async function draw(outline: Outline, engine = elk): Promise<Diagram> {
  const layout = await untangled(sketchOf(outline), engine);
  const folded: Diagram['folded'] = {};

  for (const path of openable(outline)) {
    folded[path] = svgOf(outline, await fitOpened(outline, path, engine));
  }
  return { ...outline, svg: svgOf(outline, layout), folded, mermaid: mermaidOf(outline) };
}

/** A chart down to a depth, in one format. Only an SVG waits for a layout. */
export async function drawToDepth(
  outline: Outline,
  depth: number,
  format: 'svg' | 'mermaid' | 'json',
) {
  const folded = toDepth(outline, depth);

  if (format === 'json') return JSON.stringify(folded, null, 2);
  if (format === 'mermaid') return mermaidOf(folded);

  // A greater depth is asked for to see more, so it keeps every detail, whatever room that takes.
  const layout = depth === 1 ? fit(folded, elk) : untangled(sketchOf(folded), elk);
  return svgOf(folded, await layout);
}
