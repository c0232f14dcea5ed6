import { protocol } from '../../machines/protocol.ts';
import type { Diagram } from './diagrams.ts';
import type { Engine } from './layout.ts';
import { mermaidOf } from './mermaid.ts';
import { outlineOf } from './read-machine.ts';
import { sketchOf } from './sketch.ts';
import { svgOf } from './svg.ts';
import { untangled } from './untangle.ts';

/** Runs in the build, which brings the layout engine. The package ships only the result. */
export async function drawCharts(engine: Engine): Promise<Record<string, Diagram>> {
  const drawn: Record<string, Diagram> = {};

  for (const [name, { machine }] of Object.entries(protocol.charts)) {
    const outline = outlineOf(name, machine);
    const layout = await untangled(sketchOf(outline), engine);

    drawn[name] = { ...outline, svg: svgOf(outline, layout), mermaid: mermaidOf(outline) };
  }
  return drawn;
}
