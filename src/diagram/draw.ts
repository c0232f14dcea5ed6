import { createRequire } from 'node:module';
import type { ProtocolDefinition } from '../../machines/shared/definition.ts';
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

/** The layout engine is large, so it is loaded for the first chart that needs it. */
export const elk: Engine = async (graph) => {
  const Elk: new () => { layout: Engine } = createRequire(import.meta.url)('elkjs');
  return new Elk().layout(graph);
};

export async function draw(outline: Outline, engine = elk): Promise<Diagram> {
  const layout = await untangled(sketchOf(outline), engine);
  return { ...outline, svg: svgOf(outline, layout), mermaid: mermaidOf(outline) };
}
